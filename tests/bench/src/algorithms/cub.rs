//! A race against CUB, and the cases of the jobs with fixed types.

use anyhow::{Result, ensure};
use ptxkit_algorithms::scratch;
use ptxkit_host::{Buffer, Error};

use super::{Stream, Suite};
use crate::bench::peer;
use crate::table::{Row, Work};

/// A name, the base-2 logarithm of a length, and what runs that case.
type Case<'a> = (&'a str, &'a [u32], fn(&Suite<'_>, &str, usize) -> Result<()>);

const SIZES: &[u32] = &[16, 20, 24, 28];

const CASES: [Case<'_>; 8] = [
    ("sum", SIZES, sum),
    ("sum-f32", &[28], sum_floats),
    ("scan", SIZES, scan),
    ("sort", SIZES, |suite, case, len| sort(suite, case, &suite.random_words(len, 1)?)),
    ("sort-and3", &[28], |suite, case, len| sort(suite, case, &suite.random_words(len, 3)?)),
    ("sort-and5", &[28], |suite, case, len| sort(suite, case, &suite.random_words(len, 5)?)),
    ("sort-equal", &[28], |suite, case, len| sort(suite, case, &suite.random_words(len, 0)?)),
    ("sort-pairs", SIZES, sort_pairs),
];

pub fn run(suite: &Suite<'_>) -> Result<()> {
    for (name, sizes, run) in CASES {
        for size in sizes {
            let case = format!("{name}/2^{size}");
            if suite.bench.wants(&case) {
                run(suite, &case, 1 << size)?;
            }
        }
    }
    Ok(())
}

/// Calls CUB with scratch memory, its size, the addresses of some buffers, and some numbers.
macro_rules! cub {
    ($suite:expr, $name:ident($($buffer:expr),*; $($number:expr),*)) => {
        |scratch: u64, bytes: &mut usize| -> Result<()> {
            let stream = $suite.bench.stream();
            // SAFETY: the inputs have this length, and the rest are as large as CUB needs.
            unsafe {
                peer!($suite.peers, $name(scratch => u64, bytes => *mut usize, $($buffer.address() => u64,)* $($number as i32 => i32,)* stream => Stream))
            }
        }
    };
}

pub(super) use cub;

/// The two sides of a case, and what they write.
pub struct Race<Ours, Theirs, Output> {
    /// The fewest bytes to move.
    pub bytes: usize,
    pub our_scratch: usize,
    pub our_output: Output,
    pub ours: Ours,
    pub theirs: Theirs,
}

impl<Ours, Theirs, Output> Race<Ours, Theirs, Output>
where
    Ours: Fn(&mut Output, &mut Buffer<u8>) -> Result<(), Error>,
    Theirs: Fn(u64, &mut usize) -> Result<()>,
{
    pub fn run(
        mut self,
        suite: &Suite<'_>,
        case: &str,
        compare: impl FnOnce(&Output) -> Result<()>,
    ) -> Result<()> {
        let bench = suite.bench;
        let mut bytes = 0;
        (self.theirs)(0, &mut bytes)?;
        let mut ours = bench.device.alloc(self.our_scratch)?;
        let theirs = bench.device.alloc::<u8>(bytes)?;
        (self.ours)(&mut self.our_output, &mut ours)?;
        (self.theirs)(theirs.address(), &mut bytes)?;
        compare(&self.our_output)?;
        let times = bench
            .race(&mut [&mut || Ok((self.ours)(&mut self.our_output, &mut ours)?), &mut || {
                (self.theirs)(theirs.address(), &mut bytes)
            }])?;
        bench.report(Row {
            case,
            work: Work::Bytes(self.bytes),
            ours: times[0],
            peer: "CUB",
            theirs: times[1],
        })
    }
}

