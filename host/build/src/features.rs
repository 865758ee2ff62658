//! Gives the GPU the features that the host has, in the crates that both build.
//!
//! The kernels are a build of their own, so cargo does not unify their features with the host's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{env, fmt, fs};

use cargo_metadata::{DependencyKind, Package};
use serde_json::json;

use crate::project::{self, Project};
use crate::script::write_if_changed;
use crate::sysroot::TARGET;
use crate::{Builder, Error, toolchain};

/// The features that are on, for each name and version.
/// What a build gets beyond the features that the manifests ask for.
#[derive(Default)]
pub struct Extras {
    /// As the kernel crate's manifest would name them.
    pub features: Vec<String>,
    /// For the packages whose features cargo cannot be asked for.
    pub flags: BTreeMap<String, BTreeSet<String>>,
}

impl Extras {
    pub fn cargo_arguments(&self) -> impl Iterator<Item = String> {
        let features = self.features.iter().map(|feature| format!("--features={feature}"));
        // A list of strings in JSON is the same in TOML.
        let settings = self.flags.iter().map(|(name, flags)| {
            format!("--config=profile.ptxkit.package.{name}.rustflags={}", json!(flags))
        });
        features
            .chain((!self.flags.is_empty()).then(|| "-Zprofile-rustflags".to_owned()))
            .chain(settings)
    }
}

type Tree = BTreeMap<(String, String), BTreeSet<String>>;

fn tree(project: &Project, root: &Package, arguments: &[String]) -> Result<Tree, Error> {
    let mut command = project::cargo("tree", &project.manifest);
    command.args(["--package", &root.id.repr, "--edges=normal,no-proc-macro", "--prefix=none"]);
    let text =
        toolchain::capture(command.args(["--format={f}|{p}", "--color=never"]).args(arguments))?;
    let entry = |line: &str| {
        let (features, package) = line.split_once('|')?;
        let (name, version) = package.split_once(" v")?;
        let features = features.split_terminator(',').map(str::to_owned).collect();
        Some(((name.to_owned(), version.split(' ').next()?.to_owned()), features))
    };
    Ok(text.lines().filter_map(entry).collect())
}

/// The crates that are built for the GPU.
pub fn on_gpu(project: &Project) -> Result<Tree, Error> {
    tree(
        project,
        &project.kernels,
        &[&project.feature_arguments[..], &[format!("--target={TARGET}")]].concat(),
    )
}

/// A feature, and all that it turns on. Those of dependencies are written `dependency/feature`.
fn implied<'a>(package: &'a Package, feature: &'a str) -> BTreeSet<&'a str> {
    let mut all = BTreeSet::new();
    let mut next = vec![feature];
    while let Some(feature) = next.pop() {
        if all.insert(feature) {
            next.extend(package.features.get(feature).into_iter().flatten().map(String::as_str));
        }
    }
    all
}

/// One that the host has, and that the kernel crate's manifest does not give the GPU.
#[derive(Clone, Copy)]
struct Feature<'a> {
    package: &'a Package,
    name: &'a str,
}

impl fmt::Display for Feature<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.package.name, self.name)
    }
}

impl Feature<'_> {
    fn needs_std(self) -> bool {
        implied(self.package, self.name)
            .iter()
            .any(|it| matches!(it.rsplit('/').next(), Some("std" | "alloc")))
    }

    /// Its name for `--features`, which reaches only a member of the workspace and what that names.
    fn spelling(self, builder: &Builder, project: &Project) -> Option<String> {
        let Project { kernels, metadata, .. } = project;
        if !metadata.workspace_members.contains(&kernels.id) {
            return None;
        } else if self.package.id == kernels.id {
            return Some(self.name.to_owned());
        } else if builder.rust_cuda.is_some() {
            return None;
        }
        let mut direct = kernels.dependencies.iter().filter(|it| it.kind == DependencyKind::Normal);
        let entry = direct
            .find(|it| it.name == *self.package.name && it.req.matches(&self.package.version))?;
        Some(format!("{}/{}", entry.rename.as_ref().unwrap_or(&entry.name), self.name))
    }

    /// Whether a `--cfg` flag does all that the feature does.
    fn is_only_a_cfg(self, project: &Project) -> bool {
        let is_alone =
            project.metadata.packages.iter().filter(|it| it.name == self.package.name).count() == 1;
        is_alone && !self.package.targets.iter().any(|target| target.is_custom_build())
    }
}

pub struct Sharing<'a> {
    builder: &'a Builder,
    project: &'a Project,
    /// The kernel crate's own, before any is passed on.
    given: BTreeSet<String>,
    passed: Vec<Feature<'a>>,
    /// Those that are not worth trying.
    withheld: Vec<Feature<'a>>,
    /// Those that did not build, with the first line of the error.
    refused: Vec<(Feature<'a>, String)>,
}

