//! The operations that every float and every pair has.

use core::fmt::Debug;
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use crate::mem::Plain;
use crate::warp::Shuffle;

/// A type with floating-point operators: `f32`, `f64`, [`F16`](super::F16), [`Bf16`](super::Bf16),
/// and the pairs [`F16x2`](super::F16x2) and [`Bf16x2`](super::Bf16x2), which work element by element.
///
/// Results are the same on every architecture and on the host, but for the bits of a NaN.
///
/// ```
/// use ptxkit::math::{self, Arithmetic, F16x2};
///
/// fn between<T: Arithmetic>(from: T, to: T, share: T) -> T {
///     math::fma(to - from, share, from)
/// }
///
/// assert_eq!(between(2.0, 4.0, 0.25), 2.5);
/// let [from, to, share] = [[0.0, 2.0], [8.0, 4.0], [0.5, 0.25]].map(F16x2::from_f32s);
/// assert_eq!(between(from, to, share).to_f32s(), [4.0, 2.5]);
/// ```
pub trait Arithmetic:
    Operations
    + Plain
    + Shuffle
    + Default
    + Debug
    + PartialEq
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
{
}

/// What the functions below call. Being unnameable, it also seals [`Arithmetic`].
#[doc(hidden)]
pub trait Operations: Sized {
    fn fused(a: Self, b: Self, c: Self) -> Self;
    fn magnitude(value: Self) -> Self;
    /// `GREATEST` chooses the maximum, and `NAN_WINS` a NaN over a number.
    fn extreme<const GREATEST: bool, const NAN_WINS: bool>(a: Self, b: Self) -> Self;
}

/// `a * b + c`, rounded once: `fma.rn`. For bf16 it is one instruction from sm_80.
///
/// ```
/// let nearly_one = 1.0 + f32::EPSILON;
/// let square = nearly_one * nearly_one;
/// let lost = ptxkit::math::fma(nearly_one, nearly_one, -square);
/// assert_eq!(lost, f32::EPSILON * f32::EPSILON);
/// ```
#[doc(alias("mul_add", "fmaf", "__hfma", "__hfma2"))]
#[inline(always)]
pub fn fma<T: Arithmetic>(a: T, b: T, c: T) -> T {
    T::fused(a, b, c)
}

/// The value without its sign: `abs`. For bf16 it is that instruction from sm_80.
#[doc(alias("fabsf", "__habs", "__habs2"))]
#[inline(always)]
pub fn abs<T: Arithmetic>(value: T) -> T {
    T::magnitude(value)
}

/// The lesser value, with -0 below +0, and a number rather than a NaN: `min`. For 16-bit types it
/// is one instruction from sm_80.
#[doc(alias("fminf", "__hmin", "__hmin2"))]
#[inline(always)]
pub fn min<T: Arithmetic>(a: T, b: T) -> T {
    T::extreme::<false, false>(a, b)
}

/// The greater value, with -0 below +0, and a number rather than a NaN: `max`. For 16-bit types it
/// is one instruction from sm_80.
#[doc(alias("fmaxf", "__hmax", "__hmax2"))]
#[inline(always)]
pub fn max<T: Arithmetic>(a: T, b: T) -> T {
    T::extreme::<true, false>(a, b)
}

/// As [`min`], but a NaN if either is: `min.NaN` from sm_80, for all but `f64`.
///
/// ```
/// use ptxkit::math;
///
/// assert_eq!(math::min(1.0, f32::NAN), 1.0);
/// assert!(math::minimum(1.0, f32::NAN).is_nan());
/// ```
#[doc(alias("__hmin_nan", "__hmin2_nan"))]
#[inline(always)]
pub fn minimum<T: Arithmetic>(a: T, b: T) -> T {
    T::extreme::<false, true>(a, b)
}

/// As [`max`], but a NaN if either is: `max.NaN` from sm_80, for all but `f64`.
#[doc(alias("__hmax_nan", "__hmax2_nan"))]
#[inline(always)]
pub fn maximum<T: Arithmetic>(a: T, b: T) -> T {
    T::extreme::<true, true>(a, b)
}

/// What `f32` and `f64` have on a GPU.
///
/// An operand of `asm!` is an integer to LLVM, so its `-` or `abs` costs a bit operation, which
/// ptxas does not fold into the instruction. So stock rustc uses LLVM's own names for these.
#[cfg(all(target_arch = "nvptx64", not(target_feature = "compute_50")))]
mod primitive {
    unsafe extern "C" {
        #[link_name = "llvm.fma.f32"]
        pub safe fn fma_f32(a: f32, b: f32, c: f32) -> f32;
        #[link_name = "llvm.fma.f64"]
        pub safe fn fma_f64(a: f64, b: f64, c: f64) -> f64;
        #[link_name = "llvm.minimumnum.f32"]
        pub safe fn min_f32(a: f32, b: f32) -> f32;
        #[link_name = "llvm.minimumnum.f64"]
        pub safe fn min_f64(a: f64, b: f64) -> f64;
        #[link_name = "llvm.maximumnum.f32"]
        pub safe fn max_f32(a: f32, b: f32) -> f32;
        #[link_name = "llvm.maximumnum.f64"]
        pub safe fn max_f64(a: f64, b: f64) -> f64;
    }
}

#[cfg(all(target_arch = "nvptx64", target_feature = "compute_50"))]
mod primitive {
    pub use crate::raw::{max as max_f32, max as max_f64, min as min_f32, min as min_f64};
    pub use {fma as fma_f32, fma as fma_f64};

    #[inline(always)]
    pub fn fma<T: crate::raw::FullFloat>(a: T, b: T, c: T) -> T {
        crate::raw::fma::<crate::raw::Rn, T>(a, b, c)
    }
}

macro_rules! primitives {
    ($($ty:ident: $fma:ident $min:ident $max:ident, $host_fma:ident $(, nan from $sm:tt)?;)*) => {$(
        impl Arithmetic for $ty {}

        impl Operations for $ty {
            #[inline(always)]
            fn fused(a: Self, b: Self, c: Self) -> Self {
                native!(primitive::$fma(a, b, c), else super::host::$host_fma(a, b, c))
            }

            #[inline(always)]
            fn magnitude(value: Self) -> Self {
                value.abs()
            }

            #[inline(always)]
            fn extreme<const GREATEST: bool, const NAN_WINS: bool>(a: Self, b: Self) -> Self {
                $(#[cfg(target_arch = "nvptx64")]
                crate::if_sm!($sm {
                    if NAN_WINS {
                        return if GREATEST { crate::raw::max_nan(a, b) } else { crate::raw::min_nan(a, b) };
                    }
                });)?
                let number = native!(
                    if GREATEST { primitive::$max(a, b) } else { primitive::$min(a, b) },
                    else match b.is_nan() || !a.is_nan() && a.total_cmp(&b).is_gt() == GREATEST {
                        true => a,
                        false => b,
                    }
                );
                if NAN_WINS && (a.is_nan() || b.is_nan()) { Self::NAN } else { number }
            }
        }
    )*};
}

primitives! {
    f32: fma_f32 min_f32 max_f32, fmaf, nan from 80;
    f64: fma_f64 min_f64 max_f64, fma;
}
