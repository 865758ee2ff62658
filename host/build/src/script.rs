//! Talks to cargo from a build script.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs, process};

use crate::builds::{self, Cubin};
use crate::error::At;
use crate::features::Sharing;
use crate::project::Project;
use crate::sysroot::TARGET;
use crate::{Builder, Error, Ptx, included, llvm, toolchain};

/// What cargo tells a build script.
#[derive(Clone, Debug)]
pub struct Script {
    pub out_dir: PathBuf,
    /// Those of the script's package that are on.
    pub features: Vec<String>,
}

impl Builder {
    /// For `build.rs`: builds for each architecture, for `ptxkit_host::include_kernels!` or
    /// `include_ptx!` to pick up. For the first of these it also makes machine code, if it
    /// [finds ptxas](crate::toolchain::find_ptxas).
    ///
    /// The files are `$OUT_DIR/<package>.<arch>.ptx`. Cargo runs the script again when one of their
    /// sources changes.
    ///
    /// If the kernels do not compile, the error appears at the macro, where an editor shows it.
    /// In a package that uses neither macro, and for any other error, this prints it and ends
    /// the script.
    pub fn embed(mut self) {
        let outcome = match env::var_os("OUT_DIR").map(PathBuf::from) {
            Some(out_dir) => {
                self.try_embed(&out_dir).or_else(|error| self.pass_on(error, &out_dir))
            }
            None => Err(Error::Invalid("`embed` is for build.rs: use `build` here".to_owned())),
        };
        if let Err(error) = outcome {
            // Cargo shows the first where it reports the failure, and the second in full.
            println!("cargo::warning=the kernels were not built: the reason is under `stderr`");
            eprintln!("{error}");
            process::exit(1);
        }
    }

    fn file(&self, out_dir: &Path, ending: &str) -> PathBuf {
        out_dir.join(format!("{}.{ending}", self.package))
    }

    /// Leaves an error in the kernels for `include_ptx!` to raise.
    fn pass_on(&self, error: Error, out_dir: &Path) -> Result<(), Error> {
        if !matches!(error, Error::Compile { .. }) || !included::is_used(&self.package) {
            return Err(error);
        }
        for file in self.archs.iter().map(|arch| self.file(out_dir, &format!("{arch}.ptx"))) {
            if file.exists() {
                fs::remove_file(&file).at(&file)?;
            }
        }
        println!("cargo::warning=the kernels were not built: `include_ptx!` gives the reason");
        // The sources are not known. Cargo runs the script every time for a file that is not there.
        println!("cargo::rerun-if-changed={}", self.file(out_dir, "absent").display());
        write_if_changed(&self.file(out_dir, "builds.rs"), "&[]")?;
        write_if_changed(&self.file(out_dir, "ptx.rs"), &included::failure(&error))
    }

    fn try_embed(&mut self, out_dir: &Path) -> Result<(), Error> {
        if self.archs.is_empty() {
            return Err(Error::Invalid(
                "`archs` is empty: name at least one architecture".to_owned(),
            ));
        }
        if env::var_os("PTXKIT_INSTALL").is_some_and(|value| value == "1")
            && env::var_os("DOCS_RS").is_none()
        {
            crate::toolchain::ensure_rust_src()?;
        }
        self.target_dir.get_or_insert_with(|| shared_target_dir(out_dir));
        let features = env::var("CARGO_CFG_FEATURE").unwrap_or_default();
        let features: Vec<String> = features.split(',').map(str::to_owned).collect();
        self.script = Some(Script { out_dir: out_dir.to_owned(), features: features.clone() });

        println!("cargo::rerun-if-env-changed=DOCS_RS");
        // docs.rs has no way to build them. And if a crate holds both kernels and this script, the
        // build for the GPU runs the script again.
        if env::var_os("DOCS_RS").is_some() || env::var_os("TARGET").is_some_and(|to| to == TARGET)
        {
            write_if_changed(&self.file(out_dir, "builds.rs"), "&[]")?;
            return write_if_changed(&self.file(out_dir, "ptx.rs"), "&[]");
        }
        let project = Project::find(self)?;
        let mut sharing = Sharing::find(self, &project, &features)?;
        let mut directives = BTreeSet::new();
        let mut files = Vec::new();
        for &arch in &self.archs {
            let ptx = sharing.build(&self.file(out_dir, "refused"), |extras| {
                self.build_in(&project, arch, extras)
            })?;
            let file = self.file(out_dir, &format!("{arch}.ptx"));
            write_if_changed(&file, ptx.text())?;
            // Any manifest of the project may turn on a feature.
            let local = project.metadata.packages.iter().filter(|package| package.source.is_none());
            let manifests = local.map(|package| package.manifest_path.as_std_path());
            // What this script wrote is newer than its start, and would look changed.
            let sources = ptx
                .sources()
                .iter()
                .map(PathBuf::as_path)
                .chain(manifests)
                .filter(|it| !it.starts_with(out_dir));
            directives
                .extend(sources.map(|source| format!("rerun-if-changed={}", source.display())));
            let variables = ptx.variables.iter().map(String::as_str).chain([llvm::VARIABLE]);
            directives.extend(variables.map(|name| format!("rerun-if-env-changed={name}")));
            directives.extend(
                ptx.warnings().iter().map(|text| format!("warning={}", text.replace('\n', " "))),
            );
            files.push((file, ptx));
        }
        directives.extend(sharing.warning().map(|text| format!("warning={text}")));
        directives.iter().for_each(|directive| println!("cargo::{directive}"));
        write_if_changed(&self.file(out_dir, "builds.rs"), &self.builds(&files)?)?;
        write_if_changed(
            &self.file(out_dir, "ptx.rs"),
            &included::list(&self.package, &files, &sharing.barred()),
        )
    }

    /// `files` has the PTX of each architecture.
    fn builds(&self, files: &[(PathBuf, Ptx)]) -> Result<String, Error> {
        let mut ptxas = None;
        if included::wants_cubins(&self.package) {
            println!("cargo::rerun-if-env-changed={}", toolchain::PTXAS_VARIABLE);
            println!("cargo::rerun-if-env-changed=CUDA_PATH");
            ptxas = toolchain::find_ptxas()?;
        }
        let describe = |(&arch, (file, ptx)): (_, &(PathBuf, Ptx))| {
            // An assembler that is older than the PTX is no reason to stop.
            let cubin = ptxas.as_ref().and_then(|ptxas| {
                let warn = |error: &Error| {
                    let why = error.to_string().replace('\n', " ");
                    println!(
                        "cargo::warning=a card will compile the PTX for {arch} itself, since {why}"
                    );
                };
                Cubin::assemble(ptxas, file, arch).inspect_err(warn).ok()
            });
            builds::describe(ptx.text(), cubin.as_ref())
        };
        Ok(format!("&[{}]", self.archs.iter().zip(files).map(describe).collect::<String>()))
    }
}

/// A folder that the debug, release and check builds share, so that kernels are compiled once.
fn shared_target_dir(out_dir: &Path) -> PathBuf {
    let target = out_dir.ancestors().find(|folder| folder.join("CACHEDIR.TAG").is_file());
    target.unwrap_or(out_dir).join("ptxkit")
}

pub fn write_if_changed(path: &Path, text: &str) -> Result<(), Error> {
    match fs::read_to_string(path) {
        Ok(old) if old == text => Ok(()),
        _ => fs::write(path, text).at(path),
    }
}
