//! Tensor maps whose descriptors lie in a buffer, where a kernel may have edited them.

use super::{Map, Shape, Swizzle, TensorDescriptor, Tile};
use crate::arch::{Sm90, Sm90a, Target};
use crate::mem::{Global, Shared};
use crate::raw;
use crate::scope::Scope;
use crate::space::{self, Ptr, SharedCta};
use crate::warp::{Group, Warp};

#[ptxkit_macros::gate_methods]
impl<A: Shape, S: Swizzle, Access> Map<Tile<A, S>, Access>
where
    for<'gate> Target: Sm90,
{
    /// The map whose descriptor a thread of `scope` has [published](Shared::publish), or for `Sys`
    /// the host has uploaded: `fence.proxy.tensormap::generic.acquire`. Needs sm_90.
    ///
    /// # Safety
    /// The publishing or the upload is [ordered](crate::mem#ordered-accesses) before this call, and
    /// the contract of [`from_ptr`](Self::from_ptr) holds for the descriptor.
    #[inline(always)]
    pub unsafe fn acquire<Within: Scope>(
        descriptor: Global<TensorDescriptor>,
        scope: Within,
    ) -> Self {
        let _ = scope;
        let descriptor = descriptor.as_ptr().get();
        // SAFETY: the caller's promise.
        unsafe {
            raw::fence_proxy_tensormap_acquire::<Within>(Ptr::new(descriptor));
            Self::from_ptr(descriptor)
        }
    }
}

#[ptxkit_macros::gate_methods]
impl Shared<TensorDescriptor>
where
    for<'gate> Target: Sm90a,
{
    /// Points the descriptor at another tensor with the same elements, rank and box:
    /// `tensormap.replace`. Needs sm_90a.
    ///
    /// `shape` is outermost first. `strides` are the distances along all its dimensions but the
    /// last, in elements.
    ///
    /// ```
    /// use ptxkit::pipeline::Mbarrier;
    /// use ptxkit::prelude::*;
    /// use ptxkit::tensor::{TensorDescriptor, TensorMap, Tile};
    ///
    /// /// Makes a map for `items` from the descriptor of another tensor, and loads through it.
    /// #[kernel(min_sm = 90a)]
    /// fn retargeted(block: Block<32>, descriptor: Global<TensorDescriptor>, items: Global<[u32]>) {
    ///     let draft = shared!(TensorDescriptor);
    ///     let tile = shared!(Tile<[u32; 4]>);
    ///     // SAFETY: one thread edits the draft, before the warp publishes it. That thread acquires the map
    ///     // after a barrier. The tile is read only after the wait.
    ///     unsafe {
    ///         let mut barrier = shared!(Mbarrier).init(block, 1);
    ///         if block.rank() == 0 {
    ///             draft.write(descriptor.read());
    ///             draft.retarget(items.as_ptr(), [items.len() as u32], []);
    ///         }
    ///         draft.publish(block.warp(), descriptor, Gpu);
    ///         block.sync();
    ///         if block.rank() == 0 {
    ///             TensorMap::acquire(descriptor, Gpu).load(tile, [0], barrier.arrive_expecting(tile));
    ///         }
    ///         barrier.wait();
    ///         assert_eq!(tile.array().read(), [7, 8, 0, 0]);
    ///     }
    /// }
    ///
    /// # let module = ptxkit_examples::module();
    /// use ptxkit_host::{Launch, Tensor};
    ///
    /// let other = module.device().zeroed(100)?;
    /// let template = Tensor::<Tile<[u32; 4]>>::new(other.as_view(), [100])?;
    /// let mut descriptor = module.device().upload(&[template.descriptor()])?;
    /// let mut items = module.device().upload(&[7, 8])?;
    /// // SAFETY: the descriptor is for the kernel's tile.
    /// unsafe { module.launch(retargeted, Launch::blocks(1), (&mut descriptor, &mut items))? };
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    ///
    /// # Safety
    /// The memory holds a descriptor of rank `R` for elements of type `T`, and no other access races
    /// with this. `start` and the strides are multiples of 16 bytes, the strides are below 2⁴⁰
    /// bytes, and no extent is 0. If the map is stored through, its rows are multiples of 16 bytes
    /// too.
    #[doc(alias = "tensormap.replace")]
    #[inline(always)]
    pub unsafe fn retarget<T, const R: usize, const STRIDES: usize>(
        self,
        start: Ptr<space::GlobalMemory, T>,
        shape: [u32; R],
        strides: [u64; STRIDES],
    ) {
        const {
            assert!(matches!(R, 1..=5), "a tensor has 1 to 5 dimensions");
            assert!(STRIDES + 1 == R, "give a stride for each dimension but the last");
        }
        let map = self.as_ptr();
        macro_rules! each {
            ($replace:ident, $values:ident, $scale:expr, $($dimension:literal)*) => {$(
                if let Some(value) = $values.iter().rev().nth($dimension) {
                    raw::$replace::<SharedCta, $dimension>(map, value * $scale);
                }
            )*};
        }
        // SAFETY: the caller's promise.
        unsafe {
            raw::tensormap_replace_global_address(map, start);
            each!(tensormap_replace_global_dim, shape, 1, 0 1 2 3 4);
            each!(tensormap_replace_global_stride, strides, size_of::<T>() as u64, 0 1 2 3);
        }
    }
}

#[ptxkit_macros::gate_methods]
impl Shared<TensorDescriptor>
where
    for<'gate> Target: Sm90,
{
    /// Copies the descriptor, with the edits of the warp's lanes, to where the threads of `scope` can
    /// [acquire](Map::acquire) it: `tensormap.cp_fenceproxy`. Needs sm_90.
    ///
    /// # Safety
    /// All 32 lanes of the warp make this very call, with the same arguments. No tensor copy is
    /// still using the descriptor at `to`. No other thread writes this descriptor, or accesses
    /// `to`, at the same time.
    #[doc(alias = "tensormap.cp_fenceproxy")]
    #[inline(always)]
    pub unsafe fn publish<Within: Scope>(
        self,
        warp: Warp,
        to: Global<TensorDescriptor>,
        scope: Within,
    ) {
        let _ = scope;
        warp.sync();
        // SAFETY: the caller's promise.
        unsafe { raw::tensormap_cp_fenceproxy::<Within>(to.as_ptr(), self.as_ptr()) }
    }
}
