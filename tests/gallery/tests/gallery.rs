//! Holds every fault to its kind and its lines, and every twin to its result, on several schedules.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, bail, ensure};
use libtest_mimic::{Arguments, Trial};
use ptxkit_gallery::{Kernel, Marks, cases};
use ptxkit_host::sim::Settings;
use ptxkit_host::{Device, Error, Module};

const SEEDS: Range<u64> = 0..6;

static PTX: LazyLock<Result<String>> = LazyLock::new(ptxkit_gallery::build);

thread_local! {
    static MODULE: OnceCell<Module> = const { OnceCell::new() };
}

fn simulate(
    kernel: Kernel,
    change: impl FnOnce(Settings) -> Settings,
) -> Result<Result<Vec<u32>, Error>> {
    let ptx = PTX.as_ref().map_err(|error| anyhow!("{error:#}"))?;
    let load = || Device::simulator(Settings::default()).load(ptx.as_str()).unwrap();
    let module = MODULE.with(|module| module.get_or_init(load).clone());
    let settings = change(Settings::default().resident_blocks(8).step_limit(1_000_000));
    module.device().with_simulator(|simulator| *simulator.settings_mut() = settings);
    // SAFETY: this is no card.
    Ok(unsafe { kernel.run(&module) })
}

fn check_twin(kernel: Kernel) -> Result<()> {
    let hunted = if kernel.case.plan.needs_hunting { 0..256 } else { 0..32 };
    for (seed, hunts) in SEEDS.map(|seed| (seed, false)).chain(hunted.map(|seed| (seed, true))) {
        let schedule = || format!("seed {seed}, hunting: {hunts}");
        let output = simulate(kernel, |it| it.seed(seed).hunt(hunts))?.with_context(schedule)?;
        ensure!(output == kernel.expected(), "{}: the output is {output:?}", schedule());
    }
    Ok(())
}

fn check_report(kernel: Kernel, outcome: Result<Vec<u32>, Error>, is_shown: bool) -> Result<()> {
    let Marks { kind, lines } = Marks::of(kernel.case)?;
    let Err(error) = outcome else { bail!("there is no finding") };
    let own_line = |file: &str, line: u32| file.ends_with(kernel.case.file).then_some(line);
    let (found_kind, found): (_, Option<BTreeSet<u32>>) = match (&error, error.findings()) {
        (Error::Panic(panic), _) => {
            ("panic", own_line(&panic.file, panic.line).map(|line| [line].into()))
        }
        (_, [finding, ..]) => {
            let frames = finding.sites.iter().map(|site| site.user_frame());
            (
                finding.kind.name(),
                frames.map(|frame| frame.and_then(|it| own_line(&it.file, it.line))).collect(),
            )
        }
        _ => bail!("not a finding: {error}"),
    };
    ensure!(found_kind == kind, "the first finding is not of the kind {kind}:\n{error}");
    ensure!(found.as_ref() == Some(&lines), "the lines are {found:?}, not {lines:?}:\n{error}");
    if is_shown && Arguments::from_args().nocapture {
        println!("{error}\n");
    }
    Ok(())
}

fn check_fault(kernel: Kernel) -> Result<()> {
    let plan = kernel.case.plan;
    if plan.needs_hunting {
        simulate(kernel, |it| it)?.context("the plain schedule shows it too")?;
        return check_report(kernel, simulate(kernel, |it| it.seeds(16))?, true);
    }
    SEEDS.filter(|seed| !plan.needs_reverse_start || seed % 2 == 1).try_for_each(|seed| {
        check_report(kernel, simulate(kernel, |it| it.seed(seed))?, seed == 1)
            .with_context(|| format!("seed {seed}"))
    })
}

fn main() {
    let kernels = cases().flat_map(|case| [false, true].map(|is_fixed| Kernel { case, is_fixed }));
    let trials = kernels.map(|kernel| {
        let (half, check): (_, fn(_) -> _) =
            if kernel.is_fixed { ("twin", check_twin) } else { ("fault", check_fault) };
        Trial::test(format!("{}::{half}", kernel.case.name), move || {
            Ok(check(kernel).map_err(|error| format!("{error:#}"))?)
        })
    });
    let trials: Vec<_> = trials.collect();
    assert!(trials.len() >= 2 * 30, "the linker has dropped cases");
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
