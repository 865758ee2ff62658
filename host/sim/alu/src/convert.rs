//! `cvt`.

use crate::Type::{self, *};
use crate::float::{
    Clamp, Finite, Format, Number, Rounding, format_of, from_single, is_pair, single,
};
use crate::shortcuts;
use crate::table::{Form, Table, optional};
use crate::types::Integer;

const INTEGERS: [Type; 8] = [U8, U16, U32, U64, S8, S16, S32, S64];
const FLOATS: [Type; 4] = [F16, Bf16, F32, F64];

pub(crate) fn define(table: &mut Table) {
    for integer in INTEGERS {
        for from in INTEGERS {
            between_integers(table, integer, from);
        }
        for float in FLOATS {
            integer_to_float(table, float, integer);
            float_to_integer(table, integer, float);
        }
    }
    for to in FLOATS {
        for from in FLOATS {
            between_floats(table, to, from);
        }
    }
    single_to_halves(table);
    single_to_tf32(table);
    eight_bit_floats(table);
    packing(table);
}

fn between_integers(table: &mut Table, to: Type, from: Type) {
    let target = to.integer();
    let source = from.integer();
    table.vector(format!("cvt.{to}.{from}"), to, [from], move |[a]| source.extend(a) & target.mask);
    if source.min() < target.min() || source.max() > target.max() {
        table.scalar(format!("cvt.sat.{to}.{from}"), to, [from], move |[a]| {
            target.saturate(source.value(a))
        });
    }
}

/// The legal choices of `.ftz` and `.sat`: their text, whether they flush, and the clamp.
fn flush_and_clamp(to: Type, from: Type) -> impl Iterator<Item = (String, bool, Clamp)> {
    let may_flush = to == F32 || from == F32;
    let may_clamp = to != Bf16 && from != Bf16;
    [(false, Clamp::None), (true, Clamp::None), (false, Clamp::Unit), (true, Clamp::Unit)]
        .into_iter()
        .filter(move |&(flush, clamp)| (may_flush || !flush) && (may_clamp || clamp == Clamp::None))
        .map(|(flush, clamp)| {
            (format!("{}{}", if flush { ".ftz" } else { "" }, clamp.modifier()), flush, clamp)
        })
}

fn minimum_sm(to: Type, from: Type) -> u32 {
    if to == Bf16 || from == Bf16 { 90 } else { 75 }
}

fn integer_to_float(table: &mut Table, to: Type, from: Type) {
    let format = format_of(to);
    let int = from.integer();
    for (rounding_name, rounding) in Rounding::MODIFIERS {
        for (modifiers, _, clamp) in flush_and_clamp(to, from) {
            let opcode = format!("cvt{rounding_name}{modifiers}.{to}.{from}");
            let native = rounding == Rounding::NearestEven && clamp == Clamp::None && from != U64;
            let form = match to {
                F32 if native => table.vector(opcode, to, [from], move |[a]| {
                    from_single(int.extend(a) as i64 as f32)
                }),
                F64 if native => table
                    .vector(opcode, to, [from], move |[a]| (int.extend(a) as i64 as f64).to_bits()),
                _ => table.scalar(opcode, to, [from], move |[a]| {
                    let number = Number::Finite(Finite::from_integer(int.value(a)));
                    clamp.apply(format, format.write(number, rounding))
                }),
            };
            form.needs_sm(minimum_sm(to, from));
        }
    }
}

fn float_to_integer(table: &mut Table, to: Type, from: Type) {
    let int = to.integer();
    let format = format_of(from);
    let from_nan = if from == F64 || to.bits() == 64 { 1 << (to.bits() - 1) } else { 0 };
    for (rounding_name, rounding) in Rounding::MODIFIERS {
        // The result is always clamped, so `.sat` changes nothing.
        for (modifiers, flush, _) in flush_and_clamp(to, from) {
            let opcode = format!("cvt{rounding_name}i{modifiers}.{to}.{from}");
            let form = match (rounding, to, from) {
                (Rounding::Zero, S32, F32) => {
                    table.vector(opcode, to, [from], |[a]| (single(a) as i32 as u32).into())
                }
                (Rounding::Zero, U32, F32) => {
                    table.vector(opcode, to, [from], |[a]| (single(a) as u32).into())
                }
                _ => table.scalar(opcode, to, [from], move |[a]| {
                    nearby_integer(format.read(format.flushed(a, flush)), rounding)
                        .map_or(from_nan, |value| int.saturate(value))
                }),
            };
            form.needs_sm(minimum_sm(to, from));
        }
    }
}

