//! The generic jobs over a whole buffer, beside CUB: each on five kinds of data, and at odd lengths.

use anyhow::{Result, ensure};
use ptxkit_algorithms::Direction::Ascending;
use ptxkit_algorithms::Split::Whole;
use ptxkit_algorithms::{Between, Even, Flags, Prefix, Sum, scratch};
use ptxkit_host::Buffer;

use super::cub::{Race, cub};
use super::data::{Data, Item, size};
use super::{Stream, Suite};
use crate::bench::peer;

/// A name, the base-2 logarithm of its full length, and what runs that case.
type Case = (&'static str, u32, fn(&Suite<'_>, &str, usize, Data) -> Result<()>);

macro_rules! sort {
    ($ty:ty, $peer:ident) => {
        |suite, case, len, data| {
            let (keys, sorted) = (suite.items::<$ty>(len, data)?, suite.bench.device.zeroed::<$ty>(len)?);
            let race = Race {
                bytes: (1 + 2 * size_of::<$ty>()) * size_of::<$ty>() * len,
                our_scratch: scratch::sort_keys::<$ty>(len, Whole),
                our_output: suite.bench.device.zeroed(len)?,
                ours: |sorted: &mut Buffer<$ty>, scratch: &mut Buffer<u8>| {
                    suite.ours.sort_keys_into(&keys, Whole, Ascending, sorted, scratch)
                },
                theirs: cub!(suite, $peer(keys, sorted; len)),
            };
            race.run(suite, case, |ours| suite.compare(case, ours, &sorted))
        }
    };
}

const CASES: [Case; 8] = [
    ("sort-f32", 28, sort!(f32, cub_sort_f32)),
    ("sort-u64", 27, sort!(u64, cub_sort_u64)),
    ("sort-by-key", 28, sort_by_key),
    ("scan-f32", 28, scan),
    ("select", 28, |suite, case, len, data| select(suite, case, len, data, false)),
    ("select-flagged", 28, |suite, case, len, data| select(suite, case, len, data, true)),
    ("histogram", 28, |suite, case, len, data| {
        histogram(suite, case, len, data, Even { start: 0_u8, width: 1 })
    }),
    ("histogram-i32", 28, |suite, case, len, data| {
        histogram(suite, case, len, data, Even { start: 0, width: 1 << 22 })
    }),
];

pub fn run(suite: &Suite<'_>) -> Result<()> {
    for (name, log, run) in CASES {
        let odd = [100_000_007, 3_000_017, 100_003].map(|len| (len, Data::Random));
        for (len, data) in Data::ALL.map(|data| (1 << log, data)).into_iter().chain(odd) {
            let case = format!("{name}{}/{}", data.suffix(), size(len));
            if suite.bench.wants(&case) {
                run(suite, &case, len, data)?;
            }
        }
    }
    Ok(())
}

fn sort_by_key(suite: &Suite<'_>, case: &str, len: usize, data: Data) -> Result<()> {
    let device = &suite.bench.device;
    let (keys, values) = (suite.items::<u32>(len, data)?, suite.items::<u32>(len, Data::Reversed)?);
    let (sorted, moved) = (device.zeroed::<u32>(len)?, device.zeroed::<u32>(len)?);
    let race = Race {
        bytes: (9 + 8) * 4 * len,
        our_scratch: scratch::sort_by_key::<u32, u32>(len, Whole),
        our_output: [device.zeroed(len)?, device.zeroed(len)?],
        ours: |[sorted, moved]: &mut [Buffer<u32>; 2], scratch: &mut Buffer<u8>| {
            suite.ours.sort_by_key_into(&keys, &values, Whole, Ascending, sorted, moved, scratch)
        },
        theirs: cub!(suite, cub_sort_pairs(keys, sorted, values, moved; len)),
    };
    race.run(suite, case, |ours| {
        suite.compare(case, &ours[0], &sorted).and(suite.compare(case, &ours[1], &moved))
    })
}

