//! A resident cluster: its blocks and their warps.

use super::barrier::ClusterBarrier;
use super::block::Block;
use super::grid::Grid;
use super::point::{Point, Strand};
use super::warp::Warp;
use crate::memory::Region;
use crate::race::{HistoryKey, Timeline, WarpId};

pub struct Cluster {
    pub serial: u32,
    /// The multiprocessor of its first block.
    pub first_sm: u32,
    pub blocks: Vec<Block>,
    /// Those of the first block, then of the second, and so on.
    pub warps: Vec<Warp>,
    pub timeline: Timeline,
    pub barrier: ClusterBarrier,
    /// Warps that a barrier has released, for the scheduler to queue.
    pub woken: Vec<usize>,
}

impl Cluster {
    pub fn new(grid: &Grid, serial: u32, first_sm: u32, entry: Point) -> Self {
        let shape = &grid.shape;
        let frame = grid.frames.get(entry.frame);
        let new_block = |_| {
            let sizes = grid.shared.variables.iter().map(|variable| variable.size as usize);
            let shared = sizes.map(Region::undefined).collect();
            Block { live_warps: shape.block_warps(), shared, ..Block::default() }
        };
        let new_warp = |position: usize| {
            let (rank, index) = (position / shape.block_warps(), position % shape.block_warps());
            let id = WarpId::new(serial * shape.cluster_blocks + rank as u32, index as u32);
            Warp::new(id, rank, Strand { lanes: shape.lanes_of(index), point: entry }, frame)
        };
        let warps = shape.cluster_blocks as usize * shape.block_warps();
        Self {
            serial,
            first_sm,
            blocks: (0..shape.cluster_blocks).map(new_block).collect(),
            warps: (0..warps).map(new_warp).collect(),
            timeline: Timeline::default(),
            barrier: ClusterBarrier::new(warps),
            woken: Vec::new(),
        }
    }

    /// The host memory that a cluster takes at its start.
    pub fn starting_bytes(grid: &Grid) -> u64 {
        let warps = grid.shape.block_warps() as u64 * Warp::bytes_for(grid.frames.get(0));
        u64::from(grid.shape.cluster_blocks) * (warps + Self::shared_bytes(grid))
    }

    fn shared_bytes(grid: &Grid) -> u64 {
        grid.shared.variables.iter().map(|variable| 2 * u64::from(variable.size)).sum()
    }

    pub fn is_finished(&self) -> bool {
        self.blocks.iter().all(|block| block.live_warps == 0)
    }

    pub fn retire(self, grid: &mut Grid) {
        grid.topology.retire(self.serial, self.timeline.exported);
        let blocks = grid.shape.cluster_blocks;
        for block in self.serial * blocks..(self.serial + 1) * blocks {
            for variable in 0..grid.shared.variables.len() {
                grid.histories.remove(&HistoryKey::Shared { block, variable });
                grid.claims.remove(&HistoryKey::Shared { block, variable });
                if let Some(hunt) = &mut grid.hunt {
                    hunt.locations.remove(&HistoryKey::Shared { block, variable });
                }
            }
            grid.fences.retire(block);
        }
        grid.resident_bytes -= self.warps.iter().map(Warp::bytes).sum::<u64>();
        grid.resident_bytes -= u64::from(blocks) * Self::shared_bytes(grid);
    }
}
