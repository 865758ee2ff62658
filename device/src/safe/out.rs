//! Outputs, each item of which belongs to one thread.
//!
//! The owner follows from the layout, from what the host passed, and from the caller's place in the grid.
//! It depends on no argument, and a `Block` token always has the block's true shape. So all the methods of
//! one layout agree on it, and that is why each access here is sound.

use core::fmt;

use super::chunks::rewrite;
use super::layout::Extent2;
use super::{GridStride, Inputs, Layout, PerBlock, PerThread, PerWarp, Rows, Tiles};
use crate::block::Block;
use crate::lane;
use crate::launch::parameters;
use crate::mem::{Global, Plain};
use crate::raw::opaque::opaque;
use crate::space::{GlobalMemory, Ptr};

/// A buffer that a kernel writes with no `unsafe`. Its [`Layout`] gives each item to one thread, and gives
/// the host the grid.
///
/// Each method calls its closure for those of the caller's items that exist. Threads differ in that, so
/// compute with collectives first, and write afterwards.
///
/// The host passes a `&mut Buffer<T>`, or for [`Rows`] and [`Tiles`] an `ArrayMut`.
///
/// ```
/// # use ptxkit_examples::run;
/// use ptxkit::prelude::*;
/// use ptxkit::safe::*;
///
/// #[kernel(safe)]
/// pub fn add_scaled(block: Block<256>, factor: f32, x: &[f32], mut y: Out<f32>) {
///     y.update(block, |index, y| y + factor * x[index]);
/// }
///
/// let mut y = [1.0; 3];
/// run(add_scaled, (2.0, &[1.0, 2.0, 3.0], &mut y));
/// assert_eq!(y, [3.0, 5.0, 7.0]);
/// ```
pub struct Out<T: Plain, L: Layout = PerThread> {
    start: Ptr<GlobalMemory, T>,
    extent: L::Extent,
}

parameters! {
    [T: Plain, L: Layout] Out<T, L> = |start: *mut T, extent: L::Extent| Out { start: Ptr::new(start), extent };
}

impl<T: Plain, L: Layout> fmt::Debug for Out<T, L> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Out({:?})", self.start)
    }
}

impl<T: Plain, L: Layout<Extent = usize>> Out<T, L> {
    /// The number of items, of all threads together.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.extent
    }

    /// Whether there are none.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.extent == 0
    }

    #[inline(always)]
    fn items(&self) -> Global<[T]> {
        // SAFETY: the host passed that many.
        unsafe { Global::from_raw_parts(self.start, self.extent) }
    }
}

impl<T: Plain, L: Layout<Extent = Extent2>> Out<T, L> {
    /// The numbers of rows and of columns.
    #[inline(always)]
    pub fn shape(&self) -> [usize; 2] {
        [self.extent.rows, self.extent.columns]
    }

    #[inline(always)]
    fn row(&self, row: usize) -> Option<Global<[T]>> {
        let start = self.start.wrapping_add(row.wrapping_mul(self.extent.stride));
        // SAFETY: the host has checked that every row is in the buffer.
        (row < self.extent.rows)
            .then(|| unsafe { Global::from_raw_parts(start, self.extent.columns) })
    }
}

#[inline(always)]
fn thread_number<const X: u32, const Y: u32, const Z: u32>(block: Block<X, Y, Z>) -> usize {
    block.index().x as usize * block.size() as usize + block.rank() as usize
}

/// Declares `fill` and `update`, from a method `visit` that gives each of the caller's items.
macro_rules! item_by_item {
    ($position:ty, $meaning:literal, $example:literal) => {
        #[doc = concat!("Sets each of the caller's items to `value(", $meaning, ")`.\n", $example)]
        #[inline(always)]
        pub fn fill<const X: u32, const Y: u32, const Z: u32>(
            &mut self,
            block: Block<X, Y, Z>,
            mut value: impl FnMut($position) -> T,
        ) {
            self.visit(
                block,
                #[inline(always)]
                |at, item| {
                    // SAFETY: the item is the caller's.
                    unsafe { item.write(value(at)) }
                },
            );
        }

        #[doc = concat!("Replaces each of the caller's items by `value(", $meaning, ", item)`.")]
        #[inline(always)]
        pub fn update<const X: u32, const Y: u32, const Z: u32>(
            &mut self,
            block: Block<X, Y, Z>,
            mut value: impl FnMut($position, T) -> T,
        ) {
            self.visit(
                block,
                #[inline(always)]
                |at, item| {
                    // SAFETY: the item is the caller's.
                    unsafe { item.write(value(at, item.read())) }
                },
            );
        }
    };
}

