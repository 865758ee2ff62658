//! The `wgmma`s that a warpgroup has in flight.
//!
//! A result is computed at once, but kept back. Its register holds a ticket, an undefined value that
//! looks like a NaN. Compilers copy such registers about, and ptxas removes the copies; so a wait
//! redeems every register that still holds a ticket, and a later `wgmma` redeems its accumulator's.
//! Whatever else was made from one stays undefined.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::WARP;
use super::fragment::Register;
use crate::FindingKind;
use crate::decode::Source;
use crate::lanes::Lanes;
use crate::machine::{AsyncRead, Checked, Executor, Point};
use crate::poison::Poison;
use crate::race::Hazard;
use crate::race::ThreadId;

const NAN: u64 = 0x7fc0_0000;
const TICKET_MASK: u64 = 0x003f_ffff;

/// What all four warps must agree on: the place, the descriptors and `scale-d`.
#[derive(Clone)]
struct Issue {
    point: Point,
    operands: [u64; 3],
    thread: ThreadId,
    /// The four share it, so any warp's wait frees the factors. CUTLASS relies on that.
    read: AsyncRead,
}

/// A register of A, which its `wgmma` may still be reading.
struct Held {
    /// How many `wgmma`s came before that one.
    earlier: u64,
    point: Point,
    slot: usize,
    values: Lanes,
}

#[derive(Default)]
struct Flight {
    has_fenced: bool,
    issued: u64,
    /// For each group in flight, how many `wgmma`s had been issued when it was committed.
    groups: VecDeque<u64>,
    /// Those of the latest `wgmma`s, which it has not waited for.
    reads: VecDeque<AsyncRead>,
    held: Vec<Held>,
    tickets: u64,
    /// By ticket: how many `wgmma`s came before its own, and the result.
    results: FxHashMap<u64, (u64, Register)>,
}

#[derive(Default)]
pub struct Warpgroup {
    warps: [Flight; 4],
    /// What some of the warps have issued, and others not yet.
    partial: VecDeque<Issue>,
    /// How many `wgmma`s all four have issued.
    whole: u64,
}

/// Lane 0 has the ticket and the others hashes of it, so that no arithmetic leads to another.
fn stand_in(ticket: u64) -> Lanes {
    let mut hash = ticket;
    std::array::from_fn(|_| {
        let value = NAN | hash & TICKET_MASK;
        hash = (hash + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        value
    })
}

fn ticket_in(values: &Lanes) -> Option<u64> {
    let ticket = values[0] & TICKET_MASK;
    (values[0] == NAN | ticket && *values == stand_in(ticket)).then_some(ticket)
}

fn warpgroup<'a>(executor: &'a mut Executor) -> &'a mut Warpgroup {
    let all = &mut executor.blocks[executor.warp.rank].warpgroups;
    let index = executor.warp.id.index() / 4;
    if all.len() <= index {
        all.resize_with(index + 1, Warpgroup::default);
    }
    &mut all[index]
}

fn flight<'a>(executor: &'a mut Executor) -> &'a mut Flight {
    let index = executor.warp.id.index() % 4;
    &mut warpgroup(executor).warps[index]
}

fn misuse(executor: &Executor, message: &str, help: &str) -> crate::Finding {
    executor.finding(FindingKind::MatrixMisuse, message, 0, "is here").help(help)
}

pub fn fence(executor: &mut Executor) {
    flight(executor).has_fenced = true;
}

/// Checks a new `wgmma` against the other warps', counts it, and gives its read of shared memory.
pub fn issue(executor: &mut Executor, operands: [u64; 3]) -> Checked<AsyncRead> {
    if executor.warp.id.index() | 3 >= executor.grid.shape.block_warps() {
        let help = "a warpgroup is four warps, of which the first has a number divisible by 4";
        return Err(misuse(executor, "`wgmma` in an incomplete warpgroup", help).into());
    }
    if !flight(executor).has_fenced {
        let help = "put `wgmma.fence` before it, and after any other use of its registers";
        return Err(misuse(executor, "the first `wgmma` has no fence before it", help).into());
    }
    check_held(executor)?;
    let point = executor.point;
    let thread = executor.warp.id.thread(0);
    let number = flight(executor).issued;
    flight(executor).issued += 1;
    executor.grid.changes += 1;

    let group = warpgroup(executor);
    let position = (number - group.whole) as usize;
    if position == group.partial.len() {
        group.partial.push_back(Issue { point, operands, thread, read: AsyncRead::default() });
    }
    let first = group.partial[position].clone();
    if group.warps.iter().all(|warp| warp.issued > group.whole) {
        group.partial.pop_front();
        group.whole += 1;
    }
    flight(executor).reads.push_back(first.read.clone());
    let (kind, message) = match () {
        _ if first.point != point => {
            (FindingKind::DivergentAligned, "one warpgroup reaches `wgmma` at two places")
        }
        _ if first.operands != operands => {
            (FindingKind::MatrixMisuse, "the warps of a warpgroup give `wgmma` different operands")
        }
        _ => return Ok(first.read),
    };
    let other = executor.grid.site(first.point, first.thread, "is here");
    let help = "all 128 threads must run the same instruction, with the same descriptors";
    Err(executor.finding(kind, message, 0, "is here").at(other).help(help).into())
}

