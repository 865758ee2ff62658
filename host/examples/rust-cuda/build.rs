//! Compiles both kernel crates with Rust-CUDA's back end.

use std::env;
use std::path::PathBuf;

use cuda_builder::{CudaBuilder, NvvmArch};
use ptxkit_build::{Arch, Builder};

fn main() {
    // Kernels of `cuda_std` that use ptxkit's intrinsics need nothing but `cuda_builder`.
    let folder = |variable| PathBuf::from(env::var_os(variable).expect("cargo sets it"));
    let built = CudaBuilder::new(folder("CARGO_MANIFEST_DIR").join("kernels"))
        .arch(NvvmArch::Compute90)
        .copy_to(folder("OUT_DIR").join("kernels.ptx"))
        .build();
    if let Err(error) = built {
        panic!("the kernels did not build: {error}");
    }

    // For ptxkit's own `#[kernel]`, ptxkit-build supplies the flags, and finishes and checks the PTX.
    Builder::new("typed-kernels")
        .archs([Arch::SM_90])
        // `cust` turns it on, in a crate that `cuda_std` uses too.
        .host_only("glam/std")
        .rust_cuda(|folder, arch| CudaBuilder::new(folder).arch(arch).build())
        .embed();
}
