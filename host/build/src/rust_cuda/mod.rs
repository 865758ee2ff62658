//! Has the user's call of `cuda_builder` compile the kernels, and finishes what comes back.

mod layout;
mod wrapper;

use std::panic::RefUnwindSafe;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::{fmt, fs};

use crate::error::At;
use crate::features::Extras;
use crate::project::Project;
use crate::{Arch, Builder, Error, finish, outputs, problem, toolchain};

type Compile = dyn Fn(&Path, Arch) -> Result<PathBuf, Error> + Send + Sync + RefUnwindSafe;

#[derive(Clone)]
pub struct RustCuda(Arc<Compile>);

impl fmt::Debug for RustCuda {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("RustCuda")
    }
}

impl RustCuda {
    pub fn new<A: FromStr, E: fmt::Display>(
        compile: impl Fn(&Path, A) -> Result<PathBuf, E> + Send + Sync + RefUnwindSafe + 'static,
    ) -> Self {
        Self(Arc::new(move |folder, arch| {
            let name = arch.to_string().replace("sm_", "compute_");
            let unknown =
                |_| Error::Invalid(format!("Rust-CUDA does not know {name}: choose other `archs`"));
            compile(folder, name.parse().map_err(unknown)?).map_err(|why| Error::Command {
                command: "cuda_builder".to_owned(),
                output: format!("{why}. What the compiler said for {arch} stands above."),
            })
        }))
    }

    /// Gives the PTX, and the files that it was made from.
    pub fn build(
        &self,
        builder: &Builder,
        project: &Project,
        arch: Arch,
        extras: &Extras,
    ) -> Result<(String, Vec<PathBuf>), Error> {
        if builder.has_debug_panics {
            return Err(Error::Invalid(
                "`debug_panics` needs ptxkit's panic handler, and under Rust-CUDA \
                 that is `cuda_std`'s: turn it off, and a panic still names its line"
                    .to_owned(),
            ));
        }
        let target_dir = builder.target_dir_in(project)?.join("rust-cuda");
        let _lock = toolchain::lock_folder(&target_dir)?;
        let folder = wrapper::write(builder, project, arch, extras, &target_dir)?;
        let file = self.0(&folder, arch)?;
        let ptx = layout::as_rustc_prints(&fs::read_to_string(&file).at(&file)?);
        if !ptx.lines().any(|line| line.starts_with(".target") && line.contains("debug")) {
            return Err(Error::Invalid(
                "the PTX lacks the record of inlined calls that its last check reads: remove the call of \
                 `CudaBuilder::debug`, since it has source lines without that".to_owned(),
            ));
        }
        let libraries = project.library_folders(&toolchain::sysroot()?.join("lib/rustlib/src"));
        let finished = finish::finish(&ptx, &libraries)?.map_err(|problems| Error::Compile {
            package: builder.package.clone(),
            arch,
            diagnostics: problem::render(&problems),
        })?;
        let mut sources = outputs::sources_of(&file)?;
        sources.retain(|source| !source.starts_with(&target_dir));
        Ok((finished + ptxkit_ptx::safe::BY_RUST_CUDA + "\n", project.with_manifests(sources)))
    }
}