/// Notes the registers of A for the `wgmma` just issued. With checks off, none is.
pub fn hold(executor: &mut Executor, sources: &[Source]) {
    for &source in sources {
        if let (Source::Register(register), true) = (source, executor.grid.checks) {
            let slot = executor.slot(register);
            let values = *executor.value(source);
            let point = executor.point;
            let flight = flight(executor);
            flight.held.retain(|held| held.slot != slot);
            flight.held.push(Held { earlier: flight.issued - 1, point, slot, values });
        }
    }
}

/// A compiler may copy a value into such a register again, so only a change counts.
fn check_held(executor: &mut Executor) -> Checked {
    let held = std::mem::take(&mut flight(executor).held);
    if let Some(changed) = held.iter().find(|it| *executor.warp.registers.get(it.slot) != it.values)
    {
        let message = "the registers of A have changed while a `wgmma` may be reading them";
        let reader = executor.grid.site(
            changed.point,
            executor.warp.id.thread(0),
            "starts to read them here",
        );
        let help =
            "wait for that `wgmma` before its registers get the next A, as in a loop's next turn";
        let finding =
            executor.finding(FindingKind::InFlight, message, 0, "has changed them by here");
        let fault = (
            Hazard::InFlight,
            executor.grid.site_id(executor.point),
            executor.grid.site_id(changed.point),
        );
        executor.grid.raise(fault, finding.at(reader).help(help))?;
    }
    flight(executor).held = held;
    Ok(())
}

/// Replaces the tickets among an accumulator's registers with their results.
pub fn redeem(executor: &mut Executor, registers: &mut [Register]) {
    let results = &mut flight(executor).results;
    for register in registers {
        if let Some((_, result)) = ticket_in(&register.values).and_then(|it| results.remove(&it)) {
            *register = result;
        }
    }
}

/// Keeps back a result of the `wgmma` just issued, and gives what stands in for it.
pub fn defer(executor: &mut Executor, result: Register) -> Register {
    let flight = flight(executor);
    flight.tickets = (flight.tickets + 1) & TICKET_MASK;
    flight.results.insert(flight.tickets, (flight.issued - 1, result));
    let mut register = Register { values: stand_in(flight.tickets), ..Register::default() };
    if executor.grid.checks {
        let origin = executor.origin("its result is used before a `wgmma.wait_group` covers it");
        register.poisons = (0..32).map(|lane| (lane, Poison { bits: u64::MAX, origin })).collect();
    }
    register
}

pub fn commit(executor: &mut Executor) {
    let flight = flight(executor);
    flight.groups.push_back(flight.issued);
}

/// How many `wgmma`s a wait that leaves `pending` groups is for.
fn awaited(flight: &Flight, pending: usize) -> u64 {
    flight.groups.iter().rev().nth(pending).copied().unwrap_or(0)
}

/// Whether the other warps have issued what this one waits for.
pub fn can_land(executor: &mut Executor, pending: usize) -> bool {
    awaited(flight(executor), pending) <= warpgroup(executor).whole
}

/// Ends all groups but the latest `pending`.
pub fn land(executor: &mut Executor, pending: usize) -> Checked {
    check_held(executor)?;
    let flight = flight(executor);
    let count = awaited(flight, pending);
    flight.held.retain(|held| held.earlier >= count);
    flight.groups.drain(..flight.groups.len().saturating_sub(pending));
    let landed: FxHashMap<u64, (u64, Register)> =
        flight.results.extract_if(|_, (earlier, _)| *earlier < count).collect();
    let over = flight.reads.len().saturating_sub((flight.issued - count) as usize);
    for read in flight.reads.drain(..over).collect::<Vec<_>>() {
        executor.end_async_read(&read, WARP);
    }
    let registers = &mut executor.warp.registers;
    for slot in 0..if landed.is_empty() { 0 } else { registers.len() } {
        if let Some((_, result)) = ticket_in(registers.get(slot)).and_then(|it| landed.get(&it)) {
            registers.set(slot, WARP, WARP, &result.values);
            result.poisons.iter().for_each(|&(lane, poison)| registers.taint(slot, lane, poison));
        }
    }
    Ok(())
}
