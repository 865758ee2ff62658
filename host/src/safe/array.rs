//! Buffers seen in several dimensions.

use ptxkit::mem::Plain;

use crate::{Error, View, ViewMut};

/// Items in `R` dimensions, all of which are known to be in a buffer. It is the argument for a kernel's
/// [`Array`](ptxkit::safe::Array).
///
/// ```
/// use ptxkit::prelude::*;
/// use ptxkit::safe::{self, Out, Rows};
/// use ptxkit_host::{Array, ArrayMut};
///
/// #[kernel(safe)]
/// pub fn copy_matrix(block: Block<32>, from: safe::Array<u8, 2>, mut to: Out<u8, Rows>) {
///     to.fill(block, |column| from.at([block.index().x as usize, column]));
/// }
///
/// let module = ptxkit_examples::module();
/// let from = module.device().upload(&[1, 2, 3, 4, 5, 6])?;
/// let mut to = module.device().alloc(6)?;
/// let transposed = Array::strided(&from, [3, 2], [1, 3])?;
/// module.run(copy_matrix, (transposed, ArrayMut::new(&mut to, [3, 2])?))?;
/// assert_eq!(to.to_vec()?, [1, 4, 2, 5, 3, 6]);
/// assert!(Array::new(&from, [3, 3]).is_err());
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Array<'a, T: Plain, const R: usize> {
    /// It ends with the last item.
    pub(super) items: View<'a, T>,
    pub(super) shape: [usize; R],
    pub(super) strides: [usize; R],
}

impl<'a, T: Plain, const R: usize> Array<'a, T, R> {
    /// All the items, in row-major order. The shape has the outermost dimension first.
    pub fn new(items: impl Into<View<'a, T>>, shape: [usize; R]) -> Result<Self, Error> {
        let items = items.into();
        let mut strides = [0; R];
        let mut len = 1_usize;
        for axis in (0..R).rev() {
            strides[axis] = len;
            len = len.saturating_mul(shape[axis]);
        }
        if len != items.len() {
            return Err(Error::Memory(format!(
                "the shape {shape:?} does not have the buffer's {} items: slice the buffer, or give strides",
                items.len()
            )));
        }
        Self::strided(items, shape, strides)
    }

    /// The strides count items. They may be 0, or make positions share an item in any other way.
    pub fn strided(
        items: impl Into<View<'a, T>>,
        shape: [usize; R],
        strides: [usize; R],
    ) -> Result<Self, Error> {
        let items = items.into();
        if shape.contains(&0) {
            // A kernel can still ask for an empty row, which must not start outside the buffer.
            let strides = std::array::from_fn(|axis| usize::from(axis + 1 == R));
            return Ok(Self { items: items.slice(..0), shape, strides });
        }
        let last = shape.iter().zip(strides).try_fold(0_usize, |offset, (extent, stride)| {
            offset.checked_add((extent - 1).checked_mul(stride)?)
        });
        match last.filter(|&last| last < items.len()) {
            Some(last) => Ok(Self { items: items.slice(..=last), shape, strides }),
            None => Err(Error::Memory(format!(
                "the shape {shape:?} with the strides {strides:?} reaches past the buffer's {} items",
                items.len()
            ))),
        }
    }
}

/// A matrix whose rows do not overlap. It is the argument for an `Out` with the layout `Rows` or `Tiles`.
/// [`Array`] has an example.
#[derive(Debug)]
pub struct ArrayMut<'a, T: Plain>(pub(super) Array<'a, T, 2>);

impl<'a, T: Plain> ArrayMut<'a, T> {
    /// All the items, as `[rows, columns]`.
    pub fn new(items: impl Into<ViewMut<'a, T>>, shape: [usize; 2]) -> Result<Self, Error> {
        Array::new(items.into().into_view(), shape).map(Self)
    }

    /// Each row starts `stride` items after the one before. A kernel leaves the items between them alone.
    pub fn strided(
        items: impl Into<ViewMut<'a, T>>,
        shape @ [rows, columns]: [usize; 2],
        stride: usize,
    ) -> Result<Self, Error> {
        if rows > 1 && stride < columns {
            return Err(Error::Memory(format!(
                "rows of {columns} items would overlap with a stride of {stride}: an output needs a stride \
                 of at least its width"
            )));
        }
        Array::strided(items.into().into_view(), shape, [stride, 1]).map(Self)
    }
}
