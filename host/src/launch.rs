use ptxkit::Dim3;
use ptxkit_ptx::{LaunchShape, Signature};

use crate::Error;

fn has_a_zero(shape: Dim3) -> bool {
    <[u32; 3]>::from(shape).contains(&0)
}

/// The shape with `other`'s extent in place of each 0.
fn without_zeros(shape: Dim3, other: [u32; 3]) -> [u32; 3] {
    let shape = <[u32; 3]>::from(shape);
    std::array::from_fn(|axis| if shape[axis] == 0 { other[axis] } else { shape[axis] })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Extent {
    Blocks(Dim3),
    Threads(usize),
}

/// How many threads to start. The block and cluster shapes that a kernel fixes need no repeating.
///
/// ```
/// # let device = ptxkit_host::Device::simulator(Default::default());
/// use ptxkit_host::Launch;
///
/// let module = device.load(".version 8.0 .target sm_90 .entry idle() .reqntid 128 { ret; }")?;
/// let is_allowed = |launch| module.check_raw("idle", launch, &[]).is_ok();
///
/// assert!(is_allowed(Launch::threads(1_000_000)));
/// assert!(is_allowed(Launch::blocks((8, 4)).block(128).cluster(2).dynamic_shared(64 * 1024)));
/// assert!(!is_allowed(Launch::blocks(8).block(64)), "the kernel fixes 128 threads");
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Launch {
    extent: Extent,
    block: Option<Dim3>,
    cluster: Option<Dim3>,
    dynamic_shared: u32,
    cooperative: bool,
    dependent: bool,
}

impl Launch {
    fn new(extent: Extent) -> Self {
        Self {
            extent,
            block: None,
            cluster: None,
            dynamic_shared: 0,
            cooperative: false,
            dependent: false,
        }
    }

    /// A grid of this shape, in blocks. If it has no threads, nothing runs.
    pub fn blocks(grid: impl Into<Dim3>) -> Self {
        Self::new(Extent::Blocks(grid.into()))
    }

    /// The fewest whole blocks, or clusters, that have `count` threads along x. For 0, nothing runs.
    pub fn threads(count: usize) -> Self {
        Self::new(Extent::Threads(count))
    }

    /// The shape of a block, in threads.
    pub fn block(self, shape: impl Into<Dim3>) -> Self {
        Self { block: Some(shape.into()), ..self }
    }

    /// The shape of a cluster, in blocks. It must divide the grid's. Needs sm_90.
    pub fn cluster(self, shape: impl Into<Dim3>) -> Self {
        Self { cluster: Some(shape.into()), ..self }
    }

    /// The bytes of dynamic shared memory for each block. More than 48 KiB needs no further call.
    pub fn dynamic_shared(self, bytes: u32) -> Self {
        Self { dynamic_shared: bytes, ..self }
    }

    /// Runs all blocks at once, so that they can wait for each other. A grid that is too large for
    /// that is refused.
    pub fn cooperative(self) -> Self {
        Self { cooperative: true, ..self }
    }

    /// Lets the kernel start while the one before it is ending, if it was built for sm_90 or later.
    /// It must then call [`wait_for_previous_kernel`](ptxkit::launch::wait_for_previous_kernel)
    /// before it relies on that one, and in any case before it ends.
    #[doc(alias("programmaticStreamSerialization", "PDL"))]
    pub fn dependent(self) -> Self {
        Self { dependent: true, ..self }
    }

    pub(crate) fn is_empty(&self) -> bool {
        match self.extent {
            Extent::Threads(count) => count == 0,
            Extent::Blocks(grid) => has_a_zero(grid) || self.block.is_some_and(has_a_zero),
        }
    }

    /// Fills in what the kernel fixes. An empty launch gets one cluster, so that it can be checked.
    pub(crate) fn resolve(&self, kernel: &Signature) -> Result<LaunchShape, Error> {
        let any_will_do = self.is_empty() && kernel.required_block.is_none();
        let given = self
            .block
            .map(|shape| if any_will_do { without_zeros(shape, [1; 3]) } else { shape.into() });
        let block = given.or(kernel.required_block).ok_or_else(|| {
            Error::Launch(format!(
                "`{}` does not fix its block's shape: give one with `Launch::block`",
                kernel.name
            ))
        })?;
        let cluster = self.cluster.map(Into::into);
        let one_cluster @ [x, y, z] = cluster.or(kernel.cluster).unwrap_or([1; 3]);
        let grid = match self.extent {
            Extent::Blocks(grid) => without_zeros(grid, one_cluster),
            Extent::Threads(count) => {
                let clusters = count.max(1).div_ceil(block[0].max(1) as usize * x.max(1) as usize);
                let blocks = u32::try_from(clusters).ok().and_then(|count| count.checked_mul(x));
                let too_many = || {
                    Error::Launch(format!("{count} threads need more blocks than a grid can have"))
                };
                [blocks.ok_or_else(too_many)?, y, z]
            }
        };
        let mut launch = LaunchShape::new(grid, block).dynamic_shared(self.dynamic_shared);
        launch.cluster = cluster;
        launch.dependent = self.dependent;
        Ok(launch.cooperative(self.cooperative))
    }
}
