//! Compiles the kernels.

fn main() {
    ptxkit_build::Builder::new("ptxkit-everyday").embed();
    if cfg!(feature = "attention") {
        let archs = [ptxkit_build::Arch::SM_80, ptxkit_build::Arch::SM_90A];
        ptxkit_build::Builder::new("ptxkit-attention-device").feature("f16").archs(archs).embed();
    }
}
