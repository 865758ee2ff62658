//! Every form of the tensor copies, for any map, and the typed maps as parameters.

#![allow(unused_imports, reason = "the kernels need sm_90")]

use ptxkit::cache::{EvictFirst, EvictLast, Hints, NoPolicy, Policy};
use ptxkit::operator::{And, Dec, Inc, Or, Xor};
use ptxkit::pipeline::{Mbarrier, bulk};
use ptxkit::prelude::*;
use ptxkit::raw::{self, V4};
use ptxkit::space::Ptr;
use ptxkit::tensor::{
    Swizzle, Swizzle32, Swizzle64, Swizzle128, TensorDescriptor, TensorMap, TensorMapMut, Tile,
    Unswizzled,
};

use crate::each;
use crate::support::eventually;

/// Room for the largest box, and for one that starts some lines into the swizzle's pattern.
type Room = Tile<[[u32; 32]; 128], Swizzle128>;

#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Job {
    pub rank: u32,
    /// Innermost first.
    pub corner: [i32; 5],
    /// For a load: 0 into the own block, 1 into the other, 2 from block 0 into both. For a store: 0
    /// to overwrite, and else one more than an index into [`OPERATIONS`].
    pub form: u32,
    pub is_hinted: u32,
    /// Where the box lies in shared memory: this many 128-byte lines past a multiple of 1024.
    pub line: u32,
}

pub const OPERATIONS: [&str; 8] = ["Sum", "Min", "Max", "Inc", "Dec", "And", "Or", "Xor"];

/// Runs `$body` with the job's corner as an array of its rank, and with its hint.
#[allow(unused_macros, reason = "the kernels need sm_90")]
macro_rules! for_job {
    ($job:ident, |$corner:ident, $hint:ident| $body:expr) => {
        each!(const RANK: usize in [1, 2, 3, 4, 5] {
            let $corner: [i32; RANK] = core::array::from_fn(|axis| $job.corner[axis]);
            if $job.rank == RANK as u32 && $job.is_hinted == 0 {
                let $hint = NoPolicy;
                $body
            } else if $job.rank == RANK as u32 {
                let $hint = Policy::uniform(EvictLast);
                $body
            }
        })
    };
}

/// Each block writes the bytes of the box, as they lie in its shared memory, to its half of `out`.
///
/// # Safety
/// The job suits the map, whose box is as large as half of `out`.
#[kernel(min_sm = 90)]
pub unsafe fn load_any_box(
    block: Block<32>,
    cluster: Cluster<2>,
    map: Global<TensorDescriptor>,
    job: Job,
    out: Global<[V4]>,
) {
    let len = out.len() / 2;
    let rank = cluster.rank();
    let map = Ptr::new(map.as_ptr().get());
    let start = shared!(Room).as_ptr().cast::<V4>();
    // SAFETY: each block gets one box, and reads it after the wait.
    unsafe {
        let tile = Shared::from_raw_parts(start.wrapping_add(8 * job.line as usize), len);
        let mut barrier = shared!(Mbarrier).init_in_cluster(block, 1);
        if block.warp().elect() {
            raw::fence_proxy_tensormap_acquire::<Sys>(map);
            let own = barrier.arrive_expecting_bytes(16 * len as u32).as_ptr();
            let peer = barrier.peer(cluster, rank ^ 1).signal().as_ptr();
            let theirs = cluster.map(tile, rank ^ 1).as_ptr();
            for_job!(job, |corner, hint| {
                raw::cp_async_bulk_prefetch_tensor(map, corner, hint);
                match (job.form, rank) {
                    (0, _) => raw::cp_async_bulk_tensor(tile.as_ptr(), map, corner, own, hint),
                    (1, _) => raw::cp_async_bulk_tensor(theirs, map, corner, peer, hint),
                    (_, 0) => {
                        raw::cp_async_bulk_tensor_multicast(theirs, map, corner, peer, 0b11, hint)
                    }
                    _ => {}
                }
            });
        }
        if eventually(|| barrier.try_wait()) {
            for chunk in (block.rank() as usize..len).step_by(32) {
                out.at(rank as usize * len + chunk).write(tile.at(chunk).read());
            }
        }
        cluster.sync();
    }
}

/// `bytes` are those of the box, as they lie in shared memory.
///
/// # Safety
/// The job suits the map, whose box is as large as `bytes`.
#[kernel(min_sm = 90)]
pub unsafe fn store_any_box(
    block: Block<32>,
    map: Global<TensorDescriptor>,
    job: Job,
    bytes: &[V4],
) {
    let map = Ptr::new(map.as_ptr().get());
    let from = shared!(Room).as_ptr().cast::<V4>().wrapping_add(8 * job.line as usize);
    // SAFETY: the box is stored after the fence and the barrier.
    unsafe {
        for chunk in (block.rank() as usize..bytes.len()).step_by(32) {
            raw::st(from.wrapping_add(chunk), bytes[chunk]);
        }
        bulk::fence_shared();
        block.sync();
        if block.warp().elect() {
            raw::fence_proxy_tensormap_acquire::<Sys>(map);
            for_job!(job, |corner, hint| {
                let mut forms = 0..;
                if forms.next() == Some(job.form) {
                    raw::cp_async_bulk_tensor_to_global(map, corner, from, hint);
                }
                each!(type Op in [Sum, Min, Max, Inc, Dec, And, Or, Xor] {
                    if forms.next() == Some(job.form) {
                        raw::cp_reduce_async_bulk_tensor::<RANK, Op, _, _>(map, corner, from, hint);
                    }
                });
            });
            bulk::commit();
            bulk::wait_read_for_all_but::<0>();
        }
    }
}

pub type Cube<const N: usize, S> = Tile<[[[u32; N]; 5]; 2], S>;

/// Reads each element of the box at `corner` through `at`, and adds it to the element at the
/// opposite position of the box at the origin of `sums`. The small parameters move the maps about.
#[kernel(min_sm = 90, instances(<12, Unswizzled>, <8, Swizzle32>, <16, Swizzle64>, <32, Swizzle128>))]
pub fn mirror_a_cube<const N: usize, S: Swizzle>(
    block: Block<64>,
    _small: u8,
    _empty: [u32; 0],
    input: TensorMap<Cube<N, S>>,
    corner: [i32; 3],
    seen: Global<[u32]>,
    sums: TensorMapMut<Cube<N, S>>,
) {
    let (loaded, mirrored) = shared!((Cube<N, S>, Cube<N, S>)).fields();
    // SAFETY: as in the example of `ptxkit::tensor`.
    unsafe {
        let mut barrier = shared!(Mbarrier).init(block, 1);
        if block.rank() == 0 {
            input.prefetch(corner);
            input.with_hints(Hints::new().l2(Policy::uniform(EvictFirst))).load(
                loaded,
                corner,
                barrier.arrive_expecting(loaded),
            );
        }
        barrier.wait();
        let width = N as u32;
        for index in (block.rank()..10 * width).step_by(64) {
            let plane = index / width / 5;
            let row = index / width % 5;
            let column = index % width;
            let value = loaded.at([plane, row, column]).read();
            seen.at(index).write(value);
            mirrored.at([1 - plane, 4 - row, width - 1 - column]).write(value);
        }
        bulk::fence_shared();
        block.sync();
        if block.rank() == 0 {
            sums.reduce([0; 3], mirrored, Sum);
            bulk::commit();
            bulk::wait_for_all_but::<0>();
        }
    }
}
