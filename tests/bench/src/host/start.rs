//! From an open card to the first sum on the host, each time in a new process with no cache of compiled
//! PTX. The peer compiles all the algorithms' PTX at once.

use std::env;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use ptxkit_algorithms::Algorithms;
use ptxkit_host::Device;
use ptxkit_test_tools::{bundle, kernels};

use crate::bench::Bench;
use crate::clock::Timing;
use crate::table::{Row, Work};

#[derive(Clone, Copy, ValueEnum)]
pub enum Code {
    Embedded,
    WholePtx,
}

/// The child's side.
pub fn first_sum(code: Code) -> Result<bool> {
    const LEN: u32 = 1 << 20;
    let device = Device::gpu(0)?;
    let input = device.upload(&vec![1_u32; LEN as usize])?;
    let file = kernels::file_name(kernels::ALGORITHMS.name, bundle::own_arch(device.sm()));
    let ptx = std::fs::read_to_string(env::current_exe()?.with_file_name(file))?;

    let start = Instant::now();
    let jobs = match code {
        Code::Embedded => Algorithms::new(&device)?,
        // SAFETY: the bundle has built it from that crate.
        Code::WholePtx => unsafe { Algorithms::from_ptx(&device, &ptx)? },
    };
    let total = jobs.sum(&input)?;
    let found = total.to_vec()?;
    println!("{}", start.elapsed().as_secs_f64() * 1e3);
    Ok(found == [LEN])
}

fn time(code: &str, has_lines: bool, rounds: usize) -> Result<Timing> {
    let once = |_| {
        let mut child = Command::new(env::current_exe()?);
        child.args(["--first-sum", code]).env("CUDA_CACHE_DISABLE", "1");
        let output = child.env("PTXKIT_LINE_INFO", if has_lines { "1" } else { "0" }).output()?;
        ensure!(
            output.status.success(),
            "the first sum failed: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(String::from_utf8(output.stdout)?.trim().parse()?)
    };
    Ok(Timing::of((0..rounds).map(once).collect::<Result<_>>()?))
}

pub fn run(bench: &Bench) -> Result<()> {
    // Asking for source lines sets the cubins aside.
    let cases = [("host/first-sum", false, 5), ("host/first-sum-ptx", true, 3)];
    let cases = Vec::from_iter(cases.into_iter().filter(|(case, ..)| bench.wants(case)));
    if cases.is_empty() {
        return Ok(());
    }
    let theirs = time("whole-ptx", false, 1)?;
    cases.into_iter().try_for_each(|(case, has_lines, rounds)| {
        let ours = time("embedded", has_lines, rounds)?;
        bench.report(Row { case, work: Work::Host, ours, peer: "whole-ptx", theirs })
    })
}
