//! Chooses a product's tile and its split of K, by estimating the time of each choice.

use std::fmt;

use ptxkit_gemm::hopper::MAX_CLUSTER;
use ptxkit_gemm::{Role, Schedule, ampere};

use super::Room;
use super::estimate::microseconds;

/// One way to compute a product. [`Product::plans`](super::Product::plans) lists them.
///
/// Plans differ in speed, and in the order in which they add.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plan {
    pub(super) role: Role,
    /// The rows and columns of blocks that work on one tile. One of the two is 1.
    pub(super) cluster: [u32; 2],
    pub(super) is_swapped: bool,
    /// How many tiles are cut along K, and into how many slices each.
    pub(super) cut: [u32; 2],
    /// The estimate, in microseconds.
    pub(super) cost: f64,
}

/// All that a plan depends on, beside the kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Task {
    pub batches: u32,
    pub shape: [u32; 2],
    /// Along K.
    pub steps: u32,
    /// That of the factors' rows in bytes, up to 128.
    pub alignment: u32,
    /// Whether A and B are read with K down their columns.
    pub transposed: [bool; 2],
    /// Whether A and B have one type.
    pub may_swap: bool,
    pub uses_wgmma: bool,
    pub promotes: bool,
    pub room: Room,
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

    /// How many blocks share their copies of a factor: 1, 2 or 4.
    pub fn cluster_size(&self) -> u32 {
        self.cluster[0] * self.cluster[1]
    }

    /// The rows and columns of C that those blocks compute at a time.
    pub fn cluster_tile(&self) -> [u32; 2] {
        self.as_computed(self.unit_tile())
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

    pub(super) fn unit_tile(&self) -> [u32; 2] {
        [0, 1].map(|axis| self.block_tile()[axis] * self.cluster[axis])
    }

    /// The rows of each tile of the kernel's A and B that one block loads.
    pub(super) fn shares(&self) -> [u32; 2] {
        [0, 1].map(|factor| self.block_tile()[factor] / self.cluster[1 - factor])
    }

    pub(super) fn schedule(&self, task: Task) -> Option<Schedule> {
        Schedule::new(
            task.batches,
            self.as_computed(task.shape),
            self.unit_tile(),
            task.steps,
            self.cut,
        )
    }

    /// How many clusters have multiprocessors of their own at once.
    pub(super) fn clusters(&self, task: Task) -> u32 {
        let most = task.room.multiprocessors / self.cluster_size();
        if self.cluster_size() == MAX_CLUSTER { most.min(task.room.largest_clusters) } else { most }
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
            u64::from(self.as_computed(task.shape)[axis].div_ceil(self.unit_tile()[axis]))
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
        if self.cluster_size() > 1 {
            let [down, across] = self.cluster;
            write!(formatter, ", in clusters of {down}x{across}")?;
        }
        match self.cut {
            [0, _] => Ok(()),
            [sliced, slices] => write!(formatter, ", {sliced} tiles in {slices} slices"),
        }
    }
}

impl Task {
    /// Every plan that uses one of these kernels.
    pub fn plans(self, roles: impl Iterator<Item = Role>) -> impl Iterator<Item = Plan> {
        const CLUSTERS: [[u32; 2]; 5] =
            [[1, 1], [2, 1], [1, 2], [MAX_CLUSTER, 1], [1, MAX_CLUSTER]];
        let ways = roles.flat_map(|role| [(role, false), (role, true)]);
        ways.flat_map(|(role, is_swapped)| {
            CLUSTERS.map(|cluster| Plan { role, cluster, is_swapped, cut: [0, 1], cost: 0.0 })
        })
        .filter(move |plan| self.suits(plan))
        .flat_map(move |whole| self.cuts(whole))
        .map(move |plan| Plan { cost: microseconds(&plan, self), ..plan })
    }

    fn suits(self, plan: &Plan) -> bool {
        if self.shape.contains(&0) || plan.is_swapped && !self.may_swap || plan.clusters(self) == 0
        {
            return false;
        }
        match plan.role {
            Role::Hopper(tiling) => {
                // A share is whole repeats of the swizzle, or whole boxes of a transposed factor.
                let least = |factor: usize| if tiling.transposed[factor] { 64 } else { 8 };
                let is_used =
                    |axis: usize| plan.as_computed(self.shape)[axis] > plan.unit_tile()[axis] / 2;
                self.uses_wgmma
                    && tiling.transposed == plan.as_computed(self.transposed)
                    && (tiling.promotes || !self.promotes)
                    && (0..2).all(|factor| plan.shares()[factor].is_multiple_of(least(factor)))
                    && (0..2).all(|axis| plan.cluster[axis] == 1 || is_used(axis))
            }
            Role::Ampere => !self.uses_wgmma && !plan.is_swapped && plan.cluster_size() == 1,
            _ => false,
        }
    }

    /// The plan as it is, and with some cuts of K.
    fn cuts(self, whole: Plan) -> impl Iterator<Item = Plan> {
        let clusters = whole.clusters(self);
        // These would be a last round that leaves multiprocessors idle. Their slices fill part of a round, one, or two.
        let rest = (whole.tiles(self) % u64::from(clusters)) as u32;
        let filling = move |quarters: u32| {
            (clusters * quarters / 4).checked_div(rest).unwrap_or(0).min(self.steps)
        };
        let mut fewer = 1;
        let counts = [1, 2, 3, 4, 8]
            .map(filling)
            .into_iter()
            .filter(move |&slices| slices > std::mem::replace(&mut fewer, slices.max(1)));
        [whole].into_iter().chain(counts.map(move |slices| Plan { cut: [rest, slices], ..whole }))
    }
}