/// Declares the methods of a layout whose threads take turns. A method `turns` gives the items, the
/// caller's turn, and the number of threads.
macro_rules! in_turns {
    ($meaning:literal) => {
        #[doc = concat!("Sets each of the caller's items to `value(", $meaning, ")`.")]
        #[inline(always)]
        pub fn fill<const X: u32, const Y: u32, const Z: u32>(
            &mut self,
            block: Block<X, Y, Z>,
            mut value: impl FnMut(usize) -> T,
        ) {
            self.rewrite::<false, _, X, Y, Z>(
                block,
                (),
                #[inline(always)]
                |index, _, ()| value(index),
            );
        }

        /// Sets each of the caller's items from the items in the same place of `inputs`, which is a
        /// `ReadOnly` slice or a tuple of those.
        ///
        /// It stores 16 bytes at a time wherever the memory starts and ends, and loads as many if the inputs
        /// have the output's size of item and alignment. Several loads are in flight at once.
        ///
        /// # Panics
        /// If an input is shorter than the output.
        #[inline(always)]
        #[track_caller]
        pub fn map<I: Inputs, const X: u32, const Y: u32, const Z: u32>(
            &mut self,
            block: Block<X, Y, Z>,
            inputs: I,
            mut value: impl FnMut(I::Items) -> T,
        ) {
            self.rewrite::<false, _, X, Y, Z>(
                block,
                inputs,
                #[inline(always)]
                |_, _, items| value(items),
            );
        }

        /// As `map`, with the item's old value first. `inputs` may be `()`.
        #[inline(always)]
        #[track_caller]
        pub fn map_in_place<I: Inputs, const X: u32, const Y: u32, const Z: u32>(
            &mut self,
            block: Block<X, Y, Z>,
            inputs: I,
            mut value: impl FnMut(T, I::Items) -> T,
        ) {
            self.rewrite::<true, _, X, Y, Z>(
                block,
                inputs,
                #[inline(always)]
                |_, old, items| value(old.expect("it was read"), items),
            );
        }

        #[inline(always)]
        #[track_caller]
        fn rewrite<const READS: bool, I: Inputs, const X: u32, const Y: u32, const Z: u32>(
            &mut self,
            block: Block<X, Y, Z>,
            inputs: I,
            value: impl FnMut(usize, Option<T>, I::Items) -> T,
        ) {
            if let Some((items, turn, threads)) = self.turns(block) {
                // SAFETY: each thread that gets these items has a turn of its own.
                unsafe { rewrite::<READS, T, I>(items, turn, threads, inputs, value) };
            }
        }
    };
}

impl<T: Plain> Out<T, PerThread> {
    item_by_item!(usize, "index", "");

    #[inline(always)]
    fn visit<const X: u32, const Y: u32, const Z: u32>(
        &mut self,
        block: Block<X, Y, Z>,
        mut each: impl FnMut(usize, Global<T>),
    ) {
        let index = thread_number(block);
        if index < self.extent {
            // ptxas folds the scaling of an index into an address only if no other address shares it.
            // SAFETY: it is in bounds.
            each(index, unsafe { self.items().get_unchecked(opaque(index)) });
        }
    }
}

/// ```
/// # use ptxkit_examples::run;
/// use ptxkit::prelude::*;
/// use ptxkit::safe::*;
///
/// #[kernel(safe)]
/// pub fn count_per_warp(block: Block<64>, input: &[i32], mut counts: Out<[u32; 1], PerWarp>) {
///     let is_negative = input.get(block.global_index()).is_some_and(|&value| value < 0);
///     let count = block.warp().ballot(is_negative).len();
///     counts.fill(block, |_| [count]);
/// }
///
/// let mut counts = [[0]; 3];
/// run(count_per_warp, (&[-1; 70], &mut counts));
/// assert_eq!(counts, [[32], [32], [6]]);
/// ```
impl<T: Plain, const N: usize> Out<T, PerWarp<N>> {
    item_by_item!(usize, "index", "");

    /// The index of the first item of the caller's warp.
    #[inline(always)]
    pub fn first<const X: u32, const Y: u32, const Z: u32>(&self, block: Block<X, Y, Z>) -> usize {
        const { assert!(N <= 256, "a warp owns at most 256 items") }
        (block.index().x as usize * block.warp_count() as usize + block.warp_index() as usize) * N
    }

