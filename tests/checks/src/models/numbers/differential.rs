//! The simulator's arithmetic against a card's: the same PTX and the same operands on both.

use anyhow::Result;
use fastrand::Rng;
use ptxkit_host::sim::Settings;
use ptxkit_host::{Device, Launch, Module};

use super::operands;
use super::probe::{self, Kernel};
use super::tolerance::{Nans, agrees, no_faults};
use crate::check::checks;
use crate::{Rig, Verdict};

checks![card_against_simulator @ 75];

fn run(module: &Module, kernel: &Kernel, rows: &[Vec<u64>]) -> Result<Vec<u64>> {
    let columns = (0..kernel.sources().len()).flat_map(|at| rows.iter().map(move |row| row[at]));
    let sources = module.device().upload(&columns.collect::<Vec<_>>())?;
    let results = module.device().zeroed::<u64>(kernel.results() * rows.len())?;
    let arguments: [&[u8]; 3] = [
        &sources.address().to_le_bytes(),
        &results.address().to_le_bytes(),
        &(rows.len() as u32).to_le_bytes(),
    ];
    // SAFETY: the buffers have the sizes that the kernel expects, and each thread has its own words.
    unsafe { module.launch_raw(&kernel.name, Launch::threads(rows.len()).block(128), &arguments) }?;
    module.device().synchronize()?;
    Ok(results.to_vec()?)
}

/// The first difference in each form.
fn faults(kernel: &Kernel, rows: &[Vec<u64>], card: &[u64], simulator: &[u64]) -> Vec<String> {
    let operations = kernel.probes.iter().map(|probe| probe.operation);
    let results = operations.flat_map(|one| (0..one.results().len()).map(move |at| (one, at)));
    let columns = card.chunks(rows.len()).zip(simulator.chunks(rows.len()));
    let fault = |((operation, result), (card, simulator)): (_, (&[u64], &[u64]))| {
        let mut wrong = (0..rows.len()).filter(|&at| {
            card[at] != simulator[at]
                && (result > 0
                    || !agrees(operation, &rows[at], card[at], simulator[at], Nans::ByBits))
        });
        let at = wrong.next()?;
        Some(format!(
            "{operation:?} of {:x?}: result {result} is {:x} on the card, and {:x} on the simulator; {} more",
            rows[at],
            card[at],
            simulator[at],
            wrong.count()
        ))
    };
    results.zip(columns).filter_map(fault).collect()
}

fn compare(card: &Device, sm: u32, cases: usize, mut rng: Rng) -> Result<String> {
    let kernels = probe::kernels(sm);
    let ptx = probe::module(&kernels, sm);
    let simulator = Device::simulator(Settings::default().checks(false));
    let on_card = card.load(ptx.as_str())?;
    let on_simulator = simulator.load(ptx.as_str())?;
    let mut all = Vec::new();
    for kernel in &kernels {
        let rows = operands::rows(&mut rng, kernel.sources(), cases);
        let got = run(&on_card, kernel, &rows)?;
        let wanted = run(&on_simulator, kernel, &rows)?;
        all.extend(faults(kernel, &rows, &got, &wanted));
    }
    let forms = || ptxkit_alu::forms().filter(|form| form.minimum_sm() <= sm);
    let count = forms().count();
    let exact = forms().filter(|form| form.is_exact()).count();
    no_faults(&all, count)?;
    Ok(format!("{exact} exact and {} approximate forms, {cases} cases each", count - exact))
}

fn card_against_simulator(rig: &Rig) -> Result<Verdict> {
    if !rig.device.is_gpu() {
        return Ok(Verdict::Skipped("it compares the simulator with a card".to_owned()));
    }
    let sm = rig.arch.trim_matches(|letter: char| !letter.is_ascii_digit()).parse()?;
    compare(&rig.device, sm, 8192, rig.rng()).map(Verdict::Passed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_simulator_runs_every_probe_and_one_wrong_bit_shows() -> Result<()> {
        let kernels = probe::kernels(90);
        let device = Device::simulator(Settings::default());
        let module = device.load(probe::module(&kernels, 90).as_str())?;
        for kernel in &kernels {
            let rows = operands::rows(&mut Rng::with_seed(1), kernel.sources(), 128);
            let right = run(&module, kernel, &rows)?;
            let mut wrong = right.clone();
            wrong[77] ^= 1;
            assert_eq!(faults(kernel, &rows, &right, &right), [""; 0]);
            let is_exact = kernel.probes[0].operation.is_exact();
            assert!(
                !is_exact || faults(kernel, &rows, &wrong, &right).len() == 1,
                "{}",
                kernel.name
            );
        }
        Ok(())
    }
}
