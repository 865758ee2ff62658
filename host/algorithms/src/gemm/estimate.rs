//! How long a plan takes, less what all plans of a product take alike.
//!
//! It is a model of the card's limits, and knows no shapes. Its constants are a least-squares fit to the times that
//! `cargo xtask bench gemm-plans` gives on an H200. Only the order of the estimates matters.

use ptxkit_gemm::{Role, STEP_BYTES};

use super::plan::{Plan, Task};

const CLOCKS_PER_MICROSECOND: f64 = 1790.0;

/// A step of 64 rows takes two clocks for each column, and these besides.
const CLOCKS_PER_BAND: f64 = 40.0;
/// The share of that which is saved when the rest of the card is idle.
const IDLE_GAIN: f64 = 0.285;
/// How many times as long `mma.sync` takes as `wgmma`.
const MMA_SYNC_FACTOR: f64 = 1.7;
/// No step takes less, however small its tile: alone, and in a pair.
const LEAST_CLOCKS: [f64; 2] = [181.0, 220.0];
/// For a multiprocessor to take in one row of a step, and what it adds if the row straddles two lines.
const CLOCKS_PER_ROW: [f64; 2] = [1.51, 0.72];

// These are in bytes per microsecond.
const L2_RATE: f64 = 34.4e6;
const MEMORY_RATE: f64 = 4.37e6;
const OUTPUT_RATE: f64 = 2.49e6;
const PARTIAL_RATE: f64 = 3.47e6;

/// A product of half this size stays in L2, and one of one and a half times does not.
const CACHE_BYTES: f64 = 36.6e6;
/// How many times as long a transposed result takes to write.
const SWAP_FACTOR: f64 = 1.34;

// These are in microseconds.
const PER_TILE: f64 = 0.6;
const PER_LAST_SUM: f64 = 56e-6;
const PER_PAIR: f64 = 0.1;
const PER_MERGE: f64 = 1.62;
const PER_SLICE: f64 = 0.046;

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
    let (down, across) = ((m / tile_rows / high).ceil(), (n / tile_columns / wide).ceil());
    // What lies inside C of an average tile.
    let (rows, columns) = (m / down / high, n / across / wide);

    let clusters = f64::from(plan.clusters(task));
    let (whole, parts) = (plan.tiles(task) as f64 - sliced, sliced * slices);
    let busy = ((whole + parts) / clusters).min(1.0);
    let own_steps =
        (whole / clusters).ceil() * steps + (parts / clusters).ceil() * (steps / slices).ceil();
    let each_step = |clocks: f64| own_steps * clocks / CLOCKS_PER_MICROSECOND;
    // Blocks that share a multiprocessor hide each other's waits.
    let rounds = ((whole + parts) / f64::from(plan.workers(task))).ceil();
    let unhidden = rounds / ((whole + parts) / clusters).ceil();

    let band = (2.0 * tile_columns + CLOCKS_PER_BAND)
        * if plan.role == Role::Ampere { MMA_SYNC_FACTOR } else { 1.0 };
    let products =
        each_step(tile_rows / 64.0 * band) * (1.0 - IDLE_GAIN * (1.0 - busy)) + rounds * PER_TILE;
    let latency = each_step(LEAST_CLOCKS[usize::from(plan.cluster_size() > 1)]) * unhidden;
    let straddling =
        if task.alignment < 128 { rows / wide.sqrt() + columns / high.sqrt() } else { 0.0 };
    let copies = each_step((rows + columns) * CLOCKS_PER_ROW[0] + straddling * CLOCKS_PER_ROW[1]);

    let row_bytes = steps * STEP_BYTES as f64;
    // Rows that straddle lines cost L2 twice as much, and those that straddle sectors five times.
    let l2_factor = match task.alignment {
        128.. => 1.0,
        32.. => 2.0,
        _ => 5.0,
    };
    let l2 = batches * (m * across + n * down) * row_bytes * l2_factor / L2_RATE;
    let output_bytes = batches * 2.0 * m * n;
    let bytes = batches * (m + n) * row_bytes + output_bytes;
    let memory = bytes * (bytes / CACHE_BYTES - 0.5).clamp(0.0, 1.0) / MEMORY_RATE;
    let swap = if plan.is_swapped { SWAP_FACTOR } else { 1.0 };

    let overlapped =
        slowest(&[products, latency, copies, l2, memory, output_bytes * swap / OUTPUT_RATE]);
    let last_tile = PER_LAST_SUM * busy * rows * columns * swap;
    let partial_bytes =
        parts * (tile_rows * high).min(m + 15.0) * tile_columns * wide * size_of::<f32>() as f64;
    let merge = if slices > 1.0 {
        PER_MERGE + PER_SLICE * slices + partial_bytes / PARTIAL_RATE
    } else {
        0.0
    };
    overlapped + last_tile + PER_PAIR * f64::from(plan.cluster_size() > 1) + merge
}
