//! Tensors, as kernels' tensor maps see them.

mod layout;
mod rules;

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use ptxkit::tensor::{
    Rank, Shape, Swizzle, TensorDescriptor, TensorElement, TensorMap, TensorMapMut, Tile,
};
use ptxkit_ptx::Usage;

pub use layout::{L2Promotion, TensorLayout};
pub(crate) use rules::Fields;

use crate::argument::Encoder;
use crate::stream::Access;
use crate::{Argument, Device, Error, View, ViewMut};

/// A buffer as a tensor that a kernel loads in boxes of the [`Tile`] type `B`. A `&Tensor<B>` is the
/// argument for a [`TensorMap<B>`].
///
/// ```
/// use ptxkit::tensor::{Swizzle128, Tile};
/// use ptxkit_host::{Device, Tensor, TensorLayout};
///
/// type Rows = Tile<[[f32; 32]; 8], Swizzle128>;
///
/// let device = Device::simulator(Default::default());
/// let buffer = device.zeroed::<f32>(100 * 52)?;
/// let dense = Tensor::<Rows>::new(buffer.as_view(), [100, 52])?;
/// let padded = Tensor::<Rows>::new(buffer.as_view(), TensorLayout::new([100, 50]).strides([52, 1]))?;
///
/// let error = Tensor::<Rows>::new(buffer.as_view(), [100, 50]).unwrap_err();
/// assert!(error.to_string().contains("must be a multiple of 16 bytes"));
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
#[doc(alias("CUtensorMap", "cuTensorMapEncodeTiled"))]
pub struct Tensor<'a, B> {
    descriptor: TensorDescriptor,
    device: &'a Device,
    /// Of the items that it was made from.
    addresses: Range<u64>,
    tile: PhantomData<fn(B) -> B>,
}

impl<'a, A: Shape, S: Swizzle> Tensor<'a, Tile<A, S>> {
    /// Describes `items`. `layout` is a [`TensorLayout`], or just the shape of a dense tensor,
    /// outermost first.
    ///
    /// # Errors
    /// [`Error::TensorMap`], naming the rule that is broken: see [`TensorLayout`].
    pub fn new<const R: usize>(
        items: View<'a, A::Element>,
        layout: impl Into<TensorLayout<R>>,
    ) -> Result<Self, Error>
    where
        A: Rank<R>,
    {
        let mut tile = std::array::from_fn(|dimension| A::EXTENTS[R - 1 - dimension]);
        // A tile that is wider than its swizzle is copied a panel at a time.
        let span = S::BYTES as usize / size_of::<A::Element>();
        if span != 0 && tile[R - 1] > span && tile[R - 1].is_multiple_of(span) {
            tile[R - 1] = span;
        }
        Self::with_box(items, layout.into(), tile, S::BYTES)
    }

    /// The descriptor, to put in a buffer for kernels that choose among many or edit them.
    pub fn descriptor(&self) -> TensorDescriptor {
        self.descriptor
    }
}

impl<'a> Tensor<'a, ()> {
    /// A tensor for boxes whose shape is known only at run time, as for [`TensorLayout::encode`]. It is the argument
    /// for a `TensorMap<()>`, which stands for any map in a handle that is made from a kernel's name. The box may have fewer rows
    /// than the kernel's tile: a load then writes, and its signal counts, only those.
    pub fn untyped<T: TensorElement, const R: usize>(
        items: View<'a, T>,
        layout: TensorLayout<R>,
        tile: [usize; R],
        swizzle: u32,
    ) -> Result<Self, Error> {
        Self::with_box(items, layout, tile, swizzle)
    }
}

/// A [`Tensor`] that a kernel may also store to. A `&mut TensorMut<B>` is the argument for a
/// [`TensorMapMut<B>`].
///
/// ```
/// # let device = ptxkit_host::Device::simulator(Default::default());
/// use ptxkit::tensor::Tile;
/// use ptxkit_host::TensorMut;
///
/// type Row = Tile<[f32; 32]>;
///
/// let mut buffer = device.zeroed::<f32>(100)?;
/// assert!(TensorMut::<Row>::new(buffer.as_view_mut(), [100]).is_ok());
/// // 99 `f32` are not a multiple of 16 bytes.
/// assert!(TensorMut::<Row>::new(buffer.as_view_mut(), [99]).is_err());
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
pub struct TensorMut<'a, B>(Tensor<'a, B>);

impl<'a, A: Shape, S: Swizzle> TensorMut<'a, Tile<A, S>> {
    /// As [`Tensor::new`]. Strides may make rows overlap, and stores to such rows then race.
    ///
    /// # Errors
    /// As for `Tensor::new`, and if its rows are no multiple of 16 bytes: the hardware would store
    /// past their ends.
    pub fn new<const R: usize>(
        items: ViewMut<'a, A::Element>,
        layout: impl Into<TensorLayout<R>>,
    ) -> Result<Self, Error>
    where
        A: Rank<R>,
    {
        let layout = layout.into();
        let tensor = Tensor::new(items.into_view(), layout)?;
        layout.check_writable(size_of::<A::Element>()).map_err(Error::TensorMap)?;
        Ok(Self(tensor))
    }

    /// As [`Tensor::descriptor`].
    pub fn descriptor(&self) -> TensorDescriptor {
        self.0.descriptor
    }
}

impl<'a, B> Tensor<'a, B> {
    fn with_box<T: TensorElement, const R: usize>(
        items: View<'a, T>,
        layout: TensorLayout<R>,
        tile: [usize; R],
        swizzle: u32,
    ) -> Result<Self, Error> {
        let descriptor = layout.encode(items, tile, swizzle)?;
        let addresses = items.access(Usage::Read).addresses;
        Ok(Self { descriptor, device: items.device(), addresses, tile: PhantomData })
    }

    fn pass(&self, encoder: &mut Encoder<'_>, usage: Usage) -> Result<(), Error> {
        encoder.belongs_to(self.device)?;
        encoder.accesses.push(Access { addresses: self.addresses.clone(), usage });
        encoder.value(self.descriptor)
    }
}

#[diagnostic::do_not_recommend]
impl<B> Argument<TensorMap<B>> for &Tensor<'_, B> {
    fn encode<'a>(self, encoder: &mut Encoder<'a>) -> Result<(), Error>
    where
        Self: 'a,
    {
        self.pass(encoder, Usage::Read)
    }
}

#[diagnostic::do_not_recommend]
impl<B> Argument<TensorMapMut<B>> for &mut TensorMut<'_, B> {
    fn encode<'a>(self, encoder: &mut Encoder<'a>) -> Result<(), Error>
    where
        Self: 'a,
    {
        self.0.pass(encoder, Usage::Write)
    }
}

impl<B> fmt::Debug for Tensor<'_, B> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Tensor<{}> on {}", std::any::type_name::<B>(), self.device.name())
    }
}

impl<B> fmt::Debug for TensorMut<'_, B> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
