//! The child process that `ptxkit-test-tools` supervises.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use ptxkit_host::Device;
use ptxkit_test_tools::driver::too_old_for;
use ptxkit_test_tools::kernels::{self, Module};
use ptxkit_test_tools::protocol::{Event, Job, Status};

use crate::{Check, Rig, Verdict, models};

/// Far above the slowest check, even on a card that is shared.
const KERNEL_TIME_LIMIT: Duration = Duration::from_secs(20);

/// The rig, and why the driver cannot load each module that it is too old for.
fn start(job: &Job, device: Result<Device>) -> Result<(Rig, HashMap<Module, String>)> {
    let mut texts = Vec::new();
    let mut too_new = HashMap::new();
    for module in kernels::all() {
        let text = kernels::read(&job.ptx, module.name, &job.arch)
            .with_context(|| format!("cannot read the PTX in {}", job.ptx.display()))?;
        let why = text.as_deref().zip(job.cuda).and_then(|(ptx, cuda)| too_old_for(ptx, cuda));
        too_new.extend(why.map(|why| (module, why)));
        texts.extend(text);
    }
    ensure!(
        !texts.is_empty(),
        "{} has no PTX for {}: copy the whole bundle",
        job.ptx.display(),
        job.arch
    );
    let mut rig = Rig::new(device?, texts, &job.arch);
    rig.seed = job.seed;
    Ok((rig, too_new))
}

fn run(check: &Check, rig: &Rig) -> (Status, String) {
    rig.device.set_time_limit(Some(KERNEL_TIME_LIMIT));
    match check.run(rig) {
        Ok(Verdict::Passed(details)) => (Status::Passed, details),
        Ok(Verdict::Skipped(why)) => (Status::Skipped, why),
        Ok(Verdict::Inconclusive(why)) => (Status::Inconclusive, why),
        Err(error) => (Status::Failed, format!("{error:#}")),
    }
}

/// Runs the job on the command line. `open` makes the device, from the simulator's seed.
pub fn work(open: impl FnOnce(u64) -> Result<Device>) {
    let job = Job::parse();
    let (rig, too_new) = match start(&job, open(job.seed)) {
        Ok(started) => started,
        Err(error) => return Event::Unable(format!("{error:#}")).send(),
    };
    let mut selected = if job.selection.drill { models::drills() } else { models::all() };
    selected.retain(|check| job.selection.has(check.name()));
    let names = selected.iter().map(|check| check.name().to_owned()).collect();
    Event::Ready { device: rig.device.name().to_owned(), checks: names }.send();

    rig.device.take_launched();
    for check in selected.iter().skip(job.done) {
        let (status, details) = match too_new.get(&kernels::module_of(check.name())) {
            Some(why) => (Status::Skipped, why.clone()),
            None => run(check, &rig),
        };
        let launched = rig.device.take_launched();
        // A fault, or a kernel that still runs, would fail every later check of this process.
        rig.device.set_time_limit(Some(Duration::from_millis(100)));
        let is_last = rig.device.synchronize().is_err();
        Event::Ended { status, details, launched, is_last }.send();
        if is_last {
            return;
        }
    }
}
