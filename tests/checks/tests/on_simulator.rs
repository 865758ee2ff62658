//! Every check of `cargo xtask test-gpu`, on the simulator.

use std::sync::LazyLock;

use libtest_mimic::{Arguments, Completion, Trial};
use ptxkit_build::Arch;
use ptxkit_checks::{Rig, Verdict};
use ptxkit_host::Device;
use ptxkit_host::sim::Settings;
use ptxkit_test_tools::{kernels, workspace};

fn build() -> Result<Vec<String>, ptxkit_build::Error> {
    let text = |module| Ok(workspace::build(module, Arch::SM_90A)?.text().to_owned());
    kernels::all().map(text).collect()
}

static PTX: LazyLock<Result<Vec<String>, String>> =
    LazyLock::new(|| build().map_err(|error| error.to_string()));

fn main() {
    let trials = ptxkit_checks::all().into_iter().map(|check| {
        Trial::ignorable_test(check.name(), move || {
            // `cargo xtask verify` covers seed 0, which starts everything in order.
            let device = Device::simulator(Settings::default().seed(1));
            let verdict = check.run(&Rig::new(device, PTX.clone()?, "sm_90a"));
            Ok(match verdict.map_err(|error| format!("{error:#}"))? {
                Verdict::Passed(_) => Completion::Completed,
                Verdict::Skipped(why) | Verdict::Inconclusive(why) => Completion::ignored_with(why),
            })
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}
