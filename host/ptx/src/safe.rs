//! The comment by which the build step says that it has proved a `#[kernel(safe)]`.
//!
//! Its number is a digest of the kinds and sizes of the kernel's parameters, which the host compares with its
//! own. Anyone can write a comment, so a host believes it only in PTX that it knows to be the build's.
//!
//! ```
//! use ptxkit_ptx::safe;
//!
//! let ptx = safe::mark("scale", 255);
//! assert_eq!(ptx, "// ptxkit-safe: scale 00000000000000ff\n");
//! assert_eq!(safe::marks(&ptx)["scale"], 255);
//! ```

use std::collections::HashMap;

/// Starts such a line.
pub const MARKER: &str = "// ptxkit-safe: ";

/// Ends a module that Rust-CUDA has compiled, and that therefore has no proofs.
pub const BY_RUST_CUDA: &str = "// ptxkit-compiler: Rust-CUDA";

/// The line for one kernel.
pub fn mark(kernel: &str, fingerprint: u64) -> String {
    format!("{MARKER}{kernel} {fingerprint:016x}\n")
}

/// The fingerprint of each proved kernel of a module.
pub fn marks(ptx: &str) -> HashMap<&str, u64> {
    let rows = ptx.lines().filter_map(|line| line.strip_prefix(MARKER)?.split_once(' '));
    rows.filter_map(|(kernel, digits)| Some((kernel, u64::from_str_radix(digits.trim(), 16).ok()?)))
        .collect()
}
