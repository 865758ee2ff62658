//! Tests the promise that the simulator finds nothing in a `#[kernel(safe)]` that builds.
//!
//! The build is told to keep the kernels that it cannot prove. They are the control, which shows that
//! the generator makes faults and that the simulator sees them.

mod launch;
mod tally;

use std::time::Instant;

use anyhow::Result;
use ptxkit_build::{Arch, toolchain};

use self::launch::{Ending, simulate};
pub use self::tally::{Endings, Tally};
use crate::batch::{catching, load};
use crate::bisect::bisect;
use crate::generate::{SafeKernel, Source, arch_of};
use crate::{Campaign, Fault, Step, Workshop};

/// The most kernels in one crate. They are small, and seldom need bisection.
const BATCH_SIZE: u64 = 100;

impl Campaign {
    /// As [`run`](Self::run), with safe kernels. It takes one core, and makes no bundle.
    pub fn run_safe(&self) -> Result<Tally> {
        toolchain::ensure_rust_src()?;
        let workshop = Workshop::claim(&self.checkout, &self.scratch)?;
        let start = Instant::now();
        let mut tally = Tally::default();
        let mut first = self.seeds.start;
        while first < self.seeds.end {
            // So a seed has the same architecture and schedule in every range.
            let number = first / BATCH_SIZE;
            let end = (number + 1).saturating_mul(BATCH_SIZE).min(self.seeds.end);
            let batch =
                Batch { workshop: &workshop, arch: self.arch.unwrap_or(arch_of(number)), number };
            batch.check(&Vec::from_iter((first..end).map(SafeKernel::generate)), &mut tally)?;
            println!("So far: {tally}");
            first = end;
        }
        println!("\nFinished in {:.1} s", start.elapsed().as_secs_f64());
        Ok(tally)
    }
}

struct Batch<'a> {
    workshop: &'a Workshop,
    arch: Arch,
    /// It seeds the simulator's schedule.
    number: u64,
}

impl Batch<'_> {
    fn check(&self, kernels: &[SafeKernel], tally: &mut Tally) -> Result<()> {
        let mut build = |part| {
            let ptx = self.workshop.build_unproved(part, self.arch)?;
            Ok(ptx.and_then(|ptx| Ok((load(&ptx, self.number)?, ptx))))
        };
        for (kernels, built) in bisect(kernels, &mut build)? {
            let (module, ptx) = match built {
                Ok(built) => built,
                Err(fault) => {
                    tally.broken += kernels.len();
                    self.report(kernels, &fault);
                    continue;
                }
            };
            let marks = ptxkit_ptx::safe::marks(&ptx);
            for kernel in kernels {
                let ending =
                    catching(|| simulate(&module, kernel).map_err(|it| Step::Run.fault(it)));
                let fault = match ending {
                    Ok(ending) if marks.contains_key(kernel.name().as_str()) => {
                        tally.proved.add(&ending);
                        let Ending::Finding(finding) = ending else { continue };
                        Step::Run.fault(finding)
                    }
                    Ok(ending) => {
                        tally.unproved.add(&ending);
                        continue;
                    }
                    Err(fault) => {
                        tally.broken += 1;
                        fault
                    }
                };
                self.report(std::slice::from_ref(kernel), &fault);
            }
        }
        Ok(())
    }

    fn report(&self, kernels: &[SafeKernel], fault: &Fault) {
        let (first, count, arch) = (kernels[0].seed, kernels.len(), self.arch);
        println!("FAILED seed {first} for {arch}: {fault}");
        for kernel in kernels {
            println!("  source: {}", self.workshop.source_file(kernel).display());
        }
        println!(
            "  repeat: cargo xtask fuzz --safe --first {first} --count {count} --arch {arch}\n"
        );
    }
}
