//! `barrier.cluster`, `mapa` and `getctarank`.

use smallvec::SmallVec;

use super::memory::address;
use super::{Family, Operation};
use crate::decode::{Decoded, Decoder};
use crate::lanes::Mask;
use crate::machine::{Arrival, Executor, Flow, Meeting, Step, Strand, Target, Votes};

pub const OPCODES: Family = &[
    ("barrier.cluster", decode_barrier),
    ("mapa", address::decode_mapa),
    ("getctarank", address::decode_getctarank),
];

fn decode_barrier(decoder: &mut Decoder) -> Decoded {
    let is_aligned = decoder.take("aligned");
    let target = if decoder.require_any(&["arrive", "wait"])? == "arrive" {
        Target::ClusterArrive {
            releases: decoder.take_any(&["release", "relaxed"]) != Some("relaxed"),
        }
    } else {
        decoder.take("acquire");
        Target::ClusterWait
    };
    decoder.operands::<0>()?;
    decoder.emit(ClusterBarrier { target, is_aligned })
}

struct ClusterBarrier {
    target: Target,
    is_aligned: bool,
}

impl Operation for ClusterBarrier {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        let variant = (self.target == Target::ClusterWait).into();
        executor.meet(self, lanes, Meeting { variant, members: None, is_aligned: self.is_aligned })
    }

    fn complete(&self, executor: &mut Executor, strands: &[Strand]) -> Step {
        // The warp arrives once, and releases if any of its lanes asks to.
        let mut targets = strands.iter().map(|strand| executor.visit::<Self>(strand).target);
        let target = targets
            .find(|&it| it == Target::ClusterArrive { releases: true })
            .unwrap_or(self.target);
        let strands = strands.into();
        let votes = Votes::default();
        executor.warp.arrival =
            Some(Arrival { target, strands, votes, result_slots: SmallVec::new() });
        Ok(Flow::Left)
    }
}
