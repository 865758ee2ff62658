//! Conversions and questions about addresses: `cvta`, `isspacep`, `mapa` and `getctarank`.

use ptxkit_ptx::syntax::Scalar;

use crate::decode::{AddressSpace, Decoded, Decoder, Destination, Source};
use crate::isa::{Family, Operation};
use crate::lanes::{self, Mask, low_bits};
use crate::machine::{Executor, Flow, Poisons, Step};
use crate::memory::{LOCAL_WINDOW, Owner, SHARED_WINDOW, SharedAddress, is_in_window};
use crate::poison::Poison;

pub const OPCODES: Family = &[("cvta", decode_cvta), ("isspacep", decode_isspacep)];

#[derive(Clone, Copy)]
enum Function {
    ToGeneric,
    FromGeneric,
    IsIn,
    MapToRank(Source),
    Rank,
}

struct OnAddress {
    function: Function,
    space: AddressSpace,
    address: Source,
    destination: Destination,
    result_mask: u64,
}

fn take_width(decoder: &mut Decoder) -> Decoded<Scalar> {
    decoder.require_choice(&[("u32", Scalar::B32), ("u64", Scalar::B64)])
}

fn take_named_space(decoder: &mut Decoder) -> Decoded<AddressSpace> {
    Some(decoder.take_space())
        .filter(|&space| space != AddressSpace::Generic)
        .ok_or_else(|| decoder.unsupported())
}

fn take_cluster_space(decoder: &mut Decoder) -> AddressSpace {
    if decoder.take("shared::cluster") {
        AddressSpace::SharedCluster
    } else {
        AddressSpace::Generic
    }
}

/// For operands that start with the destination and the address.
fn emit(
    decoder: &mut Decoder,
    function: Function,
    space: AddressSpace,
    types: [Scalar; 2],
) -> Decoded {
    let operands = decoder.all_operands();
    let address = decoder.source(&operands[1], types[1])?;
    let destination = decoder.destination(&operands[0], types[0])?;
    decoder.emit_pure(OnAddress {
        function,
        space,
        address,
        destination,
        result_mask: low_bits(types[0].bits),
    })
}

fn decode_cvta(decoder: &mut Decoder) -> Decoded {
    let function = if decoder.take("to") { Function::FromGeneric } else { Function::ToGeneric };
    let space = take_named_space(decoder)?;
    decoder.require_any(&["u64"])?;
    decoder.operands::<2>()?;
    emit(decoder, function, space, [Scalar::B64; 2])
}

fn decode_isspacep(decoder: &mut Decoder) -> Decoded {
    let space = take_named_space(decoder)?;
    decoder.operands::<2>()?;
    emit(decoder, Function::IsIn, space, [Scalar::PRED, Scalar::B64])
}

pub fn decode_mapa(decoder: &mut Decoder) -> Decoded {
    let space = take_cluster_space(decoder);
    let width = take_width(decoder)?;
    let [_, _, rank] = decoder.operands()?;
    let rank = decoder.source(rank, Scalar::B32)?;
    emit(decoder, Function::MapToRank(rank), space, [width; 2])
}

pub fn decode_getctarank(decoder: &mut Decoder) -> Decoded {
    let space = take_cluster_space(decoder);
    let width = take_width(decoder)?;
    decoder.operands::<2>()?;
    emit(decoder, Function::Rank, space, [Scalar::B32, width])
}

impl OnAddress {
    /// `None` where PTX leaves the result undefined.
    fn compute(&self, executor: &Executor, lane: usize) -> Option<u64> {
        use AddressSpace::{Generic, Local, Param, SharedBlock, SharedCluster};
        let address = executor.value(self.address)[lane];
        let in_window =
            |window| is_in_window(address, window).then(|| address.wrapping_sub(window));
        let generic_shared =
            |address: u32| SHARED_WINDOW.wrapping_add_signed((address as i32).into());
        let shared = || {
            let address = if self.space == Generic { in_window(SHARED_WINDOW)? } else { address };
            Some(SharedAddress::split(address as u32))
        };
        let own_rank = executor.warp.rank as u32;
        match (self.function, self.space) {
            (Function::ToGeneric, SharedBlock | SharedCluster) => {
                Some(generic_shared(address as u32))
            }
            (Function::ToGeneric, Local) => Some(LOCAL_WINDOW.wrapping_add(address)),
            (Function::ToGeneric, Param) => {
                Some(in_window(0).map_or(address, |it| LOCAL_WINDOW.wrapping_add(it)))
            }
            // Compilers convert null, to compare pointers with it. The result is no valid address.
            (Function::FromGeneric, Local) if address == 0 => Some(LOCAL_WINDOW.wrapping_neg()),
            (Function::FromGeneric, SharedBlock | SharedCluster) if address == 0 => {
                Some(u32::MAX.into())
            }
            (Function::FromGeneric, SharedBlock | SharedCluster) => in_window(SHARED_WINDOW),
            (Function::FromGeneric, Local) => in_window(LOCAL_WINDOW),
            (Function::ToGeneric | Function::FromGeneric, _) => Some(address),
            (Function::IsIn, space) => Some(is_in(space, address, executor).into()),
            (Function::Rank, _) => Some(shared()?.rank.unwrap_or(own_rank).into()),
            (Function::MapToRank(rank), space) => {
                let rank = executor.value(rank)[lane] as u32;
                // Ranks beyond any cluster stay beyond it, and are reported when they are used.
                let rank = (rank != own_rank).then_some(rank.min(100));
                let mapped = SharedAddress { rank, ..shared()? }.join();
                Some(if space == Generic { generic_shared(mapped) } else { mapped.into() })
            }
        }
    }
}

fn is_in(space: AddressSpace, address: u64, executor: &Executor) -> bool {
    let owner = executor.device.memory.nearest(address).map(|(_, allocation)| &allocation.owner);
    let is_shared = is_in_window(address, SHARED_WINDOW);
    let is_local = is_in_window(address, LOCAL_WINDOW);
    let is_constant = matches!(owner, Some(Owner::Constant(_)));
    match space {
        AddressSpace::SharedCluster => is_shared,
        AddressSpace::SharedBlock => {
            is_shared && SharedAddress::split(address as u32).rank.is_none()
        }
        AddressSpace::Local => is_local,
        AddressSpace::Const => is_constant,
        AddressSpace::Param => owner == Some(&Owner::Parameters),
        AddressSpace::Global | AddressSpace::Generic => !(is_shared || is_local || is_constant),
    }
}

impl Operation for OnAddress {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        let mut values = *executor.value(self.address);
        let mut poisons: Poisons = executor.poisons(self.address, lanes);
        if let Function::MapToRank(rank) = self.function {
            poisons.extend(executor.poisons(rank, lanes));
        }
        let is_identity =
            self.space == AddressSpace::Global && !matches!(self.function, Function::IsIn);
        for lane in lanes::each(if is_identity { 0 } else { lanes }) {
            match self.compute(executor, lane) {
                Some(value) => values[lane] = value & self.result_mask,
                None => {
                    values[lane] = u64::from(u32::MAX) & self.result_mask;
                    if executor.grid.checks {
                        let origin =
                            executor.origin("this converts an address from another state space");
                        poisons.push((lane, Poison { bits: u64::MAX, origin }));
                    }
                }
            }
        }
        poisons.iter_mut().for_each(|(_, poison)| *poison = poison.everywhere());
        executor.write(self.destination, lanes, &values);
        executor.taint(self.destination, &poisons);
        Ok(Flow::Next)
    }
}
