use std::panic::RefUnwindSafe;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{env, fmt};

use crate::cargo::Build;
use crate::error::At;
use crate::features::Extras;
use crate::project::Project;
use crate::rust_cuda::RustCuda;
use crate::script::Script;
use crate::{Arch, Error, finish, problem, toolchain};

/// Which kernel crate to build, and how.
///
/// ```no_run
/// use ptxkit_build::{Arch, Builder};
///
/// // In build.rs:
/// Builder::new("my-kernels").archs([Arch::SM_80, Arch::SM_90A]).feature("wide").embed();
/// ```
#[derive(Clone, Debug)]
pub struct Builder {
    pub(crate) package: String,
    pub(crate) archs: Vec<Arch>,
    pub(crate) manifest: Option<PathBuf>,
    pub(crate) target_dir: Option<PathBuf>,
    pub(crate) features: Vec<String>,
    pub(crate) rustflags: Vec<String>,
    host_only: Vec<String>,
    pub(crate) has_debug_panics: bool,
    pub(crate) script: Option<Script>,
    pub(crate) rust_cuda: Option<RustCuda>,
}

impl Builder {
    /// Builds the package with this name: a member of the workspace, or a path, git or registry
    /// dependency of one.
    pub fn new(package: impl Into<String>) -> Self {
        Self {
            package: package.into(),
            archs: vec![Arch::SM_80, Arch::SM_90],
            manifest: None,
            target_dir: None,
            features: Vec::new(),
            rustflags: Vec::new(),
            host_only: Vec::new(),
            has_debug_panics: false,
            script: None,
            rust_cuda: None,
        }
    }

    /// The architectures that [`embed`](Self::embed) builds for, in place of sm_80 and sm_90.
    #[must_use]
    pub fn archs(mut self, archs: impl IntoIterator<Item = Arch>) -> Self {
        self.archs = archs.into_iter().collect();
        self.archs.sort();
        self.archs.dedup();
        self
    }

    /// The `Cargo.toml` of the project. By default it is that of the running build script or test,
    /// or else the current folder's.
    #[must_use]
    pub fn manifest_path(mut self, path: impl Into<PathBuf>) -> Self {
        self.manifest = Some(path.into());
        self
    }

    /// Where the builds go, in place of `ptxkit` in the project's target folder.
    #[must_use]
    pub fn target_dir(mut self, path: impl Into<PathBuf>) -> Self {
        self.target_dir = Some(path.into());
        self
    }

    /// Turns on a feature of a kernel crate in the workspace, for the GPU alone. It also has those
    /// that the host crate's manifest asks for.
    #[must_use]
    pub fn feature(mut self, name: impl Into<String>) -> Self {
        self.features.push(name.into());
        self
    }

    /// Says that the host may have a feature that the GPU lacks. `name` is a feature of the kernel
    /// crate, or `package/feature`.
    ///
    /// Without this, [`embed`](Self::embed) gives the GPU the host's features wherever the two share
    /// a crate, and warns of those that do not build there.
    ///
    /// ```no_run
    /// // In build.rs. The host uses `glam` with its `std` feature, and the kernels use it without.
    /// ptxkit_build::Builder::new("my-kernels").host_only("glam/std").embed();
    /// ```
    #[must_use]
    pub fn host_only(mut self, name: impl Into<String>) -> Self {
        self.host_only.push(name.into());
        self
    }

    pub(crate) fn is_host_only(&self, package: &str, feature: &str) -> bool {
        let is_it = |name: &String| {
            name.split_once('/').unwrap_or((&self.package, name)) == (package, feature)
        };
        self.host_only.iter().any(is_it)
    }

    /// Gives panics their whole message, as on the host: the index and the length, and `{x}` filled in.
    ///
    /// It is for debugging, since a kernel that can panic then takes a stack and far more registers.
    /// The first such build compiles `core` again.
    #[must_use]
    pub fn debug_panics(mut self, is_on: bool) -> Self {
        self.has_debug_panics = is_on;
        self
    }

    /// Passes a flag to rustc for every crate built for the GPU. `RUSTFLAGS` is for the host, and
    /// does not reach them.
    ///
    /// ```no_run
    /// // In build.rs:
    /// ptxkit_build::Builder::new("my-kernels").rustflag("-Coverflow-checks").embed();
    /// ```
    #[must_use]
    pub fn rustflag(mut self, flag: impl Into<String>) -> Self {
        self.rustflags.push(flag.into());
        self
    }

