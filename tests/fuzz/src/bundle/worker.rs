//! The child process that runs a bundle's kernels, under `ptxkit-test-tools`'s supervisor.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::fs;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ptxkit_host::{Device, Error, Module};
use ptxkit_test_tools::protocol::{Event, Job, Status};

use super::{Bundle, Entry};
use crate::{Kernel, run_and_compare, words};

/// Far above the slowest kernel, even on a card that is shared.
const KERNEL_TIME_LIMIT: Duration = Duration::from_secs(10);

/// One module of the bundle.
struct Part {
    arch: String,
    ptx: String,
    cases: Vec<(Kernel, Vec<u64>)>,
}

impl Part {
    fn read(bundle: &Bundle, entry: Entry) -> Option<Self> {
        let ptx = fs::read_to_string(bundle.file(&entry, "ptx")).ok()?;
        let kernels: Vec<Kernel> = entry.seeds.iter().copied().map(Kernel::generate).collect();
        let outputs =
            words::outputs_of(&kernels, &fs::read(bundle.file(&entry, "expected")).ok()?)?;
        Some(Self { arch: entry.arch, ptx, cases: kernels.into_iter().zip(outputs).collect() })
    }

    fn runs_on(&self, device: &Device) -> bool {
        match self.arch.as_str() {
            "sm_80" => device.sm() >= 80,
            "sm_90" => device.sm() >= 90,
            _ => device.sm() == 90,
        }
    }
}

fn start(job: &Job) -> Result<(Device, Vec<Part>)> {
    let bundle = Bundle(job.ptx.clone());
    let parts = bundle.entries()?.into_iter().map(|entry| Part::read(&bundle, entry));
    let parts: Vec<Part> = parts.collect::<Option<_>>().with_context(|| bundle.incomplete())?;
    ensure!(!parts.is_empty(), "the bundle is empty, since the simulator cleared no kernel");
    Ok((Device::new()?, parts))
}

fn run(module: &Result<Module, Error>, kernel: &Kernel, expected: &[u64]) -> Result<(), String> {
    let module = module.as_ref().map_err(Error::to_string)?;
    module.device().set_time_limit(Some(KERNEL_TIME_LIMIT));
    // SAFETY: the bundle's PTX and this program's generator come from one checkout.
    unsafe { run_and_compare(module, kernel, expected) }.map_err(|fault| fault.to_string())
}

/// Runs what is left of the job: on the first card with the `gpu` feature, and else on the simulator.
pub fn work(job: &Job) {
    let (device, parts) = match start(job) {
        Ok(started) => started,
        Err(error) => return Event::Unable(format!("{error:#}")).send(),
    };
    let modules: Vec<_> = parts.iter().map(|_| OnceCell::new()).collect();
    let mut checks = Vec::new();
    for (part, module) in parts.iter().zip(&modules) {
        let name = |kernel: &Kernel| format!("{} for {}", kernel.name(), part.arch);
        checks.extend(part.cases.iter().map(|case| (name(&case.0), part, module, case)));
    }
    let names = checks.iter().map(|check| check.0.clone()).collect();
    Event::Ready { device: device.name().to_owned(), checks: names }.send();

    for (_, part, module, (kernel, expected)) in checks.into_iter().skip(job.done) {
        let (status, details) = if part.runs_on(&device) {
            match run(module.get_or_init(|| device.load(&part.ptx)), kernel, expected) {
                Ok(()) => (Status::Passed, String::new()),
                Err(why) => (Status::Failed, why),
            }
        } else {
            (Status::Skipped, format!("the card is sm_{}", device.sm()))
        };
        // A fault, or a kernel that still runs, would fail every later kernel of this process.
        device.set_time_limit(Some(Duration::from_millis(100)));
        let is_last = device.synchronize().is_err();
        Event::Ended { status, details, launched: BTreeSet::new(), is_last }.send();
        if is_last {
            return;
        }
    }
}
