//! Carry chains. These also run on the host.
//!
//! PTX has one hidden carry flag, which the compiler's own code may change between two `asm!`
//! blocks. So each function takes the flag from a value and gives it back in one. ptxas sees through
//! that, and keeps the carry in a predicate.

use ptxkit_macros::instruction;

use super::Half;
use crate::raw::Integer;
use crate::types::holds;

/// One digit of a long number: `u32` or `u64`.
pub trait Limb: Integer + Default {}

holds!(Limb: u32, u64);

macro_rules! flags {
    ($($(#[$attribute:meta])* $name:ident = $set:literal;)*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, PartialEq, Eq)]
        #[repr(transparent)]
        pub struct $name(u32);

        impl From<bool> for $name {
            #[inline(always)]
            fn from(is_set: bool) -> Self {
                Self(if is_set { $set } else { 1 - $set })
            }
        }

        impl From<$name> for bool {
            #[inline(always)]
            fn from(flag: $name) -> bool {
                flag.0 == $set
            }
        }

        impl core::fmt::Debug for $name {
            fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                bool::from(*self).fmt(formatter)
            }
        }
    )*};
}

// Each holds the card's own flag, which is what ptxas can see through.
flags! {
    /// Whether an addition overflowed. It converts to and from `bool`.
    Carry = 1;
    /// Whether a subtraction went below 0. It converts to and from `bool`.
    ///
    /// It is not a [`Carry`], because the card's flag has the opposite sense after a subtraction.
    Borrow = 0;
}

#[cfg(not(target_arch = "nvptx64"))]
fn with_flag<T: Limb, Flag: From<bool>>(exact: i128) -> (T, Flag) {
    (T::truncate(exact), (T::truncate(exact).into() != exact).into())
}

/// `a + b`, and the carry out.
#[instruction("add.cc{T:.u32|.u64} {0}, {a}, {b}; addc.u32 {1 as b32}, 0, 0;", pure)]
pub fn add_cc<T: Limb>(a: T, b: T) -> (T, Carry) {
    addc_cc(a, b, false.into())
}

/// `a + b + carry`, and the carry out.
#[doc(alias("addc", "carrying_add"))]
#[instruction(
    "add.cc.u32 {1 as b32}, {carry as b32}, -1; addc.cc{T:.u32|.u64} {0}, {a}, {b}; addc.u32 {1}, 0, 0;",
    pure
)]
pub fn addc_cc<T: Limb>(a: T, b: T, carry: Carry) -> (T, Carry) {
    with_flag(a.into() + b.into() + i128::from(carry.0))
}

/// `a - b`, and the borrow out.
#[instruction("sub.cc{T:.u32|.u64} {0}, {a}, {b}; subc.u32 {1 as b32}, 0, -1;", pure)]
pub fn sub_cc<T: Limb>(a: T, b: T) -> (T, Borrow) {
    subc_cc(a, b, false.into())
}

/// `a - b - borrow`, and the borrow out.
#[doc(alias("subc", "borrowing_sub"))]
#[instruction(
    "sub.cc.u32 {1 as b32}, {borrow as b32}, 1; subc.cc{T:.u32|.u64} {0}, {a}, {b}; subc.u32 {1}, 0, -1;",
    pure
)]
pub fn subc_cc<T: Limb>(a: T, b: T, borrow: Borrow) -> (T, Borrow) {
    with_flag(a.into() - b.into() - i128::from(bool::from(borrow)))
}

/// The half `H` of `a * b`, plus `c`, and the carry out.
#[instruction(
    "mad{H:.lo|.hi}.cc{T:.u32|.u64} {0}, {a}, {b}, {c}; addc.u32 {1 as b32}, 0, 0;",
    pure
)]
pub fn mad_cc<H: Half, T: Limb>(a: T, b: T, c: T) -> (T, Carry) {
    madc_cc::<H, T>(a, b, c, false.into())
}

/// The half `H` of `a * b`, plus `c + carry`, and the carry out.
///
/// ptxas 13.0 miscompiles `madc.hi.cc.u64` if it can tell that the carry is clear, so that form is a
/// `mul.hi` and an `addc.cc`.
#[doc(alias = "madc")]
#[instruction(
    "add.cc.u32 {1 as b32}, {carry as b32}, -1; \
     {H:.lo=madc.lo.cc{T:.u32|.u64} {0}, {a}, {b}, {c}\
     |.hi={T:.u32=madc.hi.cc.u32 {0}, {a}, {b}, {c}\
     |.u64=mul.hi.u64 {0}, {a}, {b}; addc.cc.u64 {0}, {0}, {c}}}; \
     addc.u32 {1}, 0, 0;",
    pure
)]
pub fn madc_cc<H: Half, T: Limb>(a: T, b: T, c: T, carry: Carry) -> (T, Carry) {
    let half = a.into().wrapping_mul(b.into()) >> (H::INDEX * 8 * size_of::<T>() as u32);
    addc_cc(T::truncate(half), c, carry)
}
