//! Finds the kernel crate, and the project in which cargo resolves its dependencies.
//!
//! The PTX and the host's typed handles must come from the same source with the same features. So a
//! build script that runs for a dependency looks for the project that is being built, whose lock
//! file and patches chose that source.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use cargo_metadata::{Dependency, DependencyKind, Metadata, MetadataCommand, Package};

use crate::error::At;
use crate::sysroot::TARGET;
use crate::{Builder, Error, outer, packaged, toolchain};

pub struct Project {
    pub manifest: PathBuf,
    pub metadata: Metadata,
    pub kernels: Package,
    /// The arguments that select the kernel crate's features.
    pub feature_arguments: Vec<String>,
}

/// What the host crate asks of the kernel crate.
pub struct Request {
    pub dependency: Dependency,
    pub features: BTreeSet<String>,
}

impl Project {
    pub fn find(builder: &Builder) -> Result<Self, Error> {
        let own = builder.manifest()?;
        let Some(script) = builder.script.as_ref().filter(|_| builder.manifest.is_none()) else {
            return Self::at(builder, &own, &[]);
        };
        for outer in outer_manifests(&script.out_dir) {
            if let Ok(project) = Self::at(builder, &outer, &["--locked"])
                && package_at(&project.metadata, &own).is_some()
            {
                return Ok(project);
            }
        }
        if !packaged::is_packaged(&own) {
            return Self::at(builder, &own, &[]);
        }
        let declared = metadata(&own, &["--no-deps"])?;
        let request = Request::of(builder, &declared, &own).ok_or_else(|| absent(builder, &own))?;
        let stand_in = packaged::write_project(&own, &request, &script.out_dir)?;
        // What is already downloaded is what the outer build uses.
        Self::at(builder, &stand_in, &["--offline"]).or_else(|_| Self::at(builder, &stand_in, &[]))
    }

    /// The folders whose code is not the user's: `core` and ptxkit itself.
    pub fn library_folders(&self, rust_src: &Path) -> Vec<PathBuf> {
        let is_library =
            |package: &&Package| matches!(package.name.as_str(), "ptxkit" | "cuda_std");
        let ours = self.metadata.packages.iter().filter(is_library);
        let ours = ours.map(|package| package.manifest_path.with_file_name("src").into());
        ours.chain([rust_src.to_owned(), "/rustc".into()]).collect()
    }

    /// The source files, and the other files that decide what becomes of them.
    pub fn with_manifests(&self, mut sources: Vec<PathBuf>) -> Vec<PathBuf> {
        let manifests = self.metadata.packages.iter().map(|package| &package.manifest_path);
        let manifests: Vec<PathBuf> = manifests
            .filter(|manifest| {
                sources.iter().any(|file| file.starts_with(manifest.with_file_name("")))
            })
            .map(PathBuf::from)
            .collect();
        sources.extend(manifests);
        let root = self.metadata.workspace_root.as_std_path();
        sources.extend([root.join("Cargo.toml"), root.join("Cargo.lock")]);
        // Cargo would run the script every time for a file that is not there.
        sources.retain(|path| path.exists());
        sources.sort();
        sources.dedup();
        sources
    }

    fn at(builder: &Builder, manifest: &Path, options: &[&str]) -> Result<Self, Error> {
        let metadata = metadata(manifest, options)?;
        let name = &builder.package;
        let mut matches = metadata.packages.iter().filter(|package| package.name == *name);
        let kernels = matches.next().ok_or_else(|| absent(builder, manifest))?.clone();
        if let Some(second) = matches.next() {
            return Err(Error::Invalid(format!(
                "the project has two packages named `{name}`, {} and {}: depend on only one",
                kernels.id, second.id
            )));
        }
        let feature_arguments = feature_arguments(builder, &metadata, &kernels)?;
        Ok(Self { manifest: manifest.to_owned(), metadata, kernels, feature_arguments })
    }
}

impl Request {
    /// `None` unless the package of `manifest` depends on the kernel crate.
    fn of(builder: &Builder, metadata: &Metadata, manifest: &Path) -> Option<Self> {
        let host = package_at(metadata, manifest)?;
        let declarations = host.dependencies.iter().filter(|entry| entry.name == builder.package);
        let dependency = declarations.min_by_key(|entry| {
            (
                entry.kind != DependencyKind::Normal,
                entry.target.is_some(),
                entry.uses_default_features,
            )
        })?;
        let key = dependency.rename.as_ref().unwrap_or(&dependency.name);

        let enabled = builder.script.iter().flat_map(|script| &script.features);
        let passed_on = enabled.filter_map(|name| host.features.get(name)).flatten();
        let passed_on = passed_on.filter_map(|entry| {
            let (to, feature) = entry.split_once('/')?;
            (to.trim_end_matches('?') == key).then(|| feature.to_owned())
        });
        let asked = passed_on.chain(dependency.features.clone());
        let asked = asked.filter(|feature| !builder.is_host_only(&builder.package, feature));
        let features = asked.chain(builder.features.clone());
        Some(Self { dependency: dependency.clone(), features: features.collect() })
    }
}

