//! How long a plan takes, less what all plans of a product take alike.
//!
//! It is a model of the card's limits, and knows no shapes. Its constants are a least-squares fit to the times that
//! `cargo xtask bench gemm-plans` gives on an H200. Only the order of the estimates matters.

use ptxkit_gemm::{Role, STEP_BYTES, hopper};

use super::plan::{Plan, Task};

const CLOCKS_PER_MICROSECOND: f64 = 1780.0;

/// The share of the tensor cores' time that is saved when the rest of the card is idle.
const IDLE_GAIN: f64 = 0.23;
/// The share that is added each time a cluster doubles, since its blocks wait for each other.
const CLUSTER_LOSS: f64 = 0.034;
/// How many times as long `mma.sync` takes as `wgmma`.
const MMA_SYNC_FACTOR: f64 = 1.7;
/// No step takes less, however small its tile: alone, and in a cluster.
const LEAST_CLOCKS: [f64; 2] = [130.0, 165.0];
/// What a step adds to that if it comes from memory. The stages share it.
const MEMORY_CLOCKS: f64 = 654.0;
/// The share of those waits that another block on the same multiprocessor hides.
const HIDDEN: f64 = 0.58;
/// For a multiprocessor to take in one row of a step, and what it adds if the row straddles two lines.
const CLOCKS_PER_ROW: [f64; 2] = [1.27, 0.61];

// These are in bytes per microsecond.
const L2_RATE: f64 = 24.5e6;
const MEMORY_RATE: f64 = 4.32e6;
const OUTPUT_RATE: f64 = 9.08e6;
const PARTIAL_RATE: f64 = 3.14e6;

/// Nothing of a product of this size is found in L2.
const CACHE_BYTES: f64 = 70.2e6;
/// How many times as long a transposed result takes to write.
const SWAP_FACTOR: f64 = 2.19;
/// A long product is held back by the card's power, so this share of L2's time is not hidden.
const POWER_SHARE: f64 = 0.23;

// These are in microseconds.
const HALF_POWER_BOUND: f64 = 200.0;
const PER_TILE: f64 = 0.15;
const PER_LAST_SUM: f64 = 8.26e-6;
const PER_CLUSTER: f64 = 0.113;
const PER_MERGE: f64 = 1.49;
const PER_SLICE: f64 = 0.0468;

/// The time of things that overlap, though not perfectly.
fn slowest(times: &[f64]) -> f64 {
    times.iter().map(|time| time.powi(4)).sum::<f64>().sqrt().sqrt()
}

pub fn microseconds(plan: &Plan, task: Task) -> f64 {
    let [tile_rows, tile_columns] = plan.block_tile().map(f64::from);
    let [m, n] = plan.as_computed(task.shape).map(f64::from);
    let [sliced, slices] = plan.cut.map(f64::from);
    let (batches, steps) = (f64::from(task.batches), f64::from(task.steps));
    let [high, wide] = plan.cluster.map(f64::from);
    let is_cluster = plan.cluster_size() > 1;
    let (down, across) = ((m / tile_rows / high).ceil(), (n / tile_columns / wide).ceil());
    // What lies inside C of an average tile.
    let (rows, columns) = (m / down / high, n / across / wide);

    let clusters = f64::from(plan.clusters(task));
    let (whole, parts) = (plan.tiles(task) as f64 - sliced, sliced * slices);
    let busy = (whole + parts).min(clusters) * high * wide / f64::from(task.room.multiprocessors);
    let own_steps =
        (whole / clusters).ceil() * steps + (parts / clusters).ceil() * (steps / slices).ceil();
    let each_step = |clocks: f64| own_steps * clocks / CLOCKS_PER_MICROSECOND;
    let rounds = ((whole + parts) / f64::from(plan.workers(task))).ceil();
    let shared = 1.0 - rounds / ((whole + parts) / clusters).ceil();

    let row_bytes = steps * STEP_BYTES as f64;
    let output_bytes = batches * 2.0 * m * n;
    let bytes = batches * (m + n) * row_bytes + output_bytes;
    let missed = (bytes / CACHE_BYTES).min(1.0);
    let memory = bytes * missed / MEMORY_RATE;
    // Rows that straddle lines cost L2 more, and those that straddle sectors more still.
    let l2_factor = match task.alignment {
        128.. => 1.0,
        32.. => 1.52,
        _ => 3.1,
    };
    let l2 = batches * (m * across + n * down) * row_bytes * l2_factor / L2_RATE;

    // A step of 64 rows takes two clocks for each column.
    let slowness = if plan.role == Role::Ampere { MMA_SYNC_FACTOR } else { 1.0 }
        * (1.0 - IDLE_GAIN * (1.0 - busy))
        * (1.0 + CLUSTER_LOSS * (high * wide).log2());
    let products = each_step(tile_rows / 64.0 * 2.0 * tile_columns) * slowness + rounds * PER_TILE;
    let stages = hopper::stages(tile_rows as usize, tile_columns as usize) as f64;
    let latency =
        each_step(LEAST_CLOCKS[usize::from(is_cluster)] + missed * MEMORY_CLOCKS / stages)
            * (1.0 - HIDDEN * shared);
    let straddling =
        if task.alignment < 128 { rows / wide.sqrt() + columns / high.sqrt() } else { 0.0 };
    let copies = each_step((rows + columns) * CLOCKS_PER_ROW[0] + straddling * CLOCKS_PER_ROW[1]);
    let power = POWER_SHARE * l2 * products / (products + HALF_POWER_BOUND);
    let sums = slowest(&[products, latency, copies, l2, memory]) + power;

    let stores = (output_bytes / OUTPUT_RATE + PER_LAST_SUM * busy * rows * columns)
        * if plan.is_swapped { SWAP_FACTOR } else { 1.0 };
    let partial_bytes =
        parts * (tile_rows * high).min(m + 15.0) * tile_columns * wide * size_of::<f32>() as f64;
    let merge = PER_MERGE + PER_SLICE * slices + partial_bytes / PARTIAL_RATE;
    sums + stores + PER_CLUSTER * f64::from(is_cluster) + merge * f64::from(slices > 1.0)
}
