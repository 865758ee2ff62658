//! Runs NVIDIA's assembler.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ptxkit_build::Arch;
use ptxkit_build::toolchain::Cuda;

/// What ptxas made of a module that it accepted.
#[derive(Clone, Debug)]
pub struct Assembly {
    /// The machine code, in a file beside the PTX.
    pub cubin: PathBuf,
    /// Its warnings, and the registers, stack and shared memory of each kernel.
    pub report: String,
}

/// Assembles a file of PTX. The outer error says that ptxas did not start, and the inner one is what
/// it said when it refused the file.
pub fn assemble(cuda: &Cuda, ptx: &Path, arch: Arch) -> Result<Result<Assembly, String>> {
    let cubin = ptx.with_extension("cubin");
    let mut ptxas = cuda.command("ptxas");
    ptxas.args(["-v", &format!("-arch={arch}")]).arg(ptx).arg("-o").arg(&cubin);
    let output = ptxas.output().with_context(|| format!("cannot start {ptxas:?}"))?;
    let report = String::from_utf8_lossy(&output.stderr).into_owned();
    if output.status.success() {
        return Ok(Ok(Assembly { cubin, report }));
    }
    // What `-v` adds would bury the errors.
    let is_error = |line: &&str| !line.starts_with("ptxas info") && !line.contains("stack frame");
    let errors: String = report.split_inclusive('\n').filter(is_error).collect();
    Ok(Err(format!("{errors}\n{}", output.status)))
}
