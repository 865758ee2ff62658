//! The simulator's speed and memory on one core: `cargo bench -p ptxkit-checks --bench speed
//! [FILTER]`. Times are the CPU time of the launch, the best of three runs, and every
//! result is checked.

#[allow(dead_code, unused_imports, reason = "only the tests use its launcher")]
#[path = "../tests/foreign/harness/mod.rs"]
mod harness;

use std::time::{Duration, Instant};
use std::{env, fs};

use bytemuck::{cast_slice, cast_slice_mut};
use cpu_time::ProcessTime;
use ptxkit_sim::{Error, LaunchShape, Settings, Simulator};

use harness::{Source, noise};

static SOURCE: Source = Source::optimised("speed");
const BLOCK: u32 = 256;
const ITEMS: u32 = 4;
const RUNS: usize = 3;

struct Job {
    input: Vec<u32>,
    expected: Vec<u32>,
}

fn reduce(threads: u32) -> Job {
    let input = noise((threads * ITEMS) as usize, u32::MAX);
    Job { expected: vec![input.iter().copied().fold(0, u32::wrapping_add)], input }
}

fn sort(threads: u32) -> Job {
    let input = noise((threads * ITEMS) as usize, u32::MAX);
    let mut expected = input.clone();
    expected.chunks_mut((BLOCK * ITEMS) as usize).for_each(<[u32]>::sort_unstable);
    Job { input, expected }
}

fn chain(threads: u32) -> Job {
    let links = (1..=threads / BLOCK).flat_map(|blocks| [1, blocks * BLOCK]);
    Job { input: Vec::new(), expected: [threads / BLOCK].into_iter().chain(links).collect() }
}

fn tickets(threads: u32) -> Job {
    Job { input: Vec::new(), expected: [threads].into_iter().chain(0..threads).collect() }
}

/// The time of the launch alone, and its count of thread-instructions.
fn run(
    kernel: &str,
    threads: u32,
    job: &Job,
    settings: Settings,
) -> Result<(Duration, u64), Error> {
    let mut simulator = Simulator::new(settings);
    let module = simulator.load(SOURCE.ptx())?;
    let input_bytes = job.input.len() * 4;
    let output_bytes = job.expected.len() * 4;
    let from = simulator.alloc(input_bytes)?;
    let to = simulator.alloc(output_bytes)?;
    simulator.write(from, cast_slice(&job.input))?;
    simulator.fill(to, output_bytes, 0)?;
    let launch = LaunchShape::new([threads / BLOCK, 1, 1], [BLOCK, 1, 1]);

    let start = ProcessTime::now();
    let run =
        simulator.launch(&module, kernel, &launch, &[&from.to_le_bytes(), &to.to_le_bytes()])?;
    let time = start.elapsed();

    let mut output = vec![0; job.expected.len()];
    simulator.read(to, cast_slice_mut(&mut output), &|_| true)?;
    assert!(output == job.expected, "`{kernel}` gave a wrong result");
    Ok((time, run.thread_instructions))
}

/// The process's peak memory since the last call. Only Linux tells.
fn take_peak_mebibytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    // This resets the peak. Where it fails, the figure is the peak so far, which errs high.
    let _ = fs::write("/proc/self/clear_refs", "5");
    Some(line.trim_end_matches("kB").trim().parse::<u64>().ok()? / 1024)
}

fn measure(kernel: &str, threads: u32, job: &Job, checks: bool) -> Result<(), Error> {
    take_peak_mebibytes();
    let mut best = (Duration::MAX, 0);
    for _ in 0..RUNS {
        best = best.min(run(kernel, threads, job, Settings::default().checks(checks))?);
    }
    let seconds = best.0.as_secs_f64();
    let speed = best.1 as f64 / seconds / 1e6;
    let peak = take_peak_mebibytes().map_or("unknown".to_owned(), |peak| peak.to_string());
    println!("{kernel:<8} {threads:>9} {checks:>7} {seconds:>8.3} {speed:>10.0} {peak:>9}");
    Ok(())
}

/// Sixteen schedules side by side, and one after another, by the clock.
fn measure_seeds(kernel: &str, threads: u32, job: &Job) -> Result<(), Error> {
    let time = |all: Vec<Settings>| -> Result<f64, Error> {
        let mut best = f64::MAX;
        for _ in 0..RUNS {
            let start = Instant::now();
            all.iter()
                .try_for_each(|settings| run(kernel, threads, job, settings.clone()).map(drop))?;
            best = best.min(start.elapsed().as_secs_f64());
        }
        Ok(best)
    };
    let together = time(vec![Settings::default().seeds(16)])?;
    let apart = time((0..16).map(|seed| Settings::default().seed(seed).hunt(true)).collect())?;
    println!(
        "16 seeds of {kernel}: {together:.2} s side by side, {apart:.2} s in turn: {:.2} times",
        apart / together
    );
    Ok(())
}

fn main() -> Result<(), Error> {
    let filter = env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let kernels = [
        ("reduce", reduce as fn(u32) -> Job),
        ("sort", sort),
        ("chain", chain),
        ("tickets", tickets),
    ];
    println!("kernel     threads  checks  seconds  M instr/s  peak MiB");
    for (kernel, prepare) in kernels {
        for threads in [400 * BLOCK, 4000 * BLOCK] {
            if filter.as_ref().is_none_or(|filter| format!("{kernel}/{threads}/").contains(filter))
            {
                let job = prepare(threads);
                measure(kernel, threads, &job, false)?;
                measure(kernel, threads, &job, true)?;
            }
        }
    }
    let is_wanted = |name: &str| filter.as_ref().is_none_or(|filter| name.contains(filter));
    if is_wanted("widths") {
        let job = Job { input: Vec::new(), expected: vec![0x0101_0101; 4 << 20] };
        measure("words", 4 << 20, &job, true)?;
        measure("bytes", 16 << 20, &job, true)?;
    }
    if is_wanted("seeds") {
        measure_seeds("reduce", 1000 * BLOCK, &reduce(1000 * BLOCK))?;
        measure_seeds("sort", 400 * BLOCK, &sort(400 * BLOCK))?;
    }
    Ok(())
}
