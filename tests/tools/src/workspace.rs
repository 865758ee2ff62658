//! Finds the checkout, and builds its kernels.

use std::env;
use std::path::PathBuf;

use ptxkit_build::{Arch, Builder, Error, Ptx, toolchain};

use crate::kernels::{DEBUG_PANICS, Module};

/// The root of the workspace. It is found at run time, since cargo does not rebuild a program for a
/// checkout that has moved.
pub fn root() -> PathBuf {
    let start = env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
    let start = start.or_else(|| env::current_dir().ok()).unwrap_or_default();
    let root = start.ancestors().find(|folder| folder.join("xtask/Cargo.toml").is_file());
    root.unwrap_or(&start).to_owned()
}

/// A builder with the module's own settings. It installs the source of `core` if that is missing.
pub fn builder(module: Module) -> Result<Builder, Error> {
    toolchain::ensure_rust_src()?;
    // From the manifest of the checks, the builder would take every feature that the host has.
    let builder = Builder::new(module.package).manifest_path(root().join("Cargo.toml"));
    let builder = module.feature.into_iter().fold(builder, Builder::feature);
    Ok(builder.debug_panics(module == DEBUG_PANICS))
}

/// The module's PTX for one architecture.
pub fn build(module: Module, arch: Arch) -> Result<Ptx, Error> {
    builder(module)?.build(arch)
}
