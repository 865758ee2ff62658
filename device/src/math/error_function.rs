//! The error function.

use super::polynomial::horner;
use super::{exp2, fma, minimum};

/// The error function, to within 1.5 ulp. The host gives the same bits.
///
/// ```
/// use ptxkit::math;
///
/// let gelu = |x: f32| 0.5 * x * (1.0 + math::erf(x * core::f32::consts::FRAC_1_SQRT_2));
/// assert!((gelu(1.0) - 0.841_344_7).abs() < 1e-6);
/// ```
#[doc(alias = "erff")]
#[inline(always)]
pub fn erf(value: f32) -> f32 {
    /// `erf(x) / x - 1` in x², up to x = 1.
    const NEAR: [f32; 7] = [
        1.283_791_7e-1,
        -3.761_262_6e-1,
        1.128_357_9e-1,
        -2.685_334_7e-2,
        5.187_162e-3,
        -7.997_853e-4,
        7.806_903e-5,
    ];
    /// `log2(1 - erf(x))` in x - 1, up to x = 4, from where the result rounds to 1.
    const FAR: [f32; 7] = [
        -2.668_416_7,
        -3.807_222,
        -1.216_394_2,
        -5.973_404_6e-2,
        1.401_292_2e-2,
        -2.430_382e-3,
        2.105_098_5e-4,
    ];
    if value.abs() < 1.0 {
        fma(horner(value * value, NEAR), value, value)
    } else {
        (1.0 - exp2(horner(minimum(value.abs(), 4.0) - 1.0, FAR))).copysign(value)
    }
}