fn scan(suite: &Suite<'_>, case: &str, len: usize, data: Data) -> Result<()> {
    let (input, sums) = (suite.items::<f32>(len, data)?, suite.bench.device.zeroed::<f32>(len)?);
    let race = Race {
        bytes: 8 * len,
        our_scratch: scratch::scan::<f32, Sum>(len, Whole),
        our_output: suite.bench.device.zeroed(len)?,
        ours: |sums: &mut Buffer<f32>, scratch: &mut Buffer<u8>| {
            suite.ours.scan_into(&input, Whole, Sum, Prefix::Inclusive, sums, scratch)
        },
        theirs: cub!(suite, cub_scan_f32(input, sums; len)),
    };
    race.run(suite, case, |ours| {
        let (ours, theirs) =
            (ours.slice(len - 1..).to_vec()?[0], sums.slice(len - 1..).to_vec()?[0]);
        let bound = 1e-3 * theirs.abs().max((len as f32).sqrt());
        ensure!((ours - theirs).abs() <= bound, "{case}: {ours}, and the peer has {theirs}");
        Ok(())
    })
}

/// It keeps the items up to the middle of their range, or those with an odd byte as a flag: half of random data.
fn select(suite: &Suite<'_>, case: &str, len: usize, data: Data, by_flags: bool) -> Result<()> {
    let device = &suite.bench.device;
    let input = suite.items::<u32>(len, data)?;
    let mut flags = suite.items::<u8>(if by_flags { len } else { 0 }, data)?;
    let bits = Vec::from_iter(flags.to_vec()?.into_iter().map(|byte| byte % 2));
    flags.as_view_mut().copy_from_host(&bits)?;
    let most =
        if matches!(data, Data::Sorted | Data::Reversed) { len as u32 / 2 } else { u32::MAX / 2 };
    let (kept, count) = (device.zeroed::<u32>(len)?, device.zeroed::<usize>(1)?);
    let ours =
        |(kept, count): &mut (Buffer<u32>, Buffer<usize>), scratch: &mut Buffer<u8>| match by_flags
        {
            true => suite.ours.select_into(&input, Flags(flags.as_view()), kept, count, scratch),
            false => {
                suite.ours.select_into(&input, Between { least: 0, most }, kept, count, scratch)
            }
        };
    let (our_scratch, mut our_output) =
        (scratch::select::<u32>(len), (device.zeroed(len)?, device.zeroed(1)?));
    ours(&mut our_output, &mut device.alloc(our_scratch)?)?;
    let race = Race {
        bytes: 4 * (len + our_output.1.to_vec()?[0]) + flags.len(),
        our_scratch,
        our_output,
        ours,
        theirs: |scratch: u64, bytes: &mut usize| match by_flags {
            true => cub!(suite, cub_select_flagged(input, flags, kept, count; len))(scratch, bytes),
            false => cub!(suite, cub_select(input, kept, count; len, most))(scratch, bytes),
        },
    };
    race.run(suite, case, |ours| {
        suite.compare(case, &ours.0, &kept).and(suite.compare(case, &ours.1, &count))
    })
}

/// 256 bins. Of random `i32` they hold a quarter.
fn histogram<T: Item>(
    suite: &Suite<'_>,
    case: &str,
    len: usize,
    data: Data,
    even: Even<T>,
) -> Result<()>
where
    Even<T>: ptxkit_jobs::Binning<T>,
{
    let (input, counts) = (suite.items::<T>(len, data)?, suite.bench.device.zeroed::<u32>(256)?);
    let race = Race {
        bytes: size_of::<T>() * len,
        our_scratch: 0,
        our_output: suite.bench.device.zeroed(256)?,
        ours: |counts: &mut Buffer<u64>, _: &mut Buffer<u8>| {
            suite.ours.histogram_into(&input, even, counts)
        },
        theirs: |scratch: u64, bytes: &mut usize| match size_of::<T>() {
            1 => cub!(suite, cub_histogram_u8(input, counts; len))(scratch, bytes),
            _ => cub!(suite, cub_histogram_i32(input, counts; len))(scratch, bytes),
        },
    };
    race.run(suite, case, |ours| {
        ensure!(
            ours.to_vec()?.into_iter().eq(counts.to_vec()?.into_iter().map(u64::from)),
            "{case}: the counts differ"
        );
        Ok(())
    })
}
