//! Sorts of `f32` with their indices, and sums, by rows and by segments. The peers are CUB and `torch.sort`.

use anyhow::{Result, ensure};
use ptxkit_algorithms::Direction::Ascending;
use ptxkit_algorithms::{Split, Sum, scratch};
use ptxkit_host::Buffer;

use super::cub::{Race, cub};
use super::data::Data;
use super::{Stream, Suite};
use crate::bench::peer;
use crate::pytorch::PyTorch;
use crate::table::{Row, Work};

/// Rows, and their length. The first two are also timed on each kind of data, and beside PyTorch.
const SHAPES: [(usize, usize); 11] = [
    (64, 128_256),
    (65_536, 256),
    (1_000_003, 9),
    (400_009, 40),
    (50_021, 300),
    (4096, 4096),
    (3001, 5000),
    (1801, 9000),
    (1201, 14_000),
    (503, 32_000),
    (1, 50_257),
];
/// Segments of random lengths, up to these.
const MAX_LENS: [usize; 3] = [64, 2000, 100_000];

/// A split as we and CUB get it.
struct Parts {
    offsets: Buffer<u32>,
    row_len: Option<usize>,
    len: usize,
    /// Each item's index in its part.
    indices: Buffer<u32>,
}

impl Parts {
    fn new(suite: &Suite<'_>, lens: &[usize], row_len: Option<usize>) -> Result<Self> {
        let mut offsets = vec![0];
        lens.iter().for_each(|&len| offsets.push(offsets[offsets.len() - 1] + len as u32));
        let indices = Vec::from_iter(lens.iter().flat_map(|&len| 0..len as u32));
        let device = &suite.bench.device;
        Ok(Self {
            offsets: device.upload(&offsets)?,
            row_len,
            len: indices.len(),
            indices: device.upload(&indices)?,
        })
    }

    fn split(&self) -> Split<'_> {
        self.row_len.map_or(Split::from(&self.offsets), Split::Rows)
    }
}

pub fn run(suite: &Suite<'_>) -> Result<()> {
    let mut torch = None;
    for (number, (rows, row_len)) in SHAPES.into_iter().enumerate() {
        let parts = || Parts::new(suite, &vec![row_len; rows], Some(row_len));
        for data in Data::ALL.into_iter().take(if number < 2 { 5 } else { 1 }) {
            let case = format!("sort-rows{}/{rows}x{row_len}", data.suffix());
            if suite.bench.wants(&case) {
                let has_torch = number < 2 && data == Data::Random;
                let torch =
                    has_torch.then(|| torch.get_or_insert_with(PyTorch::find).as_mut()).flatten();
                sort(suite, &case, &parts()?, data, torch)?;
            }
        }
        let case = format!("reduce-rows/{rows}x{row_len}");
        if suite.bench.wants(&case) {
            sum(suite, &case, &parts()?)?;
        }
    }
    for max_len in MAX_LENS {
        let mut rng = fastrand::Rng::with_seed(1);
        let lens = Vec::from_iter((0..(1 << 25) / max_len).map(|_| rng.usize(..=max_len)));
        let [to_sort, to_sum] =
            ["sort", "reduce"].map(|job| format!("{job}-segments/0..={max_len}"));
        if suite.bench.wants(&to_sort) {
            sort(suite, &to_sort, &Parts::new(suite, &lens, None)?, Data::Random, None)?;
        }
        if suite.bench.wants(&to_sum) {
            sum(suite, &to_sum, &Parts::new(suite, &lens, None)?)?;
        }
    }
    Ok(())
}

/// CUB reads the indices as values, and we make them.
fn sort(
    suite: &Suite<'_>,
    case: &str,
    parts: &Parts,
    data: Data,
    torch: Option<&mut PyTorch>,
) -> Result<()> {
    let (device, Parts { offsets, len, indices, .. }) = (&suite.bench.device, parts);
    let (keys, count, bytes) = (suite.items::<f32>(*len, data)?, offsets.len() - 1, 12 * len);
    let (sorted, moved) = (device.zeroed::<f32>(*len)?, device.zeroed::<u32>(*len)?);
    let ours = |(sorted, moved): &mut (Buffer<f32>, Buffer<u32>), scratch: &mut Buffer<u8>| {
        suite.ours.argsort_into(&keys, parts.split(), Ascending, sorted, moved, scratch)
    };
    let our_scratch = scratch::argsort::<f32>(*len, parts.split());
    let output = || anyhow::Ok((device.zeroed(*len)?, device.zeroed(*len)?));
    if let Some((torch, row_len)) = torch.zip(parts.row_len) {
        let (mut output, mut scratch) = (output()?, device.alloc(our_scratch)?);
        let ours = suite.bench.race(&mut [&mut || Ok(ours(&mut output, &mut scratch)?)])?[0];
        torch.run(&format!("x = torch.randn({count}, {row_len}); out = torch.sort(x)"))?;
        let theirs = torch.time("torch.sort(x, out=tuple(out))")?;
        suite.bench.report(Row {
            case,
            work: Work::Bytes(bytes),
            ours,
            peer: "torch.sort",
            theirs,
        })?;
    }
    let theirs = cub!(suite, cub_sort_segments(keys, sorted, indices, moved, offsets; *len, count));
    let race = Race { bytes, our_scratch, our_output: output()?, ours, theirs };
    race.run(suite, case, |ours| {
        suite.compare(case, &ours.0, &sorted).and(suite.compare(case, &ours.1, &moved))
    })
}

fn sum(suite: &Suite<'_>, case: &str, parts: &Parts) -> Result<()> {
    let (device, offsets) = (&suite.bench.device, &parts.offsets);
    let (input, count) = (suite.items::<f32>(parts.len, Data::Random)?, offsets.len() - 1);
    let sums = device.zeroed::<f32>(count)?;
    let race = Race {
        bytes: 4 * (parts.len + count),
        our_scratch: scratch::reduce::<f32, Sum>(parts.len, parts.split()),
        our_output: device.zeroed(count)?,
        ours: |sums: &mut Buffer<f32>, scratch: &mut Buffer<u8>| {
            suite.ours.reduce_into(&input, parts.split(), Sum, sums, scratch)
        },
        theirs: cub!(suite, cub_sum_segments(input, sums, offsets; count)),
    };
    race.run(suite, case, |ours| {
        let is_close = ours.to_vec()?.iter().zip(sums.to_vec()?).all(|(a, b)| (a - b).abs() < 0.01);
        ensure!(is_close, "{case}: the sums differ");
        Ok(())
    })
}
