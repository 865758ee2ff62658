//! Walks along a slice in aligned chunks of 16 bytes, and item by item at its two ends.

use core::mem::MaybeUninit;
use core::slice;

use super::Inputs;
use crate::block::Block;
use crate::mem::{Global, Packed, Plain, ReadOnly};
use crate::unroll;

pub type Chunk = Packed<u32>;

/// The most chunks that a thread loads before it uses the first.
const BATCH: usize = 4;

/// The most chunks that are left for a thread after its whole batches.
const LAST: usize = BATCH - 1;

/// How many items fill a chunk; 0 if they cannot.
#[inline(always)]
pub const fn per_chunk<T: Plain>() -> usize {
    match size_of::<T>() {
        1 | 2 | 4 | 8 if !T::HAS_PADDING => 16 / size_of::<T>(),
        _ => 0,
    }
}

/// # Safety
/// `offset` is below `per_chunk::<T>()`.
#[inline(always)]
pub unsafe fn item_of<T: Plain>(chunk: &Chunk, offset: usize) -> T {
    // SAFETY: the caller's promise, and any bits are a `T`.
    unsafe { core::ptr::from_ref(chunk).cast::<T>().add(offset).read() }
}

/// # Safety
/// An aligned chunk of the slice starts at this index.
#[inline(always)]
pub unsafe fn load_chunk<T: Plain>(items: ReadOnly<[T]>, index: usize) -> Chunk {
    // SAFETY: the caller's promise.
    unsafe { crate::cache::Hints::new().read(items.as_ptr().wrapping_add(index).cast(), true) }
}

/// How a slice divides: `head` items, then `chunks`, then the rest.
#[derive(Clone, Copy)]
struct Cut {
    head: usize,
    chunks: usize,
    /// The items that are in no chunk.
    loose: usize,
    per_chunk: usize,
}

impl Cut {
    #[inline(always)]
    fn of<T: Plain>(start: *mut T, len: usize) -> Self {
        let per_chunk = per_chunk::<T>();
        let gap = start.addr().wrapping_neg() % 16;
        // An item that is aligned below its size may never meet a boundary.
        if per_chunk == 0
            || (align_of::<T>() < size_of::<T>() && !gap.is_multiple_of(size_of::<T>()))
        {
            return Self { head: len, chunks: 0, loose: len, per_chunk };
        }
        let head = len.min(gap / size_of::<T>());
        let chunks = (len - head) / per_chunk;
        Self { head, chunks, loose: len - chunks * per_chunk, per_chunk }
    }

    #[inline(always)]
    fn start_of(self, chunk: usize) -> usize {
        self.head + chunk * self.per_chunk
    }

    /// Gives the index of each of the caller's loose items.
    #[inline(always)]
    fn each_loose(self, turn: usize, threads: usize, mut each: impl FnMut(usize)) {
        let mut next = turn;
        while next < self.loose {
            each(if next < self.head { next } else { next + self.chunks * self.per_chunk });
            // Unrolling a loop that seldom runs twice would only take registers.
            next = crate::raw::opaque::opaque(next + threads);
        }
    }
}

/// Sets the items of the caller's turns to `value(index, old, inputs)`. The old item is there if `READS`.
///
/// # Safety
/// Each thread that touches `items` does so through this function, with the same `threads`, and with a
/// `turn` of its own below that.
#[inline(always)]
#[track_caller]
pub unsafe fn rewrite<const READS: bool, T: Plain, I: Inputs>(
    items: Global<[T]>,
    turn: usize,
    threads: usize,
    inputs: I,
    mut value: impl FnMut(usize, Option<T>, I::Items) -> T,
) {
    assert!(inputs.cover(items.len()), "an input is shorter than the output");
    let cut = Cut::of(items.as_ptr().get(), items.len());
    let batch = BATCH / (I::SLICES + READS as usize).clamp(1, BATCH);
    // SAFETY: the cut depends on `items` alone, so each chunk and each loose item has one thread. All indices
    // are below the length, which the inputs cover.
    unsafe {
        let place =
            |start: usize| Global::<Chunk>::from_ptr(items.as_ptr().wrapping_add(start).cast());
        let load_old = |start: usize| READS.then(|| place(start).read());
        macro_rules! store {
            ($start:expr, $old:expr, |$offset:ident| $inputs:expr) => {{
                let mut new = MaybeUninit::<Chunk>::uninit();
                unroll!(for $offset in 0..16 {
                    if $offset < per_chunk::<T>() {
                        let old = $old.as_ref().map(|old| item_of(old, $offset));
                        new.as_mut_ptr().cast::<T>().add($offset).write(value(
                            $start + $offset,
                            old,
                            $inputs,
                        ));
                    }
                });
                place($start).write(new.assume_init());
            }};
        }

        let mut next = turn;
        if inputs.line_up::<T>(cut.head) {
            while next < cut.chunks {
                let loaded = unroll!(for ahead in 0..BATCH {
                    let start = cut.start_of(next + ahead * threads);
                    (ahead < batch && next + ahead * threads < cut.chunks).then(
                        #[inline(always)]
                        || (load_old(start), inputs.chunks(start)),
                    )
                });
                unroll!(for ahead in 0..BATCH {
                    let start = cut.start_of(next + ahead * threads);
                    if let Some((old, chunks)) = loaded[ahead] {
                        store!(start, old, |offset| I::pick(chunks, offset));
                    }
                });
                next = crate::raw::opaque::opaque(next + batch * threads);
            }
        } else {
            while next < cut.chunks {
                let start = cut.start_of(next);
                let old = load_old(start);
                store!(start, old, |offset| inputs.items(start + offset));
                next = crate::raw::opaque::opaque(next + threads);
            }
        }
        cut.each_loose(
            turn,
            threads,
            #[inline(always)]
            |index| {
                let item = items.get_unchecked(index);
                item.write(value(index, READS.then(|| item.read()), inputs.items(index)));
            },
        );
    }
}

