//! Bit fields, funnel shifts and long numbers. These give the same results on the host, and work on
//! every architecture.

use crate::raw::{self, Clamp, Hi, Integer, Limb, Lo};

/// Reads and writes a run of bits in a `u32`, `i32`, `u64` or `i64`, on every architecture.
///
/// ```
/// use ptxkit::prelude::*;
///
/// assert_eq!(0xabcd_u32.bit_field(4, 8), 0xbc);
/// assert_eq!(0xabcd_i32.bit_field(4, 8), -0x44);
/// assert_eq!(0xabcd_u32.with_bit_field(0x12, 4, 8), 0xa12d);
/// ```
pub trait BitField: Integer {
    /// The `len` bits from bit `pos` up, extended by the type's sign: `bfe`.
    ///
    /// Bits past the top read as the sign, and an empty field is 0.
    #[doc(alias("bfe", "getBitfield", "bitfield_extract"))]
    #[inline(always)]
    #[must_use]
    fn bit_field(self, pos: u8, len: u8) -> Self {
        raw::bfe(self, pos, len)
    }

    /// This value, with the `len` bits from bit `pos` up replaced by the low bits of `field`: `bfi`.
    ///
    /// Bits that would land past the top are dropped.
    #[doc(alias("bfi", "setBitfield", "bitfield_insert"))]
    #[inline(always)]
    #[must_use]
    fn with_bit_field(self, field: Self, pos: u8, len: u8) -> Self {
        raw::bfi(field, self, pos, len)
    }

    /// The position of the highest bit that differs from the sign: `bfind`.
    #[doc(alias = "bfind")]
    #[inline(always)]
    fn highest_significant_bit(self) -> Option<u32> {
        Some(raw::bfind(self)).filter(|&position| position != u32::MAX)
    }
}

impl<T: Integer> BitField for T {}

/// `len` ones from bit `pos` up: `bmsk.clamp` from sm_70. Those past the top are dropped.
///
/// ```
/// assert_eq!(ptxkit::bits::mask(4, 8), 0xff0);
/// assert_eq!(ptxkit::bits::mask(0, 32), u32::MAX);
/// ```
#[doc(alias("bmsk", "bitmask"))]
#[inline(always)]
pub fn mask(pos: u32, len: u32) -> u32 {
    crate::if_sm!(70 { raw::bmsk::<Clamp>(pos, len) } else { raw::shl(!raw::shl(!0_u32, len), pos) })
}

/// Shifts `high` left by `count`, or by 32 if that is less, and fills it from the top of `low`:
/// `shf.l.clamp`.
///
/// ```
/// assert_eq!(ptxkit::bits::funnel_shl(0x1111_2222, 0x3333_4444, 16), 0x2222_3333);
/// ```
#[doc(alias = "__funnelshift_lc")]
#[inline(always)]
pub fn funnel_shl(high: u32, low: u32, count: u32) -> u32 {
    raw::shf_l::<Clamp>(low, high, count)
}

/// Shifts `low` right by `count`, or by 32 if that is less, and fills it from the bottom of `high`:
/// `shf.r.clamp`.
///
/// ```
/// assert_eq!(ptxkit::bits::funnel_shr(0x1111_2222, 0x3333_4444, 8), 0x2233_3344);
/// ```
#[doc(alias = "__funnelshift_rc")]
#[inline(always)]
pub fn funnel_shr(high: u32, low: u32, count: u32) -> u32 {
    raw::shf_r::<Clamp>(low, high, count)
}

/// Adds two long numbers, least significant limb first, and says whether the sum overflowed:
/// `add.cc`, then `addc.cc`.
///
/// ```
/// use ptxkit::bits;
///
/// assert_eq!(bits::add_limbs([u32::MAX, 5], [1, 0]), ([0, 6], false));
/// assert_eq!(bits::sub_limbs([0_u64, 0], [1, 0]), ([u64::MAX; 2], true));
/// assert_eq!(bits::mul_limbs([0_u32, 1 << 31], [6, 0]), ([0, 0], [3, 0]));
/// ```
#[doc(alias("addc", "bigint"))]
#[inline(always)]
pub fn add_limbs<T: Limb, const N: usize>(mut a: [T; N], b: [T; N]) -> ([T; N], bool) {
    let mut carry = false.into();
    for index in 0..N {
        (a[index], carry) = match index {
            0 => raw::add_cc(a[0], b[0]),
            _ => raw::addc_cc(a[index], b[index], carry),
        };
    }
    (a, carry.into())
}

/// Subtracts a long number from another, and says whether it was the greater: `sub.cc`, then
/// `subc.cc`. See [`add_limbs`].
#[doc(alias = "subc")]
#[inline(always)]
pub fn sub_limbs<T: Limb, const N: usize>(mut a: [T; N], b: [T; N]) -> ([T; N], bool) {
    let mut borrow = false.into();
    for index in 0..N {
        (a[index], borrow) = match index {
            0 => raw::sub_cc(a[0], b[0]),
            _ => raw::subc_cc(a[index], b[index], borrow),
        };
    }
    (a, borrow.into())
}

/// Multiplies two long numbers, and gives the lower and the upper half of the product: `mad.cc`,
/// then `madc.cc`. See [`add_limbs`].
#[doc(alias = "madc")]
#[inline(always)]
pub fn mul_limbs<T: Limb, const N: usize>(a: [T; N], b: [T; N]) -> ([T; N], [T; N]) {
    let zero = T::default();
    // Each round takes a limb of `b` from the bottom of `low`, and puts one of the product on top.
    // With no index that depends on the round, the limbs stay in registers, unrolled or not.
    let (mut low, mut high) = (b, [zero; N]);
    for _ in 0..N {
        let factor = low[0];
        let (sum, carry) = add_half_products::<Lo, T, N>(a, factor, high);
        low = shift_down(low, sum[0]);
        // The upper halves weigh one limb more. They cannot overflow, since the product fits.
        let sum = shift_down(sum, raw::addc_cc(zero, zero, carry).0);
        high = add_half_products::<Hi, T, N>(a, factor, sum).0;
    }
    (low, high)
}

#[inline(always)]
fn shift_down<T: Limb, const N: usize>(mut limbs: [T; N], top: T) -> [T; N] {
    for index in 1..N {
        limbs[index - 1] = limbs[index];
    }
    limbs[N - 1] = top;
    limbs
}

#[inline(always)]
fn add_half_products<H: raw::Half, T: Limb, const N: usize>(
    a: [T; N],
    factor: T,
    mut sum: [T; N],
) -> ([T; N], raw::Carry) {
    let mut carry = false.into();
    for index in 0..N {
        (sum[index], carry) = match index {
            0 => raw::mad_cc::<H, T>(a[0], factor, sum[0]),
            _ => raw::madc_cc::<H, T>(a[index], factor, sum[index], carry),
        };
    }
    (sum, carry)
}
