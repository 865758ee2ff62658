//! The crate that `cuda_builder` is given. It is a `cdylib` around the kernel crate, so that one need not be,
//! and its profile carries our flags, since `cuda_builder` overrides `RUSTFLAGS`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::error::At;
use crate::features::{self, Extras};
use crate::project::Project;
use crate::script::write_if_changed;
use crate::sysroot::hash_of;
use crate::{Arch, Builder, Error};

const RUSTFLAGS: &[&str] = &[
    "--cfg=ptxkit_finishes",
    // `cuda_builder` adds a second `no_std`.
    "-Aunused_attributes",
    // With `line-tables-only` the back end fails on the types of `core`.
    "-Cdebuginfo=1",
    "-Csymbol-mangling-version=v0",
    // Each `shared!` is told from the others by the address of a function.
    "-Zmerge-functions=disabled",
    // This pass copies barriers into branches.
    "-Zmir-enable-passes=-JumpThreading",
];

/// For the wrapper alone, with which libnvvm runs.
const OWN_RUSTFLAGS: &[&str] = &[
    // The whole module gets this kind of debug information, and any other would slow its code.
    "-Cdebuginfo=line-tables-only",
    // Rust rounds `a * b + c` twice.
    "-Cllvm-args=-fma=0",
];

/// A string in JSON is the same in TOML, and so is a list of them.
fn folder_of(package: &cargo_metadata::Package) -> serde_json::Value {
    json!(package.manifest_path.parent())
}

/// What the project's `[patch]` tables have done, for a project that is not a part of it.
fn patches(project: &Project) -> BTreeSet<String> {
    let metadata = &project.metadata;
    let mut patches = BTreeSet::new();
    for node in metadata.resolve.iter().flat_map(|resolve| &resolve.nodes) {
        let used = || node.dependencies.iter().map(|id| &metadata[id]);
        for entry in &metadata[&node.id].dependencies {
            let Some(source) = entry.source.as_ref().map(ToString::to_string) else { continue };
            let mut found = used()
                .filter(|it| *it.name == entry.name && entry.req.matches(&it.version))
                .peekable();
            let first = found.peek().copied();
            let is_as_declared =
                found.any(|it| it.source.as_ref().is_some_and(|it| it.repr.starts_with(&source)));
            if let Some(package) = first.filter(|_| !is_as_declared) {
                let address = source.trim_start_matches("registry+").trim_start_matches("git+");
                let address = json!(address.split('?').next());
                patches.insert(format!(
                    "{address}.{} = {{ path = {} }}\n",
                    entry.name,
                    folder_of(package)
                ));
            }
        }
    }
    patches
}

fn manifest(
    builder: &Builder,
    project: &Project,
    name: &str,
    features: &BTreeSet<String>,
    extras: &Extras,
) -> String {
    let flags = Vec::from_iter(
        RUSTFLAGS.iter().copied().chain(builder.rustflags.iter().map(String::as_str)),
    );
    let with = |more: &mut dyn Iterator<Item = &str>| {
        json!(Vec::from_iter(
            flags.iter().copied().map(str::to_owned).chain(more.map(str::to_owned))
        ))
    };
    let mut text = format!(
        "cargo-features = [\"profile-rustflags\"]\n\n[workspace]\n\n\
         [package]\nname = \"{name}\"\nedition = \"2024\"\n\n\
         [lib]\npath = \"lib.rs\"\ncrate-type = [\"cdylib\"]\n\n\
         [dependencies.kernels]\npackage = \"{}\"\npath = {}\ndefault-features = false\nfeatures = {}\n",
        project.kernels.name,
        folder_of(&project.kernels),
        json!(features),
    );
    let has_cuda_std = project.metadata.packages.iter().any(|it| *it.name == "cuda_std");
    for profile in ["dev", "release"] {
        text += &format!(
            "\n[profile.{profile}]\nopt-level = 3\ncodegen-units = 1\nincremental = false\nstrip = false\n\
             rustflags = {}\nbuild-override.rustflags = []\n",
            json!(flags)
        );
        text +=
            &format!("package.{name}.rustflags = {}\n", with(&mut OWN_RUSTFLAGS.iter().copied()));
        // LLVM 7 verifies whatever has debug information, and some declarations of this crate fail that.
        if has_cuda_std {
            text += &format!(
                "package.cuda_std.rustflags = {}\n",
                with(&mut ["-Cdebuginfo=0"].into_iter())
            );
        }
        for (package, own) in &extras.flags {
            text += &format!(
                "package.{package}.rustflags = {}\n",
                with(&mut own.iter().map(String::as_str))
            );
        }
    }
    text + "\n[patch]\n" + &String::from_iter(patches(project))
}

/// Gives its folder.
pub fn write(
    builder: &Builder,
    project: &Project,
    arch: Arch,
    extras: &Extras,
    target_dir: &Path,
) -> Result<PathBuf, Error> {
    let crates = features::on_gpu(project)?;
    let kernels = &project.kernels;
    let mut features = crates
        .get(&(kernels.name.to_string(), kernels.version.to_string()))
        .cloned()
        .unwrap_or_default();
    features.extend(extras.features.iter().cloned());
    // Cargo gives a `cdylib` the same file in every configuration.
    let name = format!("{}-{arch}-{}", kernels.name, hash_of((&features, &builder.rustflags)));
    let folder = target_dir.join(&name);
    fs::create_dir_all(folder.join(".cargo")).at(&folder)?;
    write_if_changed(
        &folder.join("Cargo.toml"),
        &manifest(builder, project, &name, &features, extras),
    )?;
    write_if_changed(&folder.join("lib.rs"), "extern crate kernels;\n")?;
    write_if_changed(&folder.join(".cargo/config.toml"), "[build]\ntarget-dir = \"../target\"\n")?;

    // Cargo prunes the copy, so a second one shows whether the project's has changed.
    let lock = project.metadata.workspace_root.join("Cargo.lock");
    if let Ok(text) = fs::read_to_string(lock)
        && fs::read_to_string(folder.join("project.lock")).ok().as_ref() != Some(&text)
    {
        write_if_changed(&folder.join("Cargo.lock"), &text)?;
        write_if_changed(&folder.join("project.lock"), &text)?;
    }
    Ok(folder)
}