fn feature_arguments(
    builder: &Builder,
    metadata: &Metadata,
    kernels: &Package,
) -> Result<Vec<String>, Error> {
    let request = Request::of(builder, metadata, &builder.manifest()?);
    let kind = request.as_ref().map(|request| request.dependency.kind);
    let (features, has_default) = match request {
        // The host may have another declaration. `Sharing` passes on what it really has.
        Some(request) if request.dependency.target.is_some() && builder.script.is_some() => {
            (builder.features.iter().cloned().collect(), request.dependency.uses_default_features)
        }
        Some(request) => (request.features, request.dependency.uses_default_features),
        None => (builder.features.iter().cloned().collect(), true),
    };
    if metadata.workspace_members.contains(&kernels.id) {
        let named = features.iter().map(|feature| format!("--features={feature}"));
        return Ok(named.chain((!has_default).then(|| "--no-default-features".into())).collect());
    }
    if kind.is_some_and(|kind| kind != DependencyKind::Normal) {
        return Err(Error::Invalid(format!(
            "cargo cannot build `{}` by itself: move it to [dependencies], or make it a member of \
             the workspace",
            builder.package
        )));
    }
    // Cargo takes no features for another package: it has those that the manifests give it.
    let nodes = metadata.resolve.iter().flat_map(|resolve| &resolve.nodes);
    let resolved = nodes.filter(|node| node.id == kernels.id).flat_map(|node| &node.features);
    let resolved: Vec<&str> = resolved.map(|feature| feature.as_str()).collect();
    match features.iter().find(|feature| !resolved.contains(&feature.as_str())) {
        None => Ok(Vec::new()),
        Some(feature) => Err(Error::Invalid(format!(
            "`{}` is outside the workspace, so cargo cannot turn on its feature `{feature}` for \
             the GPU: add `features = [\"{feature}\"]` to its line in [dependencies], or make it \
             a member of the workspace",
            builder.package
        ))),
    }
}

fn absent(builder: &Builder, manifest: &Path) -> Error {
    Error::Invalid(format!(
        "there is no package `{}` in the project at {}: add the kernel crate to its \
         [dependencies], for every target and not as optional, and give `Builder::new` the \
         package's name",
        builder.package,
        manifest.display()
    ))
}

pub fn package_at<'a>(metadata: &'a Metadata, manifest: &Path) -> Option<&'a Package> {
    let manifest = manifest.canonicalize().ok()?;
    let is_it =
        |package: &&Package| package.manifest_path.canonicalize().is_ok_and(|p| p == manifest);
    metadata.packages.iter().find(is_it)
}

/// The projects that may be building this script's package, the likeliest first. Cargo does not
/// say, but it is usually above the target folder, or else above where the shell is.
fn outer_manifests(out_dir: &Path) -> Vec<PathBuf> {
    let entry = format!("name = \"{}\"", env::var("CARGO_PKG_NAME").unwrap_or_default());
    let lists_us = |folder: &&Path| {
        fs::read_to_string(folder.join("Cargo.lock")).is_ok_and(|lock| lock.contains(&entry))
    };
    let shell = env::var_os("PWD").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let starts = [Some(out_dir), shell.as_deref()].into_iter().flatten();
    let folders = starts.filter_map(|start| start.ancestors().find(lists_us));
    let mut manifests: Vec<PathBuf> = folders.map(|folder| folder.join("Cargo.toml")).collect();
    manifests.dedup();
    manifests
}

fn metadata(manifest: &Path, options: &[&str]) -> Result<Metadata, Error> {
    fs::metadata(manifest).at(manifest)?;
    let mut command = cargo("metadata", manifest);
    // Packages for other platforms need not be downloaded.
    command.args(["--format-version=1", "--filter-platform", TARGET]).args(options);
    MetadataCommand::parse(toolchain::capture(&mut command)?).map_err(|cause| Error::Command {
        command: "cargo metadata".to_owned(),
        output: cause.to_string(),
    })
}

/// Cargo, without what a surrounding cargo, clippy or rust-analyzer set for the host's build.
pub fn cargo(subcommand: &str, manifest: &Path) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.args([subcommand, "--manifest-path"]).arg(manifest);
    // The folder decides which `.cargo/config.toml` applies. Under cargo, it cannot pick another
    // toolchain than the one that compiles `core`.
    if let (Some(folder), Some(_)) = (manifest.parent(), env::var_os("CARGO")) {
        command.current_dir(folder);
    }
    let prefixes = ["CARGO_CFG_", "CARGO_FEATURE_", "CLIPPY_ARGS", "CARGO_INCREMENTAL", "OUT_DIR"];
    for (name, _) in env::vars_os() {
        if prefixes.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            command.env_remove(name);
        }
    }
    if *outer::IS_OFFLINE {
        command.env("CARGO_NET_OFFLINE", "true");
    }
    // An empty value also overrides the configuration files.
    for name in ["RUSTC_WORKSPACE_WRAPPER", "RUSTC_WRAPPER", "CARGO_ENCODED_RUSTFLAGS"] {
        command.env(name, "");
    }
    command
}
