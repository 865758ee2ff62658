//! A kernel's handle to a tensor, and the copies that go through it.

use core::fmt;
use core::marker::PhantomData;

use super::{Rank, Shape, Swizzle, TensorDescriptor, Tile};
use crate::arch::{Sm90, Target};
use crate::cache::{CacheHint, EvictNormal, Hints, NoPolicy};
use crate::mem::{Ref, Shared};
use crate::pipeline::Signal;
use crate::raw::{self, SharedSpace, TensorOperation, TensorReduction};
use crate::space::{Generic, Ptr};
use crate::types::unroll::{Count, repeat};

/// A tensor that the kernel loads in boxes of the [`Tile`] type `B`. The host passes a `&Tensor<B>`.
#[doc(alias("CUtensorMap", "TMA"))]
pub type TensorMap<B> = Map<B, Readable>;

/// A tensor that the kernel may also store to. The host passes a `&mut TensorMut<B>`.
pub type TensorMapMut<B> = Map<B, Writable>;

/// Marks a [`TensorMap`].
#[derive(Debug)]
pub enum Readable {}

/// Marks a [`TensorMapMut`].
#[derive(Debug)]
pub enum Writable {}

/// The address of a tensor's descriptor, for boxes of the type `B`, with the cache hint `H`.
///
/// It is usually named [`TensorMap`] or [`TensorMapMut`]. Needs sm_90.
///
/// ```
/// use ptxkit::pipeline::Mbarrier;
/// use ptxkit::prelude::*;
/// use ptxkit::tensor::{TensorMap, Tile};
///
/// /// Loads a box that starts before the tensor, and ends after it.
/// #[kernel(min_sm = 90)]
/// fn over_the_edges(block: Block<1>, input: TensorMap<Tile<[u32; 12]>>) {
///     let tile = shared!(Tile<[u32; 12]>);
///     // SAFETY: the corner is a multiple of 16 bytes, and the tile is read only after the wait.
///     unsafe {
///         let mut barrier = shared!(Mbarrier).init(block, 1);
///         input.load(tile, [-4], barrier.arrive_expecting(tile));
///         barrier.wait();
///         assert_eq!(tile.array().read(), [0, 0, 0, 0, 1, 2, 3, 4, 5, 0, 0, 0]);
///     }
/// }
///
/// # let module = ptxkit_examples::module();
/// use ptxkit_host::{Launch, Tensor};
///
/// let numbers = module.device().upload(&[1, 2, 3, 4, 5])?;
/// let input = Tensor::new(numbers.as_view(), [5])?;
/// // SAFETY: nothing writes the tensor.
/// unsafe { module.launch(over_the_edges, Launch::blocks(1), (&input,))? };
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
pub struct Map<B, Access, H = NoPolicy> {
    descriptor: Ptr<Generic, TensorDescriptor>,
    hint: H,
    types: PhantomData<(*const B, Access)>,
}

/// PTX counts from the innermost dimension.
#[inline(always)]
fn innermost_first<const R: usize>(corner: [i32; R]) -> [i32; R] {
    core::array::from_fn(|dimension| corner[R - 1 - dimension])
}

struct Panels<B>(PhantomData<B>);

impl<A: Shape, S: Swizzle> Count for Panels<Tile<A, S>> {
    const VALUE: usize = Tile::<A, S>::PANELS;
}

/// One copy moves one panel. This calls `copy` for each, with its offset in the tile and its corner for PTX.
#[inline(always)]
fn each_panel<A: Shape, S: Swizzle, const R: usize>(
    corner: [i32; R],
    mut copy: impl FnMut(usize, [i32; R]),
) {
    repeat::<Panels<Tile<A, S>>>(
        #[inline(always)]
        |panel| {
            let mut corner = innermost_first(corner);
            corner[0] = corner[0].wrapping_add((panel * Tile::<A, S>::PANEL_COLUMNS) as i32);
            copy(panel * Tile::<A, S>::PANEL_BYTES as usize, corner);
        },
    );
}

