//! The scratch projects in which batches of kernels are compiled.

use std::env;
use std::fs::{self, File, TryLockError};
use std::path::{self, Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result};
use ptxkit_build::toolchain::Cuda;
use ptxkit_build::{Arch, Builder, Error};
use ptxkit_test_tools::ptxas;

use crate::{Fault, Kernel, Source, Step, words};

/// A panic in one thread must end the others, which would wait for it. Overflow checks stay on, to
/// catch a generated program that relies on wrapping.
const REFERENCE_PROFILE: &str = "
[profile.dev]
debug = false
incremental = false
panic = 'abort'
[profile.dev.package.'*']
opt-level = 2
";

/// A folder that one thread builds in. The outer error of a method is this machine's, such as a full
/// disk, and the inner one is the kernels'.
#[derive(Debug)]
pub struct Workshop {
    folder: PathBuf,
    /// All workshops share it: the sources, and the target folder with the builds of `ptxkit`.
    scratch: PathBuf,
    _lock: File,
}

pub fn write(file: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let made = file.parent().map_or(Ok(()), fs::create_dir_all);
    made.and_then(|()| fs::write(file, contents))
        .with_context(|| format!("cannot write {}", file.display()))
}

/// What the command printed, or its complaint as a fault of `step`.
fn output_of(command: &mut Command, step: Step) -> Result<Result<Vec<u8>, Fault>> {
    let Output { status, stdout, stderr } =
        command.output().with_context(|| format!("cannot start {command:?}"))?;
    let complaint = || step.fault(format!("{}\n{status}", String::from_utf8_lossy(&stderr)));
    Ok(status.success().then_some(stdout).ok_or_else(complaint))
}

impl Workshop {
    /// Takes the first one in `scratch` that no other thread or process has. `checkout` is the
    /// root of ptxkit's workspace.
    pub fn claim(checkout: &Path, scratch: &Path) -> Result<Self> {
        let scratch = path::absolute(scratch)?;
        let mut number = 0;
        loop {
            let folder = scratch.join(format!("workshop-{number}"));
            write(&folder.join("lock"), "")?;
            let lock = File::open(folder.join("lock"))?;
            match lock.try_lock() {
                Ok(()) => {
                    let workshop = Self { folder, scratch, _lock: lock };
                    workshop.write_manifests(&checkout.canonicalize()?)?;
                    return Ok(workshop);
                }
                Err(TryLockError::WouldBlock) => number += 1,
                Err(TryLockError::Error(error)) => return Err(error.into()),
            }
        }
    }

    fn write_manifests(&self, checkout: &Path) -> Result<()> {
        let support = checkout.join("tests/fuzz-support");
        let device = format!("ptxkit.path = {:?}\n", checkout.join("device"));
        for (package, rest) in [("kernels", device.as_str()), ("reference", REFERENCE_PROFILE)] {
            let manifest = format!(
                "[workspace]\n[package]\nname = '{package}'\nedition = '2024'\n[dependencies]\n\
                 ptxkit-fuzz-support.path = {support:?}\n{rest}"
            );
            let project = self.folder.join(package);
            write(&project.join("Cargo.toml"), manifest)?;
            // With the same versions, cargo has nothing to download.
            fs::copy(checkout.join("Cargo.lock"), project.join("Cargo.lock"))?;
        }
        Ok(())
    }

    /// Where a kernel's source is kept, once it has been compiled. Both builds read this one file.
    pub fn source_file(&self, kernel: &impl Source) -> PathBuf {
        self.scratch.join(format!("sources/{}.rs", kernel.name()))
    }

    /// Makes these kernels the only modules of a package, and gives its manifest.
    fn fill(
        &self,
        package: &str,
        root: &str,
        head: &str,
        kernels: &[impl Source],
    ) -> Result<PathBuf> {
        let mut text = format!("#![allow(warnings)]\n{head}\n");
        for kernel in kernels {
            let file = self.source_file(kernel);
            // Another workshop may be reading it.
            if !fs::read_to_string(&file).is_ok_and(|kept| kept == kernel.text()) {
                write(&file, kernel.text())?;
            }
            text += &format!("#[path = {file:?}]\npub mod {};\n", kernel.name());
        }
        let project = self.folder.join(package);
        write(&project.join("src").join(root), text)?;
        Ok(project.join("Cargo.toml"))
    }

    /// The PTX of the kernels, as one module.
    pub fn build(&self, kernels: &[Kernel], arch: Arch) -> Result<Result<String, Fault>> {
        self.build_with(Builder::new("kernels"), kernels, arch)
    }

    /// The same for safe kernels. Those that the build cannot prove are there too, without their marks.
    pub fn build_unproved(
        &self,
        kernels: &[impl Source],
        arch: Arch,
    ) -> Result<Result<String, Fault>> {
        let builder = Builder::new("kernels").rustflag("--cfg=ptxkit_keep_unproved");
        // Line tables change no instruction, and are slow. A seed that is repeated by itself gets them.
        let builder = if kernels.len() > 1 { builder.rustflag("-Cdebuginfo=0") } else { builder };
        self.build_with(builder, kernels, arch)
    }

    fn build_with(
        &self,
        builder: Builder,
        kernels: &[impl Source],
        arch: Arch,
    ) -> Result<Result<String, Fault>> {
        let builder =
            builder.manifest_path(self.fill("kernels", "lib.rs", "#![no_std]", kernels)?);
        match builder.target_dir(self.scratch.join("target")).build(arch) {
            Ok(ptx) => Ok(Ok(ptx.text().to_owned())),
            Err(error @ (Error::Missing { .. } | Error::Io { .. })) => Err(error.into()),
            Err(error) => Ok(Err(Step::Build.fault(error))),
        }
    }

    /// Whether ptxas takes the module.
    pub fn assemble(&self, cuda: &Cuda, ptx: &str, arch: Arch) -> Result<Result<(), Fault>> {
        let file = self.folder.join("kernels.ptx");
        write(&file, ptx)?;
        let assembly = ptxas::assemble(cuda, &file, arch)?;
        Ok(assembly.map(drop).map_err(|errors| Step::Assemble.fault(errors)))
    }

    /// The output of each kernel on the host.
    pub fn reference(&self, kernels: &[Kernel]) -> Result<Result<Vec<Vec<u64>>, Fault>> {
        let manifest = self.fill("reference", "main.rs", &reference_main(kernels), kernels)?;
        let input = self.folder.join("input");
        write(&input, words::to_bytes(kernels.iter().flat_map(|kernel| &kernel.input)))?;
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        cargo.args(["run", "--quiet", "--manifest-path"]).arg(&manifest).stdin(File::open(input)?);
        // A folder of its own, or another workshop could replace the program before it starts.
        cargo.arg("--target-dir").arg(manifest.with_file_name("target"));
        Ok(output_of(&mut cargo, Step::Reference)?.and_then(|bytes| {
            let outputs = words::outputs_of(kernels, &bytes);
            outputs.ok_or_else(|| Step::Reference.fault("its output has the wrong size"))
        }))
    }
}

fn reference_main(kernels: &[Kernel]) -> String {
    let launches = kernels.iter().map(|kernel| {
        format!(
            "    ptxkit::launch({name}::{name}, {blocks}, {inputs}, {outputs})?;\n",
            name = kernel.name(),
            blocks = kernel.shape.blocks,
            inputs = kernel.input.len(),
            outputs = kernel.output_words(),
        )
    });
    format!(
        "extern crate ptxkit_fuzz_support as ptxkit;\n\
         fn main() -> std::io::Result<()> {{\n{}    Ok(())\n}}",
        launches.collect::<String>()
    )
}
