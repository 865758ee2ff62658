//! What only ptxas can tell.

mod forms;
mod gemm;
mod resources;

use std::fs;

use ptxkit_build::{Arch, Builder, Ptx, toolchain};

fn build(package: &str, arch: Arch) -> Ptx {
    toolchain::ensure_rust_src().unwrap();
    Builder::new(package).build(arch).unwrap_or_else(|error| panic!("{error}"))
}

/// What ptxas says of each kernel's resources, or why it refuses the text.
fn ptxas(ptx: &str, arch: Arch) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.ptx"), ptx).unwrap();
    let mut ptxas = toolchain::ensure_cuda().unwrap().command("ptxas");
    ptxas.current_dir(&folder).args(["-v", &format!("-arch={arch}"), "in.ptx"]);
    let output = ptxas.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr).into_owned();
    if output.status.success() { Ok(said) } else { Err(said) }
}

fn assemble(package: &str, arch: Arch) -> String {
    ptxas(build(package, arch).text(), arch)
        .unwrap_or_else(|said| panic!("{package} for {arch}:\n{said}"))
}

fn main() {
    ptxkit_runner::with_cuda::run(&[forms::TESTS, gemm::TESTS, resources::TESTS])
}