impl<A: Shape, S: Swizzle, Access> Map<Tile<A, S>, Access> {
    /// The map with the descriptor at this address. It serves kernels that Rust-CUDA declares.
    ///
    /// # Safety
    /// The descriptor was encoded for boxes of this tile's type, and lies where a copy [may use
    /// it](raw::cp_async_bulk_tensor#safety). While the map is in use, the descriptor does not
    /// change and its tensor stays allocated. If `Access` is [`Writable`], the tensor's memory may
    /// be written, including the bytes that round each row up to a multiple of 16.
    #[inline(always)]
    pub unsafe fn from_ptr(descriptor: *const TensorDescriptor) -> Self {
        const { Tile::<A, S>::CHECK_BOX }
        Self { descriptor: Ptr::new(descriptor.cast_mut()), hint: NoPolicy, types: PhantomData }
    }
}

#[ptxkit_macros::gate_methods]
impl<A: Shape, S: Swizzle, Access, H: CacheHint> Map<Tile<A, S>, Access, H>
where
    for<'gate> Target: Sm90,
{
    /// The descriptor's address, for the [raw layer](crate::raw).
    #[inline(always)]
    pub fn as_ptr(self) -> Ptr<Generic, TensorDescriptor> {
        self.descriptor
    }

    /// The same map, whose copies carry the L2 policy of these hints: `.L2::cache_hint`. A tensor
    /// copy has no other hint.
    #[inline(always)]
    pub fn with_hints<New: CacheHint>(
        self,
        hints: Hints<EvictNormal, New>,
    ) -> Map<Tile<A, S>, Access, New> {
        Map { descriptor: self.descriptor, hint: hints.policy, types: PhantomData }
    }

    /// Fetches the descriptor ahead of the first copy: `prefetch.tensormap`.
    #[doc(alias = "prefetch_tma_descriptor")]
    #[inline(always)]
    pub fn prefetch_descriptor(self) {
        // SAFETY: a map has a descriptor.
        unsafe { raw::prefetch_tensormap(self.descriptor) }
    }

    /// Asks L2 to fetch the box at `corner`: `cp.async.bulk.prefetch.tensor`.
    ///
    /// # Safety
    /// `corner` is aligned as for [`load`](Self::load).
    #[inline(always)]
    pub unsafe fn prefetch<const R: usize>(self, corner: [i32; R])
    where
        A: Rank<R>,
    {
        each_panel::<A, S, R>(
            corner,
            #[inline(always)]
            |_, corner| {
                // SAFETY: the caller's promise.
                unsafe { raw::cp_async_bulk_prefetch_tensor(self.descriptor, corner, self.hint) }
            },
        );
    }

    /// Starts loading the box whose first element is at `corner`: a `cp.async.bulk.tensor` for each of
    /// the tile's panels.
    ///
    /// The box may lie partly or wholly outside the tensor, where it gets the map's fill. `signal`
    /// always counts the whole tile's bytes.
    ///
    /// # Safety
    /// The last coordinate of `corner`, multiplied by the size of an element, is a multiple of 16
    /// bytes. [The rules of bulk copies](crate::pipeline::bulk#rules) hold.
    #[doc(alias("cp.async.bulk.tensor", "cp_async_bulk_tensor_2d_global_to_shared"))]
    #[inline(always)]
    pub unsafe fn load<const R: usize, Space: SharedSpace>(
        self,
        to: Ref<Space, Tile<A, S>>,
        corner: [i32; R],
        signal: Signal<Space>,
    ) where
        A: Rank<R>,
    {
        // The cluster's space holds the block's, and unlike it needs no newer PTX than sm_90 does.
        let to = Ptr::<crate::space::SharedCluster, u8>::from_addr(to.as_ptr().addr());
        let barrier = signal.in_cluster();
        each_panel::<A, S, R>(
            corner,
            #[inline(always)]
            |offset, corner| {
                // SAFETY: the tile has the box's size and alignment; the rest is the caller's promise.
                unsafe {
                    raw::cp_async_bulk_tensor(
                        to.wrapping_add(offset),
                        self.descriptor,
                        corner,
                        barrier,
                        self.hint,
                    )
                }
            },
        );
    }

    /// [`load`](Self::load) into each block whose rank is a set bit of `blocks`, at the places that
    /// `to` and `signal` have in the caller's: `.multicast::cluster`. It is fast only on sm_90a.
    ///
    /// # Safety
    /// As for `load`, in each of those blocks, which all exist.
    #[inline(always)]
    pub unsafe fn multicast<const R: usize>(
        self,
        to: Shared<Tile<A, S>>,
        corner: [i32; R],
        signal: Signal,
        blocks: u16,
    ) where
        A: Rank<R>,
    {
        // SAFETY: the caller's promise.
        unsafe { self.multicast_to_row(to, 0, corner, signal, blocks) }
    }

    /// [`multicast`](Self::multicast) of a box with fewer rows than the tile, which it fills from `row` on. So
    /// each block of a cluster of any size can bring a share. The host's `Tensor::untyped` makes such a map.
    ///
    /// # Safety
    /// As for `multicast`. `row` is a multiple of 8 and of 128 bytes, and the box ends inside the tile.
    #[inline(always)]
    pub unsafe fn multicast_to_row<const R: usize>(
        self,
        to: Shared<Tile<A, S>>,
        row: u32,
        corner: [i32; R],
        signal: Signal,
        blocks: u16,
    ) where
        A: Rank<R>,
    {
        let row_bytes = Tile::<A, S>::PANEL_COLUMNS * size_of::<A::Element>();
        let to = to.in_cluster().as_ptr().cast::<u8>().wrapping_add(row as usize * row_bytes);
        let barrier = signal.in_cluster();
        let map = self.descriptor;
        each_panel::<A, S, R>(
            corner,
            #[inline(always)]
            |offset, corner| {
                // SAFETY: as in `load`.
                unsafe {
                    raw::cp_async_bulk_tensor_multicast(
                        to.wrapping_add(offset),
                        map,
                        corner,
                        barrier,
                        blocks,
                        self.hint,
                    )
                }
            },
        );
    }
}

