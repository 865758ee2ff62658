//! Each way to fail, and then a pass: `--drill` shows that one failure does not hide the next.

use std::time::Duration;

use anyhow::Result;
use ptxkit_check_kernels::launch as kernels;
use ptxkit_host::Launch;

use crate::Rig;
use crate::check::checks;
use crate::compare::same_per_thread;

checks![wrong_result, trap, panic, bad_ptx, time_limit, crash, passes_afterwards];

fn block_size_is(rig: &Rig, expected: u32) -> Result<()> {
    let mut out = rig.output(32)?;
    rig.launch(kernels::bounded, Launch::blocks(1).block(32), (&mut out,))?;
    same_per_thread(&out.to_vec()?, |_| expected)
}

fn wrong_result(rig: &Rig) -> Result<()> {
    block_size_is(rig, 33)
}

fn trap(rig: &Rig) -> Result<()> {
    Ok(rig.launch(kernels::traps, Launch::blocks(1), ())?)
}

fn panic(rig: &Rig) -> Result<()> {
    Ok(rig.launch(kernels::panics_from, Launch::blocks(2), (127,))?)
}

fn bad_ptx(rig: &Rig) -> Result<()> {
    Ok(rig
        .device
        .load(".version 8.0\n.target sm_80\n.address_size 64\n.entry k() { ret }")
        .map(drop)?)
}

fn time_limit(rig: &Rig) -> Result<()> {
    anyhow::ensure!(rig.device.is_gpu(), "the simulator has a step limit, and no time limit");
    rig.device.set_time_limit(Some(Duration::from_millis(200)));
    Ok(rig.launch(kernels::sleeps, Launch::blocks(1), (1_000_000_000,))?)
}

fn crash(_: &Rig) -> Result<()> {
    std::process::exit(70)
}

fn passes_afterwards(rig: &Rig) -> Result<()> {
    block_size_is(rig, 32)
}