/// Exact within the range of 64-bit integers, and outside that range otherwise. `None` for a NaN.
fn nearby_integer(number: Number, rounding: Rounding) -> Option<i128> {
    let magnitude = match number {
        Number::Nan => return None,
        Number::Infinite { .. } => i128::MAX,
        Number::Finite(value) => {
            let whole = value.quantised(0, rounding);
            (whole.significand as i128) << whole.exponent.min(64)
        }
    };
    Some(if number.is_negative() { -magnitude } else { magnitude })
}

/// A conversion of one floating-point element.
#[derive(Clone, Copy)]
struct Conversion {
    to: Format,
    from: Format,
    rounding: Rounding,
    /// Round to a whole number, as `.rni` and its kin do.
    integral: bool,
    /// `.ftz`, which only touches an `.f32` side.
    flush: bool,
    clamp: Clamp,
    /// `.satfinite`: the largest finite value takes the place of infinity.
    finite: bool,
}

impl Conversion {
    fn new(to: Type, from: Type, rounding: Rounding) -> Self {
        let (to, from) = (format_of(to), format_of(from));
        Self {
            to,
            from,
            rounding,
            integral: false,
            flush: false,
            clamp: Clamp::None,
            finite: false,
        }
    }

    fn apply(self, raw: u64) -> u64 {
        let Self { to, from, rounding, .. } = self;
        // The card keeps a subnormal source when it converts to `.f16`, although the ISA flushes it.
        let flush_source = self.flush && from == Format::F32 && to != Format::F16;
        let number = match from.read(from.flushed(raw, flush_source)) {
            Number::Nan if self.clamp == Clamp::Unit => return 0,
            Number::Nan if flush_source => return self.nan(from.nan()),
            Number::Nan => return self.nan(raw),
            Number::Finite(value) if self.integral => Number::Finite(value.quantised(0, rounding)),
            number => number,
        };
        let mut result = if self.flush && to == Format::F32 {
            to.write_flushed(number, rounding)
        } else {
            to.write(number, rounding)
        };
        if self.finite && to.magnitude(result) == to.infinity {
            result -= 1;
        }
        self.clamp.apply(to, result)
    }

    /// Conversions to or from `.f64` keep the sign and the top of the payload.
    fn nan(self, raw: u64) -> u64 {
        let Self { to, from, .. } = self;
        if to != Format::F64 && from != Format::F64 {
            return to.nan();
        }
        let payload = raw << (64 - from.fraction_bits) >> (64 - to.fraction_bits);
        let sign = if from.is_negative(raw) { to.sign } else { 0 };
        sign | to.infinity | to.quiet_bit() | payload
    }

    /// Defines the form by `host`, a quicker way to the same result for everything but a NaN.
    fn define_native(
        self,
        table: &mut Table,
        opcode: String,
        to: Type,
        from: Type,
        host: impl Fn(u64) -> u64 + Copy + Send + Sync + 'static,
    ) -> &mut Form {
        table.vector(
            opcode,
            to,
            [from],
            #[inline(always)]
            move |[a]| if self.from.is_nan(a) { self.nan(a) } else { host(a) },
        )
    }

    fn define(self, table: &mut Table, opcode: String, to: Type, from: Type) -> &mut Form {
        let width = self.to.bits;
        if to.bits() == width {
            table.scalar(opcode, to, [from], move |[a]| self.apply(a))
        } else if from == F32 {
            table.scalar(opcode, to, [F32; 2], move |[high, low]| {
                self.apply(high) << width | self.apply(low)
            })
        } else {
            table.scalar(opcode, to, [from], move |[pair]| {
                self.apply(pair >> self.from.bits) << width | self.apply(pair)
            })
        }
    }
}

fn between_floats(table: &mut Table, to: Type, from: Type) {
    let mut roundings = Vec::new();
    if to.bits() >= from.bits() {
        roundings.push((String::new(), Rounding::NearestEven));
    }
    if to.bits() <= from.bits() {
        let suffix = if to == from { "i" } else { "" };
        roundings.extend(Rounding::MODIFIERS.map(|(name, mode)| (format!("{name}{suffix}"), mode)));
    }
    for (rounding_name, rounding) in roundings {
        for (modifiers, flush, clamp) in flush_and_clamp(to, from) {
            let opcode = format!("cvt{rounding_name}{modifiers}.{to}.{from}");
            let minimum_sm = match (to, from) {
                (Bf16, F32) => 80,
                (F32, Bf16) if !flush => 80,
                _ => minimum_sm(to, from),
            };
            let integral = rounding_name.ends_with('i');
            let conversion =
                Conversion { integral, flush, clamp, ..Conversion::new(to, from, rounding) };
            let plain = rounding == Rounding::NearestEven && !integral && modifiers.is_empty();
            let form = match (to, from) {
                // These only move bits, so a NaN keeps all of its own.
                (F32, F32 | Bf16) | (F64, F64) if plain => {
                    let shift = to.bits() - from.bits();
                    let mask = from.mask();
                    table.vector(opcode, to, [from], move |[a]| (a & mask) << shift)
                }
                (F64, F32) if plain => conversion
                    .define_native(table, opcode, to, from, |a| f64::from(single(a)).to_bits()),
                (F32, F64) if plain => conversion.define_native(table, opcode, to, from, |a| {
                    from_single(f64::from_bits(a) as f32)
                }),
                (F32, F16) if plain => conversion.define_native(table, opcode, to, from, |a| {
                    from_single(shortcuts::widen_f16(a as u16))
                }),
                (F16, F32) if plain => conversion.define_native(table, opcode, to, from, |a| {
                    shortcuts::round_to_f16(single(a)).into()
                }),
                (Bf16, F32) if plain => conversion.define_native(table, opcode, to, from, |a| {
                    shortcuts::round_to_bf16(single(a)).into()
                }),
                _ => conversion.define(table, opcode, to, from),
            };
            form.needs_sm(minimum_sm);
        }
    }
}

