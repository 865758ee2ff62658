//! Operators and methods of integers of every width.

use crate::probes;

macro_rules! integers {
    ($($name:ident $ty:ident),*) => {$(
        probes! {
            $name |a, b| {
                let x = a as $ty;
                let y = b as $ty;
                let shift = b as u32;
                let small = y.wrapping_shr(a as u32);
            }
            @stock(matches!($ty::BITS, 8 | 128))
            (x.overflowing_add(y), x.overflowing_sub(y), x.overflowing_mul(small), x.checked_neg());
            @stock(matches!($ty::BITS, 8 | 128))
            (x.saturating_add(y), x.saturating_sub(y), x.saturating_mul(small));
            (x.checked_div(small), x.checked_rem(small), x / 7, x % 10);
            (x.checked_div_euclid(y), x.checked_rem_euclid(y));
            (x.wrapping_shl(shift), x.wrapping_shr(shift), x.unbounded_shl(shift % 200));
            @stock($ty::BITS >= 64)
            (x.rotate_left(shift), x.rotate_right(3), x.swap_bytes(), x.reverse_bits());
            @stock($ty::BITS >= 64)
            (x.count_ones(), small.leading_zeros(), x.trailing_zeros(), x.leading_ones());
            @stock(matches!($ty::BITS, 8 | 128))
            (x.wrapping_pow(shift % 70), small.checked_pow(shift % 5));
            @stock($ty::BITS >= 64)
            (x.checked_ilog2(), x.checked_ilog10(), x.checked_ilog(small), x.abs_diff(y).isqrt());
            @stock($ty::BITS == 8)
            (i128::from(x.wrapping_neg() as i16), x.wrapping_neg() < y, x.wrapping_neg().overflowing_sub(8));
            (x as i16).wrapping_abs() < y as i16;
            @stock(true) ((x as i16).saturating_abs(), (x as i8).saturating_abs(), i32::from((x as i16).wrapping_abs()));
            (x.cmp(&y), x.min(y), x.max(y), x.midpoint(y));
        }
    )*};
}

integers! {
    of_u8 u8, of_i8 i8, of_u16 u16, of_i16 i16, of_u32 u32, of_i32 i32, of_u64 u64, of_i64 i64,
    of_u128 u128, of_i128 i128
}
