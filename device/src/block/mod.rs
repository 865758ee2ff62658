//! The caller's block: indices, loops, the block barrier, collectives, and the way to its warps.

mod collectives;
mod stride;

use core::hint::assert_unchecked;
use core::marker::PhantomData;

use crate::Dim3;
use crate::arch::{Sm70, Target};
use crate::lane::{self, LaneMask};
use crate::raw::{self, NonAligned};
use crate::warp::{Lanes, Warp};

pub use crate::deprecated::block::*;
pub use stride::Stride;

/// Reads the three components of a special register.
macro_rules! read_dim3 {
    ($register:ident) => {
        $crate::Dim3::new(
            raw::$register::<raw::X>(),
            raw::$register::<raw::Y>(),
            raw::$register::<raw::Z>(),
        )
    };
}

pub(crate) use read_dim3;

/// Tells the compiler that `position` lies in `shape`, which removes bounds checks.
///
/// # Safety
/// It does.
#[inline(always)]
pub(crate) unsafe fn within(position: Dim3, shape: Dim3) -> Dim3 {
    // SAFETY: the caller's promise.
    unsafe {
        assert_unchecked(position.x < shape.x);
        assert_unchecked(position.y < shape.y);
        assert_unchecked(position.z < shape.z);
    }
    // A known 0 lets the compiler drop the read.
    let known = |coordinate: u32, extent: u32| if extent == 1 { 0 } else { coordinate };
    Dim3::new(known(position.x, shape.x), known(position.y, shape.y), known(position.z, shape.z))
}

/// The largest shape of a block along each axis.
const MAX_SHAPE: Dim3 = Dim3::new(1024, 1024, 64);

/// The block of the calling thread, with the shape `X` × `Y` × `Z`.
///
/// As a [kernel](macro@crate::kernel)'s parameter, `Block<256>` or `Block<32, 8>` fixes the shape in
/// the PTX, so the compiler can rely on it and no host can get it wrong. Plain `Block` takes any
/// shape. Indices work on every architecture; barriers and warps need sm_70.
///
/// ```
/// # use ptxkit::prelude::*;
/// # #[kernel] fn block_example(block: Block<64>) {
/// // In a kernel with `block: Block<64>`:
/// assert_eq!(block.size(), 64);
/// assert_eq!(block.rank(), 32 * block.warp_index() + lane::id());
/// assert_eq!(block.global_index() as u32, 64 * block.index().x + block.rank());
/// # }
/// # ptxkit_examples::simulate(block_example, 2, ());
/// ```
#[doc(alias("thread_block", "CTA"))]
#[derive(Clone, Copy, Debug)]
pub struct Block<const X: u32 = 0, const Y: u32 = 1, const Z: u32 = 1>(PhantomData<*const ()>);

impl Block {
    /// The caller's block, whatever its shape.
    #[doc(alias = "this_thread_block")]
    #[inline(always)]
    pub fn current() -> Self {
        Self(PhantomData)
    }
}

impl<const X: u32, const Y: u32, const Z: u32> Block<X, Y, Z> {
    /// The shape, if the type fixes it.
    pub const SHAPE: Option<Dim3> = match (X, Y, Z) {
        (0, 1, 1) => None,
        _ => {
            let fits =
                Z <= MAX_SHAPE.z && matches!(X.saturating_mul(Y).saturating_mul(Z), 1..=1024);
            assert!(fits, "a block has 1 to 1024 threads, and at most 64 along z");
            Some(Dim3::new(X, Y, Z))
        }
    };

    /// The number of threads, if the type fixes it.
    pub const SIZE: Option<u32> = match Self::SHAPE {
        Some(_) => Some(X * Y * Z),
        None => None,
    };

    /// The caller's block, if it has this shape. This serves kernels that Rust-CUDA declares.
    ///
    /// ```
    /// # use ptxkit::prelude::*;
    /// # #[kernel] fn block_new_example(block: Block<64>) {
    /// // In a kernel with `block: Block<64>`:
    /// assert!(Block::<64>::new().is_some());
    /// assert!(Block::<32, 2>::new().is_none());
    /// # }
    /// # ptxkit_examples::simulate(block_new_example, 1, ());
    /// ```
    #[inline(always)]
    pub fn new() -> Option<Self> {
        Self::SHAPE.is_none_or(|shape| shape == read_dim3!(ntid)).then_some(Self(PhantomData))
    }

    /// [`new`](Self::new) with no check.
    ///
    /// # Safety
    /// The caller's block has this shape.
    #[inline(always)]
    pub unsafe fn new_unchecked() -> Self {
        Self(PhantomData)
    }

    /// The shape of the block, in threads: `%ntid`.
    #[doc(alias("blockDim", "block_dim"))]
    #[inline(always)]
    pub fn shape(self) -> Dim3 {
        Self::SHAPE.unwrap_or_else(|| read_dim3!(ntid))
    }

