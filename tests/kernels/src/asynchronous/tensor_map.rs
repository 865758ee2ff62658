//! Tensor maps that a kernel edits.

#![allow(unused_imports, reason = "the kernels need sm_90")]

use ptxkit::pipeline::Mbarrier;
use ptxkit::prelude::*;
use ptxkit::raw::{self, DescriptorSpace};
use ptxkit::space::Ptr;
use ptxkit::tensor::{TensorDescriptor, TensorMap, Tile};

use crate::each;
use crate::support::eventually;

/// Innermost first, and numbered as `tensormap.replace` does.
#[derive(Clone, Copy, Debug, Default, Plain)]
#[repr(C)]
pub struct Fields {
    pub address: u64,
    pub strides: [u64; 4],
    pub extents: [u32; 5],
    pub box_extents: [u32; 5],
    pub steps: [u32; 5],
    pub rank: u32,
    pub element: u32,
    pub swizzle: u32,
    pub fill: u32,
}

ptxkit::if_sm! { 90a {
    /// Gives whether interleaving changed the descriptor.
    ///
    /// # Safety
    /// The caller alone touches the descriptor.
    #[inline(always)]
    unsafe fn replace_all<A: DescriptorSpace>(map: ptxkit::mem::Ref<A, TensorDescriptor>, new: &Fields) -> bool {
        let it = map.as_ptr();
        // SAFETY: the caller's promise.
        unsafe {
            let words = ptxkit::mem::Ref::<A, [u64; 16]>::from_ptr(it.cast());
            let before = words.read();
            raw::tensormap_replace_interleave_layout::<A, 1>(it);
            let changes = words.read().into_iter().zip(before).fold(0, |all, (a, b)| all | a ^ b);
            raw::tensormap_replace_interleave_layout::<A, 0>(it);

            raw::tensormap_replace_global_address(it, Ptr::new(new.address as *mut u8));
            raw::tensormap_replace_rank(it, new.rank - 1);
            each!(const D: u32 in [0, 1, 2, 3, 4] {
                raw::tensormap_replace_global_dim::<A, D>(it, new.extents[D as usize]);
                raw::tensormap_replace_box_dim::<A, D>(it, new.box_extents[D as usize]);
                raw::tensormap_replace_element_stride::<A, D>(it, new.steps[D as usize]);
            });
            each!(const D: u32 in [0, 1, 2, 3] {
                raw::tensormap_replace_global_stride::<A, D>(it, new.strides[D as usize]);
                if new.swizzle == D {
                    raw::tensormap_replace_swizzle_mode::<A, D>(it);
                }
            });
            each!(const TYPE: u32 in [0, 1, 2, 3, 4, 5, 6, 7, 9, 10] {
                if new.element == TYPE {
                    raw::tensormap_replace_elemtype::<A, TYPE>(it);
                }
            });
            each!(const MODE: u32 in [0, 1] {
                if new.fill == MODE {
                    raw::tensormap_replace_fill_mode::<A, MODE>(it);
                }
            });
            changes != 0
        }
    }
} }

/// Replaces every field of a map, where it lies or in shared memory.
#[kernel(min_sm = 90a)]
pub fn replace_every_field(
    block: Block<32>,
    map: Global<TensorDescriptor>,
    new: Fields,
    in_shared: bool,
    interleaved: Global<u32>,
) {
    let staged = shared!(TensorDescriptor);
    // SAFETY: one thread edits, and the warp then publishes.
    unsafe {
        if block.rank() == 0 && in_shared {
            staged.write(map.read());
            interleaved.write(replace_all(staged, &new).into());
        } else if block.rank() == 0 {
            interleaved.write(replace_all(map, &new).into());
            raw::fence_proxy_tensormap_release::<Gpu>();
        }
        if in_shared {
            staged.publish(block.warp(), map, Gpu);
        }
    }
}

pub type Patch = Tile<[[u32; 8]; 2]>;

/// Publishes one map again and again, in each way and scope, and loads a box through it at once.
/// `sources` holds the map for each turn. From sm_90a on, those are all the first, and the kernel
/// points it at the turn's row of `input` itself.
#[kernel(min_sm = 90)]
pub fn republish_a_map(
    block: Block<32>,
    sources: Global<[TensorDescriptor; 8]>,
    input: Global<[[u32; 24]; 8]>,
    map: Global<TensorDescriptor>,
    out: Global<[[[u32; 8]; 2]; 8]>,
) {
    let staged = shared!(TensorDescriptor);
    let patch = shared!(Patch);
    let mut turn = 0_usize;
    let warp = block.warp();
    // SAFETY: each load is over before the next turn, and one thread edits.
    unsafe {
        let mut barrier = shared!(Mbarrier).init(block, 1);
        each!(type S in [Cta, scope::ClusterScope, Gpu, Sys] {
            for is_fused in [true, false] {
                if warp.is_leader() {
                    staged.write(sources.at(turn).read());
                    ptxkit::if_sm!(90a { staged.retarget(input.at(turn).at(0).as_ptr(), [2, 5], [12]) } else { _ = input });
                }
                if is_fused {
                    staged.publish(warp, map, S::default());
                } else if warp.is_leader() {
                    map.write(staged.read());
                    raw::fence_proxy_tensormap_release::<S>();
                }
                if warp.is_leader() {
                    let map = TensorMap::<Patch>::acquire(map, S::default());
                    map.load(patch, [0, 0], barrier.arrive_expecting(patch));
                    if eventually(|| barrier.try_wait()) {
                        out.at(turn).write(patch.array().read());
                        ptxkit::pipeline::bulk::fence_shared();
                    }
                }
                warp.sync();
                turn += 1;
            }
        });
    }
}
