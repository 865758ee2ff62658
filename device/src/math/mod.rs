//! Numbers: small floats, elementary functions and packed integers.
//!
//! Everything here works on every architecture and on the host. Where an instruction is missing,
//! a few others give the same result.
//!
//! ```
//! use ptxkit::math::{self, Bf16, Float};
//!
//! /// One function for `f32`, `F16` and `Bf16`, which computes in `f32`.
//! fn scaled<T: Float>(items: [T; 8], factor: f32, offset: f32) -> [T; 8] {
//!     T::from_f32s(T::to_f32s(items).map(|item| math::fma(item, factor, offset)))
//! }
//!
//! assert_eq!(scaled([Bf16::ONE; 8], 2.0, 0.5), [Bf16::from_f32(2.5); 8]);
//! ```
//!
//! These are functions rather than methods of `f32`, because on the host `std`'s methods of the
//! same names would silently take their place.
//!
//! # Fused operations
//! `a * b + c` rounds twice, for every type here as for `f32`: neither rustc nor ptxas fuses it,
//! whereas nvcc does by default. Write [`fma`] for one rounding and one instruction. Rust-CUDA
//! fuses those of `f32` and `f64`, unless its builder has `fma_contraction(false)`.

/// The first expression on a GPU with the instructions of an architecture, or on any GPU if none is
/// named. The second elsewhere, the host included.
macro_rules! native {
    ($sm:tt => $instruction:expr, else $portable:expr) => {
        native!($crate::if_sm!($sm { $instruction } else { $portable }), else $portable)
    };
    ($instruction:expr, else $portable:expr) => {{
        #[cfg(target_arch = "nvptx64")]
        let result = $instruction;
        #[cfg(not(target_arch = "nvptx64"))]
        let result = $portable;
        result
    }};
}

pub mod fast;

mod arithmetic;
mod bytes;
mod divisor;
mod error_function;
mod exponential;
mod float;
mod fp8;
mod half;
mod half_arithmetic;
#[cfg(feature = "half")]
mod half_crate;
#[cfg(not(target_arch = "nvptx64"))]
mod host;
mod logarithm;
mod pair;
mod polynomial;
mod power;
mod rounding;
mod soft;
mod tf32;
mod trigonometric;

pub use crate::types::{Bf16, Bf16x2, E4M3, E4M3x2, E5M2, E5M2x2, F16, F16x2, Tf32};
pub use arithmetic::{Arithmetic, abs, fma, max, maximum, min, minimum};
pub use bytes::{ByteMask, Bytes, I8x4, U8x4};
pub use divisor::Divisor;
pub use error_function::erf;
pub use exponential::{exp, exp2, tanh};
pub use float::Float;
pub use logarithm::{ln, log2};
pub use power::powf;
pub use rounding::{ceil, floor, round_ties_even, rsqrt, sqrt, trunc};
pub use trigonometric::{cos, sin, sin_cos};

/// Makes a float widen to `f32`, and print as one.
macro_rules! widens_to_f32 {
    ($name:ident) => {
        impl From<$name> for f32 {
            #[inline(always)]
            fn from(value: $name) -> f32 {
                value.to_f32()
            }
        }

        impl core::fmt::Debug for $name {
            fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                core::fmt::Debug::fmt(&self.to_f32(), formatter)
            }
        }

        impl core::fmt::Display for $name {
            fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                core::fmt::Display::fmt(&self.to_f32(), formatter)
            }
        }
    };
}

/// Makes a packed type convert to and from an array of its elements, and compare and print as one.
macro_rules! packs {
    ($name:ident, [$element:ty; $count:literal]) => {
        impl $name {
            /// Packs these elements. The first goes into the lowest bits, as it does in memory.
            #[inline(always)]
            pub const fn from_array(elements: [$element; $count]) -> Self {
                // SAFETY: both have the same size, and any bits are a value of either.
                unsafe { core::mem::transmute(elements) }
            }

            /// The elements, from the lowest bits up.
            #[inline(always)]
            pub const fn to_array(self) -> [$element; $count] {
                // SAFETY: as in `from_array`.
                unsafe { core::mem::transmute(self) }
            }

            /// This value in every element.
            #[inline(always)]
            pub const fn splat(element: $element) -> Self {
                Self::from_array([element; $count])
            }
        }

        impl From<[$element; $count]> for $name {
            #[inline(always)]
            fn from(elements: [$element; $count]) -> Self {
                Self::from_array(elements)
            }
        }

        impl From<$name> for [$element; $count] {
            #[inline(always)]
            fn from(packed: $name) -> Self {
                packed.to_array()
            }
        }

        impl PartialEq for $name {
            #[inline(always)]
            fn eq(&self, other: &Self) -> bool {
                self.to_array() == other.to_array()
            }
        }

        impl core::fmt::Debug for $name {
            fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                self.to_array().fmt(formatter)
            }
        }
    };
}

use {packs, widens_to_f32};
