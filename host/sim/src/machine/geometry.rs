//! Where each cluster, block and thread of a launch stands.

use ptxkit_ptx::{LaunchShape, volume};

use crate::Settings;
use crate::lanes::{Lanes, Mask};

/// The geometry of a launch. Clusters and blocks have serial numbers in the order that they start.
pub struct Geometry {
    pub launch: LaunchShape,
    pub cluster: [u32; 3],
    pub cluster_blocks: u32,
    pub clusters: u32,
    pub resident_clusters: u32,
    /// `%tid` for each warp of a block.
    pub thread_indices: Vec<[Lanes; 3]>,
    /// The cluster with serial number `n` has the index `(first + n * stride) % clusters`.
    first: u64,
    stride: u64,
}

fn coordinates(index: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [index % width, index / width % height, index / width / height]
}

impl Geometry {
    pub fn new(launch: &LaunchShape, settings: &Settings) -> Self {
        /// A prime above any count of clusters, so that its multiples visit them all.
        const SCATTER: u64 = 2_654_435_761;
        let cluster = launch.cluster.unwrap_or([1; 3]);
        let cluster_blocks = volume(cluster) as u32;
        let clusters = volume(launch.grid) / u64::from(cluster_blocks);
        let (first, stride) = match settings.seed {
            0 => (0, 1),
            seed if seed % 2 == 1 => (clusters - 1, clusters - 1),
            seed => (seed / 2 % clusters, SCATTER),
        };
        let of_warp = |warp: u32| {
            let index = |lane: usize| coordinates(warp * 32 + lane as u32, launch.block);
            [0, 1, 2].map(|axis| std::array::from_fn(|lane| index(lane)[axis].into()))
        };
        Self {
            launch: *launch,
            cluster,
            cluster_blocks,
            clusters: clusters as u32,
            resident_clusters: (settings.resident_blocks / cluster_blocks).max(1),
            thread_indices: (0..volume(launch.block).div_ceil(32) as u32).map(of_warp).collect(),
            first,
            stride,
        }
    }

    pub fn block_warps(&self) -> usize {
        self.thread_indices.len()
    }

    /// The lanes that a warp of a block has; the last one may be partial.
    pub fn lanes_of(&self, warp: usize) -> Mask {
        let threads = volume(self.launch.block) as usize - warp * 32;
        Mask::MAX >> (32 - threads.min(32))
    }

    pub fn cluster_grid(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.launch.grid[axis] / self.cluster[axis])
    }

    pub fn cluster_index(&self, block: u32) -> [u32; 3] {
        let serial = u64::from(block / self.cluster_blocks);
        let index = (self.first + serial * self.stride) % u64::from(self.clusters);
        coordinates(index as u32, self.cluster_grid())
    }

    pub fn index_in_cluster(&self, block: u32) -> [u32; 3] {
        coordinates(block % self.cluster_blocks, self.cluster)
    }

    pub fn block_index(&self, block: u32) -> [u32; 3] {
        let cluster = self.cluster_index(block);
        let within = self.index_in_cluster(block);
        [0, 1, 2].map(|axis| cluster[axis] * self.cluster[axis] + within[axis])
    }
}
