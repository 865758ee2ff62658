//! Arguments, launch bounds, and how each kind of failure reaches the host.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use ptxkit::launch::Instance;
use ptxkit::mem::Plain;
use ptxkit_check_kernels::launch::{self as kernels, Echo, Empty, OverAligned};
use ptxkit_host::sim::FindingKind;
use ptxkit_host::{Error, Launch};

use crate::check::checks;
use crate::compare::{same_items, same_per_thread};
use crate::{Rig, Verdict};

checks![
    arguments_of_every_layout,
    generic_kernels,
    wrong_shapes_are_refused,
    printing,
    bad_ptx_gives_the_log,
    time_limit,
    panic_names_its_place,
    bad_index_names_the_caller,
    trap_is_reported,
];

fn failure<T>(outcome: Result<T, Error>) -> Result<Error> {
    outcome.err().context("there was no error")
}

fn arguments_of_every_layout(rig: &Rig) -> Result<()> {
    let aligned = OverAligned { word: 0xdead_beef, byte: 9 };
    let wide = u128::MAX / 251;
    let halves = [-1, 2, i16::MIN];
    let double = -0.1;
    let slice = rig.upload(&[1, 20, 300, 4000])?;
    let mut out = rig.output(1)?;
    let arguments = (200, aligned, wide, true, Empty, halves, slice.slice(1..), double, &mut out);
    rig.launch(kernels::echo, Launch::blocks(1), arguments)?;
    let model =
        Echo { byte: 200, aligned, wide, flag: 1, halves, double, slice_len: 3, slice_sum: 4320 };
    same_items(&out.to_vec()?, [model], |_| "the echo".into())
}

fn generic_kernels(rig: &Rig) -> Result<()> {
    fn fills<T: Plain + PartialEq + std::fmt::Debug, const N: u32>(
        rig: &Rig,
        value: T,
    ) -> Result<()>
    where
        kernels::fill_with<T, N>: Instance,
    {
        let mut out = rig.output(N as usize)?;
        rig.launch(kernels::fill_with::<T, N>, Launch::blocks(1), (value, &mut out))?;
        same_per_thread(&out.to_vec()?, |_| value)
    }
    fills::<u8, 32>(rig, 7)?;
    fills::<f64, 64>(rig, 0.3)?;
    fills::<[i16; 3], 32>(rig, [1, -2, 3])
}

fn wrong_shapes_are_refused(rig: &Rig) -> Result<()> {
    let mut out = rig.zeroed(128)?;
    let one = Launch::blocks(1);
    for error in [
        failure(rig.launch(kernels::bounded, one.block(97), (&mut out,)))?,
        failure(rig.launch(kernels::bounded, one, (&mut out,)))?,
        failure(rig.launch(kernels::bounded, Launch::blocks((1, 1 << 16)).block(32), (&mut out,)))?,
        failure(rig.launch(kernels::bounded, one.block(32).dynamic_shared(1 << 20), (&mut out,)))?,
        failure(rig.launch(kernels::writes_at, one.block(2), (0, &mut out)))?,
    ] {
        ensure!(matches!(error, Error::Launch(_)), "this is not a refusal: {error}");
    }
    rig.launch(kernels::bounded, one.block(96), (&mut out,))?;
    same_per_thread(&out.to_vec()?, |thread| if thread < 96 { 96 } else { 0 })
}

/// The line appears in the report, and the test `worker` holds it to its text.
fn printing(rig: &Rig) -> Result<()> {
    Ok(rig.launch(kernels::greets, Launch::blocks(1), (42,))?)
}

fn bad_ptx_gives_the_log(rig: &Rig) -> Result<()> {
    let ptx = ".version 7.4\r\n.target sm_80\r\n.address_size 64\r\n.entry k() { ret; } // end\0";
    rig.device.load(ptx).context("CRLF, a comment and a NUL are fine")?;
    let error = failure(rig.device.load(&ptx.replace("ret;", "ret; ] ")))?;
    ensure!(
        matches!(&error, Error::Load(log) if log.contains("line 4")),
        "this does not name line 4: {error}"
    );
    Ok(())
}

fn time_limit(rig: &Rig) -> Result<Verdict> {
    let sleep = |milliseconds: u64| {
        rig.launch(kernels::sleeps, Launch::blocks(1), (milliseconds * 1_000_000,))
    };
    if rig.is_simulated() {
        sleep(0)?;
        return Ok(Verdict::Skipped("the simulator has a step limit, and no time limit".into()));
    }
    sleep(1)?;
    rig.device.set_time_limit(Some(Duration::from_millis(50)));
    let error = failure(sleep(500));
    rig.device.set_time_limit(Some(Duration::from_secs(20)));
    rig.device.synchronize()?;
    ensure!(matches!(error, Ok(Error::TimeLimit(_))), "a slow kernel gave {error:?}");
    Ok(().into())
}

fn panic_names_its_place(rig: &Rig) -> Result<()> {
    rig.launch(kernels::panics_from, Launch::blocks(3), (192,))?;
    let error = failure(rig.launch(kernels::panics_from, Launch::blocks(3), (191,)))?;
    let Error::Panic(panic) = &error else { bail!("this is not a panic: {error}") };
    let place = (panic.line, panic.block, panic.thread);
    ensure!(
        panic.file.ends_with("launch.rs") && place == (kernels::ASSERT_LINE, [2, 0, 0], [31, 1, 0]),
        "wrong place: {error}"
    );
    ensure!(panic.message.contains("100% of %s is too many"), "wrong message: {error}");
    Ok(())
}

fn bad_index_names_the_caller(rig: &Rig) -> Result<()> {
    let mut out = rig.zeroed(3)?;
    rig.launch(kernels::writes_at, Launch::blocks(1), (2, &mut out))?;
    let error = failure(rig.launch(kernels::writes_at, Launch::blocks(1), (3, &mut out)))?;
    let Error::Panic(panic) = &error else { bail!("this is not a panic: {error}") };
    ensure!(
        panic.file.ends_with("launch.rs") && panic.line == kernels::INDEX_LINE,
        "wrong place: {error}"
    );
    ensure!(panic.message.contains("out of bounds"), "wrong message: {error}");
    Ok(())
}

fn trap_is_reported(rig: &Rig) -> Result<()> {
    let error = failure(rig.launch(kernels::traps, Launch::blocks(1), ()))?;
    let is_trap = matches!(error, Error::Fault(_))
        || error.findings().iter().any(|finding| finding.kind == FindingKind::Trap);
    ensure!(is_trap, "this is not a trap: {error}");
    Ok(())
}