impl<T: Plain> ReadOnly<[T]> {
    /// Folds the caller's share of the items, when the threads of its block take turns.
    ///
    /// `step` gets some items at a time, which need not be neighbours. They are loaded 16 bytes at a time
    /// wherever the slice starts and ends, with several loads in flight. Which thread gets an item depends
    /// on the slice's alignment.
    ///
    /// ```
    /// # use ptxkit_examples::run;
    /// use ptxkit::prelude::*;
    /// use ptxkit::safe::*;
    ///
    /// #[kernel(safe)]
    /// pub fn sum_after_first(block: Block<32>, input: ReadOnly<[u32]>, mut total: Out<u32, PerBlock>) {
    ///     let own = input.subslice(1..).fold(block, 0, |sum, items| sum + items.iter().sum::<u32>());
    ///     let sum = block.reduce(own, Sum);
    ///     total.fill(block, |_| sum);
    /// }
    ///
    /// let mut total = [0];
    /// run(sum_after_first, (&[2; 1002], &mut total));
    /// assert_eq!(total, [2002]);
    /// ```
    #[inline(always)]
    pub fn fold<A, const X: u32, const Y: u32, const Z: u32>(
        self,
        block: Block<X, Y, Z>,
        initial: A,
        step: impl FnMut(A, &[T]) -> A,
    ) -> A {
        self.fold_turns(block.rank() as usize, block.size() as usize, initial, step)
    }

    /// As [`fold`](Self::fold), when the threads of all blocks along x take turns.
    #[inline(always)]
    pub fn fold_in_grid<A, const X: u32, const Y: u32, const Z: u32>(
        self,
        block: Block<X, Y, Z>,
        initial: A,
        step: impl FnMut(A, &[T]) -> A,
    ) -> A {
        let size = block.size() as usize;
        let turn = block.index().x as usize * size + block.rank() as usize;
        self.fold_turns(turn, block.grid_shape().x as usize * size, initial, step)
    }

    #[inline(always)]
    fn fold_turns<A>(
        self,
        turn: usize,
        threads: usize,
        mut state: A,
        mut step: impl FnMut(A, &[T]) -> A,
    ) -> A {
        #[inline(always)]
        fn items_of<T: Plain>(chunks: &[Chunk]) -> &[T] {
            // SAFETY: there are chunks only if such items fill them, and any bits are a `T`.
            unsafe {
                slice::from_raw_parts(chunks.as_ptr().cast(), chunks.len() * per_chunk::<T>())
            }
        }

        let cut = Cut::of(self.as_ptr().get(), self.len());
        // SAFETY: it is only called for a chunk of the cut.
        let load = |chunk: usize| unsafe { load_chunk(self, cut.start_of(chunk)) };
        let mut next = turn;
        while next + (BATCH - 1) * threads < cut.chunks {
            let batch = unroll!(for ahead in 0..BATCH {
                load(next + ahead * threads)
            });
            state = step(state, items_of(&batch));
            next = crate::raw::opaque::opaque(next + BATCH * threads);
        }
        let last = unroll!(for ahead in 0..LAST {
            (next + ahead * threads < cut.chunks).then(
                #[inline(always)]
                || load(next + ahead * threads),
            )
        });
        let [first, second, third] = last;
        macro_rules! step_by {
            ($($chunk:ident)*) => {$(
                if let Some(chunk) = $chunk {
                    state = step(state, items_of(&[chunk]));
                }
            )*};
        }
        step_by!(first second third);

        let mut state = Some(state);
        cut.each_loose(
            turn,
            threads,
            #[inline(always)]
            |index| {
                // SAFETY: a loose item is in the slice.
                state =
                    state.take().map(|state| step(state, &[unsafe { self.get_unchecked(index) }]));
            },
        );
        state.expect("each step puts it back")
    }
}
