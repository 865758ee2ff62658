//! The shapes and strides of a product's matrices, and the rules for them.

use ptxkit_gemm::Sizes;

/// Coordinates are `i32`, and a tile may reach past the edge.
const MAX_EXTENT: usize = (1 << 31) - 512;
/// A tensor map's strides are below 2⁴⁰ bytes.
const STRIDE_LIMIT: usize = 1 << 39;

/// The sizes of C = A × Bᵀ, and how its matrices are stored.
///
/// M, N, K and the number of batches are any numbers up to 2³¹ − 512, including 0. Strides are any numbers below 2³⁹ that
/// keep the rows apart. What lies between the rows is neither used nor changed.
///
/// A factor is read in place if each of its rows starts at a multiple of 16 bytes. Else it is first copied to
/// scratch memory, which is slower. C is written in place either way, and item by item if its rows are not aligned.
///
/// ```
/// use ptxkit_algorithms::gemm::Layout;
///
/// let dense = Layout::new([100, 30, 50]);
/// assert_eq!(dense, dense.strides([50, 50, 30]));
/// // Eight products A × B, with a B of 50 × 30 that they share.
/// let batch = dense.b_transposed().batches(8).batch_strides([100 * 50, 0, 100 * 30]);
/// ```
#[derive(Clone, Copy, Debug, Eq)]
#[must_use]
pub struct Layout {
    extents: [usize; 3],
    transposed: [bool; 2],
    batches: usize,
    /// Absent for dense matrices.
    strides: Option<[usize; 3]>,
    batch_strides: Option<[usize; 3]>,
}

impl PartialEq for Layout {
    fn eq(&self, other: &Self) -> bool {
        let all = |it: &Self| (it.extents, it.matrices());
        all(self) == all(other)
    }
}

impl From<[usize; 3]> for Layout {
    fn from(extents: [usize; 3]) -> Self {
        Self::new(extents)
    }
}

/// A batch of matrices, as it is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Storage {
    /// The number of matrices, and the rows and columns of each.
    pub shape: [usize; 3],
    /// From one matrix to the next, and from one row to the next.
    pub strides: [usize; 2],
    pub is_transposed: bool,
}

/// A layout that keeps the rules. A stride along which no step is ever taken is 0.
#[derive(Clone, Copy, Debug)]
pub(super) struct Checked {
    pub extents: [u32; 3],
    pub batches: u32,
    pub matrices: [Storage; 3],
}

impl Layout {
    /// One product of dense matrices with this M, N and K.
    pub fn new(extents: [usize; 3]) -> Self {
        Self { extents, transposed: [false; 2], batches: 1, strides: None, batch_strides: None }
    }

    /// The items from the start of one row to that of the next, in A, B and C as they are stored.
    #[doc(alias("lda", "ldb", "ldc"))]
    pub fn strides(self, strides: [usize; 3]) -> Self {
        Self { strides: Some(strides), ..self }
    }

    /// A is stored as K × M.
    pub fn a_transposed(self) -> Self {
        Self { transposed: [true, self.transposed[1]], ..self }
    }

    /// B is stored as K × N, which makes the product a plain A × B.
    pub fn b_transposed(self) -> Self {
        Self { transposed: [self.transposed[0], true], ..self }
    }

    /// Makes it `count` products. Each matrix follows the rows of the one before, unless
    /// [`batch_strides`](Self::batch_strides) says otherwise.
    #[doc(alias("bmm", "cublasGemmStridedBatchedEx"))]
    pub fn batches(self, count: usize) -> Self {
        Self { batches: count, ..self }
    }

    /// The items from one product's A, B and C to the next one's. With 0, all products share a factor. The Cs may
    /// follow each other, or lie side by side within their stride.
    pub fn batch_strides(self, strides: [usize; 3]) -> Self {
        Self { batch_strides: Some(strides), ..self }
    }

    fn matrices(self) -> [Storage; 3] {
        let [m, n, k] = self.extents;
        std::array::from_fn(|index| {
            let is_transposed = self.transposed.get(index) == Some(&true);
            let [rows, columns] = [[m, k], [n, k], [m, n]][index];
            let [rows, columns] = if is_transposed { [columns, rows] } else { [rows, columns] };
            let stride = self.strides.map_or(columns, |strides| strides[index]);
            let batch_stride =
                self.batch_strides.map_or(rows.saturating_mul(stride), |strides| strides[index]);
            Storage {
                shape: [self.batches, rows, columns],
                strides: [batch_stride, stride],
                is_transposed,
            }
        })
    }

