//! What only ptxas can tell.

mod forms;
mod gemm;
mod resources;

use std::collections::HashMap;
use std::fs;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use ptxkit_build::{Arch, Ptx, toolchain};
use ptxkit_test_tools::kernels::Module;
use ptxkit_test_tools::{ptxas, workspace};

/// What ptxas says of each kernel's resources, or why it refuses the text.
type Verdict = Result<String, String>;

fn build(module: Module, arch: Arch) -> Ptx {
    workspace::build(module, arch).unwrap_or_else(|error| panic!("{error}"))
}

/// Several tests ask about the same text, which is assembled only once.
fn ptxas(ptx: &str, arch: Arch) -> Verdict {
    type Verdicts = HashMap<(String, Arch), Arc<OnceLock<Verdict>>>;
    static VERDICTS: LazyLock<Mutex<Verdicts>> = LazyLock::new(Mutex::default);
    let verdict = VERDICTS.lock().unwrap().entry((ptx.to_owned(), arch)).or_default().clone();
    let run = || {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("in.ptx");
        fs::write(&file, ptx).unwrap();
        let cuda = toolchain::ensure_cuda().unwrap();
        ptxas::assemble(&cuda, &file, arch).unwrap().map(|assembly| assembly.report)
    };
    verdict.get_or_init(run).clone()
}

fn assemble(module: Module, arch: Arch) -> String {
    ptxas(build(module, arch).text(), arch)
        .unwrap_or_else(|said| panic!("{} for {arch}:\n{said}", module.name))
}

fn main() {
    ptxkit_test_tools::with_cuda::run(&[forms::TESTS, gemm::TESTS, resources::TESTS])
}
