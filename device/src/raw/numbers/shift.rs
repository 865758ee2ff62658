//! Shifts, masks and `lop3`. These also run on the host.

use ptxkit_macros::instruction;

use crate::types::{Modifier, tags};

/// An integer of 16, 32 or 64 bits.
pub trait ShiftOperand: Modifier {
    #[doc(hidden)]
    fn shifted(self, count: u32, is_left: bool) -> Self;
}

macro_rules! shift_operands {
    ($($ty:ty)*) => {$(
        impl ShiftOperand for $ty {
            fn shifted(self, count: u32, is_left: bool) -> Self {
                if is_left { self.unbounded_shl(count) } else { self.unbounded_shr(count) }
            }
        }
    )*};
}

shift_operands!(u16 i16 u32 i32 u64 i64);

/// What an instruction makes of a count of bits above 31: [`Clamp`] or [`Wrap`].
pub trait CountMode: Modifier {
    #[doc(hidden)]
    const MASK: u32;
}

tags! {
    /// A count above 32 is 32.
    Clamp = [".clamp"];
    /// Only the low five bits of a count are read.
    Wrap = [".wrap"];
}

impl CountMode for Clamp {
    const MASK: u32 = u32::MAX;
}

impl CountMode for Wrap {
    const MASK: u32 = 31;
}

/// Shifts left. Unlike `<<`, it takes any count, and gives 0 from the type's width up.
#[instruction("shl{T:.b16|.b32|.b64} {0}, {value}, {count};", pure)]
pub fn shl<T: ShiftOperand>(value: T, count: u32) -> T {
    value.shifted(count, true)
}

/// Shifts right, filling with the type's sign. Unlike `>>`, it takes any count, and leaves only the
/// fill from the type's width up.
#[instruction("shr{T:.s16|.s32|.s64|.b16|.b32|.b64} {0}, {value}, {count};", pure)]
pub fn shr<T: ShiftOperand>(value: T, count: u32) -> T {
    value.shifted(count, false)
}

/// Shifts the 64 bits of `high` and `low` left, and gives the upper 32.
#[doc(alias("__funnelshift_l", "__funnelshift_lc"))]
#[instruction("shf.l{M:.clamp|.wrap}.b32 {0}, {low}, {high}, {count};", pure)]
pub fn shf_l<M: CountMode>(low: u32, high: u32, count: u32) -> u32 {
    ((u64::from(high) << 32 | u64::from(low)) << (count & M::MASK).min(32) >> 32) as u32
}

/// Shifts the 64 bits of `high` and `low` right, and gives the lower 32.
#[doc(alias("__funnelshift_r", "__funnelshift_rc"))]
#[instruction("shf.r{M:.clamp|.wrap}.b32 {0}, {low}, {high}, {count};", pure)]
pub fn shf_r<M: CountMode>(low: u32, high: u32, count: u32) -> u32 {
    ((u64::from(high) << 32 | u64::from(low)) >> (count & M::MASK).min(32)) as u32
}

/// `len` ones from bit `pos` up. Those past the top are dropped.
#[instruction("bmsk{M:.clamp|.wrap}.b32 {0}, {pos}, {len};", pure, sm = 70, ptx = 7.6)]
pub fn bmsk<M: CountMode>(pos: u32, len: u32) -> u32 {
    (!u32::MAX.unbounded_shl(len & M::MASK)).unbounded_shl(pos & M::MASK)
}

/// Any function of three bits, in each position: bit `4a + 2b + c` of `TABLE`.
///
/// The table of a function is its value for the bytes 0xf0, 0xcc and 0xaa.
///
/// ```
/// const MASK_THEN_SET: u8 = 0xf0 & 0xcc | 0xaa;
/// assert_eq!(ptxkit::raw::lop3::<MASK_THEN_SET>(0x1234, 0x00ff, 0x6400), 0x6434);
/// ```
#[instruction("lop3.b32 {0}, {a}, {b}, {c}, {TABLE};", pure)]
pub fn lop3<const TABLE: u8>(a: u32, b: u32, c: u32) -> u32 {
    let row = |bit: u32| 4 * (a >> bit & 1) + 2 * (b >> bit & 1) + (c >> bit & 1);
    (0..32).map(|bit| u32::from(TABLE >> row(bit) & 1) << bit).sum()
}
