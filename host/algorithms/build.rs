//! Builds the kernels.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "embed")]
    {
        use ptxkit_build::{Arch, Builder};

        const INSTANCES: &str = "reduce scan sort sort-pairs select histogram top-k u8 i8 u16 i16 u32 i32 u64 i64 f16 bf16 f32 f64";

        let enabled = std::env::var("CARGO_CFG_FEATURE").unwrap_or_default();
        let with_feature =
            |builder: Builder, name: &str| match enabled.split(',').any(|it| it == name) {
                true => builder.feature(name),
                // Another crate can turn it on for the host alone, and calls then look for the kernel in vain.
                false => builder.host_only(name),
            };
        let algorithms = Builder::new("ptxkit-algorithms-device").archs([Arch::SM_80, Arch::SM_90]);
        INSTANCES.split(' ').fold(algorithms, with_feature).embed();
        let ada = cfg!(feature = "fp8").then_some(Arch::SM_89);
        let gemm = Builder::new("ptxkit-gemm-device")
            .archs([Arch::SM_80, Arch::SM_90A].into_iter().chain(ada));
        ["f16", "fp8", "transposed"].into_iter().fold(gemm, with_feature).host_only("full").embed();
        if cfg!(feature = "attention") {
            with_feature(
                Builder::new("ptxkit-attention-device").archs([Arch::SM_80, Arch::SM_90A]),
                "f16",
            )
            .embed();
        }
    }
}
