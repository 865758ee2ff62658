//! `wmma.load` and `wmma.store`. PTX does not say which lane holds which item; here it is as for `mma`.

use ptxkit_ptx::syntax::Scalar;

use super::fragment::{Layout, Register};
use super::item::Item;
use super::{WARP, enter_whole_warp, meet_warp, take_shape, take_sync_aligned};
use crate::FindingKind;
use crate::decode::{Address, Decoded, Decoder, Destination, Source};
use crate::isa::Operation;
use crate::lanes::{Lanes, Mask, low_bits};
use crate::machine::{Batch, Checked, Executor, Flow, Semantics, Step, Strand};
use crate::poison::Poison;
use crate::race::Effect;

/// The ISA aligns each row in memory to a lane's fragment, but CUDA's manual promises that this is enough.
const MOST_ALIGNMENT: u64 = 16;

/// Whether `wmma` has this `[M, N, K]` for factors of this type.
pub fn is_shape(shape: [usize; 3], factor: Item) -> bool {
    match shape {
        [16, 16, 16] | [8, 32, 16] | [32, 8, 16] => {
            matches!(factor, Item::F16 | Item::Bf16 | Item::Integer { bits: 8, .. })
        }
        [16, 16, 8] => factor == Item::Tf32,
        [8, 8, 4] => factor == Item::F64,
        [8, 8, 32 | 128] => factor.bits() * shape[2] == 128,
        _ => false,
    }
}

/// A matrix in memory.
struct Stored {
    layout: Layout,
    address: Address,
    /// In items.
    stride: Source,
    /// Whether the items of one of the layout's columns lie together.
    is_transposed: bool,
}

impl Stored {
    /// `matrix` is `a`, `b`, or else one of sums.
    fn decode(decoder: &mut Decoder, matrix: &str, address_at: usize) -> Decoded<Self> {
        take_sync_aligned(decoder)?;
        let shape @ [m, n, k] = take_shape(decoder)?;
        let is_by_columns = decoder.require_any(&["row", "col"])? == "col";
        let (space, item) = (decoder.take_space(), Item::take(decoder)?);
        let is_sum = |factor: Item| is_shape(shape, factor) && item.sums(factor, factor);
        let factors = [
            Item::F16,
            Item::Tf32,
            Item::F64,
            Item::B1,
            Item::Integer { bits: 4, is_signed: true },
            Item::Integer { bits: 8, is_signed: true },
        ];
        let layout = match matrix {
            "a" | "b" if is_shape(shape, item) => {
                Layout::of_factor(item, if matrix == "a" { m } else { n }, k)
            }
            "c" if factors.into_iter().any(is_sum) => Layout::of_sums(item, m, n),
            _ => return Err(decoder.unsupported()),
        };
        let is_transposed = is_by_columns != (matrix == "b");
        if is_transposed && item.bits() < 8 {
            return Err(decoder.unsupported());
        }
        let stride = match decoder.all_operands() {
            [_, _] => {
                decoder.constant(if is_transposed { layout.rows } else { layout.columns } as u64)
            }
            [_, _, stride] => decoder.source(stride, Scalar::B32)?,
            _ => return Err(decoder.wrong_count(2)),
        };
        let address = decoder.address(&decoder.all_operands()[address_at], space)?;
        Ok(Self { layout, address, stride, is_transposed })
    }

