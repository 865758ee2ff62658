//! Checks a range of seeds, in batches and on all cores.

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::resume_unwind;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Instant;
use std::{fmt, thread};

use anyhow::Result;
use ptxkit_build::Arch;
use ptxkit_build::toolchain::{self, Cuda};

use crate::batch::{Checker, Failure};
use crate::bundle::Bundle;
use crate::generate::{ARCHS, arch_of};
use crate::{Kernel, Step, Workshop};

/// The most kernels in one crate. More would share its fixed costs little better, and slow bisection.
const BATCH_SIZE: usize = 32;
/// The builds for the GPU take turns in their target folder, so more threads would only wait.
const MAX_THREADS: usize = 3;

/// What to check, and where.
#[derive(Clone, Debug)]
pub struct Campaign {
    /// The root of ptxkit's workspace.
    pub checkout: PathBuf,
    /// The folder for the builds, and for the kernels' sources.
    pub scratch: PathBuf,
    /// One kernel is made from each.
    pub seeds: Range<u64>,
    /// The architecture of all kernels, in place of each seed's own.
    pub arch: Option<Arch>,
    /// Where to put the kernels that pass.
    pub bundle: Option<Bundle>,
}

/// How many kernels passed, and how many failed at each step.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    passed: usize,
    failed: BTreeMap<Step, usize>,
}

impl Summary {
    /// Whether no kernel failed.
    pub fn is_clean(&self) -> bool {
        self.failed.is_empty()
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{} passed, {} failed",
            self.passed,
            self.failed.values().sum::<usize>()
        )?;
        self.failed.iter().try_for_each(|(step, count)| write!(formatter, "; {step}: {count}"))
    }
}

/// The seeds of a range that have one architecture.
struct Batch {
    range: Range<u64>,
    arch: Arch,
    seeds: Vec<u64>,
}

impl Campaign {
    /// Prints each failure as it is found. An error says that the checks could not be made.
    pub fn run(&self) -> Result<Summary> {
        toolchain::ensure_rust_src()?;
        let cuda = toolchain::ensure_cuda().inspect_err(|why| eprintln!("{why}")).ok();
        self.bundle.iter().try_for_each(Bundle::clear)?;
        let start = Instant::now();
        let batches = Mutex::new(self.batches());
        let summary = Mutex::new(Summary::default());
        let work = || {
            let workshop = Workshop::claim(&self.checkout, &self.scratch)?;
            let next = || batches.lock().unwrap().next();
            while let Some(batch) = next() {
                self.check(&batch, &workshop, cuda.as_ref(), &summary)?;
            }
            anyhow::Ok(())
        };
        let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        thread::scope(|scope| {
            let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
            workers
                .into_iter()
                .try_for_each(|one| one.join().unwrap_or_else(|panic| resume_unwind(panic)))
        })?;

        let seconds = start.elapsed().as_secs_f64();
        let each = seconds / (self.seeds.end - self.seeds.start) as f64;
        println!("\nFinished in {seconds:.1} s, {each:.2} s for each kernel");
        if cuda.is_none() {
            println!("skipped: assembling with ptxas, which needs the CUDA toolkit");
        }
        Ok(summary.into_inner()?)
    }

    fn batches(&self) -> impl Iterator<Item = Batch> + Send {
        let archs = self.arch.map_or(ARCHS.to_vec(), |arch| vec![arch]);
        let span = BATCH_SIZE * archs.len();
        let batches = self.seeds.clone().step_by(span).flat_map(move |first| {
            let range = first..first.saturating_add(span as u64).min(self.seeds.end);
            archs.clone().into_iter().map(move |arch| {
                let seeds =
                    range.clone().filter(|&seed| self.arch.unwrap_or(arch_of(seed)) == arch);
                Batch { range: range.clone(), arch, seeds: seeds.collect() }
            })
        });
        batches.filter(|batch| !batch.seeds.is_empty())
    }

    fn check(
        &self,
        batch: &Batch,
        workshop: &Workshop,
        cuda: Option<&Cuda>,
        summary: &Mutex<Summary>,
    ) -> Result<()> {
        let checker = Checker { workshop, cuda, arch: batch.arch };
        let kernels: Vec<Kernel> = batch.seeds.iter().copied().map(Kernel::generate).collect();
        let outcome = checker.check(&kernels)?;
        for failure in &outcome.failures {
            println!("{}", self.report(failure, batch, &checker)?);
            *summary.lock().unwrap().failed.entry(failure.fault.step).or_default() +=
                failure.kernels.len();
        }
        let mut summary = summary.lock().unwrap();
        for cleared in &outcome.cleared {
            summary.passed += cleared.outputs.len();
            self.bundle.iter().try_for_each(|bundle| bundle.add(cleared, batch.arch))?;
        }
        println!("So far: {summary}");
        Ok(())
    }

    /// Says what failed, and how to see it again.
    fn report(&self, failure: &Failure, batch: &Batch, checker: &Checker<'_>) -> Result<String> {
        let Failure { kernels, fault, was_alone } = failure;
        let seeds: Vec<String> = kernels.iter().map(|kernel| kernel.seed.to_string()).collect();
        let mut text =
            format!("FAILED seed {} for {}: {fault}\n", seeds.join(" with "), batch.arch);
        for kernel in kernels {
            text += &format!("  source: {}\n", checker.workshop.source_file(kernel).display());
        }
        // The other kernels of a crate change what LLVM inlines, so a failure may need them.
        let fails_alone =
            *was_alone || kernels.len() == 1 && !checker.check(kernels)?.failures.is_empty();
        let (first, count) = match fails_alone {
            true => (kernels[0].seed, 1),
            false => (batch.range.start, batch.range.end - batch.range.start),
        };
        let arch = self.arch.map(|arch| format!(" --arch {arch}")).unwrap_or_default();
        Ok(text + &format!("  repeat: cargo xtask fuzz --first {first} --count {count}{arch}\n"))
    }
}
