//! What a tensor map must know of a tile's type.

use crate::math::{Bf16, E4M3, E5M2, F16, Tf32};
use crate::mem::Plain;
use crate::raw::{B1x8, I4x2, U4x2};
use crate::types::Modifier;

/// The elements' type, as a tensor map records it. Only reductions and NaN fill tell types of one
/// size apart.
#[doc(alias = "CUtensorMapDataType")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is named after its type")]
pub enum ElementType {
    U8,
    U16,
    U32,
    I32,
    U64,
    I64,
    F16,
    Bf16,
    F32,
    F64,
}

/// A type that a tensor can hold.
#[diagnostic::on_unimplemented(
    message = "a tensor cannot hold `{Self}`",
    note = "it holds integers of up to 64 bits, and floats"
)]
pub trait TensorElement: Modifier + Plain {
    /// What its tensor maps record.
    const TYPE: ElementType;
}

macro_rules! elements {
    ($($ty:ty => $name:ident),*) => {$(
        impl TensorElement for $ty {
            const TYPE: ElementType = ElementType::$name;
        }
    )*};
}

elements! {
    u8 => U8, i8 => U8, u16 => U16, i16 => U16, u32 => U32, i32 => I32, u64 => U64, i64 => I64,
    F16 => F16, Bf16 => Bf16, f32 => F32, f64 => F64, Tf32 => F32, E4M3 => U8, E5M2 => U8,
    I4x2 => U8, U4x2 => U8, B1x8 => U8
}

/// Arrays of a [`TensorElement`], nested one to five deep.
///
/// ```
/// use ptxkit::tensor::{ElementType, Shape, TensorElement};
///
/// type Rows = [[f32; 32]; 8];
/// assert_eq!(Rows::EXTENTS, [32, 8]);
/// assert_eq!(<Rows as Shape>::Element::TYPE, ElementType::F32);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the shape of a tile",
    note = "use arrays of numbers, nested one to five deep, such as `[[f32; 32]; 64]`"
)]
pub trait Shape: sealed::Shape + Plain {
    /// What the innermost arrays hold.
    type Element: TensorElement;
    /// The number of dimensions.
    const RANK: usize;
    /// The arrays' lengths, innermost first.
    const EXTENTS: &'static [usize];
}

/// A [`Shape`] with `R` dimensions.
#[diagnostic::on_unimplemented(
    message = "the tile `{Self}` does not have {R} dimensions",
    note = "give one number for each level of its arrays, outermost first"
)]
pub trait Rank<const R: usize>: Shape {}

mod sealed {
    pub trait Shape {}
}

macro_rules! shapes {
    ($($rank:literal $array:ty: $($extent:ident)*;)*) => {$(
        impl<T: TensorElement, $(const $extent: usize),*> sealed::Shape for $array {}

        #[diagnostic::do_not_recommend]
        impl<T: TensorElement, $(const $extent: usize),*> Rank<$rank> for $array {}

        #[diagnostic::do_not_recommend]
        impl<T: TensorElement, $(const $extent: usize),*> Shape for $array {
            type Element = T;
            const RANK: usize = $rank;
            const EXTENTS: &'static [usize] = &[$($extent),*];
        }
    )*};
}

shapes! {
    1 [T; A]: A;
    2 [[T; A]; B]: A B;
    3 [[[T; A]; B]; C]: A B C;
    4 [[[[T; A]; B]; C]; D]: A B C D;
    5 [[[[[T; A]; B]; C]; D]; E]: A B C D E;
}
