//! Shared memory that is either being written, each item by one thread, or being read by all.

use core::fmt;
use core::marker::PhantomData;

use super::parameter::{fingerprint, layout_of};
use crate::arch::{Sm70, Target};
use crate::atomic::Atomic;
use crate::block::Block;
use crate::mem::{Index, Plain, Shared};
use crate::order::Relaxed;
use crate::raw::{marker, proof};
use crate::scope::Cta;
use crate::space::Ptr;
use crate::types::sealed::Sealed;

/// Up to this many bytes, a kernel's scratch memory is static, so that any host can launch it unasked. The
/// rest of the 48 KiB is for collectives.
const STATIC_BYTES: u32 = 32 << 10;

/// The dynamic shared memory of a kernel whose scratch memory has this many bytes in all.
pub const fn dynamic_bytes(total: u32) -> u32 {
    if total <= STATIC_BYTES { 0 } else { total }
}

/// A block's shared memory, as a parameter of a safe kernel. The host passes nothing for it.
///
/// Each method writes every item, waits for the block, and lends the items to read. The next such call first
/// waits until the block has done reading. `PADDING` unused items after each row keep the items of a column
/// in different banks. The kernel finds this type by its name, so do not alias it.
///
/// ```
/// use ptxkit::prelude::*;
/// use ptxkit::safe::*;
/// use ptxkit_host::{Array as HostArray, ArrayMut};
///
/// #[kernel(safe)]
/// pub fn transpose_in_tiles(
///     block: Block<32, 8>,
///     input: Array<f32, 2>,
///     mut output: Out<f32, Tiles<32, 32>>,
///     mut tile: Scratch<f32, 32, 32, 1>,
/// ) {
///     let [top, left] = output.corner(block);
///     let tile = tile.fill(block, |[r, c]| input.get([left + r as usize, top + c as usize]).unwrap_or(0.0));
///     output.fill(block, |[r, c]| tile.at([c, r]));
/// }
///
/// let module = ptxkit_examples::module();
/// let input = module.device().upload(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// let mut output = module.device().alloc(6)?;
/// module.run(transpose_in_tiles, (HostArray::new(&input, [2, 3])?, ArrayMut::new(&mut output, [3, 2])?))?;
/// assert_eq!(output.to_vec()?, [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]);
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
pub struct Scratch<T: Plain, const ROWS: usize, const COLUMNS: usize, const PADDING: usize = 0> {
    start: Ptr<crate::space::SharedCta, T>,
    /// Whether threads may still be reading it.
    is_lent: bool,
    not_send: PhantomData<*const ()>,
}

/// For the entry point.
pub trait ScratchToken: Sealed + Sized {
    /// A multiple of 16.
    const BYTES: u32;
    /// Its part of the kernel's fingerprint.
    const PRINT: u64;

    /// # Safety
    /// The caller is a kernel's entry point, and `Site` is a type of this parameter's own. The kernel's
    /// scratch memory has `total` bytes, of which `offset` come before this.
    unsafe fn declare<Site, const LINE: u32>(offset: u32, total: u32, site: Site) -> Self;
}

/// The memory of a `Scratch`, aligned for vector loads.
#[repr(C, align(16))]
struct Storage<T, const ROWS: usize, const COLUMNS: usize, const PADDING: usize>(
    [([T; COLUMNS], [T; PADDING]); ROWS],
);

impl<T: Plain, const ROWS: usize, const COLUMNS: usize, const PADDING: usize> Sealed
    for Scratch<T, ROWS, COLUMNS, PADDING>
{
}

impl<T: Plain, const ROWS: usize, const COLUMNS: usize, const PADDING: usize> ScratchToken
    for Scratch<T, ROWS, COLUMNS, PADDING>
{
    const BYTES: u32 = {
        let bytes = size_of::<Storage<T, ROWS, COLUMNS, PADDING>>();
        assert!(
            align_of::<T>() <= 16,
            "the items of a `Scratch` can be aligned to at most 16 bytes"
        );
        assert!(ROWS * COLUMNS * size_of::<T>() > 0, "a `Scratch` cannot be empty");
        assert!(bytes <= 227 << 10, "no block has more than 227 KiB of shared memory");
        bytes as u32
    };
    const PRINT: u64 = fingerprint("scratch", &[layout_of::<T>(), Self::BYTES as u64]);

    #[inline(always)]
    unsafe fn declare<Site, const LINE: u32>(offset: u32, total: u32, _: Site) -> Self {
        let address = match dynamic_bytes(total) {
            0 => marker::static_shared::<Storage<T, ROWS, COLUMNS, PADDING>, Site, LINE>(),
            _ => marker::dynamic_shared::<u128>() + offset,
        };
        Self { start: Ptr::from_addr(address), is_lent: false, not_send: PhantomData }
    }
}

/// # Safety
/// The position is in the tile that starts there.
#[inline(always)]
unsafe fn item<T>(
    start: Ptr<crate::space::SharedCta, T>,
    [row, column]: [usize; 2],
    pitch: usize,
) -> Shared<T> {
    // SAFETY: the caller's promise.
    unsafe { Shared::from_ptr(start.wrapping_add(row * pitch + column)) }
}

