//! `bar` and `barrier`. The lanes of a warp meet here, and the warp then arrives as a whole.

use ptxkit_ptx::syntax::Scalar;
use smallvec::SmallVec;

use super::{Family, Operation, collectives};
use crate::decode::{Decoded, Decoder, Destination, Source};
use crate::lanes::{self, Mask};
use crate::machine::{
    Arrival, BarrierMode, Checked, Executor, Flow, Meeting, Step, Strand, Target, Votes,
};
use crate::{Finding, FindingKind};

pub const OPCODES: Family = &[
    ("bar", |decoder| decode(decoder, true)),
    ("barrier", |decoder| decode(decoder, false)),
    ("bar.warp", collectives::decode_warp_barrier),
];

const BARRIERS: u64 = 16;

fn decode(decoder: &mut Decoder, is_always_aligned: bool) -> Decoded {
    use BarrierMode::{All, Any, Arrive, Count, Sync};
    decoder.take("cta");
    let is_aligned = is_always_aligned || decoder.take("aligned");
    let mode = match decoder.require_any(&["sync", "arrive", "red"])? {
        "sync" => Sync,
        "arrive" => Arrive,
        _ => decoder.require_choice(&[("popc", Count), ("and", All), ("or", Any)])?,
    };
    let (reduction, operands) = match (mode, decoder.all_operands()) {
        (Sync | Arrive, operands) => (None, operands),
        (_, operands) => {
            let (name, scalar) =
                if mode == Count { ("u32", Scalar::B32) } else { ("pred", Scalar::PRED) };
            decoder.require_any(&[name])?;
            let [result, operands @ .., vote] = operands else {
                return Err(decoder.wrong_count(3));
            };
            let vote = decoder.source(vote, Scalar::PRED)?;
            (Some((decoder.destination(result, scalar)?, vote)), operands)
        }
    };
    let (id, threads) = match operands {
        [id] if mode != Arrive => (id, None),
        [id, threads] => (id, Some(decoder.source(threads, Scalar::B32)?)),
        _ => return Err(decoder.wrong_count(if reduction.is_some() { 4 } else { 2 })),
    };
    let id = decoder.source(id, Scalar::B32)?;
    decoder.emit(BlockBarrier { mode, id, threads, reduction, is_aligned })
}

struct BlockBarrier {
    mode: BarrierMode,
    id: Source,
    threads: Option<Source>,
    /// The result, and each thread's vote.
    reduction: Option<(Destination, Source)>,
    is_aligned: bool,
}

fn mismatch(executor: &Executor, message: String, lane: usize) -> Box<Finding> {
    executor.finding(FindingKind::BarrierMismatch, message, lane, "arrives here").into()
}

impl BlockBarrier {
    /// What `lanes` ask for, which they must agree on.
    fn target(&self, executor: &Executor, lanes: Mask) -> Checked<Target> {
        let lane = lanes::first(lanes);
        let id = executor.value(self.id)[lane] as u32;
        let mode = self.mode;
        let Some(counts) = self.threads.map(|threads| executor.value(threads)) else {
            return Ok(Target::Named { id, threads: None, mode });
        };
        let count = counts[lane];
        let most = executor.grid.shape.block_warps() as u64 * 32;
        if let Some(other) = lanes::each(lanes).find(|&other| counts[other] != count) {
            let message =
                format!("one warp gives barrier {id} the counts {count} and {}", counts[other]);
            return Err(mismatch(executor, message, other));
        }
        // A count of 0 stands for the whole block, except in `arrive`.
        if count % 32 != 0 || count > most || (count == 0 && mode == BarrierMode::Arrive) {
            let message = format!(
                "barrier {id} expects {count} threads, but needs a multiple of 32 from 32 to {most}"
            );
            return Err(mismatch(executor, message, lane));
        }
        Ok(Target::Named { id, threads: (count != 0).then_some(count as u32), mode })
    }
}

impl Operation for BlockBarrier {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        for source in [self.id].into_iter().chain(self.threads) {
            executor.require_defined(source, lanes, "picks a barrier or its count");
        }
        let ids = *executor.value(self.id);
        executor.meet_by_value(self, lanes, &ids, |executor, id, group| {
            if id >= BARRIERS {
                let message =
                    format!("there is no barrier {id}; a block has 0 to {}", BARRIERS - 1);
                return Err(mismatch(executor, message, lanes::first(group)));
            }
            Ok(Meeting { variant: id as u32, members: None, is_aligned: self.is_aligned })
        })
    }

    fn complete(&self, executor: &mut Executor, strands: &[Strand]) -> Step {
        let target = executor.visit::<Self>(&strands[0]).target(executor, strands[0].lanes)?;
        let mut votes = Votes::default();
        let mut result_slots = SmallVec::new();
        for strand in strands {
            let barrier = executor.visit::<Self>(strand);
            if barrier.target(executor, strand.lanes)? != target {
                let message =
                    "one warp uses a barrier with two different counts or operations".to_owned();
                let first = executor.warp.id.thread(lanes::first(strands[0].lanes));
                let other = executor.grid.site(strands[0].point, first, "arrived here");
                return Err(mismatch(executor, message, lanes::first(strand.lanes))
                    .at(other)
                    .into());
            }
            if let Some((result, vote)) = barrier.reduction {
                let sure = strand.lanes & !executor.tainted(vote);
                let ayes = executor.predicate(vote);
                votes.ayes += (sure & ayes).count_ones();
                votes.noes += (sure & !ayes).count_ones();
                votes.poison = executor
                    .poisons(vote, strand.lanes)
                    .iter()
                    .fold(votes.poison, |all, it| all.or(it.1));
                result_slots.push(executor.slot(result.register));
            }
        }
        executor.warp.arrival =
            Some(Arrival { target, strands: strands.into(), votes, result_slots });
        Ok(Flow::Left)
    }
}
