//! A warp's way to C. Tensor copies take what they can, since they store a few percent faster.

use ptxkit::barrier::DynBarrier;
use ptxkit::matrix::{FactorItem, Fragment, Half, Outbox};
use ptxkit::pipeline::bulk;
use ptxkit::prelude::*;

use super::OutputMap;
use crate::{Finish, Output};

/// A tile has at most this many pieces of 64 columns.
pub const PIECES: usize = 4;

/// A warp's items of C, and their corner.
pub type Results<C, const N: usize> = (Fragment<C, 16, N>, [u32; 3]);

#[derive(Clone, Copy)]
pub struct Exit<C: Half, E> {
    pub warp: Warp,
    pub output: Output<C, E>,
    pub map: OutputMap<C>,
    /// Whether that is of C, and not a stand-in.
    pub has_map: bool,
    pub outbox: Shared<Outbox<C>>,
    /// More outboxes, in memory that only the warp's own warpgroup reads. They are free once that has met at the
    /// barrier after its last product.
    pub spare: [Shared<Outbox<C>>; PIECES],
    pub barrier: DynBarrier,
}

impl<C: Half, E: Finish> Exit<C, E> {
    /// Sends the 64 columns from `64 * piece` on, or those of them that the tile has.
    ///
    /// # Safety
    /// The target holds the problem's C. The outboxes and those items are this warp's alone.
    #[inline(always)]
    pub unsafe fn send_piece<const N: usize>(self, results: &Results<C, N>, piece: usize)
    where
        C: FactorItem<16, N>,
    {
        let [rows, columns] = self.output.inside(results.1);
        if rows == 0 || columns <= 64 * piece as u32 {
            return;
        }
        // The piece before may still be in the outbox.
        bulk::wait_read_for_all_but::<0>();
        self.warp.sync();
        // SAFETY: the caller's promise.
        unsafe { self.send_through(self.outbox, self.has_map, results, piece) }
    }

    /// Sends the block's last tile, whose pieces need not wait for each other.
    ///
    /// # Safety
    /// As for [`send_piece`](Self::send_piece). The whole warpgroup makes this call, and has waited for its products.
    #[inline(always)]
    pub unsafe fn send_last<const N: usize>(self, results: &Results<C, N>)
    where
        C: FactorItem<16, N>,
    {
        let has_map = N >= 64 && self.has_map;
        if has_map {
            self.barrier.sync();
        }
        let [rows, columns] = self.output.inside(results.1);
        if rows == 0 || columns == 0 {
            return;
        }
        // SAFETY: the caller's promise.
        unsafe {
            if has_map {
                unroll!(for piece in 0..PIECES {
                    self.send_through(self.spare[piece], true, results, piece)
                });
            } else {
                results.0.send(self.warp, self.outbox, self.output.rows(results.1));
            }
        }
    }

    /// # Safety
    /// As for [`send_piece`](Self::send_piece), and no copy is reading `outbox`.
    #[inline(always)]
    unsafe fn send_through<const N: usize>(
        self,
        outbox: Shared<Outbox<C>>,
        has_map: bool,
        (items, [batch, top, left]): &Results<C, N>,
        piece: usize,
    ) where
        C: FactorItem<16, N>,
    {
        const { assert!(N == 16 || N.is_multiple_of(32)) }
        let (warp, corner) = (self.warp, [*batch, *top, left + 64 * piece as u32]);
        // SAFETY: the caller's promise. The fence and the barrier come between the lanes' stores and the copy.
        unsafe {
            match N.saturating_sub(64 * piece) {
                0 => {}
                16 => items.part::<16>(0).send(warp, outbox, self.output.rows(corner)),
                32 => items.part::<32>(2 * piece).send(warp, outbox, self.output.rows(corner)),
                _ if !has_map => {
                    items.part::<64>(piece).send(warp, outbox, self.output.rows(corner))
                }
                _ => {
                    items.part::<64>(piece).store(warp, outbox, [0, 0]);
                    bulk::fence_shared();
                    warp.sync();
                    if warp.elect() {
                        self.map.store(corner.map(|it| it as i32), outbox.reshape());
                        bulk::commit();
                    }
                }
            }
        }
    }
}
