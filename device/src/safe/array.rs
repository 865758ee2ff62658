//! Inputs of several dimensions.

use core::fmt;

use crate::cache::Hints;
use crate::launch::parameters;
use crate::mem::{Index, Plain, ReadOnly};
use crate::space::{GlobalMemory, Ptr};

/// Items in `R` dimensions with any strides, which nothing writes. The host passes an `Array` of its own,
/// and has checked that every item is in the buffer.
///
/// ```
/// use ptxkit::prelude::*;
/// use ptxkit::safe::*;
///
/// #[kernel(safe)]
/// pub fn subtract_first_column(block: Block<32>, input: Array<i32, 2>, mut output: Out<i32, Rows>) {
///     let row = block.index().x;
///     let first = input.at([row, 0]);
///     output.map(block, input.row([row]), |item| item - first);
/// }
///
/// let module = ptxkit_examples::module();
/// let input = module.device().upload(&[1, 2, 99, 5, 8, 99])?;
/// let mut output = module.device().alloc(4)?;
/// let padded = ptxkit_host::Array::strided(&input, [2, 2], [3, 1])?;
/// module.run(subtract_first_column, (padded, ptxkit_host::ArrayMut::new(&mut output, [2, 2])?))?;
/// assert_eq!(output.to_vec()?, [0, 1, 0, 3]);
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
pub struct Array<T: Plain, const R: usize> {
    start: Ptr<GlobalMemory, T>,
    shape: [usize; R],
    strides: [usize; R],
}

parameters! {
    [T: Plain, const R: usize] Array<T, R> = |start: *mut T, axes: [[usize; R]; 2]|
        Array { start: Ptr::new(start), shape: axes[0], strides: axes[1] };
}

impl<T: Plain, const R: usize> Array<T, R> {
    /// The extent of each dimension, outermost first.
    #[inline(always)]
    pub fn shape(self) -> [usize; R] {
        self.shape
    }

    /// Where the items with these first coordinates start, if those are in bounds.
    #[inline(always)]
    fn locate<const N: usize>(self, position: [impl Index; N]) -> Option<Ptr<GlobalMemory, T>> {
        let mut is_inside = true;
        crate::unroll!(for axis in 0..N {
            is_inside &= position[axis].widen() < self.shape[axis];
        });
        if !is_inside {
            return None;
        }
        let mut offset = 0_usize;
        crate::unroll!(for axis in 0..N {
            offset = offset.wrapping_add(position[axis].widen().wrapping_mul(self.strides[axis]));
        });
        // Or LLVM would scale each term to bytes by itself.
        Some(self.start.wrapping_add(crate::raw::opaque::opaque(offset)))
    }

    /// The item at a position, if there is one. A coordinate that has wrapped below 0 is out of bounds.
    #[inline(always)]
    pub fn get(self, position: [impl Index; R]) -> Option<T> {
        // SAFETY: the host has checked every position of the shape, and nothing writes the items.
        self.locate(position).map(
            #[inline(always)]
            |item| unsafe { Hints::new().read(item, true) },
        )
    }

    /// The item at a position.
    ///
    /// # Panics
    /// If there is none.
    #[inline(always)]
    #[track_caller]
    pub fn at(self, position: [impl Index; R]) -> T {
        let Some(item) = self.get(position) else { panic!("position out of bounds") };
        item
    }

    /// The last dimension, at a position in all the others: `queries.row([token, head])`.
    ///
    /// # Panics
    /// If the position is out of bounds, or the items of a row are not neighbours.
    #[inline(always)]
    #[track_caller]
    pub fn row<const N: usize>(self, position: [impl Index; N]) -> ReadOnly<[T]> {
        const {
            assert!(
                N + 1 == R,
                "a row's position has one coordinate fewer than the array has dimensions"
            )
        }
        assert!(self.strides[N] == 1, "the last dimension has a stride other than 1");
        let Some(start) = self.locate(position) else { panic!("row out of bounds") };
        // SAFETY: as in `get`. An empty array has strides that lead nowhere else than its start.
        unsafe { ReadOnly::new(core::slice::from_raw_parts(start.get(), self.shape[N])) }
    }
}

impl<T: Plain, const R: usize> Clone for Array<T, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Plain, const R: usize> Copy for Array<T, R> {}

impl<T: Plain, const R: usize> fmt::Debug for Array<T, R> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Array({:?} at {:?})", self.shape, self.start)
    }
}
