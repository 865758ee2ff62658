//! Builds the ptxkit kernels, and leaves an empty file for the PTX of the others.

use std::path::Path;
use std::{env, fs, io};

use ptxkit_build::{Arch, Builder};

fn main() -> io::Result<()> {
    Builder::new("typed-kernels").archs([Arch::SM_90]).embed();
    let folder = env::var_os("OUT_DIR").expect("cargo sets it");
    fs::write(Path::new(&folder).join("kernels.ptx"), "")
}
