//! The special registers.

use super::Operation;
use crate::decode::Destination;
use crate::lanes::{Lanes, Mask};
use crate::machine::{Executor, Flow, Step};
use crate::memory::GlobalMemory;

/// Those with an axis hold 0 to 2 for `.x` to `.z`.
#[derive(Clone, Copy)]
pub enum Special {
    Thread(usize),
    BlockShape(usize),
    Block(usize),
    GridShape(usize),
    Cluster(usize),
    ClusterGrid(usize),
    BlockInCluster(usize),
    ClusterShape(usize),
    Rank,
    ClusterBlocks,
    IsExplicitCluster,
    Lane,
    /// The mask for a lane whose own bit is given.
    LaneMask(fn(u32) -> u32),
    Warp,
    Warps,
    Sm,
    Sms,
    LaunchNumber,
    /// The count of steps, from this bit up and in this mask.
    Time(u32, u64),
    DynamicShared,
    TotalShared,
    Graph,
    /// The half of the workspace's address that starts at this bit.
    Workspace(u32),
}

impl Special {
    pub fn from_name(name: &str) -> Option<Self> {
        const WORD: u64 = u32::MAX as u64;
        if let Some((vector, component)) = name.split_once('.') {
            let axis = ["x", "y", "z"].iter().position(|&axis| axis == component)?;
            return Some(match vector {
                "%tid" => Self::Thread(axis),
                "%ntid" => Self::BlockShape(axis),
                "%ctaid" => Self::Block(axis),
                "%nctaid" => Self::GridShape(axis),
                "%clusterid" => Self::Cluster(axis),
                "%nclusterid" => Self::ClusterGrid(axis),
                "%cluster_ctaid" => Self::BlockInCluster(axis),
                "%cluster_nctaid" => Self::ClusterShape(axis),
                _ => return None,
            });
        }
        Some(match name {
            "%cluster_ctarank" => Self::Rank,
            "%cluster_nctarank" => Self::ClusterBlocks,
            "%is_explicit_cluster" => Self::IsExplicitCluster,
            "%laneid" => Self::Lane,
            "%lanemask_eq" => Self::LaneMask(|own| own),
            "%lanemask_lt" => Self::LaneMask(|own| own - 1),
            "%lanemask_le" => Self::LaneMask(|own| own | (own - 1)),
            "%lanemask_ge" => Self::LaneMask(|own| !(own - 1)),
            "%lanemask_gt" => Self::LaneMask(|own| !(own | (own - 1))),
            "%warpid" => Self::Warp,
            "%nwarpid" => Self::Warps,
            "%smid" => Self::Sm,
            "%nsmid" => Self::Sms,
            "%gridid" => Self::LaunchNumber,
            "%clock" | "%globaltimer_lo" => Self::Time(0, WORD),
            "%clock_hi" | "%globaltimer_hi" => Self::Time(32, WORD),
            "%clock64" | "%globaltimer" => Self::Time(0, u64::MAX),
            "%dynamic_smem_size" => Self::DynamicShared,
            "%total_smem_size" | "%aggr_smem_size" => Self::TotalShared,
            "%current_graph_exec" => Self::Graph,
            // Where cooperative groups look for their grid barrier.
            "%envreg1" => Self::Workspace(32),
            "%envreg2" => Self::Workspace(0),
            _ => return None,
        })
    }

    /// Whether a name that [`Self::from_name`] refuses is a special register all the same.
    pub fn is_lacking(name: &str) -> bool {
        let is_whole_vector = Self::from_name(&format!("{name}.x")).is_some();
        let others = ["%envreg", "%pm", "%reserved_smem_offset"];
        is_whole_vector || others.iter().any(|start| name.starts_with(start))
    }

    fn read(self, executor: &mut Executor) -> Lanes {
        let shape = &executor.grid.shape;
        let warp = &executor.warp;
        let launch = &shape.launch;
        let block = warp.id.block();
        let word = match self {
            Self::Thread(axis) => return shape.thread_indices[warp.id.index()][axis],
            Self::Lane => return std::array::from_fn(|lane| lane as u64),
            Self::LaneMask(mask) => return std::array::from_fn(|lane| mask(1 << lane).into()),
            Self::LaunchNumber => return [executor.device.launches; 32],
            Self::Time(shift, mask) => {
                // A thread that watches the clock is not stuck.
                executor.grid.changes += 1;
                return [executor.device.steps.wrapping_add(executor.grid.run.steps) >> shift & mask;
                    32];
            }
            Self::BlockShape(axis) => launch.block[axis],
            Self::Block(axis) => shape.block_index(block)[axis],
            Self::GridShape(axis) => launch.grid[axis],
            Self::Cluster(axis) => shape.cluster_index(block)[axis],
            Self::ClusterGrid(axis) => shape.cluster_grid()[axis],
            Self::BlockInCluster(axis) => shape.index_in_cluster(block)[axis],
            Self::ClusterShape(axis) => shape.cluster[axis],
            Self::Rank => warp.rank as u32,
            Self::ClusterBlocks => shape.cluster_blocks,
            Self::IsExplicitCluster => launch.cluster.is_some().into(),
            Self::Warp => warp.id.index() as u32,
            Self::Warps => 64,
            Self::Sm => executor.sm,
            Self::Sms => shape.resident_clusters * shape.cluster_blocks,
            Self::DynamicShared => launch.dynamic_shared,
            Self::TotalShared => {
                (executor.grid.shared.static_bytes + launch.dynamic_shared).next_multiple_of(128)
            }
            Self::Workspace(shift) if launch.cooperative => {
                (GlobalMemory::WORKSPACE >> shift) as u32
            }
            Self::Workspace(_) | Self::Graph => 0,
        };
        [word.into(); 32]
    }
}

pub struct ReadSpecial {
    pub destination: Destination,
    pub special: Special,
}

impl Operation for ReadSpecial {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        let values = self.special.read(executor);
        executor.write(self.destination, lanes, &values);
        Ok(Flow::Next)
    }
}
