//! Runs cargo for the `nvptx64-nvidia-cuda` target.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::Message;

use crate::backend::{self, Backend};
use crate::error::At;
use crate::features::Extras;
use crate::outputs::Library;
use crate::project::{self, Project};
use crate::sysroot::{Sysroot, TARGET};
use crate::{Arch, Builder, Error, diagnostics, problem, toolchain, unmended};

const PROFILE: [&str; 3] = ["inherits='release'", "strip='none'", "incremental=false"];

/// What the build needs. As flags, these outrank a user's `[profile.release.package]`.
const RUSTFLAGS: [&str; 8] = [
    "-Copt-level=3",
    "-Ccodegen-units=1",
    // The line tables become `.loc` directives, and change no instruction.
    "-Cdebuginfo=line-tables-only",
    "-Csplit-debuginfo=off",
    "-Zcrate-attr=feature(abi_ptx)",
    // Shared variables are named after mangled symbols, and these have no `.` or `$`.
    "-Csymbol-mangling-version=v0",
    // This pass copies barriers into branches, before LLVM can see that they are convergent.
    "-Zmir-enable-passes=-JumpThreading",
    // In LLVM 22 this pass gets some indices wrong, those of `sort_unstable` among them.
    "-Cllvm-args=-disable-separate-const-offset-from-gep",
];

/// The build of one kernel crate for one architecture.
pub struct Build<'a> {
    builder: &'a Builder,
    project: &'a Project,
    arch: Arch,
    extras: &'a Extras,
    sysroot: Sysroot,
    pub backend: Backend,
    /// The architectures share it, and so the proc macros. Cargo keeps their other files apart.
    target_dir: PathBuf,
}

pub struct Output {
    pub ptx: String,
    pub sources: Vec<PathBuf>,
    /// The environment variables that the kernel crate reads with `env!`.
    pub variables: Vec<String>,
}

impl<'a> Build<'a> {
    pub fn new(
        builder: &'a Builder,
        project: &'a Project,
        arch: Arch,
        extras: &'a Extras,
    ) -> Result<Self, Error> {
        let target_dir = builder.target_dir_in(project)?;
        let sysroot = Sysroot::ensure(arch, builder.panic_strategy(), &target_dir)?;
        Ok(Self { builder, project, arch, extras, sysroot, backend: Backend::find(), target_dir })
    }

    /// The folders whose code is not the user's: `core` and ptxkit itself.
    pub fn library_folders(&self) -> Vec<PathBuf> {
        self.project.library_folders(&self.sysroot.rust_src)
    }

    fn rustflags(&self) -> Vec<String> {
        let mut rustflags = Vec::from(self.arch.rustflags());
        rustflags.push(format!("--sysroot={}", self.sysroot.folder.display()));
        rustflags
            .extend(RUSTFLAGS.iter().chain(self.backend.rustflags()).map(|&flag| flag.to_owned()));
        rustflags
            .extend(self.builder.has_debug_panics.then(|| "--cfg=ptxkit_debug_panics".to_owned()));
        rustflags.extend(self.builder.rustflags.iter().cloned());
        rustflags
    }

    fn cargo(&self, subcommand: &str) -> Command {
        let chosen = [
            format!("panic='{}'", self.builder.panic_strategy()),
            format!("lto={}", self.backend.lto()),
        ];
        let profile = PROFILE.map(String::from).into_iter().chain(chosen);

        let mut command = project::cargo(subcommand, &self.project.manifest);
        command
            .args(["--lib", "--package", &self.project.kernels.id.repr, "--target", TARGET])
            .args(["-Zpanic-immediate-abort", "--profile=ptxkit", "--message-format=json"])
            .args(profile.map(|setting| format!("--config=profile.ptxkit.{setting}")))
            .args(&self.project.feature_arguments)
            .args(self.extras.cargo_arguments())
            .env("CARGO_TARGET_DIR", &self.target_dir)
            .env("CARGO_BUILD_BUILD_DIR", &self.target_dir)
            .env("CARGO_ENCODED_RUSTFLAGS", self.rustflags().join("\x1f"))
            .env("RUSTC_BOOTSTRAP", "1");
        command
    }

