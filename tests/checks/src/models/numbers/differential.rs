//! The simulator's arithmetic against a card's: the same PTX and the same operands on both.

use anyhow::{Context, Result};
use fastrand::Rng;
use ptxkit_host::sim::Settings;
use ptxkit_host::{Device, Launch, Module};

use super::probe::{self, Kernel};
use super::tolerance::{Nans, agrees, no_faults};
use super::{operands, products, video};
use crate::check::checks;
use crate::{Rig, Verdict};

checks![card_against_simulator @ 75, video_instructions @ 75, tensor_cores @ 90a];

const NO_CARD: &str = "it compares the simulator with a card";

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
    if rig.is_simulated() {
        return Ok(Verdict::Skipped(NO_CARD.to_owned()));
    }
    let sm = rig.arch.trim_matches(|letter: char| !letter.is_ascii_digit()).parse()?;
    compare(&rig.device, sm, 8192, rig.rng()).map(Verdict::Passed)
}

/// Runs the kernel `probe` on a device and on the simulator, and gives the words that each has written.
fn on_both(
    rig: &Rig,
    kernel: &str,
    launch: Launch,
    input: &[u32],
    words: usize,
) -> Result<[Vec<u32>; 2]> {
    let ptx = format!(".version 8.7\n.target {}\n.address_size 64\n{kernel}", rig.arch);
    let run = |device: &Device| -> Result<Vec<u32>> {
        let (input, output) = (device.upload(input)?, device.zeroed(words)?);
        let addresses = [input.address(), output.address()].map(u64::to_le_bytes);
        // SAFETY: the buffers have the sizes that the kernel expects, and each thread writes its own words.
        unsafe {
            device.load(ptx.as_str())?.launch_raw("probe", launch, &[&addresses[0], &addresses[1]])
        }?;
        Ok(output.to_vec()?)
    };
    Ok([run(&rig.device)?, run(&Device::simulator(Settings::default()))?])
}

fn video_faults(rig: &Rig, each: usize, cases: usize) -> Result<(Vec<String>, usize)> {
    let mut rng = rig.rng();
    let forms = video::forms(&mut rng, each);
    let input = Vec::from_iter((0..4 * cases).map(|_| video::operand(&mut rng)));
    let launch = Launch::threads(cases).block(32);
    let [card, simulator] =
        on_both(rig, &video::ptx("probe", &forms), launch, &input, cases * forms.len())?;
    let fault = |(first, form): (usize, &String)| {
        let at = (first..card.len()).step_by(forms.len()).find(|&at| card[at] != simulator[at])?;
        let operands = &input[at / forms.len() * 4..][..3];
        Some(format!(
            "`{form}` of {operands:x?} is {:x} on the card, and {:x} on the simulator",
            card[at], simulator[at]
        ))
    };
    Ok((forms.iter().enumerate().filter_map(fault).collect(), forms.len()))
}

fn video_instructions(rig: &Rig) -> Result<Verdict> {
    if rig.is_simulated() {
        return Ok(Verdict::Skipped(NO_CARD.to_owned()));
    }
    let (faults, count) = video_faults(rig, 60, 1024)?;
    no_faults(&faults, count)?;
    Ok(Verdict::Passed(format!("{count} forms, 1024 cases each")))
}

fn product_faults(rig: &Rig, blocks: usize) -> Result<(Vec<String>, usize)> {
    let (all, mut rng, mut faults) = (products::all(), rig.rng(), Vec::new());
    for product in &all {
        let input = Vec::from_iter((0..blocks).flat_map(|block| product.input(block, &mut rng)));
        let launch = Launch::blocks(blocks as u32).block(product.threads);
        let [card, simulator] =
            on_both(rig, &product.ptx("probe"), launch, &input, blocks * products::WORDS)
                .with_context(|| product.opcode.clone())?;
        let mut wrong = (0..card.len()).filter(|&at| card[at] != simulator[at]);
        faults.extend(wrong.next().map(|at| {
            let (opcode, more) = (&product.opcode, wrong.count());
            format!(
                "`{opcode}`: word {at} is {:x} on the card, and {:x} on the simulator; {more} more",
                card[at], simulator[at]
            )
        }));
    }
    Ok((faults, all.len()))
}

fn tensor_cores(rig: &Rig) -> Result<Verdict> {
    if rig.is_simulated() {
        return Ok(Verdict::Skipped(NO_CARD.to_owned()));
    }
    let (faults, count) = product_faults(rig, 64)?;
    no_faults(&faults, count)?;
    Ok(Verdict::Passed(format!("{count} forms, 64 products each")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_simulator_runs_every_video_form_and_product_alike_on_two_schedules() -> Result<()> {
        let rig = Rig::new(Device::simulator(Settings::default().seed(1)), Vec::new(), "sm_90a");
        assert_eq!(video_faults(&rig, 20, 32)?.0, [""; 0]);
        assert_eq!(product_faults(&rig, 2)?.0, [""; 0]);
        Ok(())
    }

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
