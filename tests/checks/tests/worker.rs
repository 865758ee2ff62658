//! The runner with the simulator's worker: how each kind of failure is reported.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use ptxkit_build::Arch;
use ptxkit_test_tools::protocol::{Job, Selection};
use ptxkit_test_tools::record::Record;
use ptxkit_test_tools::{Supervisor, kernels, workspace};

static PTX: LazyLock<String> =
    LazyLock::new(|| workspace::build(kernels::CORE, Arch::SM_80).unwrap().text().to_owned());

fn supervise(
    worker: &Path,
    ptx: Option<&str>,
    change: impl FnOnce(&mut Supervisor),
) -> (anyhow::Result<bool>, String) {
    let folder = tempfile::Builder::new().prefix("a folder ").tempdir().unwrap();
    if let Some(ptx) = ptx {
        fs::write(folder.path().join("ptxkit-check-kernels.sm_80.ptx"), ptx).unwrap();
    }
    let ptx = folder.path().into();
    let selection = Selection::default();
    let job = Job { ptx, arch: "sm_80".into(), seed: 0, cuda: None, done: 0, selection };
    let patience = Duration::from_secs(600);
    let mut supervisor = Supervisor { worker: worker.into(), job, patience, record: None };
    change(&mut supervisor);
    let mut report = Vec::new();
    let outcome = supervisor.run(&mut report);
    (outcome, String::from_utf8(report).unwrap())
}

fn run_with(
    ptx: Option<&str>,
    filter: &str,
    change: impl FnOnce(&mut Supervisor),
) -> (anyhow::Result<bool>, String) {
    supervise(env!("CARGO_BIN_EXE_check-simulator").as_ref(), ptx, |supervisor| {
        supervisor.job.selection.filter = Some(filter.into());
        change(supervisor);
    })
}

fn run(ptx: Option<&str>, filter: &str, drill: bool) -> (anyhow::Result<bool>, String) {
    run_with(ptx, filter, |supervisor| supervisor.job.selection.drill = drill)
}

#[test]
fn a_driver_that_is_too_old_for_a_group_skips_it() {
    let version = PTX.lines().find(|line| line.starts_with(".version")).unwrap();
    let newer = PTX.replace(version, ".version 8.7");
    let on = |cuda| run_with(Some(&newer), "lanes::masks", |it| it.job.cuda = Some(cuda));
    let (passed, report) = on(12040);
    assert!(passed.unwrap() && report.contains("0 passed, 0 failed, 1 skipped"), "{report}");
    assert!(report.contains("needs driver r570 (CUDA 12.8), and this one is for CUDA 12.4"));
    assert!(on(12080).1.contains("1 passed"));
}

#[test]
fn only_launches_by_checks_that_did_not_fail_are_recorded() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let recorded = |ptx: &str| {
        run_with(Some(ptx), "lanes::masks", |it| it.record = Some(file.path().into())).0.unwrap();
        Record::read(file.path()).unwrap().kernels.len()
    };
    assert_eq!(recorded(&PTX), 1);
    assert_eq!(recorded(&PTX.replace("%lanemask_gt", "%lanemask_ge")), 0);
}

#[test]
fn a_soak_keeps_to_its_group_and_ends_at_a_failure() {
    let soak =
        |filter, seconds| run_with(Some(&PTX), filter, |it| it.job.selection.soak = Some(seconds));
    assert!(soak("lanes::", 1).0.unwrap_err().to_string().contains("in the group `load`"));
    // This build lacks what the first needs, and this folder the kernels of the second.
    let (passed, report) = soak("load::cluster::barrier", 1);
    assert!(passed.unwrap() && report.contains("rounds, none failed"), "{report}");
    let (passed, report) = soak("load::block::mbarrier", 1000);
    assert!(!passed.unwrap() && report.contains("Of 1 rounds, the last one failed"), "{report}");
}

#[test]
fn one_failure_does_not_take_down_the_rest() {
    let (passed, report) = run(Some(&PTX), "", true);
    assert!(!passed.unwrap());
    for text in [
        "device: 32",
        "trap",
        "panicked at",
        "line 4",
        "exit status: 70",
        "1 passed, 6 failed, 0 skipped",
    ] {
        assert!(report.contains(text), "{text}\n{report}");
    }
}

#[test]
fn newer_checks_are_skipped_with_the_reason() {
    let (passed, report) = run(Some(&PTX), "cluster::registers", false);
    assert!(passed.unwrap() && report.contains("0 passed, 0 failed, 1 skipped"), "{report}");
    assert!(report.contains("it needs sm_90, and the kernels are built for sm_80"), "{report}");
}

#[test]
fn what_a_kernel_prints_stays_text() {
    let (passed, report) = run(Some(&PTX), "launch::printing", false);
    assert!(
        passed.unwrap()
            && report.contains(&format!("thread 1 says 100%s of +42 é {:>300}\n", "end")),
        "{report}"
    );
}

#[test]
fn a_wrong_intrinsic_fails_its_check() {
    let (passed, report) =
        run(Some(&PTX.replace("%lanemask_gt", "%lanemask_ge")), "lanes::", false);
    assert!(
        !passed.unwrap() && report.contains("FAILED       lanes::masks_and_indices"),
        "{report}"
    );
}

#[test]
fn bad_input_is_an_error_and_not_a_pass() {
    assert!(
        run(Some(&PTX), "--no such check", false)
            .0
            .unwrap_err()
            .to_string()
            .contains("no check's name contains")
    );
    assert!(run(None, "", false).0.unwrap_err().to_string().contains("has no PTX for sm_80"));
}

#[cfg(unix)]
#[test]
fn a_silent_worker_is_ended() {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/silent_worker.sh");
    let (outcome, _) = supervise(&script, None, |it| it.patience = Duration::from_millis(50));
    assert!(outcome.unwrap_err().to_string().contains("no result within the time limit"));
}
