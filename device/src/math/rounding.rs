//! Roots, and rounding to whole numbers: what `std` has for floats, and `core` lacks.

use super::Float;
#[cfg(target_arch = "nvptx64")]
use crate::raw::{self, Rm, Rn, Rp, Rz};

/// Declares functions that are exactly defined. The host computes in `f64`, which rounds to the
/// same `f32`, and the 16-bit types compute in `f32` for the same reason.
macro_rules! exact {
    ($($(#[$attribute:meta])* $name:ident = $instruction:ident::<$rounding:ident>, $on_host:ident;)*) => {$(
        $(#[$attribute])*
        #[inline(always)]
        pub fn $name<T: Float>(value: T) -> T {
            value.through(
                |value| native!(
                    raw::$instruction::<$rounding, _>(value),
                    else super::host::$on_host(value.into()) as f32
                ),
                |value| native!(
                    raw::$instruction::<$rounding, _>(value),
                    else super::host::$on_host(value)
                ),
            )
        }
    )*};
}

exact! {
    /// The square root, correctly rounded: `sqrt.rn`, on every architecture.
    #[doc(alias = "sqrtf")]
    sqrt = sqrt::<Rn>, sqrt;
    /// The greatest whole number that is not above `value`: `cvt.rmi`, on every architecture.
    #[doc(alias = "floorf")]
    floor = cvt_integral::<Rm>, floor;
    /// The least whole number that is not below `value`: `cvt.rpi`, on every architecture.
    #[doc(alias = "ceilf")]
    ceil = cvt_integral::<Rp>, ceil;
    /// `value` without its fraction: `cvt.rzi`, on every architecture.
    #[doc(alias = "truncf")]
    trunc = cvt_integral::<Rz>, trunc;
    /// The nearest whole number, and on a tie the even one: `cvt.rni`, on every architecture.
    ///
    /// ```
    /// use ptxkit::math;
    ///
    /// assert_eq!([1.5, 2.5, -0.6].map(math::round_ties_even::<f32>), [2.0, 2.0, -1.0]);
    /// ```
    #[doc(alias("rintf", "nearbyintf"))]
    round_ties_even = cvt_integral::<Rn>, rint;
}

/// `1 / sqrt(value)`, within 2 ulp: `rsqrt.approx.f32`, on every architecture.
///
/// The last bit may differ between a card, the simulator and the host.
#[doc(alias = "rsqrtf")]
#[inline(always)]
pub fn rsqrt(value: f32) -> f32 {
    native!(
        raw::rsqrt_approx::<raw::NoFtz>(value),
        else super::host::sqrt(value.into()).recip() as f32
    )
}