#[ptxkit_macros::gate_methods]
impl<T: Plain, const ROWS: usize, const COLUMNS: usize, const PADDING: usize>
    Scratch<T, ROWS, COLUMNS, PADDING>
where
    for<'gate> Target: Sm70,
{
    /// Sets each item to `value([row, column])`, which one thread computes. Every thread makes this call.
    #[inline(always)]
    pub fn fill<const X: u32, const Y: u32, const Z: u32>(
        &mut self,
        block: Block<X, Y, Z>,
        value: impl FnMut([u32; 2]) -> T,
    ) -> Filled<'_, T, ROWS, COLUMNS, PADDING> {
        if self.is_lent {
            block.sync();
        }
        // SAFETY: the block has done reading, and the barrier comes before the new reads.
        unsafe { self.write_all(block, value) };
        block.sync();
        self.lend()
    }

    /// [`fill`](Self::fill) for two at once, which takes half as many barriers.
    #[inline(always)]
    pub fn fill_with<
        'a,
        U: Plain,
        const R: usize,
        const C: usize,
        const P: usize,
        const X: u32,
        const Y: u32,
        const Z: u32,
    >(
        &'a mut self,
        block: Block<X, Y, Z>,
        value: impl FnMut([u32; 2]) -> T,
        other: &'a mut Scratch<U, R, C, P>,
        other_value: impl FnMut([u32; 2]) -> U,
    ) -> (Filled<'a, T, ROWS, COLUMNS, PADDING>, Filled<'a, U, R, C, P>) {
        if self.is_lent | other.is_lent {
            block.sync();
        }
        // SAFETY: as in `fill`.
        unsafe {
            self.write_all(block, value);
            other.write_all(block, other_value);
        }
        block.sync();
        (self.lend(), other.lend())
    }

    /// Gives each thread's value to all, at its rank. There must be one item for each thread.
    ///
    /// ```
    /// # use ptxkit_examples::run;
    /// use ptxkit::prelude::*;
    /// use ptxkit::safe::*;
    ///
    /// #[kernel(safe)]
    /// pub fn rotate_ranks(block: Block<64>, mut output: Out<u32>, mut slots: Scratch<u32, 1, 64>) {
    ///     let ranks = slots.share(block, block.rank());
    ///     output.fill(block, |_| ranks.at((block.rank() + 1) % 64));
    /// }
    ///
    /// let mut output = [0; 64];
    /// run(rotate_ranks, (&mut output,));
    /// assert_eq!([output[0], output[63]], [1, 0]);
    /// ```
    #[inline(always)]
    pub fn share<const X: u32, const Y: u32, const Z: u32>(
        &mut self,
        block: Block<X, Y, Z>,
        value: T,
    ) -> Filled<'_, T, ROWS, COLUMNS, PADDING> {
        const {
            assert!(
                ROWS * COLUMNS == (X * Y * Z) as usize,
                "`share` needs one item for each thread"
            )
        }
        self.fill(block, |_| value)
    }

    /// The items are dealt to the threads in the order of both.
    ///
    /// # Safety
    /// Barriers separate this from all other uses of the memory.
    #[inline(always)]
    unsafe fn write_all<const X: u32, const Y: u32, const Z: u32>(
        &mut self,
        block: Block<X, Y, Z>,
        mut value: impl FnMut([u32; 2]) -> T,
    ) {
        const {
            assert!(
                X != 0,
                "a `Scratch` needs the kernel's own `Block<N>`, and not `Block::current()`"
            )
        }
        // If threads filled different tiles, each would have items that nothing wrote.
        proof::agreed(proof::WHOLE_BLOCK, self.start.addr().into());
        let (len, columns) = ((ROWS * COLUMNS) as u32, COLUMNS as u32);
        let threads = X * Y * Z;
        let mut write = |round: u32| {
            let index = block.rank() + round * threads;
            // The first form gives the compiler constant offsets.
            let position = match threads.is_multiple_of(columns) {
                true => {
                    [block.rank() / columns + round * (threads / columns), block.rank() % columns]
                }
                false => [index / columns, index % columns],
            };
            if (round + 1) * threads <= len || index < len {
                // SAFETY: the caller's promise, and each index is one thread's.
                unsafe {
                    item(self.start, position.map(Index::widen), COLUMNS + PADDING)
                        .write(value(position))
                };
            }
        };
        match len.div_ceil(threads) {
            rounds @ ..=16 => drop(crate::unroll!(for round in 0..16 {
                if (round as u32) < rounds {
                    write(round as u32);
                }
            })),
            rounds => (0..rounds).for_each(write),
        }
    }

    #[inline(always)]
    fn lend(&mut self) -> Filled<'_, T, ROWS, COLUMNS, PADDING> {
        self.is_lent = true;
        Filled { start: self.start, loan: PhantomData }
    }
}

