//! Litmus tests. What is forbidden comes from the PTX memory model; the test `ptx_text` holds what a
//! card cannot tell apart.

use std::fmt::Write;

use anyhow::{Result, ensure};
use ptxkit_check_kernels::fence::litmus::{Guard, Plan, litmus};
use ptxkit_check_kernels::fence::{ORDERINGS, hand_over, membars};
use ptxkit_host::Launch;

use crate::check::checks;
use crate::compare::same_per_thread;
use crate::inputs::dawdle;
use crate::{Rig, Verdict};

checks![
    message_passing,
    store_buffering,
    message_passing_in_a_cluster @ 90,
    store_buffering_in_a_cluster @ 90,
    every_litmus_kernel_runs,
    ordinary_data_is_handed_over,
];

#[derive(Clone, Copy, PartialEq)]
enum Test {
    /// One side stores data and then a flag. Weak: the other sees the flag, and then not the data.
    MessagePassing,
    /// Each side stores a cell and loads the other. Weak: neither sees the other's store.
    StoreBuffering,
}

/// How much a guard orders between the two blocks of a test.
#[derive(Clone, Copy, PartialEq)]
enum Strength {
    Nothing,
    AcquireRelease,
    Sequential,
}

type Row = (&'static str, Guard, Strength);

const CONTROL: Row = ("no fence (control)", Guard::NONE, Strength::Nothing);

const BETWEEN_BLOCKS: [Row; 10] = [
    CONTROL,
    ("fence.acq_rel.cta", Guard::ACQ_REL_CTA, Strength::Nothing),
    ("fence.sc.cta", Guard::SC_CTA, Strength::Nothing),
    ("fence.acq_rel.gpu", Guard::ACQ_REL_GPU, Strength::AcquireRelease),
    ("fence.sc.gpu", Guard::SC_GPU, Strength::Sequential),
    ("fence.acq_rel.sys", Guard::ACQ_REL_SYS, Strength::AcquireRelease),
    ("fence.sc.sys", Guard::SC_SYS, Strength::Sequential),
    ("membar.gl", Guard::MEMBAR_GL, Strength::Sequential),
    ("membar.sys", Guard::MEMBAR_SYS, Strength::Sequential),
    ("SeqCst at run time", Guard::RUN_TIME_SC_GPU, Strength::Sequential),
];

const IN_A_CLUSTER: [Row; 3] = [
    CONTROL,
    ("fence.acq_rel.cluster", Guard::ACQ_REL_CLUSTER, Strength::AcquireRelease),
    ("fence.sc.cluster", Guard::SC_CLUSTER, Strength::Sequential),
];

impl Test {
    /// The weak outcome, as an index into the counts.
    fn weak(self) -> usize {
        if self == Self::MessagePassing { 0b10 } else { 0b00 }
    }

    fn is_forbidden_by(self, strength: Strength) -> bool {
        strength == Strength::Sequential
            || strength == Strength::AcquireRelease && self == Self::MessagePassing
    }
}

/// How a test lies on the card. Which outcomes appear depends on that, so several are run.
#[derive(Clone, Copy)]
struct Layout {
    block_pairs: u32,
    /// Each has 32 rounds.
    batches: u32,
    /// How many lanes have their cells in one cache line, and so need one request.
    lanes_per_line: usize,
    busy_warps: u32,
    /// The words that those warps update.
    traffic: usize,
}

const IDLE: Layout =
    Layout { block_pairs: 40, batches: 16, lanes_per_line: 1, busy_warps: 0, traffic: 1 };

const BUSY: Layout = Layout { lanes_per_line: 32, busy_warps: 1, ..IDLE };

/// The blocks of a cluster share their way to the cache. So there the control needs the busy warps,
/// which hold up one store of a pair and not the other.
const ON_A_CARD: [Layout; 8] = [
    IDLE,
    Layout { lanes_per_line: 8, ..IDLE },
    Layout { lanes_per_line: 32, ..IDLE },
    Layout { block_pairs: 4, batches: 64, lanes_per_line: 16, ..IDLE },
    Layout { traffic: 1 << 5, ..BUSY },
    Layout { traffic: 1 << 8, ..BUSY },
    Layout { traffic: 1 << 24, busy_warps: 8, ..BUSY },
    Layout { traffic: 1 << 18, busy_warps: 24, lanes_per_line: 8, ..BUSY },
];

/// Counts each outcome. Bit 1 of its index says that the first load saw the store, and bit 0 the second.
fn count_outcomes(
    rig: &Rig,
    test: Test,
    guard: Guard,
    in_clusters: bool,
    layout: Layout,
) -> Result<[u64; 4]> {
    let Layout { block_pairs, batches, lanes_per_line, busy_warps, traffic } = layout;
    let pairs = block_pairs as usize * 256;
    // Lines in a random order reach different parts of the L2 cache.
    let mut lines: Vec<u32> = (0..2 * pairs as u32).map(|line| line * 32).collect();
    rig.rng().shuffle(&mut lines);
    let cell = |pair: usize, side: usize| {
        lines[pair / lanes_per_line * 2 + side] + (pair % lanes_per_line) as u32
    };
    let places: Vec<[u32; 2]> = (0..pairs).map(|pair| [cell(pair, 0), cell(pair, 1)]).collect();
    let places = rig.upload(&places)?;
    let mut cells = rig.zeroed(64 * pairs)?;
    let mut progress = rig.zeroed(2 * pairs)?;
    let mut seen = rig.output(batches as usize * pairs)?;

    let order = ORDERINGS.len() as u32 - 1;
    let store_buffering = (test == Test::StoreBuffering).into();
    let plan = Plan { guard, store_buffering, order, batches, busy_warps };
    let launch = Launch::blocks(2 * block_pairs);
    let launch = if in_clusters { launch.cluster(2) } else { launch };
    let mut traffic = rig.zeroed(traffic)?;
    rig.launch(
        litmus,
        launch,
        (plan, &places, &mut cells, &mut progress, &mut seen, &mut traffic),
    )?;

    let mut counts = [0; 4];
    for [first, second] in seen.to_vec()? {
        let rounds = [!first & !second, !first & second, first & !second, first & second];
        counts
            .iter_mut()
            .zip(rounds)
            .for_each(|(count, bits)| *count += u64::from(bits.count_ones()));
    }
    Ok(counts)
}

fn table(rig: &Rig, test: Test, rows: &[Row], in_clusters: bool) -> Result<Verdict> {
    if rig.is_simulated() {
        return Ok(Verdict::Skipped("litmus counts need a real card".into()));
    }
    let mut text = format!(
        "{:<22}{:>10}{:>10}{:>10}{:>10}  weak outcome",
        "loads that saw a store", "neither", "second", "first", "both"
    );
    let mut broken = Vec::new();
    let mut control = Vec::new();
    for &(name, guard, strength) in rows {
        let mut counts = [0; 4];
        for layout in ON_A_CARD {
            let more = count_outcomes(rig, test, guard, in_clusters, layout)?;
            counts = std::array::from_fn(|outcome| counts[outcome] + more[outcome]);
            control.extend((guard == Guard::NONE).then_some(more[test.weak()]));
        }
        let [neither, second, first, both] = counts;
        let weak = counts[test.weak()];
        let is_forbidden = test.is_forbidden_by(strength);
        let rule = if is_forbidden { "forbidden" } else { "allowed" };
        write!(
            text,
            "\n{name:<22}{neither:>10}{second:>10}{first:>10}{both:>10}  {weak} ({rule})"
        )?;
        broken.extend((is_forbidden && weak > 0).then_some(name));
    }
    write!(text, "\nthe control's weak outcomes in each layout: {control:?}")?;
    ensure!(broken.is_empty(), "a forbidden outcome was seen with {}\n{text}", broken.join(", "));
    Ok(match control.iter().sum::<u64>() {
        0 => {
            Verdict::Inconclusive(format!("the control shows no weak outcome on this card\n{text}"))
        }
        _ => Verdict::Passed(text),
    })
}

fn message_passing(rig: &Rig) -> Result<Verdict> {
    table(rig, Test::MessagePassing, &BETWEEN_BLOCKS, false)
}

fn store_buffering(rig: &Rig) -> Result<Verdict> {
    table(rig, Test::StoreBuffering, &BETWEEN_BLOCKS, false)
}

fn message_passing_in_a_cluster(rig: &Rig) -> Result<Verdict> {
    table(rig, Test::MessagePassing, &IN_A_CLUSTER, true)
}

fn store_buffering_in_a_cluster(rig: &Rig) -> Result<Verdict> {
    table(rig, Test::StoreBuffering, &IN_A_CLUSTER, true)
}

/// Lets the simulator execute each fence, and look for races in the tests themselves.
fn every_litmus_kernel_runs(rig: &Rig) -> Result<Verdict> {
    if !rig.is_simulated() {
        return Ok(Verdict::Skipped("the litmus tests above cover it on a card".into()));
    }
    let rows = BETWEEN_BLOCKS.iter().chain(IN_A_CLUSTER[1..].iter().filter(|_| rig.has("90")));
    for (&(name, guard, strength), test) in
        rows.zip([Test::StoreBuffering, Test::MessagePassing].into_iter().cycle())
    {
        let layout =
            Layout { block_pairs: 1, batches: 1, lanes_per_line: 8, busy_warps: 1, ..IDLE };
        let counts = count_outcomes(rig, test, guard, rig.has("90"), layout)?;
        ensure!(
            !test.is_forbidden_by(strength) || counts[test.weak()] == 0,
            "{name} gave {counts:?}"
        );
    }
    Ok(().into())
}

/// On the simulator, a missing or too narrow fence makes this a race.
fn ordinary_data_is_handed_over(rig: &Rig) -> Result<()> {
    // No outcome shows `membar.cta`; this only runs it.
    rig.launch(membars, Launch::blocks(1).block(1), ())?;
    for with_fences in [true, false] {
        let mut data = rig.output(32)?;
        let mut flags = rig.zeroed(32)?;
        let mut out = rig.output(32)?;
        rig.launch(hand_over, Launch::blocks(2), (with_fences, &mut data, &mut flags, &mut out))?;
        same_per_thread(&out.to_vec()?, |thread| dawdle(thread, 100))?;
    }
    Ok(())
}