    /// Has Rust-CUDA's back end compile the kernels, in place of stock rustc's.
    ///
    /// `compile` gets the folder of a crate that holds them, with the flags that they need, and an `NvvmArch`.
    /// It gives the file of PTX, which this builder then finishes and checks.
    ///
    /// ```no_run
    /// # struct CudaBuilder;
    /// # impl CudaBuilder {
    /// #     fn new(_: &std::path::Path) -> Self { Self }
    /// #     fn arch(self, _: String) -> Self { self }
    /// #     fn build(self) -> std::io::Result<std::path::PathBuf> { unimplemented!() }
    /// # }
    /// // In build.rs:
    /// ptxkit_build::Builder::new("my-kernels")
    ///     .rust_cuda(|folder, arch| CudaBuilder::new(folder).arch(arch).build())
    ///     .embed();
    /// ```
    #[must_use]
    pub fn rust_cuda<A: FromStr, E: fmt::Display>(
        mut self,
        compile: impl Fn(&Path, A) -> Result<PathBuf, E> + Send + Sync + RefUnwindSafe + 'static,
    ) -> Self {
        self.rust_cuda = Some(RustCuda::new(compile));
        self
    }

    /// Compiles the kernels for one architecture. The first build on a machine also compiles
    /// `core` into the [cache](crate::toolchain::cache_dir), which takes about half a minute.
    pub fn build(&self, arch: Arch) -> Result<Ptx, Error> {
        self.build_in(&Project::find(self)?, arch, &Extras::default())
    }

    pub(crate) fn build_in(
        &self,
        project: &Project,
        arch: Arch,
        extras: &Extras,
    ) -> Result<Ptx, Error> {
        if let Some(rust_cuda) = &self.rust_cuda {
            let (text, sources) = rust_cuda.build(self, project, arch, extras)?;
            return self.with_kernels(
                Ptx { text, warnings: Vec::new(), sources, variables: Vec::new() },
                arch,
            );
        }
        let untested = toolchain::untested_rustc()?;
        match (self.compile(project, arch, extras), untested) {
            (Ok(mut ptx), warning) => {
                ptx.warnings.extend(warning);
                Ok(ptx)
            }
            (Err(error), Some(warning)) => Err(error.noting(&warning)),
            (failed, None) => failed,
        }
    }

    fn compile(&self, project: &Project, arch: Arch, extras: &Extras) -> Result<Ptx, Error> {
        let build = Build::new(self, project, arch, extras)?;
        let output = build.compile()?;
        let text = finish::finish(&output.ptx, &build.library_folders())?
            .map_err(|problems| build.failure(problem::render(&problems)))?;
        let warnings = Vec::from_iter(build.backend.warning());
        self.with_kernels(
            Ptx { text, warnings, sources: output.sources, variables: output.variables },
            arch,
        )
    }

    fn with_kernels(&self, ptx: Ptx, arch: Arch) -> Result<Ptx, Error> {
        if ptx.kernels().next().is_none() {
            return Err(Error::Invalid(format!(
                "`{}` has no kernel for {arch}: mark a function with `#[kernel]`, or build for an \
                 architecture that its `min_sm` allows",
                self.package
            )));
        }
        Ok(ptx)
    }

    /// Runs `cargo clippy` on the kernel crate as it is built for the GPU, with warnings denied.
    /// The host's clippy does not see code that only the GPU has.
    pub fn clippy(&self, arch: Arch) -> Result<(), Error> {
        Build::new(self, &Project::find(self)?, arch, &Extras::default())?.clippy()
    }

    /// As in `-Cpanic`. `finish::panics` explains it.
    pub(crate) fn panic_strategy(&self) -> &'static str {
        if self.has_debug_panics { "abort" } else { "immediate-abort" }
    }

    pub(crate) fn target_dir_in(&self, project: &Project) -> Result<PathBuf, Error> {
        let default = || project.metadata.target_directory.join("ptxkit").into();
        let target_dir = self.target_dir.clone().unwrap_or_else(default);
        std::path::absolute(&target_dir).at(&target_dir)
    }

    pub(crate) fn manifest(&self) -> Result<PathBuf, Error> {
        let path = self.manifest.clone().unwrap_or_else(|| {
            Path::new(&env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join("Cargo.toml")
        });
        std::path::absolute(&path).at(&path)
    }
}

/// The kernels of one crate, for one architecture.
///
/// ```no_run
/// use ptxkit_build::{Arch, Builder};
///
/// // In a build.rs that hands the text to another launcher:
/// let ptx = Builder::new("my-kernels").build(Arch::SM_80)?;
/// assert!(ptx.text().contains(".target sm_80"));
/// for source in ptx.sources() {
///     println!("cargo::rerun-if-changed={}", source.display());
/// }
/// # Ok::<(), ptxkit_build::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Ptx {
    text: String,
    warnings: Vec<String>,
    sources: Vec<PathBuf>,
    pub(crate) variables: Vec<String>,
}

impl Ptx {
    /// A complete PTX module, which any CUDA host can load.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn kernels(&self) -> impl Iterator<Item = &str> {
        self.text
            .lines()
            .filter_map(|line| line.strip_prefix(".visible .entry ")?.split('(').next())
    }

    /// What the user should know about how it was built. [`Builder::embed`] has cargo show these.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The files whose change calls for a new build.
    pub fn sources(&self) -> &[PathBuf] {
        &self.sources
    }
}
