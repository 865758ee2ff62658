//! How a reduction or a scan combines two values.

use crate::math::{self, Bf16, Bf16x2, F16, F16x2};
use crate::sealed::Internal;

/// An associative operation on `T`: one of the types here, or a closure `|earlier: T, later: T| ..`.
///
/// A collective keeps the order of its operands unless the operation says that it is commutative.
/// How it groups them is fixed for each shape of group, so a sum of floats is the same on each run.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot combine two `{T}`",
    note = "use `Sum`, `Min` or `Max` for numbers, or a closure whose parameters have types"
)]
pub trait Operator<T>: Copy {
    /// Whether the operands may change places, which saves a reduction some instructions.
    const IS_COMMUTATIVE: bool = false;

    /// Combines the value of earlier threads with that of later ones.
    fn combine(self, earlier: T, later: T) -> T;

    /// The reduction over `members`, if one instruction does it. Whether this and `undo` give `None`
    /// decides whether a lane shuffles, so it must not differ between lanes: only this crate has them.
    ///
    /// # Safety
    /// As for `raw::redux_sync`.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn redux(self, _value: T, _members: u32, _: Internal) -> Option<T> {
        None
    }

    /// What was combined with `later` to give `total`, if that is exact and cheap.
    #[doc(hidden)]
    #[inline(always)]
    fn undo(self, _total: T, _later: T, _: Internal) -> Option<T> {
        None
    }
}

impl<T, F: Fn(T, T) -> T + Copy> Operator<T> for F {
    #[inline(always)]
    fn combine(self, earlier: T, later: T) -> T {
        self(earlier, later)
    }
}

macro_rules! operators {
    ($($(#[$attribute:meta])* $name:ident;)*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name;
    )*};
}

operators! {
    /// Adds. Integers wrap.
    #[doc(alias = "plus")]
    Sum;
    /// The lesser value. Of a number and a NaN it is the number.
    Min;
    /// The greater value. Of a number and a NaN it is the number.
    Max;
    /// The bits that both have.
    And;
    /// The bits that either has.
    Or;
    /// The bits that just one has.
    Xor;
}

macro_rules! commutative {
    ($name:ident for $ty:ty = $combine:expr $(, redux $tag:ident)? $(; undo $undo:expr)?) => {
        impl Operator<$ty> for $name {
            const IS_COMMUTATIVE: bool = true;

            #[inline(always)]
            fn combine(self, earlier: $ty, later: $ty) -> $ty {
                $combine(earlier, later)
            }

            $(crate::if_sm!(80 {
                #[inline(always)]
                unsafe fn redux(self, value: $ty, members: u32, _: Internal) -> Option<$ty> {
                    // SAFETY: the caller's promise.
                    Some(unsafe { crate::raw::redux_sync::<crate::raw::$tag, $ty>(value, members) })
                }
            });)?

            $(#[inline(always)]
            fn undo(self, total: $ty, later: $ty, _: Internal) -> Option<$ty> {
                Some($undo(total, later))
            })?
        }
    };
}

macro_rules! integers {
    ($($ty:ident $(with $add:ident $min:ident $max:ident $and:ident $or:ident $xor:ident)?),*) => {$(
        commutative!(Sum for $ty = $ty::wrapping_add $(, redux $add)?; undo $ty::wrapping_sub);
        commutative!(Min for $ty = $ty::min $(, redux $min)?);
        commutative!(Max for $ty = $ty::max $(, redux $max)?);
        commutative!(And for $ty = core::ops::BitAnd::bitand $(, redux $and)?);
        commutative!(Or for $ty = core::ops::BitOr::bitor $(, redux $or)?);
        commutative!(Xor for $ty = core::ops::BitXor::bitxor $(, redux $xor)?; undo core::ops::BitXor::bitxor);
    )*};
}

integers!(u32 with Add Min Max And Or Xor, i32 with Add Min Max And Or Xor);
integers!(u8, i8, u16, i16, u64, i64, u128, i128, usize, isize);

macro_rules! floats {
    ($($ty:ty)*) => {$(
        commutative!(Sum for $ty = core::ops::Add::add);
        commutative!(Min for $ty = math::min);
        commutative!(Max for $ty = math::max);
    )*};
}

floats!(f32 f64 F16 Bf16 F16x2 Bf16x2);
