//! The kernels of products and of attention stay in registers, and ptxas keeps their `wgmma`s in flight. A slip in
//! either leaves the results right, and costs much of the speed.

use ptxkit_build::Arch;
use ptxkit_test_tools::kernels::{ATTENTION, GEMM};

use crate::{build, ptxas};

ptxkit_test_tools::tests_with_cuda![no_spills_and_no_serialised_wgmma];

/// What ptxas says of the PTX that it should not.
fn complaints(ptx: &str, arch: Arch) -> Vec<String> {
    let report = ptxas(ptx, arch).unwrap();
    let frames = report.lines().filter(|line| line.contains("stack frame"));
    assert_eq!(frames.clone().count(), ptx.matches(".entry ").count(), "in\n{report}");
    let clean = "0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads";
    // These codes say that it serialised `wgmma`, added a fence or a wait, or ignored `setmaxnreg`.
    let notes = report.lines().filter(|line| line.contains("(C75") || line.contains("warning"));
    frames.filter(|line| line.trim() != clean).chain(notes).map(str::to_owned).collect()
}

fn no_spills_and_no_serialised_wgmma() {
    let [ampere, hopper] = [Arch::SM_80, Arch::SM_90A].map(|arch| build(GEMM, arch));
    assert!(hopper.text().contains("wgmma.mma_async") && ampere.text().contains("mma.sync"));
    let attention = build(ATTENTION, Arch::SM_90A);
    for (ptx, arch) in [
        (&ampere, Arch::SM_80),
        (&ampere, Arch::SM_90),
        (&hopper, Arch::SM_90A),
        (&attention, Arch::SM_90A),
    ] {
        assert_eq!(complaints(ptx.text(), arch), [""; 0], "for {arch}");
    }

    // Without their waits the sums are read in flight, so this shows that a fault would be seen.
    let hasty = hopper.text().replace("wgmma.wait_group.sync.aligned 0;", "");
    assert_ne!(complaints(&hasty, Arch::SM_90A), [""; 0]);
}
