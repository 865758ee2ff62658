//! A reduction through distributed shared memory.

use crate::arch::{Sm90, Target};
use crate::block::Block;
use crate::cluster::Cluster;
use crate::mem::Shared;
use crate::operator::Operator;
use crate::warp::Shuffle;

/// Combines the values of all threads of the cluster, in the order of their blocks' ranks and then
/// their own, and gives each the result: `mapa`, `ld.shared::cluster` and two `barrier.cluster`.
/// Needs sm_90.
///
/// Every thread of the cluster makes this call. After it, `scratch` is free and a block may end.
///
/// ```
/// # use ptxkit::prelude::*;
/// use ptxkit::primitives::cluster_reduce;
///
/// # #[kernel] fn cluster_reduce_example(block: Block<64>, cluster: Cluster<4>) {
/// // In a kernel with `block: Block<64>, cluster: Cluster<4>`:
/// let scratch = shared!([u32; 3]).as_slice();
/// // SAFETY: all threads pass this memory, and nothing else uses it.
/// assert_eq!(unsafe { cluster_reduce(block, cluster, scratch, 1, Sum) }, 256);
/// # }
/// # ptxkit_examples::simulate(cluster_reduce_example, 4, ());
/// ```
///
/// # Panics
/// If `scratch` has less than one item for each warp of the block, and one more.
///
/// # Safety
/// All threads of the cluster pass the same `scratch`. If that memory has been used before, the
/// block has passed a barrier since then.
#[inline(always)]
#[track_caller]
pub unsafe fn cluster_reduce<
    T: Shuffle,
    const X: u32,
    const Y: u32,
    const Z: u32,
    const CX: u32,
    const CY: u32,
    const CZ: u32,
>(
    block: Block<X, Y, Z>,
    cluster: Cluster<CX, CY, CZ>,
    scratch: Shared<[T]>,
    value: T,
    operator: impl Operator<T>,
) -> T
where
    for<'gate> Target: Sm90,
{
    let warps = block.warp_count() as usize;
    assert!(warps < scratch.len(), "the scratch memory needs one item for each warp, and one more");
    let of_block = scratch.at(warps);
    // SAFETY: the first cluster barrier puts each block's start and write before the reads, and the
    // second keeps it running until they are over.
    unsafe {
        let own = block.reduce_in(scratch, value, operator);
        if block.rank() == 0 {
            of_block.write(own);
        }
        cluster.sync();
        let mut total = cluster.map_unchecked(of_block, 0).read();
        for rank in 1..cluster.size() {
            total = operator.combine(total, cluster.map_unchecked(of_block, rank).read());
        }
        cluster.sync();
        total
    }
}
