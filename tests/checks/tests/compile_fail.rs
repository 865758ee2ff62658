//! Each file under `compile_fail` is built for the GPU, and must fail with the errors that it names.
//!
//! `//~ TEXT` expects an error with that text that points at its own line, and `//@ error: TEXT` one
//! that points anywhere. No error may have the text of `//@ never: TEXT`, or show the source of `core`.
//! `//@ arch: sm_80` replaces sm_90a. A host build would pass every gate.

use std::fs;
use std::path::Path;
use std::sync::Mutex;

use libtest_mimic::{Arguments, Failed, Trial};
use ptxkit_build::{Builder, Error, toolchain};
use ptxkit_test_tools::workspace::root;

/// The cases take turns in one package, so that they share the build of `ptxkit`.
static PACKAGE: Mutex<()> = Mutex::new(());

fn errors_of(case: &Path, arch: &str) -> Result<String, Failed> {
    let _turn = PACKAGE.lock();
    let package = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compile_fail");
    fs::create_dir_all(package.join("src"))?;
    let device = root().join("device");
    let manifest = format!(
        "[workspace]\n[package]\nname = 'case'\nedition = '2024'\n[dependencies]\nptxkit.path = {device:?}\n"
    );
    fs::write(package.join("Cargo.toml"), manifest)?;
    fs::copy(root().join("Cargo.lock"), package.join("Cargo.lock"))?;
    fs::write(
        package.join("src/lib.rs"),
        format!("#![no_std]\n#[path = {case:?}]\npub mod case;\n"),
    )?;
    toolchain::ensure_rust_src()?;
    let builder = Builder::new("case").manifest_path(package.join("Cargo.toml"));
    match builder.build(arch.parse()?) {
        Err(error @ (Error::Compile { .. } | Error::Invalid(_))) => Ok(error.to_string()),
        Err(other) => Err(other.into()),
        Ok(_) => Err("it compiles".into()),
    }
}

fn run(case: &Path) -> Result<(), Failed> {
    let source = fs::read_to_string(case)?;
    let setting =
        |name: &str| source.lines().find_map(|line| line.strip_prefix(&format!("//@ {name}: ")));
    let errors = errors_of(case, setting("arch").unwrap_or("sm_90a"))?;
    if let Some(text) =
        setting("never").into_iter().chain(["core/src/panic"]).find(|text| errors.contains(text))
    {
        return Err(format!("an error says {text:?}\n{errors}").into());
    }
    let mut expected = Vec::new();
    for (number, line) in (1..).zip(source.lines()) {
        expected.extend(line.strip_prefix("//@ error: ").map(|text| (text, String::new())));
        expected.extend(
            line.split_once("//~ ")
                .map(|(_, text)| (text, format!("{}:{number}:", case.display()))),
        );
    }
    if expected.is_empty() {
        return Err(format!("the case expects nothing, and gives:\n{errors}").into());
    }
    for (text, place) in expected {
        if !errors.split("\nerror").any(|error| error.contains(text) && error.contains(&place)) {
            return Err(format!("no error says {text:?} {place}\n{errors}").into());
        }
    }
    Ok(())
}

fn main() -> std::io::Result<()> {
    let mut trials = Vec::new();
    for family in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("compile_fail"))? {
        let family = family?;
        for case in fs::read_dir(family.path())? {
            let case = case?.path();
            let name = format!(
                "{}::{}",
                family.file_name().display(),
                case.file_stem().unwrap_or_default().display()
            );
            trials.push(Trial::test(name, move || run(&case)));
        }
    }
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