    /// Has `act` move each piece: an item, or a byte of them. It gets the piece's register, first bit and size.
    fn access(
        &self,
        executor: &mut Executor,
        effect: Effect,
        mut act: impl FnMut(&mut Executor, &Batch, [usize; 3]) -> Mask,
    ) -> Checked {
        let (starts, bits) = (executor.addresses(&self.address, WARP), self.layout.item.bits());
        executor.require_defined(self.stride, WARP, "forms an address");
        let strides = executor.value(self.stride).map(|items| items * bits as u64 / 8);
        if let Some(lane) =
            (0..32).find(|&lane| (starts[lane], strides[lane]) != (starts[0], strides[0]))
        {
            let message = format!("lanes 0 and {lane} give `wmma` different matrices");
            let finding = executor.finding(FindingKind::MatrixMisuse, message, lane, "is here");
            return Err(finding.help("all 32 lanes must give the same address and stride").into());
        }
        let fragment = self.layout.registers() as u64 * u64::from(self.layout.scalar().bits / 8);
        let alignment = fragment.min(MOST_ALIGNMENT);
        if !(starts[0] | strides[0]).is_multiple_of(alignment) {
            let message =
                format!("a matrix at {:#x}, with rows {} bytes apart", starts[0], strides[0]);
            let finding = executor.finding(FindingKind::Misaligned, message, 0, "uses it here");
            return Err(finding
                .help(format!("each row must start at a multiple of {alignment} bytes"))
                .into());
        }
        let size = bits.div_ceil(8);
        let semantics = Semantics::weak(effect, size as u8);
        for register in 0..self.layout.registers() {
            for (first, shift) in self.layout.slots(register).filter(|(_, shift)| shift % 8 == 0) {
                let addresses: Lanes = std::array::from_fn(|lane| {
                    let [row, column] = self.layout.place(first, lane);
                    let (line, along) =
                        if self.is_transposed { (column, row) } else { (row, column) };
                    starts[0].wrapping_add(line as u64 * strides[0] + (along * bits / 8) as u64)
                });
                executor.access(
                    self.address.space,
                    &addresses,
                    semantics.footprint(),
                    WARP,
                    |executor, batch| {
                        executor.perform(batch, &semantics, |executor, batch| {
                            act(executor, batch, [register, shift, size])
                        })
                    },
                )?;
            }
        }
        Ok(())
    }
}

struct Load(Stored, Vec<Destination>);
struct Store(Stored, Vec<Source>);

pub fn decode_load(decoder: &mut Decoder) -> Decoded {
    let matrix = decoder.require_any(&["a", "b", "c"])?;
    let stored = Stored::decode(decoder, matrix, 1)?;
    let count = stored.layout.opaque_registers(matrix != "c");
    let results =
        decoder.destinations(&decoder.all_operands()[0], count, stored.layout.scalar())?;
    decoder.emit(Load(stored, results))
}

pub fn decode_store(decoder: &mut Decoder) -> Decoded {
    let stored = Stored::decode(decoder, "c", 0)?;
    let sources = stored.layout.sources(decoder, &decoder.all_operands()[1])?;
    decoder.emit(Store(stored, sources))
}

impl Operation for Load {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        meet_warp(self, executor, lanes)
    }

    fn complete(&self, executor: &mut Executor, strands: &[Strand]) -> Step {
        enter_whole_warp(executor, strands)?;
        let mut words = vec![[(0, Poison::NONE); 32]; self.0.layout.registers()];
        self.0.access(executor, Effect::Read, |executor, batch, [register, shift, size]| {
            for (lane, start) in batch.each() {
                let region = executor.region(batch.home);
                let (word, poison) = &mut words[register][lane];
                *word |= region.load(start, size) << shift;
                if executor.grid.checks {
                    let found = executor.blame_reader(region.poison(start, size), batch);
                    *poison = poison.or(Poison { bits: found.bits << shift, ..found });
                }
            }
            0
        })?;
        for (&words, &result) in words.iter().cycle().zip(&self.1) {
            Register::of(words).write(executor, result);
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
        self.0.access(executor, Effect::Write, |executor, batch, [register, shift, size]| {
            batch.each().fold(0, |changed, (lane, start)| {
                let (value, poison) = (
                    executor.value(self.1[register])[lane],
                    executor.poison(self.1[register], lane),
                );
                let poison =
                    Poison { bits: poison.bits >> shift & low_bits(8 * size as u32), ..poison };
                changed
                    | Mask::from(executor.region_mut(batch.home).store(
                        start,
                        size,
                        value >> shift,
                        poison,
                    )) << lane
            })
        })?;
        Ok(Flow::Next)
    }
}
