//! Fragments to global memory, in whole lines.

use core::hint::cold_path;

use super::layout::{Own, each};
use super::{Fragment, Half, SharedMatrix, Transposed};
use crate::arch::{Sm75, Target};
use crate::mem::{Global, Packed, Shared};
use crate::raw::FactorItem;
use crate::space::{GlobalMemory, Ptr};
use crate::tensor::{Swizzle, Swizzle32, Swizzle128, Tile};
use crate::types::unroll::Count;
use crate::warp::{Group, Warp};

/// The shared memory through which one warp's fragments reach [`Rows`] in global memory.
pub type Outbox<T> = Tile<[[T; 64]; 16], Swizzle128>;

/// Part of a matrix in global memory, with any stride and alignment. What is [sent](Fragment::send) to
/// it is clipped at its edges.
///
/// ```
/// use ptxkit::math::Bf16;
/// use ptxkit::matrix::{Accumulator, Outbox, Rows};
/// use ptxkit::prelude::*;
///
/// /// Writes each item's column into a dense matrix of 5 × 11.
/// #[kernel(min_sm = 80)]
/// fn numbered(block: Block<32>, output: Global<[Bf16]>) {
///     let columns = Accumulator::<f32, 16, 16>::from_fn(|[_, column]| column as f32);
///     let rows = Rows::new(output, [5, 11], 11);
///     // SAFETY: the outbox and the output are this warp's alone.
///     unsafe { columns.round().send(block.warp(), shared!(Outbox<Bf16>), rows) };
/// }
///
/// let mut output = [Bf16::ZERO; 55];
/// ptxkit_examples::simulate(numbered, 1, (&mut output,));
/// assert_eq!(output[4 * 11 + 10].to_f32(), 10.0);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Rows<T> {
    first: Ptr<GlobalMemory, T>,
    shape: [u32; 2],
    stride: usize,
    is_transposed: bool,
}

impl<T: Half> Rows<T> {
    /// The matrix of `[rows, columns]` that starts `items`, whose rows are `stride` items apart.
    ///
    /// # Panics
    /// If it does not lie inside `items`.
    #[inline(always)]
    #[track_caller]
    pub fn new(items: Global<[T]>, shape: [u32; 2], stride: usize) -> Self {
        let last_row = (shape[0].saturating_sub(1) as usize).saturating_mul(stride);
        let fits = last_row.saturating_add(shape[1] as usize) <= items.len();
        assert!(fits || shape[0] == 0 || shape[1] == 0, "the rows reach outside their items");
        Self { first: items.as_ptr(), shape, stride, is_transposed: false }
    }

    /// [`new`](Self::new) for a matrix that starts at the item `first`, with no check.
    ///
    /// # Safety
    /// Unless it is empty, the matrix lies inside `items`.
    #[inline(always)]
    pub unsafe fn new_unchecked(
        items: Global<[T]>,
        first: usize,
        shape: [u32; 2],
        stride: usize,
    ) -> Self {
        Self { first: items.as_ptr().wrapping_add(first), shape, stride, is_transposed: false }
    }

    /// The same items, with rows and columns swapped if `swaps`. Sending to a transpose is slower, since it writes 32
    /// bytes of each line at a time.
    #[inline(always)]
    #[must_use]
    pub fn transposed_if(self, swaps: bool) -> Self {
        let [rows, columns] = self.shape;
        Self {
            shape: if swaps { [columns, rows] } else { self.shape },
            is_transposed: self.is_transposed != swaps,
            ..self
        }
    }

    /// Whether it has no items.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.shape[0] == 0 || self.shape[1] == 0
    }

    /// At most its first `[rows, columns]`.
    #[inline(always)]
    #[must_use]
    pub fn within(self, [rows, columns]: [u32; 2]) -> Self {
        Self { shape: [self.shape[0].min(rows), self.shape[1].min(columns)], ..self }
    }

    /// What lies from `[row, column]` on, which may be nothing.
    #[inline(always)]
    #[must_use]
    pub fn starting_at(self, [row, column]: [u32; 2]) -> Self {
        let first = self.at([row, column]);
        Self {
            first,
            shape: [self.shape[0].saturating_sub(row), self.shape[1].saturating_sub(column)],
            ..self
        }
    }

    #[inline(always)]
    fn at(self, [row, column]: [u32; 2]) -> Ptr<GlobalMemory, T> {
        let [outer, inner] = if self.is_transposed { [column, row] } else { [row, column] };
        self.first
            .wrapping_add((outer as usize).wrapping_mul(self.stride).wrapping_add(inner as usize))
    }
}

