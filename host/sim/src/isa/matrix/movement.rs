//! `ldmatrix`, `stmatrix` and `movmatrix`, for 8 × 8 matrices of 16-bit items.
//!
//! The lane that gives the address of a row is the one that accesses it. They order no memory.

use ptxkit_ptx::syntax::Scalar;

use super::fragment::Register;
use super::{WARP, enter_whole_warp, meet_warp, take_sync_aligned};
use crate::FindingKind;
use crate::decode::{Address, AddressSpace, Decoded, Decoder, Destination, Source};
use crate::isa::Operation;
use crate::lanes::{self, Mask};
use crate::machine::{Batch, Checked, Executor, Flow, Semantics, Step, Strand};
use crate::poison::Poison;
use crate::race::Effect;

/// A matrix as a register holds it: four words for each row.
type Words = [(u64, Poison); 32];

fn words_of(register: &Register) -> Words {
    let mut words = register.values.map(|value| (value, Poison::NONE));
    register.poisons.iter().for_each(|&(lane, poison)| words[lane].1 = poison);
    words
}

fn transposed(words: Words) -> Words {
    std::array::from_fn(|lane| {
        let (row, column) = (lane / 4, lane % 4 * 2);
        let [low, high] = [0, 1].map(|half| {
            let (value, poison) = words[(column + half) * 4 + row / 2];
            let moved = |bits: u64| (bits >> (row % 2 * 16) & 0xffff) << (half * 16);
            (moved(value), Poison { bits: moved(poison.bits), ..poison })
        });
        (low.0 | high.0, low.1.or(high.1))
    })
}

struct Rows {
    address: Address,
    matrices: usize,
    transposes: bool,
}

impl Rows {
    fn decode(decoder: &mut Decoder, position: usize) -> Decoded<Self> {
        take_sync_aligned(decoder)?;
        decoder.require_any(&["m8n8"])?;
        decoder.require_any(&["b16"])?;
        let matrices = decoder.require_choice(&[("x1", 1), ("x2", 2), ("x4", 4)])?;
        let transposes = decoder.take("trans");
        let space = decoder.take_space();
        if !matches!(space, AddressSpace::Generic | AddressSpace::SharedBlock) {
            return Err(decoder.unsupported());
        }
        let address = decoder.address(&decoder.operands::<2>()?[position], space)?;
        Ok(Self { address, matrices, transposes })
    }

    fn oriented(&self, words: Words) -> Words {
        if self.transposes { transposed(words) } else { words }
    }

    /// `act` moves the rows of a batch, and returns the lanes whose rows changed.
    fn access(
        &self,
        executor: &mut Executor,
        effect: Effect,
        mut act: impl FnMut(&mut Executor, &Batch) -> Mask,
    ) -> Checked {
        let lanes = WARP >> (32 - 8 * self.matrices);
        let semantics = Semantics { elements: 4, ..Semantics::weak(effect, 4) };
        let addresses = executor.addresses(&self.address, lanes);
        let footprint = semantics.footprint();
        executor.access(self.address.space, &addresses, footprint, lanes, |executor, batch| {
            if !batch.is_shared() {
                let message = "a matrix's row is not in shared memory";
                let lane = lanes::first(batch.lanes);
                let kind = FindingKind::InvalidAccess;
                return Err(executor.finding(kind, message, lane, "gives its address here").into());
            }
            executor.count_rows(&addresses, batch.lanes);
            let changed = act(executor, batch);
            executor.track(batch, &semantics, changed)
        })
    }
}

struct Load(Rows, Vec<Destination>);
struct Store(Rows, Vec<Source>);
struct Transpose(Destination, Source);

pub fn decode_load(decoder: &mut Decoder) -> Decoded {
    let rows = Rows::decode(decoder, 1)?;
    let results = decoder.destinations(&decoder.all_operands()[0], rows.matrices, Scalar::B32)?;
    decoder.emit(Load(rows, results))
}

pub fn decode_store(decoder: &mut Decoder) -> Decoded {
    let rows = Rows::decode(decoder, 0)?;
    let sources = decoder.sources(&decoder.all_operands()[1], rows.matrices, Scalar::B32)?;
    decoder.emit(Store(rows, sources))
}

pub fn decode_transpose(decoder: &mut Decoder) -> Decoded {
    take_sync_aligned(decoder)?;
    for modifier in ["m8n8", "trans", "b16"] {
        decoder.require_any(&[modifier])?;
    }
    let [result, source] = decoder.operands()?;
    let source = decoder.source(source, Scalar::B32)?;
    let result = decoder.destination(result, Scalar::B32)?;
    decoder.emit(Transpose(result, source))
}

impl Operation for Load {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        meet_warp(self, executor, lanes)
    }

    fn complete(&self, executor: &mut Executor, strands: &[Strand]) -> Step {
        enter_whole_warp(executor, strands)?;
        let mut matrices = [Words::default(); 4];
        self.0.access(executor, Effect::Read, |executor, batch| {
            for (lane, start) in batch.each() {
                for word in 0..4 {
                    let region = executor.region(batch.home);
                    let offset = start + 4 * word;
                    let value = region.load(offset, 4);
                    let mut poison = Poison::NONE;
                    if executor.grid.checks {
                        poison = executor.blame_reader(region.poison(offset, 4), batch);
                    }
                    matrices[lane / 8][lane % 8 * 4 + word] = (value, poison);
                }
            }
            0
        })?;
        for (words, &result) in matrices.into_iter().zip(&self.1) {
            Register::of(self.0.oriented(words)).write(executor, result);
        }
        Ok(Flow::Next)
    }
}

impl Operation for Store {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        meet_warp(self, executor, lanes)
    }

    fn complete(&self, executor: &mut Executor, strands: &[Strand]) -> Step {
        enter_whole_warp(executor, strands)?;
        let registers = Register::read_all(executor, &self.1);
        let matrices: Vec<Words> =
            registers.iter().map(|register| self.0.oriented(words_of(register))).collect();
        self.0.access(executor, Effect::Write, |executor, batch| {
            let region = executor.region_mut(batch.home);
            let mut changed = 0;
            for (lane, start) in batch.each() {
                for word in 0..4 {
                    let (value, poison) = matrices[lane / 8][lane % 8 * 4 + word];
                    changed |= Mask::from(region.store(start + 4 * word, 4, value, poison)) << lane;
                }
            }
            changed
        })?;
        Ok(Flow::Next)
    }
}

impl Operation for Transpose {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        meet_warp(self, executor, lanes)
    }

    fn complete(&self, executor: &mut Executor, strands: &[Strand]) -> Step {
        enter_whole_warp(executor, strands)?;
        let words = transposed(words_of(&Register::read(executor, self.1)));
        Register::of(words).write(executor, self.0);
        Ok(Flow::Next)
    }
}
