//! What the bulk, tensor and remote operations share: where bytes go, and how they land.

use ptxkit_ptx::syntax::{Operand, Scalar};
use smallvec::{SmallVec, smallvec};

use super::{COMPLETE_TX, word};
use crate::decode::{Address, AddressSpace, Decoded, Decoder, Source};
use crate::isa::atomics::Rule;
use crate::lanes;
use crate::machine::{Checked, Engine, Executor, Home, Span, Transfer};
use crate::memory::{Region, SharedAddress};
use crate::race::{Effect, Kind, Queue, Scope};
use crate::{Finding, FindingKind};

pub const OPERATIONS: [&str; 8] = ["add", "min", "max", "inc", "dec", "and", "or", "xor"];

/// The state spaces of a bulk or tensor copy, and whether it is a multicast.
#[derive(Clone, Copy)]
pub struct Direction {
    pub to: AddressSpace,
    pub from: AddressSpace,
    pub is_multicast: bool,
}

impl Direction {
    pub fn take(decoder: &mut Decoder) -> Decoded<Self> {
        use AddressSpace::{Global, SharedBlock, SharedCluster};
        let (to, from) = (decoder.take_space(), decoder.take_space());
        decoder.require_any(match (to, from) {
            (Global, SharedBlock) => &["bulk_group"],
            (SharedBlock | SharedCluster, Global) | (SharedCluster, SharedBlock) => &[COMPLETE_TX],
            _ => &[],
        })?;
        let is_multicast =
            (to, from) == (SharedCluster, Global) && decoder.take("multicast::cluster");
        Ok(Self { to, from, is_multicast })
    }

    /// How many operands name the mbarrier and the blocks.
    pub fn signal_operands(self) -> usize {
        usize::from(self.to != AddressSpace::Global) + usize::from(self.is_multicast)
    }
}

/// A destination in shared memory, with the mbarrier that counts its bytes.
pub struct Inbox {
    to: Address,
    barrier: Address,
    /// The ranks of a multicast.
    blocks: Option<Source>,
}

impl Inbox {
    /// `signal` holds the mbarrier, and for a multicast the blocks.
    pub fn decode(
        decoder: &mut Decoder,
        space: AddressSpace,
        to: &Operand,
        signal: &[Operand],
    ) -> Decoded<Self> {
        let half = Scalar { bits: 16, ..Scalar::B32 };
        Ok(Self {
            to: decoder.address(to, space)?,
            barrier: decoder.address(&signal[0], space)?,
            blocks: signal.get(1).map(|blocks| decoder.source(blocks, half)).transpose()?,
        })
    }

    /// The destination in each block, with its transfer, whose bytes are already counted.
    pub fn open(
        &self,
        executor: &mut Executor,
        size: (u32, u32),
        engine: Engine,
        lane: usize,
    ) -> Checked<SmallVec<[(Span, Transfer); 2]>> {
        let [to, barrier] =
            [&self.to, &self.barrier].map(|it| executor.addresses(it, 1 << lane)[lane]);
        let ranks: SmallVec<[Option<u32>; 2]> = match self.blocks {
            Some(blocks) => lanes::each(word(executor, blocks, lane) & 0xffff)
                .map(|it| Some(it as u32))
                .collect(),
            None => smallvec![None],
        };
        let open = |rank: Option<u32>| {
            let route = |space: AddressSpace, address: u64| match rank {
                None => (space, address),
                Some(_) => {
                    let there = SharedAddress { rank, ..SharedAddress::split(address as u32) };
                    (AddressSpace::SharedCluster, there.join().into())
                }
            };
            let (space, to) = route(self.to.space, to);
            let span = executor.span(space, to, size, Effect::Write, lane)?;
            let (space, barrier) = route(self.barrier.space, barrier);
            let barrier = executor.find_barrier(space, barrier, 1 << lane)?;
            let completion = executor.deliver(barrier, span, lane)?;
            Ok((span, Transfer { lane, engine, completion }))
        };
        ranks.into_iter().map(open).collect()
    }
}

/// A transfer that joins the lane's next bulk group.
pub fn in_group(executor: &mut Executor, lane: usize) -> Transfer {
    Transfer {
        lane,
        engine: Engine::Bulk,
        completion: Queue::issue(executor.warp.queue(true, lane)),
    }
}

/// The transfer that the source's read ends with. A multicast reads once, so the wait of the block
/// that started it is enough.
pub fn reader<'a>(executor: &Executor, targets: &'a [(Span, Transfer)]) -> Option<&'a Transfer> {
    let own = targets.iter().find(|(span, _)| is_own(executor, *span));
    own.or(targets.first()).map(|(_, transfer)| transfer)
}

fn is_own(executor: &Executor, span: Span) -> bool {
    matches!(span.home, Home::Shared { rank, .. } if rank == executor.warp.rank)
}

pub fn invalid(executor: &Executor, message: impl Into<String>, lane: usize) -> Box<Finding> {
    executor.finding(FindingKind::InvalidAccess, message, lane, "starts it here").into()
}

pub fn require_other_block(executor: &Executor, span: Span, lane: usize) -> Checked {
    if is_own(executor, span) {
        return Err(invalid(
            executor,
            "this operation must write to another block than its own",
            lane,
        ));
    }
    Ok(())
}

/// Claims `to`, and writes the bytes of `data` from `start` on there, or combines them by `rule`.
pub fn land(
    executor: &mut Executor,
    transfer: &Transfer,
    to: Span,
    (data, start): (&Region, usize),
    rule: Option<Rule>,
) -> Checked {
    let Some(rule) = rule else {
        executor.claim_to_write(transfer, to, data.bytes(start..start + to.len))?;
        executor.region_mut(to.home).copy(to.start, data, start..start + to.len);
        return Ok(());
    };
    let size = rule.size();
    let is_shared = matches!(to.home, Home::Shared { .. });
    let scope = Some(if is_shared { Scope::Cluster } else { Scope::Device });
    executor.claim(transfer, to, Kind { effect: Effect::Reduce, scope, size: size as u8 })?;
    let region = executor.region_mut(to.home);
    let read = |region: &Region, offset| (region.load(offset, size), region.poison(offset, size));
    for offset in (0..to.len).step_by(size) {
        let (value, poison) =
            rule.combine(read(region, to.start + offset), read(data, start + offset), is_shared);
        region.store(to.start + offset, size, value, poison);
    }
    Ok(())
}
