//! `bfe`, `bfi` and `bfind`. These also run on the host.

use ptxkit_macros::instruction;

use crate::types::Modifier;

/// The integers that the bit-field instructions take: `u32`, `i32`, `u64` and `i64`.
pub trait Integer: Modifier + Into<i128> {
    #[doc(hidden)]
    fn truncate(wide: i128) -> Self;
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        impl Integer for $ty {
            fn truncate(wide: i128) -> Self {
                wide as Self
            }
        }
    )*};
}

integers!(u32 i32 u64 i64);

/// Extracts `len` bits of `value`, from bit `pos` up, and extends them by the type's sign.
///
/// Bits past the top read as the sign, and an empty field is 0. `pos` and `len` are bytes because
/// above 255 the 64-bit forms do not behave as the ISA says.
#[instruction("bfe{T:.u32|.s32|.u64|.s64} {0}, {value}, {pos}, {len};", pure)]
pub fn bfe<T: Integer>(value: T, pos: u8, len: u8) -> T {
    let is_signed = T::truncate(-1).into() < 0;
    let spare = 128 - u32::from(len.min(64));
    let at_top = (value.into() >> pos.min(64)).unbounded_shl(spare);
    T::truncate(match is_signed {
        true => at_top.unbounded_shr(spare),
        false => at_top.cast_unsigned().unbounded_shr(spare).cast_signed(),
    })
}

/// Replaces `len` bits of `base`, from bit `pos` up, with the low bits of `field`.
///
/// Bits that would land past the top are dropped. Mind the order: the field comes first.
#[instruction("bfi{T:.b32|.b64} {0}, {field}, {base}, {pos}, {len};", pure)]
pub fn bfi<T: Integer>(field: T, base: T, pos: u8, len: u8) -> T {
    let pos = pos.min(64);
    let mask = ((1_i128 << len.min(64)) - 1) << pos;
    T::truncate(base.into() & !mask | field.into() << pos & mask)
}

/// The position of the highest bit that is not a sign bit, or `u32::MAX` if there is none.
#[instruction("bfind{T:.u32|.s32|.u64|.s64} {0}, {value};", pure)]
pub fn bfind<T: Integer>(value: T) -> u32 {
    let wide: i128 = value.into();
    #[allow(clippy::disallowed_methods, reason = "only the host runs this body")]
    (if wide < 0 { !wide } else { wide }).checked_ilog2().unwrap_or(u32::MAX)
}

/// How far left the highest bit that is not a sign bit must move to reach the top, or `u32::MAX`
/// if there is none.
#[instruction("bfind.shiftamt{T:.u32|.s32|.u64|.s64} {0}, {value};", pure)]
pub fn bfind_shiftamt<T: Integer>(value: T) -> u32 {
    let wide: i128 = value.into();
    match if wide < 0 { !wide } else { wide } {
        0 => u32::MAX,
        #[allow(clippy::disallowed_methods, reason = "only the host runs this")]
        bits => bits.leading_zeros() - (128 - 8 * size_of::<T>() as u32),
    }
}
