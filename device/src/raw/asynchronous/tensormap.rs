//! Editing a tensor map on the device: `tensormap.replace`, and the fences of its proxy.

use ptxkit_macros::instruction;

use crate::raw::Window;
use crate::types::scope::Scope;
use crate::types::space::{Generic, GlobalMemory, Ptr, SharedCta};

/// The 128 opaque bytes of a tensor map, which the host encodes.
///
/// # Editing
/// A `tensormap.replace` needs a descriptor in writable memory, which no other access races with
/// and no copy is using. Before the next copy uses it, its fields must again keep the host's rules,
/// and it must pass through [`fence_proxy_tensormap_release`] or [`tensormap_cp_fenceproxy`], and
/// then through [`fence_proxy_tensormap_acquire`]. Dimension 0 is the innermost.
#[doc(alias = "CUtensorMap")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, ptxkit_macros::Plain)]
#[repr(C, align(128))]
pub struct TensorDescriptor(pub [u8; 128]);

/// Where a [`TensorDescriptor`] can be edited: [`GlobalMemory`] or [`SharedCta`].
pub trait DescriptorSpace: Window {}

impl DescriptorSpace for GlobalMemory {}
impl DescriptorSpace for SharedCta {}

const fn check_dimension(dimension: u32) {
    assert!(dimension < 5, "a tensor map's dimensions are numbered 0 to 4");
}

/// Sets where the tensor starts.
///
/// # Safety
/// [The rules of editing](TensorDescriptor#editing) hold.
#[instruction(
    "tensormap.replace.tile.global_address{A:.global|.shared=.shared::cta}.b1024.b64 [{map}], \
     {start};",
    writes,
    sm = 90a,
    ptx = 8.3
)]
pub unsafe fn tensormap_replace_global_address<A: DescriptorSpace, T>(
    map: Ptr<A, TensorDescriptor>,
    start: Ptr<GlobalMemory, T>,
);

/// Sets the number of dimensions to `last_dimension + 1`.
///
/// # Safety
/// [The rules of editing](TensorDescriptor#editing) hold.
#[instruction(
    "tensormap.replace.tile.rank{A:.global|.shared=.shared::cta}.b1024.b32 [{map}], \
     {last_dimension};",
    writes,
    sm = 90a,
    ptx = 8.3
)]
pub unsafe fn tensormap_replace_rank<A: DescriptorSpace>(
    map: Ptr<A, TensorDescriptor>,
    last_dimension: u32,
);

/// Sets the box's extent along the dimension `D`, in elements.
///
/// # Safety
/// [The rules of editing](TensorDescriptor#editing) hold.
#[instruction(
    "tensormap.replace.tile.box_dim{A:.global|.shared=.shared::cta}.b1024.b32 [{map}], {D}, \
     {extent};",
    writes,
    sm = 90a,
    ptx = 8.3
)]
pub unsafe fn tensormap_replace_box_dim<A: DescriptorSpace, const D: u32>(
    map: Ptr<A, TensorDescriptor>,
    extent: u32,
) {
    const { check_dimension(D) }
}

/// Sets the tensor's extent along the dimension `D`, in elements.
///
/// # Safety
/// [The rules of editing](TensorDescriptor#editing) hold.
#[instruction(
    "tensormap.replace.tile.global_dim{A:.global|.shared=.shared::cta}.b1024.b32 [{map}], {D}, \
     {extent};",
    writes,
    sm = 90a,
    ptx = 8.3
)]
pub unsafe fn tensormap_replace_global_dim<A: DescriptorSpace, const D: u32>(
    map: Ptr<A, TensorDescriptor>,
    extent: u32,
) {
    const { check_dimension(D) }
}

/// Sets the distance between neighbours along the dimension `D + 1`, in bytes.
///
/// # Safety
/// [The rules of editing](TensorDescriptor#editing) hold.
#[instruction(
    "tensormap.replace.tile.global_stride{A:.global|.shared=.shared::cta}.b1024.b64 [{map}], {D}, \
     {bytes};",
    writes,
    sm = 90a,
    ptx = 8.3
)]
pub unsafe fn tensormap_replace_global_stride<A: DescriptorSpace, const D: u32>(
    map: Ptr<A, TensorDescriptor>,
    bytes: u64,
) {
    const { assert!(D < 4, "a tensor map's strides are numbered 0 to 3") }
}

/// Makes copies take every `step`th element along the dimension `D`.
///
/// # Safety
/// [The rules of editing](TensorDescriptor#editing) hold.
#[instruction(
    "tensormap.replace.tile.element_stride{A:.global|.shared=.shared::cta}.b1024.b32 [{map}], {D}, \
     {step};",
    writes,
    sm = 90a,
    ptx = 8.3
)]
pub unsafe fn tensormap_replace_element_stride<A: DescriptorSpace, const D: u32>(
    map: Ptr<A, TensorDescriptor>,
    step: u32,
) {
    const { check_dimension(D) }
}

