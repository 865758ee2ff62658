//! How a tensor lies in its buffer.

use ptxkit::tensor::{TensorDescriptor, TensorElement};

use crate::{Error, View};

/// How much L2 fetches from memory at a time for a tensor's loads.
///
/// ```
/// use ptxkit_host::{L2Promotion, TensorLayout};
///
/// let layout = TensorLayout::new([64, 64]);
/// assert_eq!(layout, layout.l2_promotion(L2Promotion::None));
/// assert_ne!(layout, layout.l2_promotion(L2Promotion::Bytes128));
/// ```
#[doc(alias = "CUtensorMapL2promotion")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it")]
pub enum L2Promotion {
    #[default]
    None,
    Bytes64,
    Bytes128,
    Bytes256,
}

/// The shape and strides of a tensor of `R` dimensions, outermost first, and how it is loaded.
///
/// The hardware has these rules, and an [`Error::TensorMap`] names the one that is broken:
///
/// | what | rule |
/// |---|---|
/// | the tensor's start | aligned to 16 bytes |
/// | its extents | 1 to 2³², and it lies inside its buffer |
/// | its rows, if it is stored to | a multiple of 16 bytes |
/// | its last stride | 1 |
/// | its other strides | multiples of 16 bytes, below 2⁴⁰ |
/// | the tile's extents, times their steps | 1 to 256, and the tile fits in shared memory |
/// | the tile's rows | a multiple of 16 bytes; with a swizzle, a multiple of it, and for `encode` exactly as long |
/// | steps | 1 to 8, and the last is 1 |
/// | NaN fill | only for floats |
///
/// ```
/// use ptxkit_host::TensorLayout;
///
/// // 100 rows of 50 elements, with no gap between the rows.
/// assert_eq!(TensorLayout::new([100, 50]), TensorLayout::new([100, 50]).strides([50, 1]));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct TensorLayout<const R: usize> {
    pub(super) shape: [usize; R],
    pub(super) strides: [usize; R],
    pub(super) steps: [usize; R],
    pub(super) fills_with_nan: bool,
    pub(super) promotion: L2Promotion,
}

impl<const R: usize> From<[usize; R]> for TensorLayout<R> {
    fn from(shape: [usize; R]) -> Self {
        Self::new(shape)
    }
}

impl<const R: usize> TensorLayout<R> {
    /// A dense tensor in row-major order, which loads as zeros past its edges.
    pub fn new(shape: [usize; R]) -> Self {
        const { assert!(matches!(R, 1..=5), "a tensor has 1 to 5 dimensions") }
        let dense = |dimension: usize| {
            shape[dimension + 1..].iter().fold(1, |stride, &extent| extent.saturating_mul(stride))
        };
        let strides = std::array::from_fn(dense);
        Self { shape, strides, steps: [1; R], fills_with_nan: false, promotion: L2Promotion::None }
    }

    /// The distance between neighbours along each dimension, in elements.
    pub fn strides(self, strides: [usize; R]) -> Self {
        Self { strides, ..self }
    }

    /// Makes copies take every `steps[d]`th element along each dimension `d`.
    #[doc(alias = "elementStrides")]
    pub fn steps(self, steps: [usize; R]) -> Self {
        Self { steps, ..self }
    }

    /// Makes loads give NaN past the tensor's edges.
    #[doc(alias = "oobFill")]
    pub fn fill_with_nan(self) -> Self {
        Self { fills_with_nan: true, ..self }
    }

    /// Sets how much L2 fetches at a time.
    pub fn l2_promotion(self, promotion: L2Promotion) -> Self {
        Self { promotion, ..self }
    }

    /// The descriptor for a tile whose shape is known only at run time. `swizzle` is 0, 32, 64 or 128
    /// bytes. It does not keep `items` alive; a [`Tensor`](super::Tensor) does. A store through it
    /// writes each row's last 16 bytes whole.
    ///
    /// ```
    /// # let device = ptxkit_host::Device::simulator(Default::default());
    /// let buffer = device.zeroed::<f32>(64 * 64)?;
    /// let layout = ptxkit_host::TensorLayout::new([64, 64]);
    /// // A row of 32 `f32` is as long as a swizzle of 128 bytes, and a row of 16 is not.
    /// assert!(layout.encode(buffer.as_view(), [8, 32], 128).is_ok());
    /// assert!(layout.encode(buffer.as_view(), [8, 16], 128).is_err());
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::TensorMap`], naming the rule that is broken.
    pub fn encode<T: TensorElement>(
        &self,
        items: View<'_, T>,
        tile: [usize; R],
        swizzle: u32,
    ) -> Result<TensorDescriptor, Error> {
        let fields = self.fields(items, tile, swizzle).map_err(Error::TensorMap)?;
        items.device().backend().encode_tensor_map(&fields).map(TensorDescriptor)
    }
}
