//! Holds every fault to its kind and its lines, and every twin to its result, on several schedules.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, bail, ensure};
use libtest_mimic::{Arguments, Trial};
use ptxkit_gallery::{Kernel, Marks, cases};
use ptxkit_host::sim::Settings;
use ptxkit_host::{Device, Error, Module};

const SEEDS: std::ops::Range<u64> = 0..6;

/// The gallery, on one simulator for each seed.
static MODULES: LazyLock<Result<Vec<Module>>> = LazyLock::new(|| {
    let ptx = ptxkit_gallery::build()?;
    let settings = Settings::default().resident_blocks(8).step_limit(1_000_000);
    SEEDS
        .map(|seed| Ok(Device::simulator(settings.clone().seed(seed)).load(ptx.as_str())?))
        .collect()
});

fn simulate(kernel: Kernel, seed: u64) -> Result<Result<Vec<u32>, Error>> {
    let modules = MODULES.as_ref().map_err(|error| anyhow!("{error:#}"))?;
    // SAFETY: this is no card.
    Ok(unsafe { kernel.run(&modules[seed as usize]) })
}

fn check_twin(kernel: Kernel, seed: u64) -> Result<()> {
    let output = simulate(kernel, seed)??;
    let expected = kernel.expected();
    ensure!(output == expected, "the output is {output:?}, not {expected:?}");
    Ok(())
}

fn check_fault(kernel: Kernel, seed: u64) -> Result<()> {
    if kernel.case.plan.needs_reverse_start && seed.is_multiple_of(2) {
        return Ok(());
    }
    let Marks { kind, lines } = Marks::of(kernel.case)?;
    let Err(error) = simulate(kernel, seed)? else { bail!("there is no finding") };
    let finding = error.findings().first().with_context(|| format!("not a finding: {error}"))?;
    ensure!(finding.kind.name() == kind, "the first finding is not of the kind {kind}:\n{error}");
    let frames = finding.sites.iter().map(|site| site.user_frame());
    let found: Option<BTreeSet<u32>> = frames
        .map(|frame| frame.filter(|it| it.file.ends_with(kernel.case.file)).map(|it| it.line))
        .collect();
    ensure!(found.as_ref() == Some(&lines), "the lines are {found:?}, not {lines:?}:\n{error}");
    if seed == 1 && Arguments::from_args().nocapture {
        println!("{error}\n");
    }
    Ok(())
}

fn main() {
    let kernels = cases().flat_map(|case| [false, true].map(|is_fixed| Kernel { case, is_fixed }));
    let trials = kernels.map(|kernel| {
        let (half, check): (_, fn(_, _) -> _) =
            if kernel.is_fixed { ("twin", check_twin) } else { ("fault", check_fault) };
        Trial::test(format!("{}::{half}", kernel.case.name), move || {
            let on = |seed| check(kernel, seed).map_err(|error| format!("seed {seed}: {error:#}"));
            Ok(SEEDS.into_iter().try_for_each(on)?)
        })
    });
    let trials: Vec<_> = trials.collect();
    assert!(trials.len() >= 2 * 30, "the linker has dropped cases");
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