fn sum(suite: &Suite<'_>, case: &str, len: usize) -> Result<()> {
    let input = suite.random_words(len, 1)?;
    let total = suite.bench.device.zeroed(1)?;
    let race = Race {
        bytes: 4 * len,
        our_scratch: scratch::sum(len),
        our_output: suite.bench.device.zeroed(1)?,
        ours: |total: &mut Buffer<u32>, scratch: &mut Buffer<u8>| {
            suite.ours.sum_into(&input, total, scratch)
        },
        theirs: cub!(suite, cub_sum(input, total; len)),
    };
    race.run(suite, case, |ours| suite.compare(case, ours, &total))
}

fn sum_floats(suite: &Suite<'_>, case: &str, len: usize) -> Result<()> {
    let input = suite.floats(len, 0)?;
    let total = suite.bench.device.zeroed::<f32>(1)?;
    let race = Race {
        bytes: 4 * len,
        our_scratch: scratch::sum(len),
        our_output: suite.bench.device.zeroed(1)?,
        ours: |total: &mut Buffer<f32>, scratch: &mut Buffer<u8>| {
            suite.ours.sum_into(&input, total, scratch)
        },
        theirs: cub!(suite, cub_sum_f32(input, total; len)),
    };
    race.run(suite, case, |ours| {
        let ours = ours.to_vec()?[0];
        let theirs = total.to_vec()?[0];
        let typical = (len as f32).sqrt();
        ensure!(
            (ours - theirs).abs() < 1e-4 * typical,
            "{case}: {ours}, and the peer has {theirs}"
        );
        Ok(())
    })
}

fn scan(suite: &Suite<'_>, case: &str, len: usize) -> Result<()> {
    let input = suite.random_words(len, 1)?;
    let sums = suite.bench.device.zeroed::<u32>(len)?;
    let race = Race {
        bytes: 8 * len,
        our_scratch: scratch::exclusive_scan(len),
        our_output: suite.bench.device.zeroed(len)?,
        ours: |sums: &mut Buffer<u32>, scratch: &mut Buffer<u8>| {
            suite.ours.exclusive_scan_into(&input, sums, scratch)
        },
        theirs: cub!(suite, cub_scan(input, sums; len)),
    };
    race.run(suite, case, |ours| suite.compare(case, ours, &sums))
}

/// A radix sort by bytes reads the keys five times, and writes them four times.
fn sort(suite: &Suite<'_>, case: &str, keys: &Buffer<u32>) -> Result<()> {
    let len = keys.len();
    let sorted = suite.bench.device.zeroed(keys.len())?;
    let race = Race {
        bytes: 9 * 4 * len,
        our_scratch: scratch::sort(len),
        our_output: suite.bench.device.zeroed(len)?,
        ours: |sorted: &mut Buffer<u32>, scratch: &mut Buffer<u8>| {
            suite.ours.sort_into(keys, sorted, scratch)
        },
        theirs: cub!(suite, cub_sort(keys, sorted; len)),
    };
    race.run(suite, case, |ours| suite.compare(case, ours, &sorted))
}

fn sort_pairs(suite: &Suite<'_>, case: &str, len: usize) -> Result<()> {
    let keys = suite.random_words(len, 1)?;
    let device = &suite.bench.device;
    // Equal keys must have different values, or a sort that is not stable would pass.
    let values = suite.ours.exclusive_scan(&keys)?;
    let sorted = device.zeroed(len)?;
    let moved = device.zeroed(len)?;
    let race = Race {
        bytes: (9 + 8) * 4 * len,
        our_scratch: scratch::sort_pairs(len),
        our_output: [device.zeroed(len)?, device.zeroed(len)?],
        ours: |[sorted, moved]: &mut [Buffer<u32>; 2], scratch: &mut Buffer<u8>| {
            suite.ours.sort_pairs_into(&keys, &values, sorted, moved, scratch)
        },
        theirs: cub!(suite, cub_sort_pairs(keys, sorted, values, moved; len)),
    };
    race.run(suite, case, |ours| {
        suite.compare(case, &ours[0], &sorted)?;
        suite.compare(case, &ours[1], &moved)
    })
}