#[ptxkit_macros::gate_methods]
impl<const BINS: usize> Scratch<u32, 1, BINS>
where
    for<'gate> Target: Sm70,
{
    /// Counts from 0 with atomics, in `count`, and gives the whole block's totals. Every thread makes this call.
    ///
    /// ```
    /// # use ptxkit_examples::run;
    /// use ptxkit::prelude::*;
    /// use ptxkit::safe::*;
    ///
    /// #[kernel(safe)]
    /// pub fn count_remainders(block: Block<32>, mut output: Out<u32>, mut bins: Scratch<u32, 1, 3>) {
    ///     let totals = bins.tally(block, |bins| bins.add(block.rank() % 3, 1));
    ///     output.fill(block, |bin| totals.at(bin));
    /// }
    ///
    /// let mut output = [0; 3];
    /// run(count_remainders, (&mut output,));
    /// assert_eq!(output, [11, 11, 10]);
    /// ```
    #[inline(always)]
    pub fn tally<const X: u32, const Y: u32, const Z: u32>(
        &mut self,
        block: Block<X, Y, Z>,
        count: impl FnOnce(Tally<'_, BINS>),
    ) -> Filled<'_, u32, 1, BINS> {
        self.fill(block, |_| 0);
        // SAFETY: between the barriers, only the atomics of the closure reach the memory.
        count(Tally { bins: unsafe { Shared::from_ptr(self.start.cast()) }, loan: PhantomData });
        block.sync();
        self.lend()
    }
}

/// The counters of [`Scratch::tally`], which has an example.
#[derive(Clone, Copy, Debug)]
pub struct Tally<'a, const BINS: usize> {
    bins: Shared<[Atomic<u32, Cta>; BINS]>,
    loan: PhantomData<(&'a (), *const ())>,
}

#[ptxkit_macros::gate_methods]
impl<const BINS: usize> Tally<'_, BINS>
where
    for<'gate> Target: Sm70,
{
    /// Adds to a counter, which wraps.
    ///
    /// # Panics
    /// If there is no such counter.
    #[inline(always)]
    #[track_caller]
    pub fn add(self, bin: impl Index, amount: u32) {
        self.bins.at(bin).store_add(amount, Relaxed);
    }
}

/// The items of a [`Scratch`], which has an example, for every thread to read.
#[derive(Clone, Copy)]
pub struct Filled<'a, T: Plain, const ROWS: usize, const COLUMNS: usize, const PADDING: usize = 0> {
    start: Ptr<crate::space::SharedCta, T>,
    loan: PhantomData<(&'a (), *const ())>,
}

/// A place in a [`Filled`]: `[row, column]`, or one number that counts along the rows.
pub trait Position: Copy {
    #[doc(hidden)]
    fn row_and_column(self, columns: usize) -> [usize; 2];
}

impl<I: Index> Position for I {
    #[inline(always)]
    fn row_and_column(self, columns: usize) -> [usize; 2] {
        [self.widen() / columns, self.widen() % columns]
    }
}

impl<I: Index> Position for [I; 2] {
    #[inline(always)]
    fn row_and_column(self, _: usize) -> [usize; 2] {
        [self[0].widen(), self[1].widen()]
    }
}

impl<T: Plain, const ROWS: usize, const COLUMNS: usize, const PADDING: usize>
    Filled<'_, T, ROWS, COLUMNS, PADDING>
{
    /// The item at a position, if there is one.
    #[inline(always)]
    pub fn get(self, position: impl Position) -> Option<T> {
        let [row, column] = position.row_and_column(COLUMNS);
        self.get_in(row, column)
    }

    /// The item at a position.
    ///
    /// # Panics
    /// If there is none.
    #[inline(always)]
    #[track_caller]
    pub fn at(self, position: impl Position) -> T {
        let [row, column] = position.row_and_column(COLUMNS);
        self.at_in(row, column)
    }

    // The two above are small enough for rustc itself to inline. Otherwise it packs `[u32; 2]` into one
    // integer for the call, and LLVM does not always undo that.
    #[inline(always)]
    fn get_in(self, row: usize, column: usize) -> Option<T> {
        // SAFETY: it was written before a barrier, and the next write waits for this loan to end.
        (row < ROWS && column < COLUMNS).then(
            #[inline(always)]
            || unsafe { item(self.start, [row, column], COLUMNS + PADDING).read() },
        )
    }

    #[inline(always)]
    #[track_caller]
    fn at_in(self, row: usize, column: usize) -> T {
        let Some(item) = self.get_in(row, column) else { panic!("position out of bounds") };
        item
    }
}

impl<T: Plain, const ROWS: usize, const COLUMNS: usize, const PADDING: usize> fmt::Debug
    for Scratch<T, ROWS, COLUMNS, PADDING>
{
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Scratch({ROWS} × {COLUMNS})")
    }
}

impl<T: Plain, const ROWS: usize, const COLUMNS: usize, const PADDING: usize> fmt::Debug
    for Filled<'_, T, ROWS, COLUMNS, PADDING>
{
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Filled({ROWS} × {COLUMNS})")
    }
}
