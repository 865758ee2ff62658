//! Top-k beside `torch.topk`, which makes its own input of the same kind in its own process.

use anyhow::{Result, ensure};
use ptxkit_algorithms::scratch;
use ptxkit_host::Buffer;

use super::Suite;
use crate::pytorch::PyTorch;
use crate::table::{Row, Work};

/// Rows, their length, and whether they ascend.
const INPUTS: [(usize, usize, bool); 5] = [
    (10_000, 32_768, false),
    (65_536, 4096, false),
    (10_000, 32_768, true),
    (65_536, 4096, true),
    (16, 1 << 22, false),
];
const KS: [usize; 3] = [32, 128, 1024];

fn name((rows, row_len, ascends): (usize, usize, bool), k: usize) -> String {
    format!("topk{}/{rows}x{row_len}/k{k}", if ascends { "-ascending" } else { "" })
}

/// Compares the first and the last row with the host's answer.
fn check(
    case: &str,
    input: &Buffer<f32>,
    row_len: usize,
    k: usize,
    best: &(Buffer<f32>, Buffer<u32>),
) -> Result<()> {
    for row in [0, input.len() / row_len - 1] {
        let items = input.slice(row * row_len..(row + 1) * row_len).to_vec()?;
        let order = |a: &(f32, u32), b: &(f32, u32)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
        let mut model: Vec<(f32, u32)> = items.into_iter().zip(0..).collect();
        model.select_nth_unstable_by(k, order);
        model.truncate(k);
        model.sort_by(order);
        let own = row * k..(row + 1) * k;
        let ours = best.0.slice(own.clone()).to_vec()?.into_iter().zip(best.1.slice(own).to_vec()?);
        ensure!(ours.eq(model), "{case}: row {row} is wrong");
    }
    Ok(())
}

pub fn run(suite: &Suite<'_>) -> Result<()> {
    let bench = suite.bench;
    let device = &suite.bench.device;
    let wanted = |input| Vec::from_iter(KS.into_iter().filter(|&k| bench.wants(&name(input, k))));
    let inputs = Vec::from_iter(INPUTS.into_iter().filter(|&input| !wanted(input).is_empty()));
    let Some(mut torch) = (!inputs.is_empty()).then(PyTorch::find).flatten() else { return Ok(()) };
    for shape @ (rows, row_len, ascends) in inputs {
        let input = suite.floats(rows * row_len, if ascends { row_len } else { 0 })?;
        torch.run(&match ascends {
            true => format!("x = torch.arange({row_len}).float().repeat({rows}, 1)"),
            false => format!("x = torch.randn({rows}, {row_len})"),
        })?;
        for k in wanted(shape) {
            let case = name(shape, k);
            let mut best = suite.ours.top_k(&input, row_len, k)?;
            check(&case, &input, row_len, k, &best)?;
            let mut scratch = device.alloc(scratch::top_k(rows, row_len, k))?;
            let (values, indices) = &mut best;
            let mut select = || {
                Ok(suite.ours.top_k_into(
                    &input,
                    row_len,
                    k,
                    &mut *values,
                    &mut *indices,
                    &mut scratch,
                )?)
            };
            let ours = bench.race(&mut [&mut select])?[0];
            torch.run(&format!("best = torch.topk(x, {k})"))?;
            let theirs = torch.time(&format!("torch.topk(x, {k}, out=tuple(best))"))?;
            let work = Work::Bytes(4 * rows * (row_len + 2 * k));
            bench.report(Row { case: &case, work, ours, peer: "torch.topk", theirs })?;
        }
    }
    Ok(())
}