#[ptxkit_macros::gate_methods]
impl<A: Shape, S: Swizzle, H: CacheHint> Map<Tile<A, S>, Writable, H>
where
    for<'gate> Target: Sm90,
{
    /// Starts storing a tile to the box at `corner`, leaving out what lies past the tensor's edges:
    /// `cp.async.bulk.tensor`. It joins the caller's next [group](crate::pipeline::bulk::commit).
    ///
    /// # Safety
    /// As for [`load`](Self::load), and no coordinate is negative.
    #[doc(alias = "cp_async_bulk_tensor_2d_shared_to_global")]
    #[inline(always)]
    pub unsafe fn store<const R: usize>(self, corner: [i32; R], from: Shared<Tile<A, S>>)
    where
        A: Rank<R>,
    {
        let map = self.descriptor;
        let from = from.as_ptr().cast::<u8>();
        each_panel::<A, S, R>(
            corner,
            #[inline(always)]
            |offset, corner| {
                // SAFETY: as in `load`.
                unsafe {
                    raw::cp_async_bulk_tensor_to_global(
                        map,
                        corner,
                        from.wrapping_add(offset),
                        self.hint,
                    )
                }
            },
        );
    }

    /// [`store`](Self::store) that combines each element with the one that is there, atomically:
    /// `cp.reduce.async.bulk.tensor`.
    ///
    /// # Safety
    /// As for `store`, but other reductions may touch the box meanwhile.
    #[doc(alias = "cp.reduce.async.bulk.tensor")]
    #[inline(always)]
    pub unsafe fn reduce<const R: usize, Op: TensorReduction<A::Element> + TensorOperation>(
        self,
        corner: [i32; R],
        from: Shared<Tile<A, S>>,
        operation: Op,
    ) where
        A: Rank<R>,
    {
        let _ = operation;
        let map = self.descriptor;
        let from = from.as_ptr().cast::<u8>();
        each_panel::<A, S, R>(
            corner,
            #[inline(always)]
            |offset, corner| {
                // SAFETY: as in `load`.
                unsafe {
                    raw::cp_reduce_async_bulk_tensor::<R, Op, H, _>(
                        map,
                        corner,
                        from.wrapping_add(offset),
                        self.hint,
                    )
                }
            },
        );
    }
}

impl<B, Access, H: Copy> Clone for Map<B, Access, H> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<B, Access, H: Copy> Copy for Map<B, Access, H> {}

impl<B, Access, H> fmt::Debug for Map<B, Access, H> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.descriptor.fmt(formatter)
    }
}
