//! Matrix products, beside cuBLAS.

mod cublas;

use anyhow::{Result, ensure};
use fastrand::Rng;
use ptxkit::math::Bf16;
use ptxkit_algorithms::gemm::Gemm;
use ptxkit_host::{Buffer, Device};

use crate::Bench;
use crate::table::{Row, Work};
use cublas::Cublas;

const CASES: [(&str, [usize; 3]); 10] = [
    ("gemm", [2048, 2048, 2048]),
    ("gemm", [4096, 4096, 4096]),
    ("gemm", [8192, 8192, 8192]),
    ("gemm", [8192, 14336, 4096]),
    // These have too few tiles to fill a card, or fill its last round badly.
    ("gemm", [1024, 1024, 1024]),
    ("gemm", [2304, 2048, 8192]),
    ("gemm", [1, 14336, 4096]),
    ("gemm", [128, 4096, 4096]),
    ("gemm", [256, 256, 65536]),
    ("gemm-sm80", [4096, 4096, 4096]),
];

/// Normally distributed items: a card draws less power, and so runs faster, on simpler ones.
///
/// They are runs from random places of one pool, which the host makes far sooner than all of them.
fn normal(device: &Device, len: usize, pool: &[Bf16], rng: &mut Rng) -> Result<Buffer<Bf16>> {
    const RUN: usize = 256;
    let mut items = Vec::with_capacity(len + RUN);
    while items.len() < len {
        items.extend_from_slice(&pool[rng.usize(..pool.len() - RUN)..][..RUN]);
    }
    Ok(device.upload(&items[..len])?)
}

/// Both sum in `f32`, in their own orders, so they may round to neighbouring values.
fn compare(case: &str, k: usize, ours: &[Bf16], theirs: &[Bf16]) -> Result<()> {
    // Near 0 what counts is the error of the sum itself, which grows with its terms and their number.
    let slack = 0.01 * (k as f32 / 8192.0).max(1.0).powf(1.5);
    for index in (0..ours.len()).step_by(101) {
        let ours = ours[index].to_f32();
        let theirs = theirs[index].to_f32();
        ensure!(
            (ours - theirs).abs() <= theirs.abs() / 128.0 + slack,
            "in {case}, item {index} of C is {ours}, and cuBLAS has {theirs}"
        );
    }
    Ok(())
}

pub fn run(bench: &Bench, ptx: &str) -> Result<()> {
    let cases = CASES.map(|(stem, shape @ [m, n, k])| (format!("{stem}/{m}x{n}x{k}"), shape));
    let cases: Vec<_> = cases.into_iter().filter(|(case, _)| bench.wants(case)).collect();
    if cases.is_empty() {
        return Ok(());
    }
    let device = &bench.device;
    let cublas = Cublas::new(bench.stream())?;
    let mut rng = Rng::with_seed(8);
    let mut draw =
        || (-2.0 * (1.0 - rng.f32()).ln()).sqrt() * (std::f32::consts::TAU * rng.f32()).cos();
    let pool: Vec<Bf16> = (0..1 << 20).map(|_| Bf16::from_f32(draw())).collect();
    let sm80 = bench.ptx_for("ptxkit-gemm-device", "sm_80")?;

    for (case, shape @ [m, n, k]) in cases {
        // SAFETY: both are that crate's PTX.
        let gemm = unsafe {
            Gemm::from_ptx(device, if case.contains("sm80") { sm80.as_str() } else { ptx })
        }?;
        let (a, b) =
            (normal(device, m * k, &pool, &mut rng)?, normal(device, n * k, &pool, &mut rng)?);
        let mut ours = device.zeroed(m * n)?;
        let mut theirs = device.zeroed(m * n)?;
        gemm.multiply(&a, &b, &mut ours, shape)?;
        cublas.multiply(&a, &b, &mut theirs, shape)?;
        compare(&case, k, &ours.to_vec()?, &theirs.to_vec()?)?;

        let times = bench
            .race(&mut [&mut || Ok(gemm.multiply(&a, &b, &mut ours, shape)?), &mut || {
                cublas.multiply(&a, &b, &mut theirs, shape)
            }])?;
        let work = Work::Flops(2.0 * (m * n * k) as f64);
        bench.report(Row {
            case: &case,
            work,
            ours: times[0],
            peer: "cuBLAS",
            theirs: times[1],
        })?;
    }
    Ok(())
}
