//! A block's radix rank and sort.

use std::cmp::Ordering;
use std::ops::Range;

use anyhow::{Result, ensure};
use ptxkit::launch::Instance;
use ptxkit::mem::Plain;
use ptxkit::primitives::RadixKey;
use ptxkit_check_kernels::blocks::radix::{ITEMS, rank_digits, sort_tile};
use ptxkit_host::Launch;

use crate::Rig;
use crate::check::checks;
use crate::compare::same_items;
use crate::inputs::random_bits;

checks![ranks, sorts_integers, sorts_floats];

fn check_ranks<const THREADS: u32, const WARPS: usize, const DIGITS: usize>(rig: &Rig) -> Result<()>
where
    rank_digits<THREADS, WARPS, DIGITS>: Instance,
{
    let mut rng = rig.rng();
    let len = THREADS as usize * ITEMS;
    for (mask, is_stable) in
        [(u32::MAX, true), (0x81, true), (0, true), (u32::MAX, false), (0x81, false)]
    {
        let given = Vec::from_iter((0..len).map(|_| rng.u32(..) & mask));
        let mut ranks = rig.output(len)?;
        let mut buckets = rig.output(DIGITS)?;
        let arguments = (&rig.upload(&given)?, is_stable, &mut ranks, &mut buckets);
        rig.launch(rank_digits::<THREADS, WARPS, DIGITS>, Launch::blocks(1), arguments)?;

        let digit = |index: usize| given[index] as usize % DIGITS;
        let below = |end: usize| (0..len).filter(|&index| digit(index) < end).count() as u32;
        let model = (0..DIGITS).map(|digit| [below(digit), below(digit + 1) - below(digit)]);
        same_items(&buckets.to_vec()?, model, |digit| format!("the bucket of {digit}"))?;

        let ranks = ranks.to_vec()?;
        let mut order = Vec::from_iter(0..len);
        order.sort_by_key(|&index| ranks[index]);
        same_items(
            &Vec::from_iter(order.iter().map(|&index| ranks[index])),
            0..len as u32,
            |rank| format!("rank {rank}"),
        )?;
        let tie_break = |index: usize| if is_stable { index } else { index / (32 * ITEMS) };
        let is_sorted = order.is_sorted_by_key(|&index| (digit(index), tie_break(index)));
        ensure!(
            is_sorted,
            "the ranks are out of order, with mask {mask:#x} and stable = {is_stable}"
        );
    }
    Ok(())
}

fn ranks(rig: &Rig) -> Result<()> {
    check_ranks::<288, 9, 256>(rig)?;
    check_ranks::<32, 1, 2>(rig)
}

/// The keys are drawn from `special` and a few others, so that many tie.
fn check_sort<K: RadixKey + Plain>(
    rig: &Rig,
    special: &[K],
    bits: Range<u32>,
    order: impl Fn(&K, &K) -> Ordering,
) -> Result<()>
where
    sort_tile<K>: Instance,
{
    let mut rng = rig.rng();
    let len = 96 * ITEMS;
    let pool =
        Vec::from_iter((0..40).map(|_| random_bits(&mut rng)).chain(special.iter().copied()));
    let keys = Vec::from_iter((0..len).map(|_| pool[rng.usize(..pool.len())]));
    let mut origins = rig.output(len)?;
    rig.launch(
        sort_tile::<K>,
        Launch::blocks(1),
        (&rig.upload(&keys)?, bits.start, bits.end, &mut origins),
    )?;
    let mut model = Vec::from_iter(0..len as u32);
    model.sort_by(|&a, &b| order(&keys[a as usize], &keys[b as usize]));
    same_items(&origins.to_vec()?, model, |index| format!("item {index}, by bits {bits:?}"))
}

fn sorts_integers(rig: &Rig) -> Result<()> {
    check_sort(rig, &[0, u32::MAX], 0..32, u32::cmp)?;
    check_sort(rig, &[], 5..13, |a: &u32, b| (a >> 5 & 0xff).cmp(&(b >> 5 & 0xff)))?;
    check_sort::<u32>(rig, &[], 7..7, |_, _| Ordering::Equal)?;
    check_sort(rig, &[i16::MIN, -1, 0, i16::MAX], 0..16, i16::cmp)
}

fn sorts_floats(rig: &Rig) -> Result<()> {
    let special = [0.0, -0.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, -f32::NAN];
    check_sort(rig, &special, 0..32, f32::total_cmp)?;
    check_sort(rig, &special.map(f64::from), 0..64, f64::total_cmp)
}
