//! `exit`, `nanosleep`, `elect`, `setmaxnreg` and dependent launch.

use anyhow::{Result, ensure};
use ptxkit_check_kernels::control::{self as kernels, HELD};
use ptxkit_host::Launch;

use crate::check::checks;
use crate::compare::{same_items, same_per_thread};
use crate::inputs::words;
use crate::{Rig, Verdict};

checks![in "asynchronous::control" => exit, nanosleep, elect @ 90, setmaxnreg @ 90a, dependent_launch];

fn exit(rig: &Rig) -> Result<()> {
    let mut rounds = rig.zeroed(1)?;
    rig.launch(kernels::exit_in_a_loop, Launch::blocks(1), (&mut rounds,))?;
    same_per_thread(&rounds.to_vec()?[0], |thread| thread % 5)
}

/// The ISA allows any nap from none to twice the request. Another process may get the card during
/// one, so the shortest of many counts.
fn nanosleep(rig: &Rig) -> Result<Verdict> {
    /// For the clock's coarse steps, and for reading it.
    const SLACK: u64 = 2_000;
    let shortest = |request: u32| -> Result<u64> {
        let mut elapsed = rig.output(1)?;
        let tries = (0..8).map(|_| {
            rig.launch(kernels::naps, Launch::blocks(1), (50, request, &mut elapsed))?;
            Ok(elapsed.to_vec()?[0] / 50)
        });
        Ok(tries.collect::<Result<Vec<_>>>()?.into_iter().fold(u64::MAX, u64::min))
    };
    let naps = [shortest(0)?, shortest(10_000)?, shortest(100_000)?];
    if rig.is_simulated() {
        return Ok(Verdict::Skipped("it ran, but only a card has a real clock".into()));
    }
    let [none, short, long] = naps;
    let text = format!("naps of 0, 10000 and 100000 ns took {none}, {short} and {long} ns");
    ensure!(short <= 20_000 + SLACK && long <= 200_000 + SLACK, "a nap is too long: {text}");
    // No card has made use of its right not to sleep, so that means a lost instruction or operand.
    ensure!(none + SLACK < short && short + SLACK < long, "a nap ignores its length: {text}");
    Ok(Verdict::Passed(text))
}

fn elect(rig: &Rig) -> Result<()> {
    let masks = [words(rig, 29), vec![u32::MAX, 1, 1 << 31]].concat();
    // Each mask comes twice, since it must elect the same lane.
    let all = rig.upload(&masks.repeat(2))?;
    let mut out = rig.zeroed(64 * 32)?;
    rig.launch(kernels::elections, Launch::blocks(64), (&all, &mut out))?;
    let out = out.to_vec()?;
    for (block, lanes) in out.chunks(32).enumerate() {
        let mask = masks[block % 32];
        let [leader, _] = out[block % 32 * 32 + mask.trailing_zeros() as usize];
        ensure!(leader < 32 && mask >> leader & 1 != 0, "lane {leader} leads {mask:#x}");
        same_per_thread(lanes, |lane| match mask >> lane & 1 {
            0 => [0, 0],
            _ => [leader, (lane == leader).into()],
        })?;
    }
    Ok(())
}

fn setmaxnreg(rig: &Rig) -> Result<()> {
    let input = words(rig, 128 * HELD);
    let mut buffer = rig.upload(input.as_chunks().0.as_chunks().0)?;
    rig.launch(kernels::hand_over_registers, Launch::blocks(1), (&mut buffer,))?;
    let sum =
        |row: &[u32]| std::array::from_fn(|at| row[at].wrapping_add(row[(at + HELD - 1) % HELD]));
    same_items(&buffer.to_vec()?[0], input.chunks(HELD).map(sum), |row| format!("thread {row}"))
}

/// On a card the links must also overlap, or the wait has had nothing to do.
fn dependent_launch(rig: &Rig) -> Result<Verdict> {
    const LINKS: usize = 16;
    let mut model = words(rig, 4 * 64);
    let mut from = rig.upload(&model)?;
    let mut to = rig.output(model.len())?;
    let mut times = rig.output::<[u64; 2]>(LINKS)?;
    let module = rig.module(kernels::chain_link().name())?;
    for link in 0..LINKS {
        let arguments = (&mut from, &mut to, times.slice_mut(link..=link));
        // SAFETY: each link waits for the one before, and the buffers outlive them all.
        unsafe { module.launch(kernels::chain_link, Launch::blocks(4).dependent(), arguments)? };
        std::mem::swap(&mut from, &mut to);
        model = model.iter().rev().map(|value| value.wrapping_mul(3).wrapping_add(1)).collect();
    }
    same_per_thread(&from.to_vec()?, |thread| model[thread as usize])?;
    if rig.is_simulated() || !rig.has("90") {
        return Ok(().into());
    }
    let early = times.to_vec()?.windows(2).filter(|pair| pair[1][0] < pair[0][1]).count();
    let text = format!("{early} of {} kernels started before the last had ended", LINKS - 1);
    Ok(if early > 0 { Verdict::Passed(text) } else { Verdict::Inconclusive(text) })
}
