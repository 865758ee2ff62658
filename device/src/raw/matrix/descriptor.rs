//! The operands of `wgmma.mma_async`. Their types carry its immediates.

use core::marker::PhantomData;

use crate::types::space::{Ptr, SharedCta};
use crate::types::{Bf16, E4M3, E5M2, F16, Modifier, Tf32, V4, tags};

/// Which axis of a matrix is contiguous in memory: [`KMajor`] or [`MnMajor`].
pub trait Major: Modifier {}

tags! {
    /// Neighbours along K, the axis summed over, are neighbours in memory.
    KMajor = ["0"];
    /// Neighbours along M (of A) or N (of B) are neighbours in memory. Only for 16-bit items.
    MnMajor = ["1"];
    /// Single bits as factors. Their product is `and`.
    B1 = [".b1"];
}

impl Major for KMajor {}
impl Major for MnMajor {}

/// The span within which a [`MatrixDescriptor`]'s 16-byte pieces are permuted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MatrixSwizzle {
    /// Blocks of 8 rows of 16 bytes are contiguous, and not permuted.
    None = 0,
    /// Address bit 7 flips bit 4.
    Bytes32 = 3,
    /// Address bits 7 and 8 flip bits 4 and 5.
    Bytes64 = 2,
    /// Address bits 7 to 9 flip bits 4 to 6.
    Bytes128 = 1,
}

/// Where a factor of [`wgmma_mma_async`](super::wgmma_mma_async) lies in shared memory.
///
/// In the [typed layer](crate::matrix) a [`Tile`](crate::tensor::Tile) makes its own.
#[doc(alias = "GmmaDescriptor")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct MatrixDescriptor<M: Major = KMajor>(u64, PhantomData<M>);

impl<M: Major> MatrixDescriptor<M> {
    /// Packs the fields. The two offsets are the ISA's leading and stride dimension byte offsets.
    /// Of them and of the address, only bits 4 to 17 are kept. The base offset is 0, so a swizzle's
    /// pattern starts at a multiple of 8 times its span.
    #[inline(always)]
    pub const fn new(
        start: Ptr<SharedCta, V4>,
        leading_offset: u32,
        stride_offset: u32,
        swizzle: MatrixSwizzle,
    ) -> Self {
        const fn field(bytes: u32) -> u32 {
            (bytes & 0x3ffff) >> 4
        }
        let low = field(start.addr()) | field(leading_offset) << 16;
        let high = field(stride_offset) | (swizzle as u32) << 30;
        Self::from_bits((high as u64) << 32 | low as u64)
    }

    /// The same layout, `bytes` further on. That is a multiple of 16, and stays in shared memory.
    #[inline(always)]
    #[must_use]
    pub fn advanced(self, bytes: u32) -> Self {
        // If LLVM saw the fields, it would add to one half and build the other again for each use.
        Self::from_bits(crate::raw::opaque::opaque(self.0).wrapping_add((bytes >> 4) as u64))
    }

    /// The descriptor with these bits.
    #[inline(always)]
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits, PhantomData)
    }

    /// The bits that the instruction gets.
    #[inline(always)]
    pub const fn to_bits(self) -> u64 {
        self.0
    }
}

/// A floating-point factor of `wgmma` with every item's sign flipped, at no cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Negated<F>(pub F);

/// `F16` or `Bf16`, the items that the tensor cores can transpose.
#[diagnostic::on_unimplemented(message = "only `F16` and `Bf16` can do this, and not `{Self}`")]
pub trait HalfItem: Modifier {
    #[doc(hidden)]
    const IS_BF16: bool = false;
}

impl HalfItem for F16 {}

impl HalfItem for Bf16 {
    const IS_BF16: bool = true;
}

/// The items that `wgmma` can negate.
#[diagnostic::on_unimplemented(message = "`wgmma` cannot negate `{Self}`")]
pub trait FloatItem: Modifier {}

impl<T: HalfItem> FloatItem for T {}
impl FloatItem for Tf32 {}
impl FloatItem for E4M3 {}
impl FloatItem for E5M2 {}

/// What `wgmma` takes as a factor A of `T`: a [`WgmmaB`], or four registers, plain or [`Negated`].
pub trait WgmmaA<T>: Modifier {
    #[doc(hidden)]
    const SCALE: i32 = 1;
    #[doc(hidden)]
    const TRANSPOSE: u32 = 0;
}

/// What `wgmma` takes as a factor B of `T`: a [`MatrixDescriptor`], plain or [`Negated`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a factor B of `{T}`",
    note = "B is always in shared memory"
)]
pub trait WgmmaB<T>: WgmmaA<T> {}

impl<M: Major> Modifier for MatrixDescriptor<M> {
    const SPELLINGS: &'static [&'static str] = &["shared"];
}

impl Modifier for [u32; 4] {
    const SPELLINGS: &'static [&'static str] = &["registers"];
}

impl<F: Modifier> Modifier for Negated<F> {
    const SPELLINGS: &'static [&'static str] = F::SPELLINGS;
}

impl<T> WgmmaA<T> for [u32; 4] {}
impl<T> WgmmaA<T> for MatrixDescriptor<KMajor> {}

impl<T: HalfItem> WgmmaA<T> for MatrixDescriptor<MnMajor> {
    const TRANSPOSE: u32 = 1;
}

impl<T: FloatItem, F: WgmmaA<T>> WgmmaA<T> for Negated<F> {
    const SCALE: i32 = -F::SCALE;
    const TRANSPOSE: u32 = F::TRANSPOSE;
}

impl<T> WgmmaB<T> for MatrixDescriptor<KMajor> {}
impl<T: HalfItem> WgmmaB<T> for MatrixDescriptor<MnMajor> {}
impl<T: FloatItem, F: WgmmaB<T>> WgmmaB<T> for Negated<F> {}