/// Sets the elements' type. `TYPE` counts from 0 through `u8`, `u16`, `u32`, `s32`, `u64`, `s64`,
/// `f16`, `f32`, `f32.ftz`, `f64`, `bf16`, `tf32` and `tf32.ftz`, which is not the driver's order.
///
/// # Safety
/// [The rules of editing](TensorDescriptor#editing) hold.
#[instruction(
    "tensormap.replace.tile.elemtype{A:.global|.shared=.shared::cta}.b1024.b32 [{map}], {TYPE};",
    writes,
    sm = 90a,
    ptx = 8.3
)]
pub unsafe fn tensormap_replace_elemtype<A: DescriptorSpace, const TYPE: u32>(
    map: Ptr<A, TensorDescriptor>,
) {
    const { assert!(TYPE <= 12, "a tensor map's element type must be in 0..=12") }
}

/// Sets the interleaving: 0 for none, 1 for 16 bytes, 2 for 32.
///
/// # Safety
/// [The rules of editing](TensorDescriptor#editing) hold.
#[instruction(
    "tensormap.replace.tile.interleave_layout{A:.global|.shared=.shared::cta}.b1024.b32 [{map}], \
     {LAYOUT};",
    writes,
    sm = 90a,
    ptx = 8.3
)]
pub unsafe fn tensormap_replace_interleave_layout<A: DescriptorSpace, const LAYOUT: u32>(
    map: Ptr<A, TensorDescriptor>,
) {
    const { assert!(LAYOUT <= 2, "a tensor map's interleave layout must be in 0..=2") }
}

/// Sets the swizzle: 0 for none, 1 for 32 bytes, 2 for 64, 3 for 128.
///
/// # Safety
/// [The rules of editing](TensorDescriptor#editing) hold.
#[instruction(
    "tensormap.replace.tile.swizzle_mode{A:.global|.shared=.shared::cta}.b1024.b32 [{map}], \
     {MODE};",
    writes,
    sm = 90a,
    ptx = 8.3
)]
pub unsafe fn tensormap_replace_swizzle_mode<A: DescriptorSpace, const MODE: u32>(
    map: Ptr<A, TensorDescriptor>,
) {
    const { assert!(MODE <= 3, "a tensor map's swizzle mode must be in 0..=3") }
}

/// Sets what a load gives outside the tensor: 0 for zeros, 1 for NaN.
///
/// # Safety
/// [The rules of editing](TensorDescriptor#editing) hold.
#[instruction(
    "tensormap.replace.tile.fill_mode{A:.global|.shared=.shared::cta}.b1024.b32 [{map}], {MODE};",
    writes,
    sm = 90a,
    ptx = 8.3
)]
pub unsafe fn tensormap_replace_fill_mode<A: DescriptorSpace, const MODE: u32>(
    map: Ptr<A, TensorDescriptor>,
) {
    const { assert!(MODE <= 1, "a tensor map's fill mode must be 0 or 1") }
}

/// Copies a descriptor to global memory, and then does as [`fence_proxy_tensormap_release`].
///
/// # Safety
/// The whole warp reaches this [aligned](crate::raw#aligned-instructions) instruction with the
/// same operands. `from` is readable, `to` is writable, and no other access races with these.
#[instruction(
    "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release\
     {S:.cta|.cluster|.gpu|.sys}.sync.aligned [{to}], [{from}], 128;",
    orders,
    convergent,
    sm = 90,
    ptx = 8.3
)]
pub unsafe fn tensormap_cp_fenceproxy<S: Scope>(
    to: Ptr<GlobalMemory, TensorDescriptor>,
    from: Ptr<SharedCta, TensorDescriptor>,
);

/// Publishes earlier writes of descriptors to the tensor copies of the scope `S`.
#[instruction(
    "fence.proxy.tensormap::generic.release{S:.cta|.cluster|.gpu|.sys};",
    orders,
    sm = 90,
    ptx = 8.3
)]
pub fn fence_proxy_tensormap_release<S: Scope>();

/// Makes later tensor copies see the descriptor that the host or the scope `S` published at `map`.
///
/// # Safety
/// `map` is the address of a descriptor in global memory.
#[instruction(
    "fence.proxy.tensormap::generic.acquire{S:.cta|.cluster|.gpu|.sys} [{map}], 128;",
    orders,
    sm = 90,
    ptx = 8.3
)]
pub unsafe fn fence_proxy_tensormap_acquire<S: Scope>(map: Ptr<Generic, TensorDescriptor>);
