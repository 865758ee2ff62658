//! `cp.async.bulk.tensor`, `cp.reduce.async.bulk.tensor` and their prefetch, in tile mode.

use ptxkit_ptx::syntax::{Operand, Scalar};
use ptxkit_ptx::{TensorMapFields, TensorType};

use super::route::{self, Direction, Inbox, OPERATIONS};
use super::{counted, word};
use crate::decode::{Address, AddressSpace, Decoded, Decoder, Source};
use crate::isa::Operation;
use crate::isa::atomics::Rule;
use crate::lanes::{self, Mask};
use crate::machine::{Checked, Engine, Executor, Flow, Home, Span, Step};
use crate::memory::Region;
use crate::race::{Effect, Kind};
use crate::{FindingKind, limits};

const SHARED_ALIGNMENT: u32 = 128;
/// Repeated, this is the NaN that a card fills with, in every float type.
const NAN: [u8; 2] = 0x7ff7_u16.to_le_bytes();

enum Way {
    Load(Inbox),
    Store { from: Address, operation: Option<&'static str> },
    Prefetch,
}

struct Tensor {
    map: Address,
    corner: Vec<Source>,
    way: Way,
}

fn take_rank(decoder: &mut Decoder) -> Decoded<usize> {
    decoder.take("tile");
    decoder.require_choice(&[("1d", 1), ("2d", 2), ("3d", 3), ("4d", 4), ("5d", 5)])
}

/// `operand` is `[map, {coordinates}]`.
fn emit(decoder: &mut Decoder, operand: &Operand, rank: usize, way: Way) -> Decoded {
    let Operand::Address(items) = operand else {
        return Err(decoder.malformed("expected `[map, coordinates]`"));
    };
    let [map, corner] = items.as_slice() else {
        return Err(decoder.malformed("expected `[map, coordinates]`"));
    };
    let map = decoder.address(&Operand::Address(vec![map.clone()]), AddressSpace::Generic)?;
    let corner = decoder.sources(corner, rank, Scalar::B32)?;
    decoder.emit(Tensor { map, corner, way })
}

pub fn decode(decoder: &mut Decoder, reduces: bool) -> Decoded {
    let rank = take_rank(decoder)?;
    let direction = Direction::take(decoder)?;
    let operation =
        reduces.then(|| decoder.require_choice(&OPERATIONS.map(|it| (it, it)))).transpose()?;
    let operands = counted(decoder, 2 + direction.signal_operands())?;
    match direction {
        Direction { to: AddressSpace::Global, from, .. } => {
            let from = decoder.address(&operands[1], from)?;
            emit(decoder, &operands[0], rank, Way::Store { from, operation })
        }
        Direction { to, from: AddressSpace::Global, .. } if !reduces => {
            let inbox = Inbox::decode(decoder, to, &operands[0], &operands[2..])?;
            emit(decoder, &operands[1], rank, Way::Load(inbox))
        }
        _ => Err(decoder.unsupported()),
    }
}

pub fn decode_prefetch(decoder: &mut Decoder) -> Decoded {
    let rank = take_rank(decoder)?;
    decoder.require_any(&["L2"])?;
    decoder.require_any(&["global"])?;
    let operands = counted(decoder, 1)?;
    emit(decoder, &operands[0], rank, Way::Prefetch)
}

/// A box of a tensor.
struct Window {
    map: TensorMapFields,
    corner: [i64; 5],
}

impl Window {
    /// How many elements the box has along each dimension.
    fn counts(&self) -> impl Iterator<Item = u64> {
        let TensorMapFields { rank, box_extents, steps, .. } = self.map;
        (0..rank as usize).map(move |axis| box_extents[axis].div_ceil(steps[axis]).into())
    }

    fn bytes(&self) -> u64 {
        self.counts().product::<u64>() * u64::from(self.map.element.size())
    }

    /// The part of each row that is inside the tensor, with its offset in the unswizzled box.
    fn rows(
        &self,
        executor: &mut Executor,
        effect: Effect,
        lane: usize,
    ) -> Checked<Vec<(Span, usize)>> {
        let map = &self.map;
        let size = i64::from(self.map.element.size());
        let left = self.corner[0];
        let width = i64::from(map.box_extents[0]);
        // A card clips a load at the element, but a store only at a multiple of 16 bytes.
        let columns =
            map.extents[0].next_multiple_of(if effect.writes() { 16 / size as u64 } else { 1 });
        let (first, end) = (left.max(0), (left + width).min(columns as i64));
        let address_of = |row: u64| {
            let mut rest = row;
            let mut address = map.address.wrapping_add((first * size) as u64);
            for (axis, count) in self.counts().enumerate().skip(1) {
                let position =
                    self.corner[axis] + (rest % count * u64::from(map.steps[axis])) as i64;
                let position = u64::try_from(position).ok().filter(|&it| it < map.extents[axis])?;
                address = address.wrapping_add(position.wrapping_mul(map.strides[axis - 1]));
                rest /= count;
            }
            Some((row, address))
        };
        let rows = if first < end { self.counts().skip(1).product() } else { 0 };
        let locate = |(row, address): (u64, u64)| {
            let bytes = ((end - first) * size) as u32;
            let span = executor.span(AddressSpace::Global, address, (bytes, 1), effect, lane)?;
            Ok((span, ((row as i64 * width + first - left) * size) as usize))
        };
        (0..rows).filter_map(address_of).map(locate).collect()
    }

