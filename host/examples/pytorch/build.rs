//! Compiles the kernels.

fn main() {
    ptxkit_build::Builder::new("ptxkit-everyday").embed();
}
