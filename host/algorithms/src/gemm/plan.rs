//! Chooses a product's tile and its split of K, by estimating the time of each choice.

use std::fmt;

use ptxkit_gemm::{Role, Schedule, ampere};

use super::estimate::microseconds;

/// One way to compute a product. [`Product::plans`](super::Product::plans) lists them.
///
/// Plans differ in speed, and in the order in which they add.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plan {
    pub(super) role: Role,
    /// The blocks that work on one tile, one above the other.
    pub(super) cluster: u32,
    pub(super) is_swapped: bool,
    /// How many tiles are cut along K, and into how many slices each.
    pub(super) cut: [u32; 2],
    /// The estimate, in microseconds.
    pub(super) cost: f64,
}

/// What a plan depends on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Task {
    pub batches: u32,
    pub shape: [u32; 2],
    /// Along K.
    pub steps: u32,
    /// That of the factors' rows in bytes, up to 128.
    pub alignment: u32,
    pub multiprocessors: u32,
}

impl Plan {
    /// The rows and columns of C that a block computes at a time.
    pub fn tile(&self) -> [u32; 2] {
        self.as_computed(self.block_tile())
    }

    /// Turns rows and columns of C into those of the product that the kernel computes, or back.
    pub(super) fn as_computed<T>(&self, [rows, columns]: [T; 2]) -> [T; 2] {
        if self.is_swapped { [columns, rows] } else { [rows, columns] }
    }

    pub(super) fn block_tile(&self) -> [u32; 2] {
        match self.role {
            Role::Hopper(tiling) => tiling.tile,
            _ => ampere::BLOCK_TILE,
        }
    }

    /// Whether two blocks share their copies of a factor.
    pub fn is_paired(&self) -> bool {
        self.cluster == 2
    }

    /// Whether it computes the transpose of C, with B's rows as the 64 rows of `wgmma`. So a tile can be as low as 16.
    pub fn is_swapped(&self) -> bool {
        self.is_swapped
    }

    /// How many slices K is cut into, for the tiles that are cut at all. With 1, each item of C is summed in
    /// the order of K, whatever the other rows and columns are.
    pub fn slices(&self) -> u32 {
        self.cut[1]
    }

    fn cluster_tile(&self) -> [u32; 2] {
        let [rows, columns] = self.block_tile();
        [rows * self.cluster, columns]
    }

    pub(super) fn schedule(&self, task: Task) -> Option<Schedule> {
        Schedule::new(
            task.batches,
            self.as_computed(task.shape),
            self.cluster_tile(),
            task.steps,
            self.cut,
        )
    }

    /// How many clusters have multiprocessors of their own at once.
    pub(super) fn clusters(&self, task: Task) -> u32 {
        (task.multiprocessors / self.cluster).max(1)
    }

    /// How many units are in work at once.
    pub(super) fn workers(&self, task: Task) -> u32 {
        match self.role {
            // The system keeps 1 KiB of a multiprocessor's 228 for each block.
            Role::Hopper(tiling) if tiling.shared_bytes <= 113 << 10 => 2 * self.clusters(task),
            _ => self.clusters(task),
        }
    }

    pub(super) fn tiles(&self, task: Task) -> u64 {
        let [down, across] = [0, 1].map(|axis| {
            u64::from(self.as_computed(task.shape)[axis].div_ceil(self.cluster_tile()[axis]))
        });
        (down * across).saturating_mul(task.batches.into())
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [rows, columns] = self.block_tile();
        write!(formatter, "{rows}x{columns}")?;
        if self.role == Role::Ampere {
            write!(formatter, " by mma.sync")?;
        }
        if self.is_swapped {
            write!(formatter, ", swapped")?;
        }
        if self.is_paired() {
            write!(formatter, ", paired")?;
        }
        match self.cut {
            [0, _] => Ok(()),
            [sliced, slices] => write!(formatter, ", {sliced} tiles in {slices} slices"),
        }
    }
}

/// The plans that use one kernel.
pub(super) fn plans_of(role: Role, is_swapped: bool, task: Task) -> impl Iterator<Item = Plan> {
    let single = Plan { role, cluster: 1, is_swapped, cut: [0, 1], cost: 0.0 };
    let can_pair =
        role != Role::Ampere && single.as_computed(task.shape)[0] > single.block_tile()[0];
    (1..=1 + u32::from(can_pair)).flat_map(move |cluster| {
        let whole = Plan { cluster, ..single };
        let workers = whole.clusters(task);
        // These would be a last round that leaves multiprocessors idle. Their slices fill one round, or two.
        let rest = (whole.tiles(task) % u64::from(workers)) as u32;
        let filling = |units: u32| units.checked_div(rest).unwrap_or(0).min(task.steps);
        let mut counts = [
            filling(workers / 4),
            filling(workers / 2),
            filling(workers * 3 / 4),
            filling(workers),
            filling(2 * workers),
        ];
        for later in (1..counts.len()).rev() {
            counts[later] *= u32::from(counts[later] != counts[later - 1]);
        }
        let cuts =
            counts.into_iter().filter(|&slices| slices > 1).map(move |slices| [rest, slices]);
        [whole.cut].into_iter().chain(cuts).map(move |cut| {
            let plan = Plan { cut, ..whole };
            Plan { cost: microseconds(&plan, task), ..plan }
        })
    })
}