    /// The number of threads in the block.
    #[doc(alias = "num_threads")]
    #[inline(always)]
    pub fn size(self) -> u32 {
        let Dim3 { x, y, z } = self.shape();
        x * y * z
    }

    /// The caller's position in the block: `%tid`.
    #[doc(alias("threadIdx", "thread_idx"))]
    #[inline(always)]
    pub fn thread_index(self) -> Dim3 {
        // SAFETY: the token has the block's shape, and no block exceeds the largest.
        unsafe { within(read_dim3!(tid), Self::SHAPE.unwrap_or(MAX_SHAPE)) }
    }

    /// The caller's number in the block, x varying fastest. Each run of 32 ranks is a warp.
    #[doc(alias = "thread_rank")]
    #[inline(always)]
    pub fn rank(self) -> u32 {
        let thread = self.thread_index();
        let shape = self.shape();
        (thread.z * shape.y + thread.y) * shape.x + thread.x
    }

    /// The number of the caller's warp in the block.
    #[inline(always)]
    pub fn warp_index(self) -> u32 {
        self.rank() / lane::COUNT
    }

    /// The number of warps in the block, a partial last one included.
    #[inline(always)]
    pub fn warp_count(self) -> u32 {
        self.size().div_ceil(lane::COUNT)
    }

    /// The block's position in the grid: `%ctaid`.
    #[doc(alias("blockIdx", "block_idx"))]
    #[inline(always)]
    pub fn index(self) -> Dim3 {
        read_dim3!(ctaid)
    }

    /// The shape of the grid, in blocks: `%nctaid`.
    #[doc(alias("gridDim", "grid_dim"))]
    #[inline(always)]
    pub fn grid_shape(self) -> Dim3 {
        read_dim3!(nctaid)
    }

    /// The caller's position in the grid along x. It does not wrap at 2³².
    ///
    /// Threads that differ only in y or z get the same number.
    #[doc(alias = "index_1d")]
    #[inline(always)]
    pub fn global_index(self) -> usize {
        self.index().x as usize * self.shape().x as usize + self.thread_index().x as usize
    }

    /// The number of threads in the grid along x: the step of a grid-stride loop.
    #[inline(always)]
    pub fn global_size(self) -> usize {
        self.grid_shape().x as usize * self.shape().x as usize
    }
}

#[ptxkit_macros::gate_methods]
impl<const X: u32, const Y: u32, const Z: u32> Block<X, Y, Z>
where
    for<'gate> Target: Sm70,
{
    /// Waits for every thread of the block that has not exited, and orders their memory accesses.
    ///
    /// This is `barrier.sync 0`, which stays right if the compiler copies it into the arms of a
    /// branch. Needs sm_70.
    ///
    /// It does not make the lanes of a warp reconverge. After a long branch that only some lanes
    /// take, call the warp's own [`sync`](crate::warp::Group::sync) first. Otherwise the two sets
    /// of lanes may go on running separately, which is correct but slower.
    #[doc(alias("__syncthreads", "sync_threads", "bar.sync", "barrier.sync"))]
    #[inline(always)]
    pub fn sync(self) {
        // SAFETY: the launch promises that the whole block gets here.
        unsafe { raw::barrier_sync_all::<NonAligned, 0>() }
    }

    /// The caller's warp, in a block of whole warps. Needs sm_70.
    ///
    /// It does not compile unless the type fixes a size that is a multiple of 32. For other blocks
    /// use [`lanes`](Self::lanes).
    #[inline(always)]
    pub fn warp(self) -> Warp {
        const {
            assert!(
                matches!(Self::SIZE, Some(size) if size % lane::COUNT == 0),
                "the last warp of this block may be partial: use `lanes()`, or `Block<N>` with N a \
                 multiple of 32"
            );
        }
        // SAFETY: every warp of this block has 32 lanes.
        unsafe { Warp::new_unchecked() }
    }

    /// The lanes of the caller's warp that exist: fewer than 32 in a partial last warp. Needs sm_70.
    ///
    /// ```
    /// # use ptxkit::prelude::*;
    /// # #[kernel] fn block_lanes_example(block: Block<40>) {
    /// // In a kernel with `block: Block<40>`:
    /// let lanes = block.lanes();
    /// assert_eq!(lanes.reduce(1, Sum), if block.warp_index() == 0 { 32 } else { 8 });
    /// # }
    /// # ptxkit_examples::simulate(block_lanes_example, 1, ());
    /// ```
    #[inline(always)]
    pub fn lanes(self) -> Lanes {
        let members = match Self::SIZE {
            Some(size) if size % lane::COUNT == 0 => LaneMask::ALL,
            _ => LaneMask::first_n(self.size() - self.warp_index() * lane::COUNT),
        };
        // SAFETY: each lane of this warp computes the same set, and is in it.
        unsafe { Lanes::new_unchecked(members) }
    }
}
