//! The shapes and strides of a product's matrices, and the hardware's rules for them.

use ptxkit::math::Bf16;
use ptxkit_gemm_device::Sizes;
use ptxkit_host::View;

/// Coordinates are `i32`, and a tile may reach past the edge.
const MAX_EXTENT: usize = (1 << 31) - 512;
/// A tensor map's strides are below 2⁴⁰ bytes.
const STRIDE_LIMIT: usize = 1 << 39;
/// The items in the 16 bytes that copies move at a time.
pub(super) const CHUNK: usize = 8;

/// The sizes of C = A × Bᵀ, and how far apart each matrix's rows are.
///
/// M, N and K are any numbers up to 2³¹ − 512, including 0. Each row must start at a multiple of 16
/// bytes, so a stride is a multiple of 8 items: pad the rows if K or N is not. What lies between the
/// rows is neither used nor changed.
///
/// ```
/// use ptxkit_algorithms::gemm::Layout;
///
/// let dense = Layout::new([100, 30, 50]);
/// assert_eq!(dense, dense.strides([50, 50, 30]));
/// // Neither K nor N is a multiple of 8, so these matrices need padded rows.
/// let padded = dense.strides([56, 56, 32]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Layout {
    extents: [usize; 3],
    strides: [usize; 3],
}

impl From<[usize; 3]> for Layout {
    fn from(extents: [usize; 3]) -> Self {
        Self::new(extents)
    }
}

impl Layout {
    /// Dense matrices with this M, N and K.
    pub fn new([m, n, k]: [usize; 3]) -> Self {
        Self { extents: [m, n, k], strides: [k, k, n] }
    }

    /// The items from the start of one row to that of the next, in A, B and C.
    #[doc(alias("lda", "ldb", "ldc"))]
    pub fn strides(self, strides: [usize; 3]) -> Self {
        Self { strides, ..self }
    }

    /// The sizes for a kernel, or the rule that A, B or C breaks.
    pub(super) fn check(self, matrices: [View<'_, Bf16>; 3]) -> Result<Sizes, String> {
        let Self { extents: extents @ [m, n, k], mut strides } = self;
        if extents.iter().any(|&extent| extent > MAX_EXTENT) {
            return Err(format!("M, N and K must be at most {MAX_EXTENT}, and are {extents:?}"));
        }
        for (index, (name, shape)) in
            [("A", [m, k]), ("B", [n, k]), ("C", [m, n])].iter().enumerate()
        {
            strides[index] = check_matrix(matrices[index], *shape, strides[index])
                .map_err(|rule| format!("{name}, of {} × {}, {rule}", shape[0], shape[1]))?;
        }
        Ok(Sizes { extents: extents.map(|extent| extent as u32), strides })
    }
}

/// Gives the stride to use, which is 0 where no step is ever taken.
fn check_matrix(
    items: View<'_, Bf16>,
    [rows, columns]: [usize; 2],
    stride: usize,
) -> Result<usize, String> {
    if rows == 0 || columns == 0 {
        return Ok(0);
    }
    let stride = if rows == 1 { 0 } else { stride };
    let needed = (rows as u128 - 1) * stride as u128 + columns as u128;
    let past = items.address() % 16;
    if rows > 1 && stride < columns {
        Err(format!("has a stride of {stride} items, so its rows overlap"))
    } else if stride >= STRIDE_LIMIT {
        Err(format!("has a stride of {stride} items, and the limit is 2^39"))
    } else if !stride.is_multiple_of(CHUNK) {
        Err(format!(
            "has a stride of {stride} items, but each row must start at a multiple of 16 bytes: pad \
             the rows to {} items, and give that to `Layout::strides`",
            stride.next_multiple_of(CHUNK)
        ))
    } else if past != 0 {
        Err(format!("starts {past} bytes past a multiple of 16: slice its buffer elsewhere"))
    } else if needed > items.len() as u128 {
        Err(format!("takes {needed} items, and its buffer has {}", items.len()))
    } else {
        Ok(stride)
    }
}
