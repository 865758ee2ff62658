//! Operators, methods and casts of floats.

use crate::probes;

macro_rules! floats {
    ($($name:ident $ty:ident $unsigned:ident),*) => {$(
        probes! {
            $name |a, b| {
                let (x, y) = ($ty::from_bits(a as $unsigned), $ty::from_bits(b as $unsigned));
                let near = $ty::from(a as i16) / 7.0;
            }
            @stock(true) bits(x % y);
            @stock(true) bits(x % 360.0);
            @stock(true) bits(near % 0.1);
            @stock(true) [x, y, near, -x].map(|value| bits(value % 36.0));
            [x + y, x - y, x * y, x / y, x * y + near, -x].map(bits);
            // Either zero may be the smaller.
            [x.min(y) + 0.0, x.max(y) + 0.0, x.clamp(-1.0, 2.5)].map(bits);
            [x.abs(), near.copysign(y), x.signum(), x.recip(), x.to_degrees(), x.to_radians()].map(bits);
            // These keep every other bit of a NaN.
            [-x, x.abs(), -x.abs(), -y.copysign(x)].map($ty::to_bits);
            [x.next_up(), x.next_down(), x.midpoint(y)].map(bits);
            (x.total_cmp(&y), x.partial_cmp(&y), x == y, x.classify() as u8);
            @stock(true) (x as u8, x as i8, x as u16, x as i16, x as u32, x as i32);
            @stock(true) (x as u64, x as i64, x as usize);
            @stock(true) (x as u128, x as i128, near as u128, near as i128);
            [a as u8 as $ty, a as i16 as $ty, a as u32 as $ty, a as i32 as $ty].map(bits);
            [a as u64 as $ty, a as i64 as $ty].map(bits);
            [a as $ty, a as i128 as $ty, (a >> (b % 128)) as $ty].map(bits);
            (bits(f64::from(x) as f32), bits(x));
        }
    )*};
}

floats!(of_f32 f32 u32, of_f64 f64 u64);
