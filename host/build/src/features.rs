//! Gives the GPU the features that the host has, in the crates that both build.
//!
//! The kernels are a build of their own, so cargo does not unify their features with the host's.

use std::collections::{BTreeMap, BTreeSet};
use std::env;

use cargo_metadata::{DependencyKind, Package};
use serde_json::json;

use crate::project::{self, Project};
use crate::sysroot::TARGET;
use crate::{Builder, Error, toolchain};

/// The features that are on, for each name and version.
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

/// A feature, and all that it turns on. Those of dependencies are written `dependency/feature`.
fn implied<'a>(package: &'a Package, feature: &'a str) -> BTreeSet<&'a str> {
    let (mut all, mut next) = (BTreeSet::new(), vec![feature]);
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

impl Feature<'_> {
    fn needs_std(self) -> bool {
        implied(self.package, self.name)
            .iter()
            .any(|it| matches!(it.rsplit('/').next(), Some("std" | "alloc")))
    }

    /// Its name for `--features`, which reaches only a member of the workspace and what that names.
    fn spelling(self, project: &Project) -> Option<String> {
        let Project { kernels, metadata, .. } = project;
        if !metadata.workspace_members.contains(&kernels.id) {
            return None;
        } else if self.package.id == kernels.id {
            return Some(self.name.to_owned());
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
    withheld: Vec<Feature<'a>>,
}

impl<'a> Sharing<'a> {
    /// `enabled` are the features of the build script's package.
    pub fn find(
        builder: &'a Builder,
        project: &'a Project,
        enabled: &[String],
    ) -> Result<Self, Error> {
        let Project { kernels, metadata, .. } = project;
        let on_gpu = tree(
            project,
            kernels,
            &[&project.feature_arguments[..], &[format!("--target={TARGET}")]].concat(),
        )?;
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
            !it.needs_std() && (it.spelling(project).is_some() || it.is_only_a_cfg(project))
        };
        let (passed, withheld) = missing.into_iter().partition(can_pass);
        let given = on_gpu.get(&key(kernels)).cloned().unwrap_or_default();
        Ok(Self { builder, project, given, passed, withheld })
    }

    fn arguments(&self, features: &[Feature<'_>]) -> Vec<String> {
        let (mut arguments, mut flags) = (Vec::new(), BTreeMap::<&str, BTreeSet<String>>::new());
        for feature in features {
            match feature.spelling(self.project) {
                Some(spelling) => arguments.push(format!("--features={spelling}")),
                None => {
                    let own = implied(feature.package, feature.name)
                        .into_iter()
                        .filter(|it| !it.contains(['/', ':']));
                    flags
                        .entry(&feature.package.name)
                        .or_default()
                        .extend(own.map(|it| format!("--cfg=feature={it:?}")));
                }
            }
        }
        arguments.extend((!flags.is_empty()).then(|| "-Zprofile-rustflags".to_owned()));
        // A list of strings in JSON is the same in TOML.
        let settings = flags.iter().map(|(name, flags)| {
            format!("--config=profile.ptxkit.package.{name}.rustflags={}", json!(flags))
        });
        arguments.into_iter().chain(settings).collect()
    }

    /// Runs `build` with cargo's arguments for as many of the features as it succeeds with.
    pub fn build<T>(&mut self, build: impl Fn(&[String]) -> Result<T, Error>) -> Result<T, Error> {
        match build(&self.arguments(&self.passed)) {
            Err(Error::Compile { .. }) if !self.passed.is_empty() => {}
            outcome => return outcome,
        }
        let mut built = build(&[])?;
        for feature in std::mem::take(&mut self.passed) {
            self.passed.push(feature);
            match build(&self.arguments(&self.passed)) {
                Ok(with_it) => built = with_it,
                Err(Error::Compile { .. }) => self.withheld.extend(self.passed.pop()),
                Err(other) => return Err(other),
            }
        }
        Ok(built)
    }

    pub fn warning(&self) -> Option<String> {
        let names: Vec<String> =
            self.withheld.iter().map(|it| format!("`{}/{}`", it.package.name, it.name)).collect();
        (!names.is_empty()).then(|| {
            format!(
                "the host has features that the GPU cannot be given: {}. If the kernels do not depend on \
                 them, name them in `Builder::host_only`",
                names.join(", ")
            )
        })
    }

    /// The kernel crate's features that the GPU lacks, and that the host must therefore not have.
    pub fn barred(&self) -> Vec<&'a str> {
        let kernels = &self.project.kernels;
        let own = self.passed.iter().filter(|it| it.package.id == kernels.id).map(|it| it.name);
        let names = || kernels.features.keys().map(String::as_str);
        let host_only =
            names().filter(|name| *name == "std" || self.builder.is_host_only(&kernels.name, name));
        let allowed: BTreeSet<&str> =
            own.chain(host_only).flat_map(|name| implied(kernels, name)).collect();
        names()
            .filter(|name| {
                *name != "default" && !allowed.contains(name) && !self.given.contains(*name)
            })
            .collect()
    }
}
