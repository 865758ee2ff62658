//! The shape of a launch, and whether a kernel allows it.

use crate::{LaunchError, Signature, limits};

/// The grid, blocks and clusters of one launch, with nothing left for the kernel to decide but its
/// fixed cluster shape.
///
/// ```
/// let shape = ptxkit_ptx::LaunchShape::new([8, 1, 1], [128, 1, 1]).cluster([2, 1, 1]);
/// assert_eq!((shape.cluster, shape.dynamic_shared), (Some([2, 1, 1]), 0));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LaunchShape {
    /// Blocks in the grid.
    pub grid: [u32; 3],
    /// Threads in a block.
    pub block: [u32; 3],
    /// Blocks in a cluster. A kernel's own `.reqnctapercluster` needs no repeating here.
    pub cluster: Option<[u32; 3]>,
    /// Bytes behind the `.extern .shared` variables.
    pub dynamic_shared: u32,
    /// Whether all blocks must be resident at once, as the grid barrier of CUDA C++ demands.
    pub cooperative: bool,
    /// Whether it may start before the launch before it has ended.
    pub dependent: bool,
}

impl LaunchShape {
    /// A launch with no clusters and no dynamic shared memory.
    pub fn new(grid: [u32; 3], block: [u32; 3]) -> Self {
        Self { grid, block, cluster: None, dynamic_shared: 0, cooperative: false, dependent: false }
    }

    /// Sets [`cluster`](field@Self::cluster).
    #[must_use]
    pub fn cluster(self, cluster: [u32; 3]) -> Self {
        Self { cluster: Some(cluster), ..self }
    }

    /// Sets [`dynamic_shared`](field@Self::dynamic_shared).
    #[must_use]
    pub fn dynamic_shared(self, bytes: u32) -> Self {
        Self { dynamic_shared: bytes, ..self }
    }

    /// Sets [`cooperative`](field@Self::cooperative).
    #[must_use]
    pub fn cooperative(self, cooperative: bool) -> Self {
        Self { cooperative, ..self }
    }
}

impl Signature {
    /// Checks a launch's shape and arguments against this kernel and the limits of a GPU.
    ///
    /// # Errors
    /// Names the rule that is broken.
    pub fn check(&self, launch: &LaunchShape, arguments: &[&[u8]]) -> Result<(), LaunchError> {
        self.check_arguments(arguments)
            .and_then(|()| check_extents("grid", launch.grid, limits::GRID_SHAPE))
            .and_then(|()| self.check_block(launch.block))
            .and_then(|()| self.check_cluster(launch))
            .map_err(LaunchError)
    }

    fn check_arguments(&self, arguments: &[&[u8]]) -> Result<(), String> {
        let Self { name, parameters, .. } = self;
        if arguments.len() != parameters.len() {
            let (wanted, given) = (parameters.len(), arguments.len());
            return Err(format!("`{name}` has {wanted} parameters, but got {given} arguments"));
        }
        let mut end = 0_u64;
        for (index, (parameter, argument)) in parameters.iter().zip(arguments).enumerate() {
            let (wanted, given) = (parameter.size, argument.len());
            if given != wanted {
                return Err(format!(
                    "parameter {index} of `{name}` (`.{}`) takes {wanted} bytes, but got {given}",
                    parameter.type_name
                ));
            }
            // An alignment is a power of two, and a division here would slow every launch.
            end += (end.wrapping_neg() & (parameter.align as u64 - 1)) + wanted as u64;
        }
        if end > limits::PARAMETER_BYTES {
            return Err(format!(
                "the parameters of `{name}` take {end} bytes, over the limit of {}; pass a pointer",
                limits::PARAMETER_BYTES
            ));
        }
        Ok(())
    }

    fn check_block(&self, block: [u32; 3]) -> Result<(), String> {
        let name = &self.name;
        check_extents("block", block, limits::BLOCK_SHAPE)?;
        let threads = volume(block);
        let limit = limits::BLOCK_THREADS;
        if threads > u64::from(limit) {
            return Err(format!("a block of {threads} threads is over the limit of {limit}"));
        }
        if let Some(required) = self.required_block.filter(|&required| required != block) {
            return Err(format!("`{name}` needs blocks of {required:?} threads, not {block:?}"));
        }
        if let Some(most) = self.maximum_block.map(volume).filter(|&most| threads > most) {
            return Err(format!("`{name}` takes at most {most} threads in a block, not {threads}"));
        }
        Ok(())
    }

    fn check_cluster(&self, launch: &LaunchShape) -> Result<(), String> {
        let name = &self.name;
        let grid = launch.grid;
        let cluster = match (self.cluster, launch.cluster) {
            (Some(required), Some(given)) if required != given => {
                return Err(format!(
                    "`{name}` needs clusters of {required:?} blocks, not {given:?}"
                ));
            }
            (Some(cluster), _) | (None, Some(cluster)) => cluster,
            (None, None) if self.needs_cluster => {
                return Err(format!("`{name}` is `.explicitcluster`; give a cluster shape"));
            }
            (None, None) => return Ok(()),
        };
        check_extents("cluster", cluster, [limits::CLUSTER_BLOCKS; 3])?;
        let most = self.maximum_cluster_blocks.unwrap_or(u32::MAX).min(limits::CLUSTER_BLOCKS);
        if volume(cluster) > u64::from(most) {
            return Err(format!("a cluster of {cluster:?} blocks is over the limit of {most}"));
        }
        if grid.iter().zip(cluster).any(|(blocks, per_cluster)| blocks % per_cluster != 0) {
            return Err(format!("the grid {grid:?} is no multiple of the cluster {cluster:?}"));
        }
        Ok(())
    }
}

fn check_extents(what: &str, shape: [u32; 3], limit: [u32; 3]) -> Result<(), String> {
    if shape.iter().zip(limit).all(|(extent, limit)| (1..=limit).contains(extent)) {
        return Ok(());
    }
    Err(format!("the {what} is {shape:?}, but must be between [1, 1, 1] and {limit:?}"))
}

/// The product of the extents, or `u64::MAX` if that overflows.
pub fn volume(shape: [u32; 3]) -> u64 {
    shape.into_iter().map(u64::from).fold(1, u64::saturating_mul)
}