    /// The box with its chunks exchanged as they are at `tile`. Doing that twice gives it back.
    fn swizzled(&self, executor: &Executor, tile: Span, data: &Region) -> Region {
        let Home::Shared { variable, .. } = tile.home else {
            unreachable!("a tile is in shared memory")
        };
        let start = executor.grid.shared.variables[variable].address as usize + tile.start;
        let chunks = (self.map.swizzle as usize / 16).max(1);
        let mut result = Region::undefined(data.len());
        for offset in (0..data.len()).step_by(16) {
            result.copy(offset ^ ((start + offset) / 128 % chunks * 16), data, offset..offset + 16);
        }
        result
    }
}

fn rule_for(operation: &str, element: TensorType) -> Option<Rule> {
    let name = match element {
        TensorType::U32 => "u32",
        TensorType::S32 => "s32",
        TensorType::U64 => "u64",
        TensorType::S64 if matches!(operation, "min" | "max") => "s64",
        TensorType::F16 => "f16",
        TensorType::Bf16 => "bf16",
        TensorType::F32 | TensorType::F32Ftz => "f32",
        _ => return None,
    };
    Rule::named(operation, Scalar::from_name(name)?)
}

impl Tensor {
    fn window(&self, executor: &mut Executor, lane: usize) -> Checked<Window> {
        let address = executor.addresses(&self.map, 1 << lane)[lane];
        let span = executor.span(self.map.space, address, (128, 64), Effect::Read, lane)?;
        let refuse = |executor: &Executor, why: &str| {
            let place = executor.describe(span.home, span.start);
            route::invalid(
                executor,
                format!("the tensor map at {place} cannot be used: {why}"),
                lane,
            )
        };
        if matches!(span.home, Home::Shared { .. } | Home::Local) {
            return Err(refuse(
                executor,
                "it must be a kernel's parameter, or in constant or global memory",
            ));
        }
        executor.check_tensor_map(span, lane)?;
        let bytes =
            executor.region(span.home).bytes(span.range()).try_into().expect("it has 128 bytes");
        let map = TensorMapFields::decode(bytes).map_err(|why| refuse(executor, why))?;
        let mut window = Window { map, corner: [0; 5] };
        for (coordinate, &source) in window.corner.iter_mut().zip(&self.corner) {
            *coordinate = (word(executor, source, lane) as i32).into();
        }
        if map.rank as usize != self.corner.len() {
            return Err(refuse(
                executor,
                &format!("it has {} dimensions, and the copy {}", map.rank, self.corner.len()),
            ));
        }
        if window.bytes() > limits::SHARED_BYTES.into() {
            return Err(refuse(executor, "its box is larger than shared memory"));
        }
        let offset = window.corner[0] * i64::from(map.element.size());
        if offset % 16 != 0 {
            let message = format!("a tensor copy's box starts {offset} bytes into its rows");
            let finding =
                executor.finding(FindingKind::Misaligned, message, lane, "starts it here");
            return Err(finding
                .help("the innermost coordinate must make a multiple of 16 bytes")
                .into());
        }
        Ok(window)
    }
}

fn load(executor: &mut Executor, window: &Window, inbox: &Inbox, lane: usize) -> Checked {
    let bytes = window.bytes() as usize;
    let rows = window.rows(executor, Effect::Read, lane)?;
    let fill = if window.map.fills_with_nan { NAN } else { [0; 2] };
    let mut data = Region::from_bytes(fill.repeat(bytes / 2));
    let targets = inbox.open(executor, (bytes as u32, SHARED_ALIGNMENT), Engine::Bulk, lane)?;
    let Some(reader) = route::reader(executor, &targets) else { return Ok(()) };
    for (row, offset) in rows {
        executor.claim(reader, row, Kind::weak(Effect::Read))?;
        data.copy(offset, executor.region(row.home), row.range());
    }
    let data = window.swizzled(executor, targets[0].0, &data);
    targets
        .iter()
        .try_for_each(|(tile, transfer)| route::land(executor, transfer, *tile, (&data, 0), None))
}

fn store(
    executor: &mut Executor,
    window: &Window,
    from: &Address,
    operation: Option<&str>,
    lane: usize,
) -> Checked {
    if window.corner.iter().any(|&coordinate| coordinate < 0) {
        return Err(route::invalid(executor, "a tensor store has a negative coordinate", lane));
    }
    let element = window.map.element;
    let lacks = |name| {
        route::invalid(
            executor,
            format!("a tensor of {element:?} has no reduction `.{name}`"),
            lane,
        )
    };
    let rule =
        operation.map(|name| rule_for(name, element).ok_or_else(|| lacks(name))).transpose()?;
    let address = executor.addresses(from, 1 << lane)[lane];
    let size = (window.bytes() as u32, SHARED_ALIGNMENT);
    let tile = executor.span(from.space, address, size, Effect::Read, lane)?;
    let transfer = route::in_group(executor, lane);
    executor.claim(&transfer, tile, Kind::weak(Effect::Read))?;
    let data = window.swizzled(executor, tile, &executor.region(tile.home).extract(tile.range()));
    let rows = window.rows(executor, Effect::Write, lane)?;
    rows.into_iter()
        .try_for_each(|(row, offset)| route::land(executor, &transfer, row, (&data, offset), rule))
}

impl Operation for Tensor {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        for lane in lanes::each(lanes) {
            let window = self.window(executor, lane)?;
            match &self.way {
                Way::Load(inbox) => load(executor, &window, inbox, lane)?,
                Way::Store { from, operation } => store(executor, &window, from, *operation, lane)?,
                Way::Prefetch => {}
            }
        }
        Ok(Flow::Next)
    }

    fn reads_through_proxy(&self) -> bool {
        true
    }
}