impl<'a> Sharing<'a> {
    /// `enabled` are the features of the build script's package.
    pub fn find(
        builder: &'a Builder,
        project: &'a Project,
        enabled: &[String],
    ) -> Result<Self, Error> {
        let Project { kernels, metadata, .. } = project;
        let on_gpu = on_gpu(project)?;
        let on_host = project::package_at(metadata, &builder.manifest()?).map(|host| {
            let mut arguments =
                Vec::from_iter(env::var("TARGET").map(|target| format!("--target={target}")));
            if metadata.workspace_members.contains(&host.id) {
                let enabled = Vec::from_iter(
                    enabled.iter().filter(|name| host.features.contains_key(*name)).cloned(),
                );
                arguments.extend([
                    "--no-default-features".to_owned(),
                    format!("--features={}", enabled.join(",")),
                ]);
            }
            tree(project, host, &arguments)
        });
        let on_host = on_host.transpose()?.unwrap_or_default();

        let key = |package: &Package| (package.name.to_string(), package.version.to_string());
        let mut missing = Vec::new();
        for package in &metadata.packages {
            let (Some(gpu), Some(host)) = (on_gpu.get(&key(package)), on_host.get(&key(package)))
            else {
                continue;
            };
            let names =
                package.features.keys().filter(|&name| host.contains(name) && !gpu.contains(name));
            missing.extend(names.map(|name| Feature { package, name }));
        }
        // The kernels may have a panic handler of their own.
        let is_moot = |it: &Feature<'_>| {
            it.name == "default" || (it.package.name == "ptxkit" && it.name == "panic-handler")
        };
        missing.retain(|it| !is_moot(it) && !builder.is_host_only(&it.package.name, it.name));
        let can_pass = |it: &Feature<'_>| {
            !it.needs_std()
                && (it.spelling(builder, project).is_some() || it.is_only_a_cfg(project))
        };
        let (passed, withheld) = missing.into_iter().partition(can_pass);
        let given = on_gpu.get(&key(kernels)).cloned().unwrap_or_default();
        Ok(Self { builder, project, given, passed, withheld, refused: Vec::new() })
    }

    fn extras(&self, features: &[Feature<'_>]) -> Extras {
        let mut extras = Extras::default();
        for feature in features {
            match feature.spelling(self.builder, self.project) {
                Some(spelling) => extras.features.push(spelling),
                None => {
                    let own = implied(feature.package, feature.name)
                        .into_iter()
                        .filter(|it| !it.contains(['/', ':']));
                    let flags = extras.flags.entry(feature.package.name.to_string()).or_default();
                    flags.extend(own.map(|it| format!("--cfg=feature={it:?}")));
                }
            }
        }
        extras
    }

    /// Runs `build` with cargo's arguments for as many of the features as it succeeds with.
    ///
    /// The file `refused` lists those that failed the last time. Trying them last saves many builds.
    pub fn build<T>(
        &mut self,
        refused: &Path,
        build: impl Fn(&Extras) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let listed = fs::read_to_string(refused).unwrap_or_default();
        let was_refused =
            |feature: &mut Feature<'_>| listed.lines().any(|line| line == feature.to_string());
        let is_shared = |feature: &mut Feature<'_>| feature.package.id != self.project.kernels.id;
        let mut doubtful: Vec<Feature<'_>> = self.passed.extract_if(.., was_refused).collect();
        let mut outcome = build(&self.extras(&self.passed));
        if matches!(outcome, Err(Error::Compile { .. })) && self.passed.iter_mut().any(is_shared) {
            doubtful.extend(self.passed.extract_if(.., is_shared));
            outcome = build(&self.extras(&self.passed));
        }
        let mut built = outcome.map_err(|error| self.with_own_features(error))?;
        for feature in doubtful {
            self.passed.push(feature);
            match build(&self.extras(&self.passed)) {
                Ok(with_it) => built = with_it,
                Err(Error::Compile { diagnostics, .. }) => {
                    self.passed.pop();
                    self.refused
                        .push((feature, diagnostics.lines().next().unwrap_or_default().to_owned()));
                }
                Err(other) => return Err(other),
            }
        }
        let names: Vec<String> =
            self.refused.iter().map(|(feature, _)| feature.to_string()).collect();
        write_if_changed(refused, &names.join("\n"))?;
        Ok(built)
    }

    fn with_own_features(&self, error: Error) -> Error {
        self.passed.iter().fold(error, |error, feature| {
            error.noting(&format!("`{feature}` is on since the host has it; `Builder::host_only` would keep it from the GPU"))
        })
    }

    pub fn warning(&self) -> Option<String> {
        let refused = self.refused.iter().map(|(feature, error)| format!("`{feature}` ({error})"));
        let names: Vec<String> =
            self.withheld.iter().map(|feature| format!("`{feature}`")).chain(refused).collect();
        (!names.is_empty()).then(|| {
            format!(
                "the host has features that the GPU cannot be given: {}. If the kernels do not depend on \
                 them, name them in `Builder::host_only`",
                names.join(", ")
            )
        })
    }

    /// The kernel crate's features that the GPU lacks, and that the host must therefore not have. With
    /// each come the host's own features that bring it along, and so excuse it.
    pub fn barred(&self) -> Vec<(&'a str, Vec<&'a str>)> {
        let kernels = &self.project.kernels;
        let own = self.passed.iter().filter(|it| it.package.id == kernels.id);
        let passed: BTreeSet<&str> = own.flat_map(|it| implied(kernels, it.name)).collect();
        let names = || kernels.features.keys().map(String::as_str);
        let is_host_only =
            |name: &&str| *name == "std" || self.builder.is_host_only(&kernels.name, name);
        let is_on =
            |name: &&str| *name == "default" || passed.contains(name) || self.given.contains(*name);
        let excuses = |name: &str| {
            names().filter(is_host_only).filter(|it| implied(kernels, it).contains(name)).collect()
        };
        names()
            .filter(|name| !is_on(name) && !is_host_only(name))
            .map(|name| (name, excuses(name)))
            .collect()
    }
}
