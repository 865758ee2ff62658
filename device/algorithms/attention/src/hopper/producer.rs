//! One warp for each ring keeps it full, and runs ahead into the next unit as far as there is room.

use ptxkit::matrix::Half;
use ptxkit::pipeline::{PhaseBarrier, Producer, Writing, bulk};
use ptxkit::prelude::*;

use super::{Heads, Q_STAGES, STAGES, Tokens};
use crate::work::{Unit, Work};

#[inline(always)]
fn corner(unit: Unit, head: u32, token: u32) -> [i32; 4] {
    [unit.batch as i32, head as i32, token as i32, 0]
}

/// # Safety
/// As for [`run`](super::run), by one thread.
#[inline(always)]
pub unsafe fn queries<T: Half, const D: usize, const GROUPS: usize>(
    mut ring: Producer<[Tokens<T, D, 64>; GROUPS], Q_STAGES>,
    units: impl Iterator<Item = Unit>,
    q: Heads<T, D, 64>,
) {
    for unit in units {
        let stage = ring.acquire();
        for group in 0..GROUPS as u32 {
            let corner = corner(unit, unit.head, unit.first_query + 64 * group);
            // SAFETY: the stage is empty.
            unsafe { q.load(stage.data().at(group).reshape(), corner, stage.signal()) };
        }
    }
}

/// # Safety
/// As for [`run`](super::run), by a whole warp, which alone uses `ragged`. The offsets are sound.
#[inline(always)]
pub unsafe fn keys_and_values<T: Half, const D: usize, const M: usize, const N: usize>(
    mut ring: Producer<Tokens<T, D, N>, STAGES>,
    work: Work<'_>,
    [k, v]: [Heads<T, D, N>; 2],
    warp: Warp,
    mut ragged: PhaseBarrier,
) {
    // The consumers' values lag behind their keys, so they start with some that nobody needs.
    ring.acquire_for_writing().commit();
    // SAFETY: the caller's promise. Each stage is empty, and the lanes write one only after the wait for its copy.
    unsafe {
        for unit in work.units::<M>() {
            for step in (0..unit.steps::<M, N>()).rev() {
                let corner = corner(unit, work.key_head(unit), unit.first_key + step * N as u32);
                load(warp, ring.acquire_for_writing(), k, corner);
                let stage = ring.acquire_for_writing();
                let rows = unit.keys - step * N as u32;
                if work.is_packed() && rows < N as u32 {
                    // The rest is of the next sequence. Its weights are 0, but 0 times its NaN would be NaN.
                    if warp.elect() {
                        v.load(
                            stage.data().reshape(),
                            corner,
                            ragged.arrive_expecting(stage.data()),
                        );
                    }
                    ragged.wait();
                    clear(stage.data(), rows);
                    warp.sync();
                    stage.commit();
                } else {
                    load(warp, stage, v, corner);
                }
            }
        }
    }
}

/// # Safety
/// The whole warp makes this call.
#[inline(always)]
unsafe fn load<T: Half, const D: usize, const N: usize>(
    warp: Warp,
    stage: Writing<Tokens<T, D, N>, STAGES>,
    from: Heads<T, D, N>,
    corner: [i32; 4],
) {
    if warp.elect() {
        let stage = stage.commit_expecting(size_of::<Tokens<T, D, N>>() as u32);
        // SAFETY: the stage is empty, and expects these bytes.
        unsafe { from.load(stage.data().reshape(), corner, stage.signal()) };
    } else {
        stage.commit();
    }
}

/// Zeroes the rows from `first` on, for `wgmma` to read.
///
/// # Safety
/// A whole warp makes this call, and nothing else is using the tile.
#[inline(always)]
unsafe fn clear<T: Half, const D: usize, const N: usize>(
    tile: Shared<Tokens<T, D, N>>,
    first: u32,
) {
    let across = D as u32 / 8;
    for pass in ptxkit::rolled(first * across / 32..N as u32 * across / 32) {
        let chunk = 32 * pass + lane::id();
        if chunk / across >= first {
            // SAFETY: it is inside the tile, and each lane has chunks of its own.
            unsafe {
                tile.packed_at_unchecked([chunk / across, chunk % across * 8])
                    .write(Packed::splat(T::ZERO))
            };
        }
    }
    bulk::fence_shared();
}