const NEAREST_OR_ZERO: [(&str, Rounding); 2] = [Rounding::MODIFIERS[0], Rounding::MODIFIERS[1]];
const RECTIFIED_OR_NOT: [Clamp; 2] = [Clamp::None, Clamp::Rectify];

fn single_to_halves(table: &mut Table) {
    for to in [F16, Bf16, F16x2, Bf16x2] {
        for (rounding_name, rounding) in NEAREST_OR_ZERO {
            for clamp in RECTIFIED_OR_NOT {
                for (satfinite, finite) in optional(".satfinite") {
                    let is_general_form = !is_pair(to) && clamp == Clamp::None && !finite;
                    if !is_general_form {
                        let relu = clamp.modifier();
                        let opcode = format!("cvt{rounding_name}{relu}{satfinite}.{to}.f32");
                        Conversion { clamp, finite, ..Conversion::new(to, F32, rounding) }
                            .define(table, opcode, to, F32)
                            .needs_sm(80);
                    }
                }
            }
        }
    }
}

fn single_to_tf32(table: &mut Table) {
    const DROPPED: u32 = 32 - Format::TF32.bits;
    for (satfinite, finite) in optional(".satfinite") {
        // The card rounds ties away with integer arithmetic, which treats a NaN as any other bits:
        // its payload is cut, possibly to an infinity, and `.satfinite` steps it down.
        let lane = move |[a]: [u64; 1]| {
            let is_finite = Format::F32.magnitude(a) < Format::F32.infinity;
            let rounded = ((a & F32.mask()) + (u64::from(is_finite) << (DROPPED - 1))) >> DROPPED;
            let overflows = Format::TF32.magnitude(rounded) >= Format::TF32.infinity;
            (rounded - u64::from(finite && overflows)) << DROPPED
        };
        table.vector(format!("cvt.rna{satfinite}.tf32.f32"), Tf32, [F32], lane).needs_sm(80);
    }
    for (rounding_name, rounding) in NEAREST_OR_ZERO {
        for clamp in RECTIFIED_OR_NOT {
            let conversion = Conversion { clamp, ..Conversion::new(Tf32, F32, rounding) };
            let opcode = format!("cvt{rounding_name}{}.tf32.f32", clamp.modifier());
            table
                .scalar(opcode, Tf32, [F32], move |[a]| conversion.apply(a) << DROPPED)
                .needs_sm(90);
        }
    }
}

fn eight_bit_floats(table: &mut Table) {
    for bytes in [E4m3x2, E5m2x2] {
        for clamp in RECTIFIED_OR_NOT {
            for (to, from) in [(bytes, F32), (bytes, F16x2), (F16x2, bytes)] {
                let (satfinite, finite) = optional(".satfinite")[usize::from(to == bytes)];
                let opcode = format!("cvt.rn{satfinite}{}.{to}.{from}", clamp.modifier());
                Conversion { clamp, finite, ..Conversion::new(to, from, Rounding::NearestEven) }
                    .define(table, opcode, to, from)
                    .needs_sm(89);
            }
        }
    }
}

fn packing(table: &mut Table) {
    for bits in [2, 4, 8, 16] {
        for (letter, signed) in [('u', false), ('s', true)] {
            let field = Integer::new(bits, signed);
            let (third, sources) =
                if bits == 16 { ("", &[S32, S32][..]) } else { (".b32", &[S32, S32, B32][..]) };
            let opcode = format!("cvt.pack.sat.{letter}{bits}.s32{third}");
            table.general(opcode, &[U32], sources, move |[high, low, rest]| {
                let [high, low] = [high, low].map(|raw| field.saturate(S32.integer().value(raw)));
                [((rest << bits | high) << bits | low) & U32.mask(), 0]
            });
        }
    }
}
