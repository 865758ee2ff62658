//! Moves a tile of items between memory and the registers of a block.

use core::mem::{MaybeUninit, transmute_copy};

use crate::block::Block;
use crate::mem::{Packed, Plain, ReadOnly, Ref};
use crate::space::{self, Ptr, Space};
use crate::types::sealed::Sealed;
use crate::{lane, raw, unroll};

/// Which items of a tile each thread holds: [`Blocked`], [`Striped`] or [`WarpStriped`].
pub trait Arrangement: Copy + Sealed {
    /// How many of a thread's items in a row are neighbours in the tile, unless all are.
    #[doc(hidden)]
    const RUN: Option<usize>;
    #[doc(hidden)]
    const NEEDS_WHOLE_WARPS: bool = false;

    /// The position of the caller's first item, and the distance between its runs.
    #[doc(hidden)]
    fn start_and_step<const THREADS: u32, const N: usize>(block: Block<THREADS>) -> (u32, u32);

    /// Where in the tile the caller's item with this `index`, of `N`, is.
    #[inline(always)]
    fn position<const THREADS: u32, const N: usize>(
        self,
        block: Block<THREADS>,
        index: usize,
    ) -> u32 {
        const { check::<Self>(THREADS, N) }
        Self::start_and_step::<THREADS, N>(block).0 + offset::<Self, THREADS, N>(block, index)
    }
}

/// How far the caller's item is from its first: a constant, if the block's size is.
#[inline(always)]
fn offset<A: Arrangement, const THREADS: u32, const N: usize>(
    block: Block<THREADS>,
    index: usize,
) -> u32 {
    let run = A::RUN.unwrap_or(N);
    let step = A::start_and_step::<THREADS, N>(block).1;
    (index / run) as u32 * step + (index % run) as u32
}

/// Each thread holds all its items in a row.
///
/// ```
/// # use ptxkit::prelude::*;
/// use ptxkit::primitives::{Arrangement, Blocked};
///
/// # #[kernel] fn blocked_example(block: Block<64>) {
/// // In a kernel with `block: Block<64>`:
/// let positions = [0, 1, 2, 3].map(|index| Blocked.position::<64, 4>(block, index));
/// if block.rank() == 33 {
///     assert_eq!(positions, [132, 133, 134, 135]);
/// }
/// # }
/// # ptxkit_examples::simulate(blocked_example, 1, ());
/// ```
#[doc(alias("BLOCK_LOAD_VECTORIZE", "BLOCK_LOAD_DIRECT"))]
#[derive(Clone, Copy, Debug, Default)]
pub struct Blocked;

/// The threads of the block take turns, `RUN` items at a time.
///
/// ```
/// # use ptxkit::prelude::*;
/// use ptxkit::primitives::{Arrangement, Striped};
///
/// # #[kernel] fn striped_example(block: Block<64>) {
/// // In a kernel with `block: Block<64>`:
/// let positions = [0, 1, 2, 3].map(|index| Striped::<2>.position::<64, 4>(block, index));
/// if block.rank() == 33 {
///     assert_eq!(positions, [66, 67, 194, 195]);
/// }
/// # }
/// # ptxkit_examples::simulate(striped_example, 1, ());
/// ```
#[doc(alias = "BLOCK_LOAD_STRIPED")]
#[derive(Clone, Copy, Debug, Default)]
pub struct Striped<const RUN: usize>;

/// Each warp holds one stretch of the tile, in which its lanes take turns, `RUN` items at a time.
///
/// ```
/// # use ptxkit::prelude::*;
/// use ptxkit::primitives::{Arrangement, WarpStriped};
///
/// # #[kernel] fn warp_striped_example(block: Block<64>) {
/// // In a kernel with `block: Block<64>`:
/// let positions = [0, 1, 2, 3].map(|index| WarpStriped::<1>.position::<64, 4>(block, index));
/// if block.rank() == 33 {
///     assert_eq!(positions, [129, 161, 193, 225]);
/// }
/// # }
/// # ptxkit_examples::simulate(warp_striped_example, 1, ());
/// ```
#[doc(alias = "LoadDirectWarpStriped")]
#[derive(Clone, Copy, Debug, Default)]
pub struct WarpStriped<const RUN: usize>;

