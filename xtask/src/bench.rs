//! `bench`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use ptxkit_build::toolchain;
use ptxkit_test_tools::bench::{self, Options, Suite};
use ptxkit_test_tools::bundle::ARCHS;
use ptxkit_test_tools::workspace::root;

use crate::project::{self, Program, SourceLines, copy};

/// Compiles a suite's CUDA C++ into a library, if it has changed.
fn build_peers(suite: Suite, folder: &Path) -> Result<()> {
    let source = root().join(format!("tests/bench/peers/{}.cu", suite.name));
    if !source.exists() {
        return Ok(());
    }
    let name = format!("{}.so", suite.name);
    let library = project::scratch("peers")?.join(&name);
    if project::modified(&library) < project::modified(&source) {
        eprintln!("Building the peers in {}.cu", suite.name);
        let mut nvcc = toolchain::ensure_cuda()?.command("nvcc");
        nvcc.args([
            "-O3",
            "-std=c++17",
            "-DNDEBUG",
            "--shared",
            "-Xcompiler=-fPIC",
            "-Xlinker=-s",
            "--threads=0",
        ]);
        nvcc.args([
            "-gencode=arch=compute_80,code=sm_80",
            "-gencode=arch=compute_90,code=[sm_90,compute_90]",
        ]);
        project::output_of(nvcc.arg(source).arg("-o").arg(&library))?;
    }
    copy(&library, &folder.join(name))
}

fn build(options: &Options, folder: &Path) -> Result<()> {
    project::make_folder(folder)?;
    for suite in options.suites() {
        for (module, arch) in suite.modules().flat_map(|module| ARCHS.map(|arch| (module, arch))) {
            project::write_kernels(module, arch.parse()?, folder, SourceLines::Drop)?;
        }
        build_peers(suite, folder)?;
        if suite.name == "attention" {
            let [script, library] = bench::OPERATOR;
            copy(&root().join("host/examples/pytorch").join(script), &folder.join(script))?;
            copy(&Program::OPERATOR.build()?, &folder.join(library))?;
        }
    }
    copy(&Program::BENCH_WORKER.build()?, &folder.join(bench::WORKER))?;
    copy(&Program::BENCH_RUNNER.build()?, &folder.join("run"))
}

pub fn run(options: &Options, bundle: Option<PathBuf>) -> Result<ExitCode> {
    if let Some(folder) = bundle {
        build(options, &folder)?;
        println!("Copy {} to a machine with a card, and start `run` in it.", folder.display());
        return Ok(ExitCode::SUCCESS);
    }
    bench::require_card()?;
    let folder = project::scratch("bench")?;
    build(options, &folder)?;
    options.run(&folder)
}
