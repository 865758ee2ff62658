//! `new`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use toml::{Table, Value};

/// In a file of the template, `project-name` stands for the package's name, and a line `CRATE = "*"` for a
/// dependency on one of [`CRATES`].
const TEMPLATE: [(&str, &str); 7] = [
    ("Cargo.toml", include_str!("../template/manifest.toml")),
    (".cargo/config.toml", include_str!("../template/config.toml")),
    (".gitignore", "/target\n"),
    ("build.rs", include_str!("../template/build.rs")),
    ("src/main.rs", include_str!("../template/main.rs")),
    ("kernels/Cargo.toml", include_str!("../template/kernels.toml")),
    ("kernels/src/lib.rs", include_str!("../template/kernels.rs")),
];

/// Each with its folder in a checkout.
const CRATES: [(&str, &str); 3] =
    [("ptxkit", "device"), ("ptxkit-host", "host"), ("ptxkit-build", "host/build")];

/// Cargo keeps these for its own folders, or Rust for its own crates.
const RESERVED: [&str; 9] =
    ["build", "deps", "examples", "incremental", "alloc", "core", "proc_macro", "std", "test"];

#[derive(clap::Args)]
pub struct Options {
    /// The folder to make, whose name is also the package's
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// Take ptxkit from this checkout [default: the release of this command]
    #[arg(long, value_name = "DIR", conflicts_with = "git")]
    path: Option<PathBuf>,
    /// Take ptxkit from this repository
    #[arg(long, value_name = "URL", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    git: Option<String>,
}

impl Options {
    /// What follows a crate's name in a manifest.
    fn source(&self, folder: &str) -> Result<Value> {
        let table = |key: &str, value: &str| {
            Value::Table(Table::from_iter([(key.to_owned(), value.into())]))
        };
        if let Some(checkout) = &self.path {
            let root = checkout
                .canonicalize()
                .ok()
                .filter(|root| root.join(folder).join("Cargo.toml").is_file());
            let root = root.with_context(|| {
                format!(
                    "{} has no {folder}/Cargo.toml: give --path the top folder of ptxkit",
                    checkout.display()
                )
            })?;
            let path = root.join(folder);
            return Ok(table("path", path.to_str().context("cargo needs a --path that is UTF-8")?));
        }
        Ok(self.git.as_ref().map_or(env!("CARGO_PKG_VERSION").into(), |url| table("git", url)))
    }
}

fn package_name(folder: &Path) -> Result<&str> {
    let name = folder.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_');
    ensure!(
        name.starts_with(|first: char| first.is_ascii_alphabetic()) && name.chars().all(is_allowed),
        "{name:?} cannot name a package: start with a letter, and use only letters, digits, `-` and `_`"
    );
    let as_crate = name.replace('-', "_");
    let is_ours = as_crate == "ptxkit" || as_crate.starts_with("ptxkit_");
    ensure!(
        !is_ours && !RESERVED.contains(&as_crate.as_str()),
        "the name `{name}` is taken: choose another"
    );
    Ok(name)
}

pub fn run(options: &Options) -> Result<()> {
    let folder = &options.folder;
    let name = package_name(folder)?;
    let is_free =
        fs::read_dir(folder).map_or(!folder.exists(), |mut entries| entries.next().is_none());
    ensure!(is_free, "{} exists already: choose another name, or remove it", folder.display());

    let mut dependencies = Vec::new();
    for (package, home) in CRATES {
        dependencies.push((
            format!("{package} = \"*\""),
            format!("{package} = {}\n", options.source(home)?),
        ));
    }
    let fill = |line: &str| match dependencies.iter().find(|(placeholder, _)| placeholder == line) {
        Some((_, dependency)) => dependency.clone(),
        None => {
            let kernels = format!("{name}_kernels").replace('-', "_");
            let pieces =
                line.split("project_name_kernels").map(|piece| piece.replace("project-name", name));
            Vec::from_iter(pieces).join(&kernels) + "\n"
        }
    };
    for (file, template) in TEMPLATE {
        let path = folder.join(file);
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, template.lines().map(fill).collect::<String>()))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    println!("Made {}. In it, `cargo test` runs the kernel on the simulator.", folder.display());
    Ok(())
}