impl<T: Half + FactorItem<16, N>, const N: usize> Fragment<T, 16, N> {
    /// Writes the fragment, whose columns are a multiple of 16, to the top left of `to`. It goes 16 bytes at a time if
    /// the rows are aligned to that, and else item by item. Needs sm_75.
    ///
    /// # Safety
    /// [All lanes make the same call](super#all-lanes-make-the-same-call), with the same `outbox` and `to`.
    /// Every other access to the outbox, and to the items that this writes, is ordered before or after it. Calls
    /// by one warp may follow each other through one outbox.
    #[inline(always)]
    pub unsafe fn send(self, warp: Warp, outbox: Shared<Outbox<T>>, to: Rows<T>)
    where
        for<'gate> Target: Sm75,
    {
        const { assert!(N.is_multiple_of(16), "an outbox takes a multiple of 16 columns") }
        let [rows, columns] = to.within([16, N as u32]).shape;
        let run = if to.is_transposed { rows } else { columns };
        let is_aligned =
            (to.first.get().addr() as u32 | (2 * to.stride) as u32 | (2 * run)).is_multiple_of(16);
        // Nothing that only this needs should stay in a register throughout the caller's loop.
        let own = Own::here();
        let halves =
            [to.stride as u32, (to.stride as u64 >> 32) as u32].map(crate::raw::opaque::settled);
        let to =
            Rows { stride: (u64::from(halves[1]) << 32 | u64::from(halves[0])) as usize, ..to };
        // Each way has its own loop, so that the one that is taken is a straight line of code.
        // SAFETY: `post` keeps the lanes' writes and reads of the outbox apart. Each lane then copies items of its
        // own, and only those that are inside `to`.
        unsafe {
            if !is_aligned {
                cold_path();
                each!(piece in Pieces<N> => {
                    self.post(warp, own, outbox, piece);
                    let to = to.starting_at([0, 64 * piece as u32]).within([16, Pieces::<N>::width(piece)]);
                    send_items(own, outbox, to, Pieces::<N>::width(piece));
                });
            } else if to.is_transposed {
                let outbox =
                    Shared::<Tile<[[T; 16]; 64], Swizzle32>>::from_ptr(outbox.as_ptr().cast());
                send_chunks::<_, _, 16, 64, N>(
                    own,
                    outbox,
                    to,
                    [columns, rows],
                    #[inline(always)]
                    |piece| self.post(warp, own, Transposed(outbox), piece),
                );
            } else {
                send_chunks::<_, _, 64, 16, N>(
                    own,
                    outbox,
                    to,
                    [rows, columns],
                    #[inline(always)]
                    |piece| self.post(warp, own, outbox, piece),
                );
            }
        }
    }

    /// Puts the 64 columns from `64 * piece` on into the outbox, or those of them that there are.
    ///
    /// # Safety
    /// As for [`send`](Self::send).
    #[inline(always)]
    unsafe fn post(self, warp: Warp, own: Own, outbox: impl SharedMatrix<T>, piece: usize)
    where
        for<'gate> Target: Sm75,
    {
        warp.sync();
        crate::unroll!(for within in 0..4 {
            if 4 * piece + within < N / 16 {
                // SAFETY: the caller's promise, and the barriers around this.
                unsafe {
                    self.part::<16>(4 * piece + within).store_as(
                        own,
                        outbox,
                        [0, 16 * within as u32],
                    )
                };
            }
        });
        warp.sync();
    }
}

/// How many times `N` columns fill an outbox.
struct Pieces<const N: usize>;

impl<const N: usize> Pieces<N> {
    #[inline(always)]
    fn width(piece: usize) -> u32 {
        (N - 64 * piece).min(64) as u32
    }
}

impl<const N: usize> Count for Pieces<N> {
    const VALUE: usize = N.div_ceil(64);
}

/// Copies `lines` runs of `run` items, 64 of the fragment's `N` columns at a time. Those lie along the outbox's longer side.
///
/// # Safety
/// `post` fills the outbox with a piece, and `to` has room for the runs at multiples of 16 bytes.
#[inline(always)]
unsafe fn send_chunks<
    T: Half,
    S: Swizzle,
    const WIDTH: usize,
    const LINES: usize,
    const N: usize,
>(
    own: Own,
    outbox: Shared<Tile<[[T; WIDTH]; LINES], S>>,
    to: Rows<T>,
    [lines, run]: [u32; 2],
    post: impl Fn(usize),
) {
    let across = WIDTH as u32 / 8;
    let (line, item) = (own.0 / across, own.0 % across * 8);
    let first = to.first.wrapping_add(line as usize * to.stride + item as usize);
    let below = |pass: usize| pass as u32 * 32 / across;
    let ends = crate::unroll!(for pass in 0..4 {
        // SAFETY: four passes of a warp just cover the outbox.
        let from = unsafe { outbox.packed_at_unchecked([line + below(pass), item]) };
        (from, first.wrapping_add(below(pass) as usize * to.stride))
    });
    each!(piece in Pieces<N> => {
        post(piece);
        let left = 64 * piece as u32;
        let ([down, right], filled) = if WIDTH == 64 { ([0, left], 16) } else { ([left, 0], Pieces::<N>::width(piece)) };
        let has = |pass: usize| below(pass) < filled;
        if right + item < run {
            // SAFETY: the caller's promise.
            unsafe {
                let chunks = crate::unroll!(for pass in 0..4 {
                    if has(pass) { ends[pass].0.read() } else { Packed::splat(T::ZERO) }
                });
                crate::unroll!(for pass in 0..4 {
                    if has(pass) && down + line + below(pass) < lines {
                        let place = ends[pass].1.wrapping_add(down as usize * to.stride + right as usize);
                        Global::from_ptr(place.cast::<Packed<T>>()).write(chunks[pass]);
                    }
                });
            }
        }
    });
}

/// # Safety
/// `width` columns of the outbox are filled, and `to` is no larger than those.
#[inline(always)]
unsafe fn send_items<T: Half>(own: Own, outbox: Shared<Outbox<T>>, to: Rows<T>, width: u32) {
    let [rows, columns] = to.shape;
    let mut place = to.at([0, own.0]);
    let [down, across] = if to.is_transposed { [1, to.stride] } else { [to.stride, 1] };
    for row in crate::rolled(0..rows) {
        // SAFETY: the caller's promise.
        unsafe {
            let column = |half: usize| 32 * half as u32 + own.0;
            // Lanes past the last column read one that has been written.
            let items = crate::unroll!(for half in 0..2 {
                outbox.at([row % 16, column(half).min(width - 1) % 64]).read()
            });
            crate::unroll!(for half in 0..2 {
                if column(half) < columns {
                    Global::from_ptr(place.wrapping_add(32 * half * across)).write(items[half]);
                }
            });
        }
        place = place.wrapping_add(down);
    }
}
