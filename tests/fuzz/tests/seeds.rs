//! Fixed seeds, and proof that the checks can fail.

use std::ops::Range;
use std::path::{Path, PathBuf};

use ptxkit_build::{Arch, toolchain};
use ptxkit_fuzz::{Campaign, Kernel, Step, Workshop, run_and_compare};
use ptxkit_host::Device;
use ptxkit_host::sim::Settings;

/// Its kernel adds floats.
const ADDING_SEED: u64 = 72;

fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn scratch() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("fuzz")
}

fn campaign(seeds: Range<u64>) -> Campaign {
    Campaign { checkout: checkout(), scratch: scratch(), seeds, arch: None, bundle: None }
}

#[test]
fn fixed_seeds_compute_what_they_do_on_the_host() {
    let summary = campaign(24..72).run().unwrap();
    assert_eq!(summary.to_string(), "48 passed, 0 failed");
}

#[test]
fn a_changed_instruction_is_traced_to_its_expression() {
    toolchain::ensure_rust_src().unwrap();
    let workshop = Workshop::claim(&checkout(), &scratch()).unwrap();
    let kernels = [Kernel::generate(ADDING_SEED)];
    let expected = workshop.reference(&kernels).unwrap().unwrap();
    let ptx = workshop.build(&kernels, Arch::SM_80).unwrap().unwrap();
    let compare = |ptx: &str| {
        let module = Device::simulator(Settings::default()).load(ptx).unwrap();
        // SAFETY: the module is on the simulator.
        unsafe { run_and_compare(&module, &kernels[0], &expected[0]) }
    };
    compare(&ptx).unwrap();

    assert!(ptx.contains("add.rn.f"), "the generator has changed: choose another `ADDING_SEED`");
    let fault = compare(&ptx.replace("add.rn.f", "sub.rn.f")).unwrap_err();
    assert_eq!(fault.step, Step::Compare, "{fault}");
    let origin =
        fault.details.lines().find_map(|line| line.strip_prefix("it comes from: ")).unwrap();
    assert!(origin.contains(" + ") && kernels[0].source.contains(origin), "{fault}");
}

/// Without the feature `gpu`, a bundle's `run` uses the simulator.
#[cfg(not(feature = "gpu"))]
#[test]
fn a_bundle_passes_until_it_is_damaged() {
    use std::fs;
    use std::process::Command;

    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let run = folder.path().join("run");
    // A copy could still be open in a child that another test is starting, and then would not run.
    fs::hard_link(env!("CARGO_BIN_EXE_run-fuzz"), &run).unwrap();
    let status = || Command::new(&run).output().unwrap().status.code();
    assert_eq!(status(), Some(2));

    let bundle = Some(ptxkit_fuzz::bundle::Bundle(folder.path().to_owned()));
    let arch = Some(Arch::SM_80);
    Campaign { bundle, arch, ..campaign(ADDING_SEED..ADDING_SEED + 1) }.run().unwrap();
    assert_eq!(status(), Some(0));

    let file = folder.path().join(format!("{ADDING_SEED}.sm_80.expected"));
    let mut expected = fs::read(&file).unwrap();
    *expected.last_mut().unwrap() ^= 1;
    fs::write(&file, expected).unwrap();
    assert_eq!(status(), Some(1));
}
