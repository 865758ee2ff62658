//! `tensormap.replace`, `tensormap.cp_fenceproxy` and `prefetch.tensormap`.

use ptxkit_ptx::EncodedField;
use ptxkit_ptx::syntax::Scalar;

use crate::decode::{Address, AddressSpace, Decoded, Decoder, Source};
use crate::isa::Operation;
use crate::lanes::{self, Mask};
use crate::machine::{Checked, Executor, Flow, Meeting, Semantics, Span, Step, Strand};
use crate::race::{Effect, Proxy, Scope};

const BYTES: u8 = 128;

/// One lane's weak access to a whole map.
fn touch(executor: &mut Executor, address: &Address, effect: Effect, lane: usize) -> Checked<Span> {
    let start = executor.addresses(address, 1 << lane)[lane];
    let span = executor.span(address.space, start, (BYTES.into(), BYTES.into()), effect, lane)?;
    let changed = Mask::from(effect.writes()) << lane;
    executor.track(&span.batch(lane), &Semantics::weak(effect, BYTES), changed)?;
    Ok(span)
}

struct Replace {
    map: Address,
    field: EncodedField,
    index: usize,
    value: Source,
}

pub fn decode_replace(decoder: &mut Decoder) -> Decoded {
    let field = decoder.require_choice(&[
        ("global_address", EncodedField::ADDRESS),
        ("rank", EncodedField::LAST_DIMENSION),
        ("box_dim", EncodedField::BOX_EXTENTS),
        ("global_dim", EncodedField::EXTENTS),
        ("global_stride", EncodedField::STRIDES),
        ("element_stride", EncodedField::STEPS),
        ("elemtype", EncodedField::ELEMENT),
        ("interleave_layout", EncodedField::INTERLEAVE),
        ("swizzle_mode", EncodedField::SWIZZLE),
        ("fill_mode", EncodedField::FILL),
    ])?;
    let space = decoder.take_space();
    let scalar = if field.size == 8 { Scalar::B64 } else { Scalar::B32 };
    decoder.require_any(&["b1024"])?;
    decoder.require_any(&[scalar.name])?;
    let (map, index, value) = match decoder.all_operands() {
        [map, value] if field.count == 1 => (map, 0, value),
        [map, index, value] if field.count > 1 => (map, decoder.immediate(index)? as usize, value),
        _ => return Err(decoder.wrong_count(if field.count == 1 { 2 } else { 3 })),
    };
    if index >= field.count {
        return Err(
            decoder.malformed(format!("this field's ordinal must be below {}", field.count))
        );
    }
    let map = decoder.address(map, space)?;
    let value = decoder.source(value, scalar)?;
    decoder.emit(Replace { map, field, index, value })
}

impl Operation for Replace {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        executor.require_defined(self.value, lanes, "goes into a tensor map");
        for lane in lanes::each(lanes) {
            let span = touch(executor, &self.map, Effect::Write, lane)?;
            let value = executor.value(self.value)[lane];
            let bytes = executor.region_mut(span.home).define(span.range());
            self.field.set(bytes.try_into().expect("it has 128 bytes"), self.index, value);
        }
        Ok(Flow::Next)
    }
}

struct Publish {
    to: Address,
    from: Address,
}

pub fn decode_publish(decoder: &mut Decoder) -> Decoded {
    decoder.take_scope().ok_or_else(|| decoder.unsupported())?;
    decoder.require_any(&["sync"])?;
    decoder.require_any(&["aligned"])?;
    let [to, from, size] = decoder.operands()?;
    if decoder.immediate(size)? != BYTES.into() {
        return Err(decoder.malformed("`tensormap.cp_fenceproxy` takes only the size 128"));
    }
    let to = decoder.address(to, AddressSpace::Global)?;
    let from = decoder.address(from, AddressSpace::SharedBlock)?;
    decoder.emit(Publish { to, from })
}

impl Operation for Publish {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        executor.meet(self, lanes, Meeting { variant: 0, members: None, is_aligned: true })
    }

    /// The warp copies as one, so every lane is ordered after the copy.
    fn complete(&self, executor: &mut Executor, strands: &[Strand]) -> Step {
        executor.enter(strands[0].point);
        let live = executor.warp.live;
        let lane = lanes::first(strands[0].lanes);
        let from = touch(executor, &self.from, Effect::Read, lane)?;
        let to = touch(executor, &self.to, Effect::Write, lane)?;
        let data = executor.region(from.home).extract(from.range());
        executor.region_mut(to.home).insert(to.start, &data);
        if executor.grid.checks {
            let epoch = executor.epoch(live);
            executor.warp.order.synchronise(epoch, live);
            executor.timeline.tick(Scope::Block);
        }
        executor.proxy_fence(Proxy::TensorMapRelease, live);
        Ok(Flow::Next)
    }
}

struct Prefetch;

pub fn decode_prefetch(decoder: &mut Decoder) -> Decoded {
    let [map] = decoder.operands()?;
    decoder.address(map, AddressSpace::Generic)?;
    decoder.emit_pure(Prefetch)
}

impl Operation for Prefetch {
    fn execute(&self, _: &mut Executor, _: Mask) -> Step {
        Ok(Flow::Next)
    }
}
