//! Special registers.

use ptxkit_macros::instruction;

use crate::types::{Modifier, tags};

/// A component of a three-dimensional register.
pub trait Axis: Modifier {}

tags! {
    /// The component that varies fastest.
    X = [".x"];
    /// The second component.
    Y = [".y"];
    /// The component that varies slowest.
    Z = [".z"];
}

impl Axis for X {}
impl Axis for Y {}
impl Axis for Z {}

/// The thread's position in its block.
#[instruction("mov.u32 {0}, %tid{A:.x|.y|.z};", pure)]
pub fn tid<A: Axis>() -> u32;

/// The shape of a block, in threads.
#[instruction("mov.u32 {0}, %ntid{A:.x|.y|.z};", pure)]
pub fn ntid<A: Axis>() -> u32;

/// The block's position in the grid.
#[instruction("mov.u32 {0}, %ctaid{A:.x|.y|.z};", pure)]
pub fn ctaid<A: Axis>() -> u32;

/// The shape of the grid, in blocks.
#[instruction("mov.u32 {0}, %nctaid{A:.x|.y|.z};", pure)]
pub fn nctaid<A: Axis>() -> u32;

/// The thread's lane in its warp, below 32.
#[instruction("mov.u32 {0}, %laneid;", pure)]
pub fn laneid() -> u32;

/// The bit of the caller's lane.
#[instruction("mov.u32 {0}, %lanemask_eq;", pure)]
pub fn lanemask_eq() -> u32;

/// The bits of the lanes below the caller's.
#[instruction("mov.u32 {0}, %lanemask_lt;", pure)]
pub fn lanemask_lt() -> u32;

/// The bits of the caller's lane and those below it.
#[instruction("mov.u32 {0}, %lanemask_le;", pure)]
pub fn lanemask_le() -> u32;

/// The bits of the lanes above the caller's, whether they exist or not.
#[instruction("mov.u32 {0}, %lanemask_gt;", pure)]
pub fn lanemask_gt() -> u32;

/// The bits of the caller's lane and those above it, whether they exist or not.
#[instruction("mov.u32 {0}, %lanemask_ge;", pure)]
pub fn lanemask_ge() -> u32;

/// The bytes of dynamic shared memory that the launch gave each block.
#[instruction("mov.u32 {0}, %dynamic_smem_size;", pure)]
pub fn dynamic_smem_size() -> u32;

/// The block's static and dynamic shared memory in bytes, rounded up to the unit of allocation.
#[instruction("mov.u32 {0}, %total_smem_size;", pure)]
pub fn total_smem_size() -> u32;

/// The block's shared memory in bytes, with what the system reserves.
#[instruction("mov.u32 {0}, %aggr_smem_size;", pure, sm = 90, ptx = 8.1)]
pub fn aggr_smem_size() -> u32;

/// A number that tells this launch from the others of its context.
#[instruction("mov.u64 {0}, %gridid;", pure)]
pub fn gridid() -> u64;

/// The device graph that the kernel is part of, or 0.
#[doc(alias = "cudaGetCurrentGraphExec")]
#[instruction("mov.u64 {0}, %current_graph_exec;", pure, ptx = 8.0)]
pub fn current_graph_exec() -> u64;

/// The warp's slot on its multiprocessor, below [`nwarpid`]. It may change at any time, and is not
/// the warp's place in its block.
#[instruction("mov.u32 {0}, %warpid;", volatile)]
pub fn warpid() -> u32;

/// The number of slots for warps on a multiprocessor.
#[instruction("mov.u32 {0}, %nwarpid;", pure)]
pub fn nwarpid() -> u32;

/// The multiprocessor that runs the thread, below [`nsmid`]. It may change at any time.
#[instruction("mov.u32 {0}, %smid;", volatile)]
pub fn smid() -> u32;

/// The bound on [`smid`]. It may be above the number of multiprocessors.
#[instruction("mov.u32 {0}, %nsmid;", pure)]
pub fn nsmid() -> u32;

/// The cycles that this multiprocessor has counted.
#[instruction("mov.u64 {0}, %clock64;", volatile)]
pub fn clock64() -> u64;

/// The lower half of [`clock64`].
#[instruction("mov.u32 {0}, %clock;", volatile)]
pub fn clock() -> u32;

/// The upper half of [`clock64`].
#[instruction("mov.u32 {0}, %clock_hi;", volatile)]
pub fn clock_hi() -> u32;

/// The lower half of [`globaltimer`](super::globaltimer).
#[instruction("mov.u32 {0}, %globaltimer_lo;", volatile)]
pub fn globaltimer_lo() -> u32;

/// The upper half of [`globaltimer`](super::globaltimer).
#[instruction("mov.u32 {0}, %globaltimer_hi;", volatile)]
pub fn globaltimer_hi() -> u32;

/// The cluster's position in the grid.
#[instruction("mov.u32 {0}, %clusterid{A:.x|.y|.z};", pure, sm = 90)]
pub fn clusterid<A: Axis>() -> u32;

/// The shape of the grid, in clusters.
#[instruction("mov.u32 {0}, %nclusterid{A:.x|.y|.z};", pure, sm = 90)]
pub fn nclusterid<A: Axis>() -> u32;

/// The block's position in its cluster.
#[instruction("mov.u32 {0}, %cluster_ctaid{A:.x|.y|.z};", pure, sm = 90)]
pub fn cluster_ctaid<A: Axis>() -> u32;

/// The shape of a cluster, in blocks.
#[instruction("mov.u32 {0}, %cluster_nctaid{A:.x|.y|.z};", pure, sm = 90)]
pub fn cluster_nctaid<A: Axis>() -> u32;

/// The block's rank in its cluster.
#[instruction("mov.u32 {0}, %cluster_ctarank;", pure, sm = 90)]
pub fn cluster_ctarank() -> u32;

/// The number of blocks in a cluster.
#[instruction("mov.u32 {0}, %cluster_nctarank;", pure, sm = 90)]
pub fn cluster_nctarank() -> u32;

/// Whether the kernel or its launch gave a cluster shape.
#[instruction("mov.pred {0}, %is_explicit_cluster;", pure, sm = 90)]
pub fn is_explicit_cluster() -> bool;
