//! When a card's result counts as the one that the simulator's ALU gives.

use std::f64::consts::{PI, TAU};

use ptxkit_alu::{Operation, Type};

use super::operands::{Layout, ones};

/// Whether two NaNs with different bits are the same result.
#[derive(Clone, Copy, PartialEq)]
pub enum Nans {
    Alike,
    ByBits,
}

/// An element's value. An infinity counts as the power of two after the largest finite value.
fn value(layout: Layout, bits: u64) -> f64 {
    let magnitude = bits & ones(layout.bits() - 1);
    if magnitude > layout.infinity() {
        return f64::NAN;
    }
    let exponent = (magnitude >> layout.fraction).max(1);
    let significand = (magnitude - ((exponent - 1) << layout.fraction)) as f64;
    let scaled = significand / (1_u64 << layout.fraction) as f64;
    let value = (scaled * f64::from(exponent as i32 - layout.bias()).exp2()).min(f64::MAX);
    if bits >> (layout.bits() - 1) & 1 == 1 { -value } else { value }
}

/// The error that the ISA allows an approximate form, given the first operand and the exact result.
fn bound(opcode: &str, ty: Type, operand: f64, exact: f64, ulp: f64) -> f64 {
    let relative = |bits: f64| exact.abs() * (-bits).exp2();
    let is_bfloat = matches!(ty, Type::Bf16 | Type::Bf16x2);
    match opcode.split('.').next().unwrap_or_default() {
        // The ISA gives none for these. The first keeps 20 bits of the operand and of the result.
        _ if ty == Type::F64 && opcode.contains(".ftz") => relative(19.0),
        _ if ty == Type::F64 => 2.0 * ulp,
        "rcp" => ulp,
        "div" => 2.0 * ulp,
        "sqrt" => relative(23.0),
        "rsqrt" => relative(22.9),
        "sin" | "cos" if operand.abs() <= TAU => (-20.5_f64).exp2(),
        "sin" | "cos" if operand.abs() <= 100.0 * PI => (-14.7_f64).exp2(),
        "sin" | "cos" => f64::INFINITY,
        "lg2" if operand > 0.5 && operand < 2.0 => (-22.0_f64).exp2(),
        "lg2" => relative(22.0),
        "ex2" if ty == Type::F32 => 2.0 * ulp,
        "ex2" => relative(if is_bfloat { 7.0 } else { 9.9 }).max(ulp),
        "tanh" if ty == Type::F32 => relative(11.0),
        "tanh" => (-if is_bfloat { 8.0_f64 } else { 10.987 }).exp2(),
        _ => 0.0,
    }
}

fn is_near(operation: Operation, layout: Layout, operands: &[f64], got: f64, wanted: f64) -> bool {
    let opcode = operation.opcode();
    let ty = operation.results()[0];
    let least_normal = f64::from(1 - layout.bias()).exp2();
    // `div.approx` promises nothing for a subnormal divisor.
    if opcode == "div.approx.f32" && operands[1] != 0.0 && operands[1].abs() < least_normal {
        return true;
    }
    let binade = f64::from_bits(wanted.to_bits() & f64::INFINITY.to_bits()).max(least_normal);
    let ulp = binade / (1_u64 << layout.fraction) as f64;
    // `wanted` is itself rounded.
    let allowed = bound(opcode, ty, operands[0], wanted, ulp) + ulp / 2.0;
    let is_flushed_by_one = opcode.contains(".ftz")
        && (got == 0.0 || wanted == 0.0)
        && (got + wanted).abs() <= least_normal + allowed;
    is_flushed_by_one || (got - wanted).abs() <= allowed
}

/// Whether `got` may stand for `wanted`, the ALU's first result for these sources.
pub fn agrees(operation: Operation, sources: &[u64], got: u64, wanted: u64, nans: Nans) -> bool {
    let ty = operation.results()[0];
    let layout = Layout::of(ty).filter(|layout| layout.bits() > 8);
    let Some(layout) = layout.filter(|_| got != wanted) else { return got == wanted };
    (0..ty.bits()).step_by(layout.bits() as usize).all(|shift| {
        let read = |bits: u64| value(layout, bits >> shift);
        if (got ^ wanted) >> shift & ones(layout.bits()) == 0 {
            true
        } else if read(got).is_nan() || read(wanted).is_nan() {
            let may_differ = nans == Nans::Alike || !operation.is_exact();
            may_differ && read(got).is_nan() && read(wanted).is_nan()
        } else {
            let operands: Vec<f64> = sources.iter().map(|&source| read(source)).collect();
            !operation.is_exact() && is_near(operation, layout, &operands, read(got), read(wanted))
        }
    })
}

/// Fails with the first few of some faults, if there are any.
pub fn no_faults(faults: &[String], forms: usize) -> anyhow::Result<()> {
    let shown = faults[..faults.len().min(40)].join("\n  ");
    anyhow::ensure!(faults.is_empty(), "{} of {forms} forms differ:\n  {shown}", faults.len());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_approximations_have_slack_and_only_so_much() {
        let agree = |opcode: &str, source: u64, got: u64, wanted: u64| {
            agrees(ptxkit_alu::decode(opcode).unwrap(), &[source; 2], got, wanted, Nans::ByBits)
        };
        let one = 0x3f80_0000;
        let half = 0x3f00_0000;
        assert!(
            agree("ex2.approx.f32", 0, one + 2, one) && !agree("ex2.approx.f32", 0, one + 3, one)
        );
        assert!(!agree("add.f32", half, one + 1, one) && !agree("add.f32", 0, 1 << 31, 0));
        assert!(!agree("add.f32", 0, 0x7fc0_0000, 0x7fff_ffff));
        assert!(!agree("sin.approx.f32", 0x7f00_0000, 0x7fff_ffff, half));
        assert!(!agree("tanh.approx.f16x2", 0, 0x3c00_0000, 0));
    }
}
