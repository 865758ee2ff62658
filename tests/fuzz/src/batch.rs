//! Takes the kernels of one crate through every step.

use std::panic::{self, AssertUnwindSafe};

use anyhow::Result;
use ptxkit_build::Arch;
use ptxkit_build::toolchain::Cuda;
use ptxkit_host::sim::Settings;
use ptxkit_host::{Device, Module};

use crate::bisect::bisect;
use crate::{Fault, Kernel, Step, Workshop, run_and_compare};

/// Far above what any kernel takes, yet an endless loop costs only seconds.
const STEP_LIMIT: u64 = 20_000_000;

/// A module, and those of its kernels that passed, each with its output.
pub struct Cleared {
    pub ptx: String,
    pub outputs: Vec<(u64, Vec<u64>)>,
}

/// One kernel that failed, or several that fail only together.
pub struct Failure {
    pub kernels: Vec<Kernel>,
    pub fault: Fault,
    /// Whether the crate held no other kernel.
    pub was_alone: bool,
}

#[derive(Default)]
pub struct Outcome {
    pub cleared: Vec<Cleared>,
    pub failures: Vec<Failure>,
}

impl Outcome {
    fn blame(&mut self, kernels: &[Kernel], fault: Fault) {
        let was_alone = kernels.len() == 1;
        self.failures.push(Failure { kernels: kernels.to_vec(), fault, was_alone });
    }
}

pub struct Checker<'a> {
    pub workshop: &'a Workshop,
    pub cuda: Option<&'a Cuda>,
    pub arch: Arch,
}

/// A panic of the simulator is a finding too, and must not end a long run.
pub fn catching<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    outcome.unwrap_or_else(|_| Err(Step::Run.fault("the simulator panicked")))
}

pub fn load(ptx: &str, schedule: u64) -> Result<Module, Fault> {
    let device = Device::simulator(Settings::default().seed(schedule).step_limit(STEP_LIMIT));
    catching(|| device.load(ptx).map_err(|error| Step::Run.fault(error)))
}

impl Checker<'_> {
    pub fn check(&self, kernels: &[Kernel]) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        for (kernels, reference) in bisect(kernels, &mut |part| self.workshop.reference(part))? {
            match reference {
                Ok(expected) => self.check_against(kernels, expected, &mut outcome)?,
                Err(fault) => outcome.blame(kernels, fault),
            }
        }
        Ok(outcome)
    }

    fn check_against(
        &self,
        kernels: &[Kernel],
        expected: Vec<Vec<u64>>,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let mut expected = expected.into_iter();
        for (kernels, built) in bisect(kernels, &mut |part| self.build(part))? {
            let expected = expected.by_ref().take(kernels.len()).collect();
            match built {
                Ok((ptx, module)) => {
                    let outputs = simulate(&module, kernels, expected, &mut outcome.failures);
                    outcome.cleared.push(Cleared { ptx, outputs });
                }
                Err(fault) => outcome.blame(kernels, fault),
            }
        }
        Ok(())
    }

    /// The steps that one kernel can fail for all.
    fn build(&self, kernels: &[Kernel]) -> Result<Result<(String, Module), Fault>> {
        let ptx = match self.workshop.build(kernels, self.arch)? {
            Ok(ptx) => ptx,
            Err(fault) => return Ok(Err(fault)),
        };
        let assembled = self.cuda.map(|cuda| self.workshop.assemble(cuda, &ptx, self.arch));
        let module = assembled.transpose()?.transpose().and_then(|_| load(&ptx, kernels[0].seed));
        Ok(module.map(|module| (ptx, module)))
    }
}

/// Gives the seed and the output of each kernel that passes.
fn simulate(
    module: &Module,
    kernels: &[Kernel],
    expected: Vec<Vec<u64>>,
    failures: &mut Vec<Failure>,
) -> Vec<(u64, Vec<u64>)> {
    let mut outputs = Vec::new();
    for (kernel, expected) in kernels.iter().zip(expected) {
        // SAFETY: the module is on the simulator.
        match catching(|| unsafe { run_and_compare(module, kernel, &expected) }) {
            Ok(()) => outputs.push((kernel.seed, expected)),
            Err(fault) => {
                failures.push(Failure {
                    kernels: vec![kernel.clone()],
                    fault,
                    was_alone: kernels.len() == 1,
                });
            }
        }
    }
    outputs
}
