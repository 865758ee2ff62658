//! The generic jobs past 2³² items, and the sorts just below.

use anyhow::{Result, ensure};
use ptxkit_algorithms::Direction::Descending;
use ptxkit_algorithms::{ArgMax, Best, Between, Even, MAX_SORT_LEN, Prefix, Split, Sum};

use super::super::huge::{PERIOD, on_a_large_card, repeated, same_windows};
use super::load;
use crate::check::checks;
use crate::{Rig, Verdict};

checks![reduce_scan_and_histogram, select_and_runs, sorts];

const LEN: usize = (1 << 32) + 1_234_567;

/// A period of bytes below 200.
fn bytes(rig: &Rig) -> Vec<u8> {
    let mut rng = rig.rng();
    (0..PERIOD).map(|_| rng.u8(..200)).collect()
}

fn occurrences(period: &[u8], len: usize) -> Vec<u64> {
    let mut counts = vec![0; 256];
    (0..PERIOD)
        .for_each(|at| counts[usize::from(period[at])] += (len - at).div_ceil(PERIOD) as u64);
    counts
}

fn reduce_scan_and_histogram(rig: &Rig) -> Result<Verdict> {
    on_a_large_card(rig, || {
        let (jobs, period) = (load(rig)?, bytes(rig));
        let mut input = repeated(rig, &period, LEN)?;
        ensure!(
            jobs.histogram(&input, Even { start: 0, width: 1 }, 256)?.to_vec()?
                == occurrences(&period, LEN)
        );
        let all = jobs.histogram(&input, Even { start: 0, width: 200 }, 1)?.to_vec()?;
        ensure!(all == [LEN as u64], "one bin has {all:?}");

        let mut sums = vec![0_u8];
        period.iter().for_each(|item| sums.push(item.wrapping_add(sums[sums.len() - 1])));
        let before = |end: usize| {
            sums[PERIOD].wrapping_mul((end / PERIOD) as u8).wrapping_add(sums[end % PERIOD])
        };
        let cuts = [0, 5, (1 << 32) + 9, LEN];
        let offsets = rig.upload(&cuts.map(|cut| cut as u64))?;
        for (split, starts) in [(Split::Whole, &cuts[..1]), (Split::from(&offsets), &cuts[..3])] {
            let start = |at: usize| starts[starts.partition_point(|&start| start <= at) - 1];
            let scanned = jobs.scan(&input, split, Sum, Prefix::Exclusive)?;
            same_windows(rig, &scanned, |at| before(at).wrapping_sub(before(start(at))))?;
        }
        let row_len = (1 << 31) + 77;
        let scanned =
            jobs.scan(input.slice(..2 * row_len), Split::Rows(row_len), Sum, Prefix::Exclusive)?;
        same_windows(rig, &scanned, |at| before(at).wrapping_sub(before(at / row_len * row_len)))?;

        let index = (1 << 32) + 7;
        input.slice_mut(index..index + 4).copy_from_host(&[250; 4])?;
        ensure!(
            jobs.reduce(&input, Split::Whole, ArgMax)?.to_vec()? == [Best { index, value: 250 }]
        );
        let bests = jobs.reduce(&input, &offsets, ArgMax)?.to_vec()?;
        ensure!(bests[1..] == [index - 5, 0].map(|index| Best { index, value: 250 }), "{bests:?}");
        Ok(())
    })
}

fn select_and_runs(rig: &Rig) -> Result<Verdict> {
    on_a_large_card(rig, || {
        let jobs = load(rig)?;
        // All but one item of each period are kept, which is still more than 2³².
        let input = repeated(rig, &Vec::from_iter(0..PERIOD as u32), LEN)?;
        let kept = jobs.select(&input, Between { least: 1, most: u32::MAX })?;
        ensure!(kept.count.to_vec()? == [LEN - LEN.div_ceil(PERIOD)]);
        same_windows(rig, kept.view()?, |at| (at % (PERIOD - 1) + 1) as u32)?;
        drop((input, kept));

        let mut input = rig.device.zeroed::<u8>(LEN)?;
        input.slice_mut(LEN - 3..LEN - 1).fill_bytes(9)?;
        let (firsts, lens) = jobs.run_lengths(&input)?;
        ensure!(
            firsts.view()?.to_vec()? == [0, 9, 0] && lens.slice(..3).to_vec()? == [LEN - 3, 2, 1]
        );
        Ok(())
    })
}

fn sorts(rig: &Rig) -> Result<Verdict> {
    on_a_large_card(rig, || {
        let (jobs, period) = (load(rig)?, bytes(rig));
        let input = repeated(rig, &period, MAX_SORT_LEN)?;
        let mut ends = occurrences(&period, MAX_SORT_LEN);
        (0..255).rev().for_each(|key| ends[key] += ends[key + 1]);
        let model = |at: usize| (ends.partition_point(|&end| end > at as u64) - 1) as u8;
        let offsets = rig.upload(&[0, 0, MAX_SORT_LEN as u32])?;
        for split in [Split::Whole, Split::from(&offsets)] {
            same_windows(rig, &jobs.sort_keys(&input, split, Descending)?, model)?;
        }
        for row_len in [1000, 10_000] {
            let sorted = jobs.sort_keys(
                input.slice(..MAX_SORT_LEN / row_len * row_len),
                Split::Rows(row_len),
                Descending,
            )?;
            for start in [0, (1 << 31) / row_len * row_len, sorted.len() - row_len] {
                let mut row = input.slice(start..start + row_len).to_vec()?;
                row.sort_by(|a, b| b.cmp(a));
                ensure!(
                    sorted.slice(start..start + row_len).to_vec()? == row,
                    "the row at {start} is wrong"
                );
            }
        }
        Ok(())
    })
}
