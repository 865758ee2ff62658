//! The check kernels hold what the device crate declares, and what the project promises.

use std::sync::LazyLock;

use anyhow::{Result, ensure};
use ptxkit_build::Arch;
use ptxkit_test_tools::evidence::{Found, Function, PAGE, absent, declared, page, unused};
use ptxkit_test_tools::kernels::modules;
use ptxkit_test_tools::workspace::root;

static HOPPER: LazyLock<(Vec<Function>, Found)> = LazyLock::new(|| {
    let mut found = Found::default();
    modules(90, "").try_for_each(|module| found.add(module, Arch::SM_90A)).unwrap();
    (declared().unwrap(), found)
});

#[test]
fn the_page_is_current() -> Result<()> {
    let written = std::fs::read_to_string(root().join(PAGE))?.replace("\r\n", "\n");
    ensure!(written == page(&HOPPER.0, &HOPPER.1)?, "{PAGE} is stale: run `cargo xtask evidence`");
    Ok(())
}

#[test]
fn every_declared_form_is_in_a_kernel() -> Result<()> {
    let lines = unused(&HOPPER.0, &HOPPER.1);
    ensure!(lines.is_empty(), "no check kernel has these forms:\n{}", lines.join("\n"));
    Ok(())
}

fn has_required_forms(found: &Found, arch: Arch) -> Result<()> {
    let forms = absent(found, arch);
    ensure!(forms.is_empty(), "the kernels for {arch} lack these forms:\n{}", forms.join("\n"));
    Ok(())
}

/// Builds no more modules than it takes.
fn builds_required_forms(arch: Arch) -> Result<()> {
    let mut found = Found::default();
    for module in modules(arch.sm(), "") {
        if !absent(&found, arch).is_empty() {
            found.add(module, arch)?;
        }
    }
    has_required_forms(&found, arch)
}

#[test]
fn required_on_sm_90a() -> Result<()> {
    has_required_forms(&HOPPER.1, Arch::SM_90A)
}

#[test]
fn required_on_sm_80() -> Result<()> {
    builds_required_forms(Arch::SM_80)
}

#[test]
#[ignore = "it builds the kernels once more, which takes a minute"]
fn required_on_sm_100() -> Result<()> {
    builds_required_forms(Arch::SM_100)
}

#[test]
#[ignore = "it builds the kernels once more, which takes a minute"]
fn required_on_sm_120() -> Result<()> {
    builds_required_forms(Arch::SM_120)
}