const fn check<A: Arrangement>(threads: u32, items: usize) {
    if let Some(run) = A::RUN {
        assert!(run > 0 && items.is_multiple_of(run), "a thread's items must be whole runs");
    }
    let has_whole_warps = threads > 0 && threads.is_multiple_of(lane::COUNT);
    assert!(
        has_whole_warps || !A::NEEDS_WHOLE_WARPS,
        "`WarpStriped` needs a `Block<N>` with N a multiple of 32"
    );
}

impl Sealed for Blocked {}
impl<const RUN: usize> Sealed for Striped<RUN> {}
impl<const RUN: usize> Sealed for WarpStriped<RUN> {}

impl Arrangement for Blocked {
    const RUN: Option<usize> = None;

    #[inline(always)]
    fn start_and_step<const THREADS: u32, const N: usize>(block: Block<THREADS>) -> (u32, u32) {
        (block.rank() * N as u32, 0)
    }
}

impl<const RUN: usize> Arrangement for Striped<RUN> {
    const RUN: Option<usize> = Some(RUN);

    #[inline(always)]
    fn start_and_step<const THREADS: u32, const N: usize>(block: Block<THREADS>) -> (u32, u32) {
        (block.rank() * RUN as u32, block.size() * RUN as u32)
    }
}

impl<const RUN: usize> Arrangement for WarpStriped<RUN> {
    const RUN: Option<usize> = Some(RUN);
    const NEEDS_WHOLE_WARPS: bool = true;

    #[inline(always)]
    fn start_and_step<const THREADS: u32, const N: usize>(block: Block<THREADS>) -> (u32, u32) {
        let of_warp = block.warp_index() * lane::COUNT * N as u32;
        (of_warp + block.rank() % lane::COUNT * RUN as u32, lane::COUNT * RUN as u32)
    }
}

/// Whether the arrangement's runs are whole [`Packed`].
#[inline(always)]
fn has_packed_runs<T: Plain, A: Arrangement, const N: usize>() -> bool {
    A::RUN.unwrap_or(N).is_multiple_of(Packed::<T>::LEN)
}

/// How many of `len` items lie at or after `start`, so that each item needs one 32-bit comparison.
#[inline(always)]
fn reach(len: usize, start: u32) -> u32 {
    (len.min(u32::MAX as usize) as u32).saturating_sub(start)
}

/// Collects the caller's items from the start of `tile`.
///
/// Every address is one pointer plus a constant. Computing each item's position would take a register
/// for each.
#[inline(always)]
fn gather<T: Plain, A: Arrangement, S: Space, const THREADS: u32, const N: usize>(
    block: Block<THREADS>,
    tile: Ref<S, [T]>,
    fill: T,
    load: impl Fn(Ptr<S, T>) -> T,
    load_packed: impl Fn(Ptr<S, Packed<T>>) -> Packed<T>,
) -> [T; N] {
    let (start, _) = A::start_and_step::<THREADS, N>(block);
    let first = tile.as_ptr().wrapping_add(start as usize);
    let address = |index| first.wrapping_add(offset::<A, THREADS, N>(block, index) as usize);
    match (tile.get_subslice(..block.size() as usize * N), has_packed_runs::<T, A, N>()) {
        (Some(whole), true) if whole.packed().is_some() => {
            let mut packed = Packed::splat(fill);
            unroll!(for index in 0..N {
                if index.is_multiple_of(Packed::<T>::LEN) {
                    packed = load_packed(address(index).cast());
                }
                packed[index % Packed::<T>::LEN]
            })
        }
        (Some(_), false) => unroll!(for index in 0..N {
            load(address(index))
        }),
        _ => {
            let reach = reach(tile.len(), start);
            unroll!(for index in 0..N {
                if offset::<A, THREADS, N>(block, index) < reach {
                    load(address(index))
                } else {
                    fill
                }
            })
        }
    }
}

/// # Safety
/// The item is part of a [`ReadOnly`].
#[inline(always)]
unsafe fn load_constant<T: Plain>(item: Ptr<space::GlobalMemory, T>) -> T {
    // SAFETY: the caller's promise.
    unsafe { ReadOnly::new(core::slice::from_raw_parts(item.get(), 1)).get_unchecked(0) }
}