    /// Runs cargo, and gives the files that it made of the kernel crate.
    fn run(&self, command: &mut Command) -> Result<Vec<PathBuf>, Error> {
        let output = command.output().at(Path::new("cargo"))?;
        let mut files = Vec::new();
        let mut messages = Vec::new();
        for message in Message::parse_stream(output.stdout.as_slice()).flatten() {
            match message {
                Message::CompilerArtifact(built) if built.package_id == self.project.kernels.id => {
                    files.extend(built.filenames.into_iter().map(PathBuf::from));
                }
                Message::CompilerMessage(said) => messages.push(said),
                _ => {}
            }
        }
        if output.status.success() {
            return Ok(files);
        }
        Err(self.failure(match diagnostics::explain(&messages, &self.library_folders()) {
            nothing if nothing.is_empty() => String::from_utf8_lossy(&output.stderr).into_owned(),
            explanation => explanation,
        }))
    }

    pub fn failure(&self, diagnostics: String) -> Error {
        Error::Compile { package: self.builder.package.clone(), arch: self.arch, diagnostics }
    }

    /// Builds again in a way that finds the user's line, where the first error lacks it.
    fn with_users_line(&self, error: Error) -> Error {
        let Error::Compile { diagnostics, .. } = &error else { return error };
        let again = if diagnostics.contains(diagnostics::FAILED_CONSTANT) {
            // rustc names the call behind a failed check only if that was not inlined.
            self.compile_library(&["-Zinline-mir=no"]).map(drop)
        } else if matches!(self.backend, Backend::Rustc(_)) && diagnostics.contains("LLVM") {
            // This stops short of the code generator that has given up.
            let library = self.compile_library(&["--emit=llvm-ir", "-Clinker-plugin-lto"]);
            library.and_then(|library| self.refuse_unmended(&library))
        } else {
            Ok(())
        };
        again.err().filter(|fuller| matches!(fuller, Error::Compile { .. })).unwrap_or(error)
    }

    fn refuse_unmended(&self, library: &Library) -> Result<(), Error> {
        let ir = fs::read_to_string(library.beside("ll")).at(&library.beside("ll"))?;
        match &unmended::problems(&ir, &self.library_folders())[..] {
            [] => Ok(()),
            problems => Err(self.failure(problem::render(problems))),
        }
    }

    pub fn clippy(&self) -> Result<(), Error> {
        self.run(self.cargo("clippy").args(["--", "-Dwarnings"])).map(drop)
    }

    pub fn compile(&self) -> Result<Output, Error> {
        // Cargo's own lock ends before the files are read.
        let _lock = toolchain::lock_folder(&self.target_dir)?;
        let compile = || self.compile_library(self.backend.last_rustflags());
        let mut library = compile().map_err(|error| self.with_users_line(error))?;
        let ptx = match self.backend {
            Backend::Llvm => backend::compile(
                &library,
                &self.sysroot,
                self.arch,
                &self.rustflags(),
                self.library_folders(),
            )?
            .map_err(|said| self.failure(format!("error: {}\n", said.trim_end())))?,
            Backend::Rustc(_) => {
                if !["s", "ll"].iter().all(|extension| library.beside(extension).is_file()) {
                    // Cargo does not track the PTX, but it rebuilds when the library is gone.
                    fs::remove_file(&library.original).at(&library.original)?;
                    library = compile()?;
                }
                self.refuse_unmended(&library)?;
                fs::read_to_string(library.beside("s")).at(&library.beside("s"))?
            }
        };
        Ok(Output {
            ptx,
            sources: self.project.with_manifests(library.sources()?),
            variables: library.variables()?,
        })
    }

    fn compile_library(&self, flags: &[&str]) -> Result<Library, Error> {
        let mut command = self.cargo("rustc");
        command.args(["--crate-type=staticlib", "--"]).args(flags);
        Library::among(&self.run(&mut command)?, &self.builder.package)
    }
}