    #[inline(always)]
    fn visit<const X: u32, const Y: u32, const Z: u32>(
        &mut self,
        block: Block<X, Y, Z>,
        mut each: impl FnMut(usize, Global<T>),
    ) {
        let first = self.first(block);
        crate::unroll!(for offset in 0..N {
            if lane::id() == 0
                && let Some(item) = self.items().get(first + offset)
            {
                each(first + offset, item);
            }
        });
    }
}

impl<T: Plain> Out<T, PerBlock> {
    item_by_item!(usize, "index", "The [module](super) has an example.");

    #[inline(always)]
    fn visit<const X: u32, const Y: u32, const Z: u32>(
        &mut self,
        block: Block<X, Y, Z>,
        mut each: impl FnMut(usize, Global<T>),
    ) {
        let index = block.index().x as usize;
        if block.rank() == 0
            && let Some(item) = self.items().get(index)
        {
            each(index, item);
        }
    }
}

/// ```
/// # use ptxkit_examples::run;
/// use ptxkit::prelude::*;
/// use ptxkit::safe::*;
///
/// #[kernel(safe)]
/// pub fn multiply_items(block: Block<128>, a: ReadOnly<[u32]>, b: ReadOnly<[u32]>, mut c: Out<u32, GridStride>) {
///     c.map(block, (a, b), |(a, b)| a * b);
/// }
///
/// let mut products = [0; 1003];
/// run(multiply_items, (&[2; 1003], &[3; 1003], &mut products));
/// assert_eq!(products, [6; 1003]);
/// ```
impl<T: Plain> Out<T, GridStride> {
    in_turns!("index");

    #[inline(always)]
    fn turns<const X: u32, const Y: u32, const Z: u32>(
        &self,
        block: Block<X, Y, Z>,
    ) -> Option<(Global<[T]>, usize, usize)> {
        Some((
            self.items(),
            thread_number(block),
            block.grid_shape().x as usize * block.size() as usize,
        ))
    }
}

/// The block's row is `block.index().x`. [`Array`](super::Array) has an example.
impl<T: Plain> Out<T, Rows> {
    in_turns!("column");

    #[inline(always)]
    fn turns<const X: u32, const Y: u32, const Z: u32>(
        &self,
        block: Block<X, Y, Z>,
    ) -> Option<(Global<[T]>, usize, usize)> {
        Some((self.row(block.index().x as usize)?, block.rank() as usize, block.size() as usize))
    }
}

/// Positions count from the tile's corner. [`Scratch`](super::Scratch) has an example.
impl<T: Plain, const ROWS: usize, const COLUMNS: usize> Out<T, Tiles<ROWS, COLUMNS>> {
    item_by_item!([u32; 2], "[row, column]", "");

    /// The row and the column at which the block's tile starts.
    #[inline(always)]
    pub fn corner<const X: u32, const Y: u32, const Z: u32>(
        &self,
        block: Block<X, Y, Z>,
    ) -> [usize; 2] {
        [block.index().y as usize * ROWS, block.index().x as usize * COLUMNS]
    }

    #[inline(always)]
    fn visit<const X: u32, const Y: u32, const Z: u32>(
        &mut self,
        block: Block<X, Y, Z>,
        mut each: impl FnMut([u32; 2], Global<T>),
    ) {
        const {
            assert!(
                X != 0
                    && Z == 1
                    && COLUMNS.is_multiple_of(X as usize)
                    && ROWS.is_multiple_of(Y as usize),
                "`Tiles<ROWS, COLUMNS>` needs a `Block<X, Y>` whose X divides COLUMNS and whose Y divides ROWS"
            );
            assert!(
                ROWS <= 256 && COLUMNS <= 1 << 16,
                "a tile has at most 256 rows and 65536 columns"
            );
        }
        let [top, left] = self.corner(block);
        let thread = block.thread_index();
        let Extent2 { rows, columns, stride } = self.extent;
        let (y, x) = (top + thread.y as usize, left + thread.x as usize);
        let mut first = self.start.wrapping_add(opaque(y.wrapping_mul(stride).wrapping_add(x)));
        let step = opaque(stride.wrapping_mul(Y as usize));
        crate::unroll!(for down in 0..ROWS {
            if down < ROWS / Y as usize {
                let down = down as u32 * Y;
                for across in (0..COLUMNS as u32 / X).map(|turn| turn * X) {
                    if (y + (down as usize) < rows) & (x + (across as usize) < columns) {
                        // SAFETY: the host has checked that every row is in the buffer.
                        let item = unsafe { Global::from_ptr(first.wrapping_add(across as usize)) };
                        each([thread.y + down, thread.x + across], item);
                    }
                }
                first = first.wrapping_add(step);
            }
        });
    }
}