    /// Gives the rule that A, B or C breaks, if their buffers have these lengths.
    pub(super) fn check(self, lens: [usize; 3]) -> Result<Checked, String> {
        let Self { extents, batches, .. } = self;
        if extents.iter().any(|&extent| extent > MAX_EXTENT) {
            return Err(format!("M, N and K must be at most {MAX_EXTENT}, and are {extents:?}"));
        } else if batches > MAX_EXTENT {
            return Err(format!("the batches must be at most {MAX_EXTENT}, and are {batches}"));
        }
        let mut matrices = self.matrices();
        for (index, name) in ["A", "B", "C"].into_iter().enumerate() {
            let [_, rows, columns] = matrices[index].shape;
            matrices[index] = matrices[index]
                .check(lens[index], name == "C")
                .map_err(|rule| format!("{name}, of {rows} × {columns}, {rule}"))?;
        }
        Ok(Checked {
            extents: extents.map(|extent| extent as u32),
            batches: batches as u32,
            matrices,
        })
    }
}

impl Storage {
    fn check(self, len: usize, is_written: bool) -> Result<Self, String> {
        let Self { shape: [count, rows, columns], strides: [batch_stride, stride], .. } = self;
        if self.shape.contains(&0) {
            return Ok(Self { strides: [0; 2], ..self });
        }
        let batch_stride = if count == 1 { 0 } else { batch_stride };
        let stride = if rows == 1 { 0 } else { stride };
        let reach =
            |count: usize, stride: usize| (count as u128 - 1) * stride as u128 + columns as u128;
        let needed = reach(count, batch_stride) + reach(rows, stride) - columns as u128;
        let follow = batch_stride as u128 >= reach(rows, stride);
        let side_by_side = batch_stride >= columns && stride as u128 >= reach(count, batch_stride);
        if rows > 1 && stride < columns {
            Err(format!("has a stride of {stride} items, so its rows overlap"))
        } else if stride.max(batch_stride) >= STRIDE_LIMIT {
            Err(format!(
                "has a stride of {} items, and the limit is 2^39",
                stride.max(batch_stride)
            ))
        } else if is_written && count > 1 && !follow && !side_by_side {
            Err(format!(
                "has a batch stride of {batch_stride} items, so its matrices overlap or interlock"
            ))
        } else if needed > len as u128 {
            Err(format!("takes {needed} items, and its buffer has {len}"))
        } else {
            // A matrix that all products share is one matrix.
            let count = if batch_stride == 0 { 1 } else { count };
            Ok(Self { shape: [count, rows, columns], strides: [batch_stride, stride], ..self })
        }
    }

    /// Whether each row starts at a multiple of 16 bytes.
    pub fn is_aligned(self, address: u64, item_bytes: usize) -> bool {
        address.is_multiple_of(16)
            && self.strides.iter().all(|stride| (stride * item_bytes).is_multiple_of(16))
    }

    /// A copy whose rows are padded to whole lines of the cache, with K down its columns or along its rows.
    pub fn repacked(self, is_transposed: bool, item_bytes: usize) -> Self {
        let [count, rows, columns] = self.shape;
        let [rows, columns] =
            if is_transposed == self.is_transposed { [rows, columns] } else { [columns, rows] };
        let stride = columns
            .next_multiple_of(if columns * item_bytes < 128 { 16 } else { 128 } / item_bytes);
        let batch_stride = if count == 1 { 0 } else { rows * stride };
        Self { shape: [count, rows, columns], strides: [batch_stride, stride], is_transposed }
    }

    /// The items of such a copy.
    pub fn padded_len(self) -> usize {
        (self.shape[0] * self.shape[1]).saturating_mul(self.strides[1])
    }
}

impl Checked {
    /// That of Cᵀ = B × Aᵀ, whose result is stored by columns.
    pub fn swapped(self) -> Self {
        let Self { extents: [m, n, k], matrices: [a, b, c], .. } = self;
        Self { extents: [n, m, k], matrices: [b, a, c], ..self }
    }

    pub fn sizes(self) -> Sizes {
        Sizes { extents: self.extents, strides: self.matrices.map(|matrix| matrix.strides[1]) }
    }
}
