//! The tensor cores: `ldmatrix`, `stmatrix`, `movmatrix`, `mma`, `wmma` and `wgmma`.

mod descriptor;
mod flight;
mod fragment;
mod item;
mod mma;
mod movement;
mod product;
mod sparse;
mod wgmma;
mod wmma;

pub use flight::Warpgroup;

use super::Operation;
use crate::FindingKind;
use crate::decode::{Decoded, Decoder};
use crate::lanes::{self, Mask};
use crate::machine::{Checked, Executor, Meeting, Step, Strand};

pub const OPCODES: super::Family = &[
    ("ldmatrix", movement::decode_load),
    ("stmatrix", movement::decode_store),
    ("movmatrix", movement::decode_transpose),
    ("mma", mma::decode),
    ("wmma.load", wmma::decode_load),
    ("wmma.store.d", wmma::decode_store),
    ("wmma.mma", mma::decode_opaque),
    ("wgmma.mma_async", wgmma::decode_multiply),
    ("wgmma.fence", wgmma::decode_fence),
    ("wgmma.commit_group", wgmma::decode_commit),
    ("wgmma.wait_group", wgmma::decode_wait),
];

const WARP: Mask = Mask::MAX;

fn take_sync_aligned(decoder: &mut Decoder) -> Decoded {
    decoder.require_any(&["sync"])?;
    decoder.require_any(&["aligned"]).map(drop)
}

/// The `[M, N, K]` of a modifier such as `m16n8k16`.
fn take_shape(decoder: &mut Decoder) -> Decoded<[usize; 3]> {
    let shape = decoder.take_with(|name| {
        let (m, rest) = name.strip_prefix('m')?.split_once('n')?;
        let (n, k) = rest.split_once('k')?;
        Some([m.parse().ok()?, n.parse().ok()?, k.parse().ok()?])
    });
    shape.ok_or_else(|| decoder.unsupported())
}

/// Waits for the rest of the warp to reach this very instruction.
fn meet_warp(operation: &impl Operation, executor: &mut Executor, lanes: Mask) -> Step {
    executor.meet(operation, lanes, Meeting { variant: 0, members: None, is_aligned: true })
}

/// Moves to where the warp has met, which must be with all its lanes.
fn enter_whole_warp(executor: &mut Executor, strands: &[Strand]) -> Checked {
    executor.enter(strands[0].point);
    let present = strands.iter().fold(0, |lanes, strand| lanes | strand.lanes);
    if present == WARP {
        return Ok(());
    }
    let message = format!("only lanes {present:#010x} of a warp reach a matrix instruction");
    let finding =
        executor.finding(FindingKind::DivergentAligned, message, lanes::first(present), "is here");
    Err(finding.help("it needs all 32 lanes: none may skip it, have exited, or be absent").into())
}
