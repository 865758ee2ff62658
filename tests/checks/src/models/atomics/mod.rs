//! Atomic updates: each form on its own, and then many threads on one word.

mod forms;

use anyhow::{Result, ensure};
use ptxkit::mem::Packed;
use ptxkit_check_kernels::atomics::contention as kernels;
use ptxkit_host::Launch;

use crate::check::checks;
use crate::compare::same_items;
use crate::{Check, Rig};

checks![tickets_are_unique, histogram, histogram_in_a_cluster @ 90, spin_lock, update_loops, packed_words_stay_whole];

pub fn all() -> Vec<Check> {
    [forms::CHECKS, CHECKS].concat()
}

fn tickets_are_unique(rig: &Rig) -> Result<()> {
    let threads: i32 = rig.scaled(1 << 18, 1 << 10);
    let mut counters = rig.zeroed(2)?;
    let mut out = rig.output(threads as usize)?;
    rig.launch(kernels::tickets, Launch::threads(threads as usize), (&mut counters, &mut out))?;
    let (mut ups, mut downs): (Vec<i32>, Vec<i32>) =
        out.to_vec()?.iter().map(|&[up, down]| (up, -down)).unzip();
    for tickets in [&mut ups, &mut downs] {
        tickets.sort_unstable();
        same_items(tickets, 0..threads, |place| format!("ticket {place} in order"))?;
    }
    same_items(&counters.to_vec()?, [threads, -threads], |_| "a counter".into())
}

/// Random bytes, mostly small, and how often each occurs.
fn skewed_bytes(rig: &Rig) -> (Vec<u8>, [u32; 256]) {
    let mut rng = rig.rng();
    let mut counts = [0; 256];
    let bytes: Vec<u8> =
        (0..rig.scaled(1_000_003, 5003)).map(|_| rng.u8(..) >> rng.u32(..8)).collect();
    bytes.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    (bytes, counts)
}

fn histogram(rig: &Rig) -> Result<()> {
    let (bytes, model) = skewed_bytes(rig);
    let mut counts = rig.zeroed(256)?;
    rig.launch(
        kernels::histogram,
        Launch::blocks(rig.scaled(200, 3)),
        (&rig.upload(&bytes)?, &mut counts),
    )?;
    same_items(&counts.to_vec()?, model, |bin| format!("bin {bin}"))
}

fn histogram_in_a_cluster(rig: &Rig) -> Result<()> {
    let (bytes, model) = skewed_bytes(rig);
    let mut counts = rig.zeroed(256)?;
    rig.launch(
        kernels::cluster_histogram,
        Launch::blocks(rig.scaled(200, 8)),
        (&rig.upload(&bytes)?, &mut counts),
    )?;
    same_items(&counts.to_vec()?, model, |bin| format!("bin {bin}"))
}

fn spin_lock(rig: &Rig) -> Result<()> {
    let blocks: u32 = rig.scaled(256, 6);
    let mut lock = rig.zeroed(1)?;
    let mut sum = rig.zeroed(1)?;
    rig.launch(kernels::locked_sum, Launch::blocks(blocks), (&mut lock, &mut sum))?;
    let model = (0..u64::from(blocks) * 64).filter(|thread| thread % 32 < 2).sum();
    same_items(&sum.to_vec()?, [model], |_| "the sum".into())
}

fn update_loops(rig: &Rig) -> Result<()> {
    let mut largest = rig.upload(&[f32::NAN])?;
    let mut budget = rig.upload(&[302])?;
    let mut granted = rig.zeroed(1)?;
    rig.launch(kernels::looped, Launch::blocks(4), (&mut largest, &mut budget, &mut granted))?;
    let results = (largest.to_vec()?[0], budget.to_vec()?[0], granted.to_vec()?[0]);
    same_items(&[results], [(255.0, 2, 100)], |_| {
        "the maximum, the budget left and the grants".into()
    })
}

fn packed_words_stay_whole(rig: &Rig) -> Result<()> {
    let launch = Launch::blocks(rig.scaled(64, 2));
    let rounds = rig.scaled(100, 3);
    let mut torn = rig.zeroed(1)?;
    let mut narrow = rig.zeroed::<Packed<u32, u64>>(1)?;
    let mut wide = rig.zeroed::<Packed<u32>>(1)?;
    rig.launch(kernels::torn_words::<u64>, launch, (rounds, &mut narrow, &mut torn))?;
    rig.launch(kernels::torn_words::<u128>, launch, (rounds, &mut wide, &mut torn))?;
    let last = [narrow.to_vec()?[0][1], wide.to_vec()?[0][3]];
    ensure!(
        last.map(|item| item % rounds) == [rounds - 1; 2],
        "{last:?} are not from a last round"
    );
    same_items(&torn.to_vec()?, [0], |_| "the number of torn words".into())
}
