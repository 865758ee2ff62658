//! Which lane has which item, and how to reach the items without leaving the registers.

use core::marker::PhantomData;
use core::slice;

use crate::lane;
use crate::mem::Plain;
pub use crate::types::unroll::{Count, Ratio};

/// A loop over a [`Count`], with a constant index in each copy of its body.
macro_rules! each {
    ($index:ident in $count:ty => $body:expr) => {
        $crate::types::unroll::repeat::<$count>(
            #[inline(always)]
            |$index| $body,
        )
    };
}

pub(super) use each;

/// A lane's items of a matrix.
pub type Share<const ROWS: usize, const COLUMNS: usize> = Ratio<ROWS, COLUMNS, 32>;

/// How many `Part`s make up a `Whole`.
pub struct Parts<Whole, Part>(PhantomData<(Whole, Part)>);

impl<Whole, Part> Count for Parts<Whole, Part> {
    const VALUE: usize = size_of::<Whole>() / size_of::<Part>();
}

/// The pairs of blocks in a factor's row of `K` items, and one more for an odd block.
pub struct Depth<T, const K: usize>(PhantomData<T>);

impl<T, const K: usize> Count for Depth<T, K> {
    const VALUE: usize = K.div_ceil(8 * 4_usize.div_ceil(size_of::<T>()));
}

/// A matrix in bands of 16 rows, or of 8 if it must be. A band is cut into blocks of 8 rows, which go
/// down before they go across. Each four lanes share a row of a block, and each has `run` items of it.
#[derive(Clone, Copy)]
pub struct Grid {
    pub rows: usize,
    pub columns: usize,
    pub run: usize,
}

impl Grid {
    /// The blocks in a band's height.
    #[inline(always)]
    const fn tall(self) -> usize {
        if self.rows.is_multiple_of(16) { 2 } else { 1 }
    }

    /// The blocks side by side.
    #[inline(always)]
    pub const fn across(self) -> usize {
        self.columns / (4 * self.run)
    }

    /// How far down and across the block with this number lies, in blocks.
    #[inline(always)]
    pub const fn place(self, block: usize) -> [usize; 2] {
        let per_band = self.tall() * self.across();
        [block / per_band * self.tall() + block % self.tall(), block % per_band / self.tall()]
    }

    /// The reverse of [`place`](Self::place).
    #[inline(always)]
    pub const fn block(self, [down, across]: [usize; 2]) -> usize {
        (down / self.tall() * self.across() + across) * self.tall() + down % self.tall()
    }

    /// Which of a lane's rows, and which of its columns, its item `index` is in.
    #[inline(always)]
    pub const fn lines(self, index: usize) -> [usize; 2] {
        let [down, across] = self.place(index / self.run);
        [down, across * self.run + index % self.run]
    }

    /// The reverse of [`lines`](Self::lines).
    #[inline(always)]
    pub const fn index(self, [row, column]: [usize; 2]) -> usize {
        self.block([row, column / self.run]) * self.run + column % self.run
    }

    /// The row and column of the caller's item `index`.
    #[inline(always)]
    pub fn position(self, own: Own, index: usize) -> [u32; 2] {
        let [row, column] = self.lines(index);
        [own.row(row), own.column(column, self.run)]
    }
}

/// The calling lane.
#[derive(Clone, Copy)]
pub struct Own(pub u32);

impl Own {
    #[inline(always)]
    pub fn lane() -> Self {
        Self(lane::id())
    }

    /// For a pass over all items. LLVM would hoist each item's position out of the caller's loops, and keep it in a
    /// register of its own.
    #[inline(always)]
    pub fn here() -> Self {
        let lane = crate::raw::opaque::settled(lane::id());
        // SAFETY: it is still the lane's number.
        unsafe { core::hint::assert_unchecked(lane < 32) };
        Self(lane)
    }

    /// The number in the matrix of one of its rows.
    #[inline(always)]
    pub fn row(self, line: usize) -> u32 {
        8 * line as u32 + self.0 / 4
    }

    /// The number in the matrix of one of its columns.
    #[inline(always)]
    pub fn column(self, line: usize, run: usize) -> u32 {
        (line / run * 4 * run + line % run) as u32 + self.0 % 4 * run as u32
    }
}

#[inline(always)]
pub fn zeroed<R: Plain>() -> R {
    // SAFETY: any bits are a `Plain` value.
    unsafe { core::mem::zeroed() }
}

/// # Safety
/// Any bits are a `T`. `R` has no padding, and is aligned for `T`.
#[inline(always)]
pub unsafe fn items<R: Plain, T>(registers: &R) -> &[T] {
    // SAFETY: the caller's promise.
    unsafe {
        slice::from_raw_parts((&raw const *registers).cast(), size_of::<R>() / size_of::<T>())
    }
}

/// # Safety
/// As for [`items`], and `T` has no padding.
#[inline(always)]
pub unsafe fn items_mut<R: Plain, T>(registers: &mut R) -> &mut [T] {
    let len = size_of::<R>() / size_of::<T>();
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts_mut((&raw mut *registers).cast(), len) }
}

/// The `T` with this number in `registers`. A check of the bound would be copied into every round of an
/// [`each!`], and though it folds away, that triples the time of a build.
///
/// # Safety
/// As for [`items`], and there is such a `T`.
#[inline(always)]
pub unsafe fn get<R, T>(registers: &R, index: usize) -> T {
    // SAFETY: the caller's promise.
    unsafe { (&raw const *registers).cast::<T>().add(index).read() }
}

/// # Safety
/// As for [`items_mut`], and there is such a `T`.
#[inline(always)]
pub unsafe fn set<R, T>(registers: &mut R, index: usize, value: T) {
    // SAFETY: the caller's promise.
    unsafe { (&raw mut *registers).cast::<T>().add(index).write(value) }
}

/// The registers whose items are what `item` gives for their numbers.
///
/// # Safety
/// `R` is registers that are packed with `T`s.
#[inline(always)]
pub unsafe fn from_items<R: Plain, T>(mut item: impl FnMut(usize) -> T) -> R {
    let mut registers: R = zeroed();
    // SAFETY: the caller's promise.
    unsafe {
        if const { size_of::<T>() >= 4 } {
            each!(index in Parts<R, T> => set(&mut registers, index, item(index)));
        } else {
            // Were the items written one by one, LLVM would keep each in a register of its own.
            each!(number in Parts<R, u32> => {
                let mut word = 0_u32;
                each!(index in Parts<u32, T> => set(&mut word, index, item(number * (4 / size_of::<T>()) + index)));
                set(&mut registers, number, word);
            });
        }
    }
    registers
}
