//! Builds the parts of this workspace.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Message, MetadataCommand};
use ptxkit_build::{Arch, Ptx, toolchain};
use ptxkit_test_tools::kernels::{self, Module};
use ptxkit_test_tools::workspace::{self, root};

pub fn make_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)
        .with_context(|| format!("cannot make the folder {}", folder.display()))
}

pub fn copy(from: &Path, to: &Path) -> Result<()> {
    fs::copy(from, to).map(drop).with_context(|| format!("cannot write {}", to.display()))
}

/// When a file last changed. A missing one is older than any.
pub fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().and_then(|metadata| metadata.modified()).ok()
}

pub fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(
        output.status.success(),
        "{command:?} failed:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Whether PTX keeps its source lines. They are half its bytes, and a bundle has no use for them.
#[derive(Clone, Copy)]
pub enum SourceLines {
    Keep,
    Drop,
}

/// Builds a module into `folder`, and gives the file.
pub fn write_kernels(
    module: Module,
    arch: Arch,
    folder: &Path,
    lines: SourceLines,
) -> Result<PathBuf> {
    let file = folder.join(kernels::file_name(module.name, &arch.to_string()));
    write_text(build_kernels(module, arch)?.text(), &file, lines)?;
    Ok(file)
}

pub fn write_text(ptx: &str, file: &Path, lines: SourceLines) -> Result<()> {
    let is_kept = |line: &&str| matches!(lines, SourceLines::Keep) || !line.starts_with("\t.loc\t");
    let text: String = ptx.split_inclusive('\n').filter(is_kept).collect();
    fs::write(file, text).with_context(|| format!("cannot write {}", file.display()))
}

/// A folder for a command's own files, inside cargo's target folder.
pub fn scratch(name: &str) -> Result<PathBuf> {
    let metadata = MetadataCommand::new().current_dir(root()).no_deps().exec()?;
    let folder = metadata.target_directory.into_std_path_buf().join(name);
    make_folder(&folder)?;
    Ok(folder)
}

pub fn build_kernels(module: Module, arch: Arch) -> Result<Ptx> {
    eprintln!("Building {} for {arch}", module.name);
    Ok(workspace::build(module, arch)?)
}

/// An executable of the workspace.
#[derive(Clone, Copy)]
pub struct Program {
    package: &'static str,
    name: &'static str,
    /// Further options for cargo.
    options: &'static [&'static str],
    /// Whether it is linked to `cust`.
    needs_cuda: bool,
}

/// Stands for the name of a package's library.
const LIBRARY: &str = "the library";

impl Program {
    pub const RUNNER: Self = Self::plain("ptxkit-test-tools", "run");
    pub const SIMULATOR_WORKER: Self = Self::plain("ptxkit-checks", "check-simulator");
    pub const GPU_WORKER: Self = Self {
        options: &["--features=gpu"],
        needs_cuda: true,
        ..Self::plain("ptxkit-checks", "check-gpu")
    };
    pub const BENCH_RUNNER: Self = Self::plain("ptxkit-test-tools", "run-bench");
    /// It also times the host's side of a launch.
    pub const BENCH_WORKER: Self = Self {
        options: &["--features=gpu", "--release"],
        needs_cuda: true,
        ..Self::plain("ptxkit-bench", "bench-gpu")
    };
    /// A shared library.
    pub const OPERATOR: Self = Self {
        options: &["--features=attention", "--release"],
        ..Self::plain("ptxkit-pytorch", LIBRARY)
    };
    pub const FUZZ_WORKER: Self = Self::plain("ptxkit-fuzz", "fuzz");
    pub const FUZZ_RUNNER: Self =
        Self { options: &["--features=gpu"], ..Self::plain("ptxkit-fuzz", "run-fuzz") };
    pub const CLI: Self = Self::plain("ptxkit-cli", "ptxkit");

    const fn plain(package: &'static str, name: &'static str) -> Self {
        Self { package, name, options: &[], needs_cuda: false }
    }

    /// Builds it, and gives its path. It is stripped, which keeps a bundle small.
    pub fn build(self) -> Result<PathBuf> {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        cargo.current_dir(root()).args(["rustc", "--package", self.package]);
        match self.name {
            LIBRARY => cargo.arg("--lib"),
            name => cargo.args(["--bin", name]),
        };
        cargo.arg("--message-format=json-render-diagnostics").args(self.options);
        if self.needs_cuda {
            cargo.env("CUDA_LIBRARY_PATH", toolchain::ensure_cuda()?.root());
        }
        // Some build scripts watch these, and would run again if they saw xtask's.
        for (name, _) in
            env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("CARGO_PKG_"))
        {
            cargo.env_remove(name);
        }
        let output = cargo.args(["--", "-Cstrip=symbols"]).stderr(Stdio::inherit()).output()?;
        ensure!(output.status.success(), "{} does not build", self.name);
        let messages = Message::parse_stream(output.stdout.as_slice()).flatten();
        let executables = messages.filter_map(|message| match message {
            Message::CompilerArtifact(built) if self.name == LIBRARY => {
                built.filenames.into_iter().next()
            }
            Message::CompilerArtifact(built) => built.executable,
            _ => None,
        });
        Ok(executables.last().with_context(|| format!("cargo did not name {}", self.name))?.into())
    }
}
