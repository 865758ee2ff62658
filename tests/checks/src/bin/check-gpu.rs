//! The worker of `cargo xtask test-gpu`.

fn main() {
    ptxkit_checks::work(|_| ptxkit_host::Device::gpu(0));
}