/// Loads the caller's `N` items of the tile at the start of `source`: `ld.global.nc`. Those past
/// its end are `fill`. It waits for no other thread.
///
/// It loads 16 bytes at a time if the tile is whole and aligned to that, and the arrangement's runs
/// are multiples of that. The size of a `T` divides 16.
///
/// ```
/// use ptxkit::prelude::*;
/// use ptxkit::primitives::{Striped, load_tile, write_tile};
///
/// #[kernel]
/// pub fn halve(block: Block<256>, input: ReadOnly<[f32]>, output: Global<[f32]>) {
///     for tile in block.tiles::<2048>(input.len()) {
///         let items: [f32; 8] = load_tile(block, Striped::<4>, input.subslice(tile.start..), 0.0);
///         let target = output.subslice(tile);
///         // SAFETY: each block has tiles of its own.
///         unsafe { write_tile(block, Striped::<4>, target, items.map(|item| item / 2.0)) };
///     }
/// }
///
/// # use ptxkit_examples::simulate;
/// let mut output = [0.0; 3000];
/// simulate(halve, 2, (&[5.0; 3000], &mut output));
/// assert_eq!(output, [2.5; 3000]);
/// ```
#[doc(alias = "BlockLoad")]
#[inline(always)]
pub fn load_tile<T: Plain, A: Arrangement, const THREADS: u32, const N: usize>(
    block: Block<THREADS>,
    arrangement: A,
    source: ReadOnly<[T]>,
    fill: T,
) -> [T; N] {
    const { check::<A>(THREADS, N) }
    let _ = arrangement;
    // SAFETY: `gather` stays inside the tile, and only reads it.
    unsafe {
        let tile = Ref::from_raw_parts(source.as_ptr(), source.len());
        gather::<T, A, _, THREADS, N>(
            block,
            tile,
            fill,
            |item| load_constant(item),
            |items| load_constant(items),
        )
    }
}

/// [`load_tile`] from global or shared memory that may change: `ld`.
///
/// # Safety
/// As for [`Ref::read`], for each of the caller's items.
#[inline(always)]
pub unsafe fn read_tile<T: Plain, A: Arrangement, S: Space, const THREADS: u32, const N: usize>(
    block: Block<THREADS>,
    arrangement: A,
    source: Ref<S, [T]>,
    fill: T,
) -> [T; N] {
    const { check::<A>(THREADS, N) }
    let _ = arrangement;
    // SAFETY: `gather` stays inside the tile; the rest is the caller's promise.
    unsafe {
        gather::<T, A, S, THREADS, N>(
            block,
            source,
            fill,
            |item| Ref::from_ptr(item).read(),
            |items| Ref::from_ptr(items).read(),
        )
    }
}

/// Writes the caller's items of the tile at the start of `target`, and drops those past its end:
/// `st`, as wide as [`load_tile`]'s loads. It waits for no other thread.
///
/// # Safety
/// As for [`Ref::write`], for each of the caller's items.
#[doc(alias("BlockStore", "store_tile"))]
#[inline(always)]
pub unsafe fn write_tile<T: Plain, A: Arrangement, S: Space, const THREADS: u32, const N: usize>(
    block: Block<THREADS>,
    arrangement: A,
    target: Ref<S, [T]>,
    items: [T; N],
) {
    const { check::<A>(THREADS, N) }
    let (_, (start, _)) = (arrangement, A::start_and_step::<THREADS, N>(block));
    let first = target.as_ptr().wrapping_add(start as usize);
    let address = |index| first.wrapping_add(offset::<A, THREADS, N>(block, index) as usize);
    // SAFETY: each item is inside the target, and aligned; the rest is the caller's promise.
    unsafe {
        match (target.get_subslice(..block.size() as usize * N), has_packed_runs::<T, A, N>()) {
            (Some(whole), true) if whole.packed().is_some() => unroll!(for index in 0..N {
                if index.is_multiple_of(Packed::<T>::LEN) {
                    let packed = Packed::<T>::from_fn(|item| items[index + item]);
                    // The compiler would split a plain write, to share a word of it with the other arm.
                    raw::st(
                        address(index).cast(),
                        transmute_copy::<_, MaybeUninit<raw::V4>>(&packed),
                    );
                }
            }),
            (Some(_), false) => unroll!(for index in 0..N {
                Ref::from_ptr(address(index)).write(items[index]);
            }),
            _ => {
                let reach = reach(target.len(), start);
                unroll!(for index in 0..N {
                    if offset::<A, THREADS, N>(block, index) < reach {
                        Ref::from_ptr(address(index)).write(items[index]);
                    }
                })
            }
        };
    }
}
