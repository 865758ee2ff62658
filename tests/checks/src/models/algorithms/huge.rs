//! Counts past 2³¹, on a card with the memory for them.
//!
//! Each input repeats a short period, so the card makes it by copying and the model is a formula.
//! Outputs are read in windows: at both ends, around the powers of two, and at random.

use std::fmt::Debug;
use std::ops::Range;

use anyhow::{Result, ensure};
use ptxkit::mem::Plain;
use ptxkit_algorithms::MAX_SORT_LEN;
use ptxkit_host::{Buffer, Error, View};

use super::load;
use crate::check::checks;
use crate::compare::same_items;
use crate::{Rig, Verdict};

checks![sum_and_scan, sort_keys, sort_pairs, top_k];

/// A prime, so that no two tiles are alike.
pub(super) const PERIOD: usize = 65_521;
const WINDOW: usize = 3000;

pub(super) fn on_a_large_card(rig: &Rig, check: impl FnOnce() -> Result<()>) -> Result<Verdict> {
    if rig.is_simulated() {
        return Ok(Verdict::Skipped("billions of items need a card".to_owned()));
    }
    match check() {
        Err(error) if matches!(error.downcast_ref(), Some(Error::Memory(_))) => {
            Ok(Verdict::Skipped(format!("the card has too little memory: {error}")))
        }
        outcome => outcome.map(Verdict::from),
    }
}

pub(super) fn repeated<T: Plain>(rig: &Rig, period: &[T], len: usize) -> Result<Buffer<T>> {
    let mut buffer = rig.device.alloc(len)?;
    let mut filled = period.len();
    buffer.slice_mut(..filled).copy_from_host(period)?;
    while filled < len {
        let (done, mut rest) = buffer.as_view_mut().split_at_mut(filled);
        let more = filled.min(len - filled);
        rest.slice_mut(..more).copy_from(done.as_view().slice(..more))?;
        filled += more;
    }
    Ok(buffer)
}

fn windows(rig: &Rig, len: usize) -> Vec<Range<usize>> {
    let mut rng = rig.rng();
    let middles =
        [0, 1 << 30, 1 << 31, 1 << 32, len].into_iter().chain((0..30).map(|_| rng.usize(..len)));
    let start = |middle: usize| middle.saturating_sub(WINDOW / 2).min(len - WINDOW);
    middles.map(start).map(|start| start..start + WINDOW).collect()
}

pub(super) fn same_windows<'a, T: Plain + PartialEq + Debug>(
    rig: &Rig,
    output: impl Into<View<'a, T>>,
    model: impl Fn(usize) -> T,
) -> Result<()> {
    let output = output.into();
    for window in windows(rig, output.len()) {
        let start = window.start;
        let len = output.len();
        let items = output.slice(window.clone()).to_vec()?;
        same_items(&items, window.map(&model), |index| format!("item {} of {len}", start + index))?;
    }
    Ok(())
}

fn random_period(rig: &Rig, mask: u32) -> Vec<u32> {
    let mut rng = rig.rng();
    (0..PERIOD).map(|_| rng.u32(..) & mask).collect()
}

fn sum_and_scan(rig: &Rig) -> Result<Verdict> {
    on_a_large_card(rig, || {
        let jobs = load(rig)?;
        let period = random_period(rig, u32::MAX);
        let mut sums = vec![0_u32];
        period.iter().for_each(|item| sums.push(item.wrapping_add(sums[sums.len() - 1])));
        let before = |end: usize| {
            sums[PERIOD].wrapping_mul((end / PERIOD) as u32).wrapping_add(sums[end % PERIOD])
        };
        let input = repeated(rig, &period, (1 << 32) + 12_345)?;
        for len in [(1 << 31) - 1, (1 << 31) + 1, (1 << 32) - 42, input.len()] {
            let total = jobs.sum(input.slice(..len))?.to_vec()?[0];
            ensure!(total == before(len), "{len} items give {total}, not {}", before(len));
            same_windows(rig, &jobs.exclusive_scan(input.slice(..len))?, before)?;
        }
        Ok(())
    })
}

/// For each place of the sorted keys, which item of the period is there. Distinct items that are
/// equal would be interleaved, so pairs need a period with none.
fn sorted_order(period: &[u32], len: usize) -> impl Fn(usize) -> usize + use<> {
    let mut order = Vec::from_iter(0..PERIOD);
    order.sort_by_key(|&index| period[index]);
    let mut end = 0;
    let ends = Vec::from_iter(order.iter().map(|index| {
        end += (len - index).div_ceil(PERIOD);
        end
    }));
    move |place| order[ends.partition_point(|&end| end <= place)]
}

fn sort_keys(rig: &Rig) -> Result<Verdict> {
    on_a_large_card(rig, || {
        // One byte is the same in all keys, so that one digit's count is the length.
        let jobs = load(rig)?;
        let period = random_period(rig, 0xffff_00ff);
        let input = repeated(rig, &period, MAX_SORT_LEN)?;
        for len in [MAX_SORT_LEN, (1 << 31) + 1, (1 << 31) - 1] {
            let sorted = jobs.sort(input.slice(..len))?;
            let order = sorted_order(&period, len);
            same_windows(rig, &sorted, |place| period[order(place)])?;
            let totals = [jobs.sum(input.slice(..len))?.to_vec()?, jobs.sum(&sorted)?.to_vec()?];
            ensure!(totals[0] == totals[1], "sorting {len} keys changed their sum");
        }
        Ok(())
    })
}

fn sort_pairs(rig: &Rig) -> Result<Verdict> {
    on_a_large_card(rig, || {
        let len = (1 << 31) + 1;
        let indices = Vec::from_iter(0..PERIOD as u32);
        let period = Vec::from_iter(indices.iter().map(|index| index.wrapping_mul(0x9e37_79b1)));
        let keys = repeated(rig, &period, len)?;
        let values = repeated(rig, &indices, len)?;
        let jobs = load(rig)?;
        let order = sorted_order(&period, len);
        let (sorted, moved) = jobs.sort_pairs(&keys, &values)?;
        same_windows(rig, &sorted, |place| period[order(place)])?;
        same_windows(rig, &moved, |place| order(place) as u32)
    })
}

fn top_k(rig: &Rig) -> Result<Verdict> {
    on_a_large_card(rig, || {
        let jobs = load(rig)?;
        let period = Vec::from_iter((0..PERIOD).map(|index| index as f32));
        let mut input = repeated(rig, &period, (1 << 32) + (1 << 16))?;
        for last in [(1 << 32) - 1, input.len() - 1] {
            input.slice_mut(last..=last).copy_from_host(&[1e9])?;
        }
        let (values, indices) = jobs.top_k(input.slice(..1 << 32), 1 << 31, 2)?;
        let top = period[PERIOD - 1];
        let first = PERIOD as u32 - 1;
        ensure!(values.to_vec()? == [top, top, 1e9, top], "two rows of 2^31 give wrong values");
        let model =
            [first, first + PERIOD as u32, (1 << 31) - 1, first - (1 << 31) % PERIOD as u32];
        same_items(&indices.to_vec()?, model, |index| format!("index {index} of two long rows"))?;

        let rows = (1 << 16) + 1;
        let indices = jobs.top_k(&input, 1 << 16, 1)?.1;
        let model = |row: u32| {
            if row >= rows - 2 {
                0xffff
            } else {
                first - ((row as usize) << 16).rem_euclid(PERIOD) as u32
            }
        };
        same_items(&indices.to_vec()?, (0..rows).map(model), |row| format!("row {row}"))
    })
}
