//! How a reduction or a scan combines two values.
//!
//! ```
//! # use ptxkit::prelude::*;
//! use ptxkit::operator::Or;
//!
//! # #[kernel] fn operators_example(block: Block<32>) {
//! // In a kernel with `block: Block<32>`:
//! let warp = block.warp();
//! assert_eq!(warp.reduce(lane::id(), Sum), 496);
//! assert_eq!(warp.reduce(lane::id(), Max), 31);
//! assert_eq!(warp.reduce(1_u32 << lane::id(), Or), u32::MAX);
//! # }
//! # ptxkit_examples::simulate(operators_example, 1, ());
//! ```

use crate::math::{self, Bf16, Bf16x2, F16, F16x2};
use crate::types::sealed::Internal;
pub use crate::types::{And, Dec, Inc, Max, Min, Or, Sum, Xor};

/// An associative operation on `T`: one of the types here, or a closure `|earlier: T, later: T| ..`.
///
/// A collective keeps the order of its operands unless the operation says that it is commutative.
/// How it groups them is fixed for each shape of group, so a sum of floats is the same on each run.
///
/// ```
/// # use ptxkit_examples::simulate;
/// use ptxkit::operator::Operator;
/// use ptxkit::prelude::*;
///
/// /// Multiplies. Unlike a closure, a type can say that it is commutative.
/// #[derive(Clone, Copy)]
/// struct Product;
///
/// impl Operator<f32> for Product {
///     const IS_COMMUTATIVE: bool = true;
///
///     fn combine(self, earlier: f32, later: f32) -> f32 {
///         earlier * later
///     }
/// }
///
/// #[kernel]
/// fn power_of_two(block: Block<32>) {
///     assert_eq!(block.warp().reduce(2.0, Product), 4_294_967_296.0);
///     assert_eq!(block.warp().reduce(2.0, |a: f32, b: f32| a * b), 4_294_967_296.0);
/// }
///
/// simulate(power_of_two, 1, ());
/// ```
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

    /// For an operator that has `undo`, whether this is what undoing a value from itself gives.
    #[doc(hidden)]
    #[inline(always)]
    fn is_identity(self, _value: T, _: Internal) -> bool {
        true
    }
}

impl<T, F: Fn(T, T) -> T + Copy> Operator<T> for F {
    #[inline(always)]
    fn combine(self, earlier: T, later: T) -> T {
        self(earlier, later)
    }
}

macro_rules! commutative {
    ($name:ident for $ty:ty = $combine:expr $(, $redux:ident)? $(; undo $undo:expr)?) => {
        impl Operator<$ty> for $name {
            const IS_COMMUTATIVE: bool = true;

            #[inline(always)]
            fn combine(self, earlier: $ty, later: $ty) -> $ty {
                $combine(earlier, later)
            }

            $(crate::if_sm!(80 {
                #[inline(always)]
                unsafe fn $redux(self, value: $ty, members: u32, _: Internal) -> Option<$ty> {
                    // SAFETY: the caller's promise.
                    Some(unsafe { crate::raw::redux_sync::<Self, $ty>(value, members) })
                }
            });)?

            $(#[inline(always)]
            fn undo(self, total: $ty, later: $ty, _: Internal) -> Option<$ty> {
                Some($undo(total, later))
            }

            #[inline(always)]
            fn is_identity(self, value: $ty, _: Internal) -> bool {
                value == 0
            })?
        }
    };
}

macro_rules! integers {
    ($($ty:ident $(with $redux:ident)?),*) => {$(
        commutative!(Sum for $ty = $ty::wrapping_add $(, $redux)?; undo $ty::wrapping_sub);
        commutative!(Min for $ty = $ty::min $(, $redux)?);
        commutative!(Max for $ty = $ty::max $(, $redux)?);
        commutative!(And for $ty = core::ops::BitAnd::bitand $(, $redux)?);
        commutative!(Or for $ty = core::ops::BitOr::bitor $(, $redux)?);
        commutative!(Xor for $ty = core::ops::BitXor::bitxor $(, $redux)?; undo core::ops::BitXor::bitxor);
    )*};
}

integers!(u32 with redux, i32 with redux);
integers!(u8, i8, u16, i16, u64, i64, u128, i128, usize, isize);

macro_rules! floats {
    ($($ty:ty)*) => {$(
        commutative!(Sum for $ty = core::ops::Add::add);
        commutative!(Min for $ty = math::min);
        commutative!(Max for $ty = math::max);
    )*};
}

floats!(f32 f64 F16 Bf16 F16x2 Bf16x2);
