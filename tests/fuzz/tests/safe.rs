//! Fixed seeds of safe kernels, and their control.

use std::path::Path;

use ptxkit_fuzz::Campaign;

#[test]
fn the_simulator_reports_only_kernels_that_the_build_cannot_prove() {
    let campaign = Campaign {
        checkout: Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."),
        scratch: Path::new(env!("CARGO_TARGET_TMPDIR")).join("fuzz"),
        seeds: 0..60,
        arch: None,
        bundle: None,
    };
    let tally = campaign.run_safe().unwrap();
    assert!(tally.is_clean() && tally.proved.kernels >= 20, "{tally}");
    assert!(tally.unproved.findings >= 3, "{tally}");
}
