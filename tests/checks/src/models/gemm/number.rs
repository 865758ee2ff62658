//! The items of a product, as `f64`.

use ptxkit::math::{Bf16, E4M3, E5M2, F16};
use ptxkit::tensor::TensorElement;

use crate::models::matrix::item;

pub trait Number: TensorElement {
    /// The bits of its significand.
    const DIGITS: i32;

    fn nearest(value: f64) -> Self;

    fn value(self) -> f64;
}

macro_rules! numbers {
    ($($name:ident $digits:literal)*) => {$(
        impl Number for $name {
            const DIGITS: i32 = $digits;

            fn nearest(value: f64) -> Self {
                Self::from_f32(value as f32)
            }

            fn value(self) -> f64 {
                item::value(stringify!($name), self.to_bits().into())
            }
        }
    )*};
}

numbers!(Bf16 8 F16 11 E4M3 4 E5M2 3);

/// From the standard normal distribution.
pub fn normal(rng: &mut fastrand::Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos()
}
