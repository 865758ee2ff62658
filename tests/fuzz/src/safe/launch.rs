//! Runs a safe kernel on the simulator, as a safe launch would.

use fastrand::Rng;
use ptxkit::__private::Extent2;
use ptxkit_host::sim::FindingKind;
use ptxkit_host::{Error, Launch, Module};

use crate::generate::{Cover, SafeKernel, Source};

/// Each has other sizes and data, and so takes other branches.
const LAUNCHES: usize = 3;
const MAX_BLOCKS: usize = 4;
/// No output has more items in a row, so a `map` finds its input long enough.
const INPUT_ITEMS: usize = 1501;
const LIST_ITEMS: usize = 4001;

/// How a launch ended, from the best to the worst.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    Clean,
    Panic,
    StepLimit,
    Finding(String),
}

/// The worst ending of a few launches. An error says that one did not start.
pub fn simulate(module: &Module, kernel: &SafeKernel) -> Result<Ending, Error> {
    let mut rng = Rng::with_seed(!kernel.seed);
    let mut worst = Ending::Clean;
    for _ in 0..LAUNCHES {
        let Err(error) = launch(module, kernel, &mut rng) else { continue };
        let endings = error.findings().iter().map(|finding| match finding.kind {
            FindingKind::Trap => Ending::Panic,
            FindingKind::StepLimit => Ending::StepLimit,
            _ => Ending::Finding(error.to_string()),
        });
        worst = worst.max(match endings.max() {
            Some(ending) => ending,
            None if matches!(error, Error::Panic(_)) => Ending::Panic,
            None => return Err(error),
        });
    }
    Ok(worst)
}

/// The words of an output's extent, its number of items, and the grid that covers it.
fn output(kernel: &SafeKernel, rng: &mut Rng) -> (Vec<usize>, usize, [usize; 2]) {
    loop {
        let size = rng.usize(1..=INPUT_ITEMS).div_ceil(1 << rng.u32(..10));
        let (extent, items, grid) = match kernel.cover {
            Cover::Line(blocks) => {
                (vec![size], size, blocks(size, kernel.threads, size_of::<u32>()))
            }
            Cover::Matrix(blocks) => {
                let (rows, stride) = (rng.usize(1..20), size + rng.usize(..3));
                let grid = blocks(
                    Extent2 { rows, columns: size, stride },
                    kernel.threads,
                    size_of::<u32>(),
                );
                (vec![rows, size, stride], (rows - 1) * stride + size, grid)
            }
        };
        // One block can race with no other.
        if (rng.usize(1..=2)..=MAX_BLOCKS).contains(&(grid[0] * grid[1])) {
            return (extent, items, grid);
        }
    }
}

fn launch(module: &Module, kernel: &SafeKernel, rng: &mut Rng) -> Result<(), Error> {
    let device = module.device();
    let (extent, items, [x, y]) = output(kernel, rng);
    // Slices start off the boundaries of 16 bytes, and end with their buffers.
    let [input_gap, out_gap] = [(); 2].map(|()| rng.usize(..4));
    let (limit, run) = (rng.choice([2, 10, u32::MAX]).unwrap_or(2), 1 << rng.u32(..3).pow(2));
    let runs = (0..).flat_map(|_| std::iter::repeat_n(rng.u32(..limit), run));
    let input = device.upload(&Vec::from_iter(runs.take(input_gap + INPUT_ITEMS)))?;
    let out = device.zeroed::<u32>(out_gap + items)?;
    let counters = device.zeroed::<u32>(4)?;
    let lists = [device.zeroed::<u32>(LIST_ITEMS)?, device.zeroed(LIST_ITEMS)?];
    let counts = device.upload(&[0_usize, 3])?;

    let words = |words: &[usize]| Vec::from_iter(words.iter().flat_map(|it| it.to_le_bytes()));
    let at = |address: u64, items: usize| words(&[address as usize + items * size_of::<u32>()]);
    let mut arguments = vec![rng.u32(..limit.max(40)).to_le_bytes().to_vec()];
    for _ in ["data", "input"] {
        arguments.extend([at(input.address(), input_gap), words(&[INPUT_ITEMS])]);
    }
    arguments.extend([at(counters.address(), 0), words(&[counters.len()])]);
    arguments.extend([at(out.address(), out_gap), words(&extent)]);
    for (number, list) in lists.iter().enumerate() {
        let count = counts.address() as usize + number * size_of::<usize>();
        arguments.extend([at(list.address(), 0), words(&[LIST_ITEMS, count])]);
    }
    let arguments = Vec::from_iter(arguments.iter().map(Vec::as_slice));
    let grid = Launch::blocks([x as u32, y as u32, 1]);
    // SAFETY: the campaign loads these modules only on the simulator.
    unsafe { module.launch_raw(&kernel.name(), grid, &arguments) }?;
    // A read by the host is what shows that a stored value was undefined.
    lists.iter().chain([&out]).try_for_each(|buffer| buffer.to_vec().map(drop))
}
