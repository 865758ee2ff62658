//! With `debug_panics`, a message has its values. Each check ends its process's use of a card.

use anyhow::{Result, bail, ensure};
use ptxkit_check_kernels::debug_panics::{FIRST_LINE, panics_in_a_way};
use ptxkit_host::{Error, Launch};

use crate::Rig;
use crate::check::checks;

checks!(slice_index, buffer_index, formatted_by_many_threads, too_long);

/// The last `threads` of the grid panic. `expected` gives the message of a thread.
fn expect(rig: &Rig, way: u32, threads: u32, expected: impl Fn(u32) -> String) -> Result<()> {
    let blocks = threads.div_ceil(64) + 1;
    let input = rig.zeroed(3)?;
    let mut out = rig.zeroed(5)?;
    let launch = Launch::blocks(blocks);
    let first = blocks * 64 - threads;
    rig.launch(panics_in_a_way, launch, (way, blocks * 64, &input, &mut out))?;
    let outcome = rig.launch(panics_in_a_way, launch, (way, first, &input, &mut out));
    let Err(Error::Panic(panic)) = outcome else { bail!("this is not a panic: {outcome:?}") };
    let thread = panic.block[0] * 64 + panic.thread[0];
    ensure!(
        thread >= first
            && panic.file.ends_with("src/debug_panics.rs")
            && panic.line == FIRST_LINE + way,
        "wrong place: {panic}"
    );
    ensure!(panic.message == expected(thread), "wrong message: {panic}");
    Ok(())
}

fn slice_index(rig: &Rig) -> Result<()> {
    expect(rig, 0, 1, |x| format!("index out of bounds: the len is 3 but the index is {x}"))
}

fn buffer_index(rig: &Rig) -> Result<()> {
    expect(rig, 1, 40, |x| format!("index out of bounds: the len is 5 but the index is {x}"))
}

fn formatted_by_many_threads(rig: &Rig) -> Result<()> {
    expect(rig, 2, rig.scaled(500_000, 150), |x| {
        format!("{x} is 100% \"wrong\" and {:.2}", x as f32 / 8.0)
    })
}

fn too_long(rig: &Rig) -> Result<()> {
    expect(rig, 7, 1, |_| format!("{:é<254}...", ""))
}
