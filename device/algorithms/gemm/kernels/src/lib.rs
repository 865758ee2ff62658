//! The matrix product kernels that are built into `ptxkit-algorithms`, which is the crate to launch them with.
//! Their code is in [`ptxkit_gemm`].

#![no_std]

pub mod ampere;
pub mod hopper;
pub mod repack;

mod order;

pub use order::TileOrder;
#[allow(unused_imports, reason = "it depends on the features")]
use ptxkit::math::{Bf16, E4M3, F16};
use ptxkit_gemm::Fused;
pub use ptxkit_gemm::Sizes;

ptxkit_gemm::instances! {
    pub PRODUCTS:
    Product<Bf16, Fused<Bf16>>,
    #[cfg(feature = "f16")] Product<F16, Fused<F16>>,
    #[cfg(feature = "transposed")] TransposedProduct<Bf16, Fused<Bf16>>,
    #[cfg(all(feature = "transposed", feature = "f16"))] TransposedProduct<F16, Fused<F16>>,
    #[cfg(feature = "fp8")] Fp8Product<E4M3, E4M3, Bf16, Fused<Bf16>>,
    #[cfg(all(feature = "fp8", feature = "f16"))] Fp8Product<E4M3, E4M3, F16, Fused<F16>>,
}
