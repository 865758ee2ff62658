//! Rust's `-x` and `x.abs()` change one bit, even of a NaN, and LLVM also makes them out of integer
//! code. PTX's `neg` and `abs` may give any NaN.

use std::collections::HashSet;

use crate::outline::statements::{self, Statement};
use crate::outline::{Outline, code};

/// The instructions that give the same for every NaN, as far as Rust can tell.
const ARITHMETIC: &[&str] =
    &["add", "sub", "mul", "fma", "div", "rcp", "sqrt", "min", "max", "setp", "cvt", "testp"];

/// The integer instruction that does the same, and its mask.
fn on_bits(opcode: &str) -> Option<(&'static str, &'static str)> {
    match opcode {
        "neg.f32" => Some(("xor.b32", "0x80000000")),
        "abs.f32" => Some(("and.b32", "0x7fffffff")),
        "neg.f64" => Some(("xor.b64", "0x8000000000000000")),
        "abs.f64" => Some(("and.b64", "0x7fffffffffffffff")),
        _ => None,
    }
}

fn is_arithmetic(statement: &Statement<'_>) -> bool {
    let source_type = statement.opcode.rsplit('.').next();
    ARITHMETIC.contains(&statement.family()) && matches!(source_type, Some("f32" | "f64"))
}

/// The changes of sign whose results are used as bits. Arithmetic takes the others at no cost.
pub struct Observed(HashSet<*const u8>);

impl Observed {
    pub fn in_module(module: &Outline<'_>) -> Self {
        let changes_sign = |line: &&str| line.split_whitespace().next().and_then(on_bits).is_some();
        let mut opcodes = HashSet::new();
        for function in module.functions.iter().filter(|it| it.body.iter().any(changes_sign)) {
            let body = statements::of(function);
            let others = body.iter().filter(|statement| !is_arithmetic(statement));
            let seen: HashSet<&str> =
                others.flat_map(|it| it.operands.iter().skip(1).flatten().copied()).collect();
            let is_observed = |statement: &&Statement<'_>| {
                on_bits(statement.opcode).is_some()
                    && statement.words().next().is_some_and(|result| seen.contains(result))
            };
            opcodes.extend(body.iter().filter(is_observed).map(|it| it.opcode.as_ptr()));
        }
        Self(opcodes)
    }

    /// What takes the place of this line of the module, if it is one of them.
    pub fn exact(&self, line: &str) -> Option<String> {
        let statement = Some(code(line)).filter(|it| self.0.contains(&it.as_ptr()))?;
        let (opcode, operands) = statement.strip_suffix(';')?.split_once(char::is_whitespace)?;
        let (opcode, mask) = on_bits(opcode).filter(|_| !operands.contains(';'))?;
        Some(format!("\t{opcode} {}, {mask};", operands.trim()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_sign_that_is_read_as_bits_is_changed_as_a_bit() {
        for (user, is_exact) in [
            ("st.global.b32 [%rd1], %r2;", true),
            ("copysign.f32 %r3, %r2, %r1;", true),
            ("setp.lt.s32 %p1, %r2, 0;", true),
            ("cvt.rn.f32.s32 %r3, %r2;", true),
            ("setp.lt.f32 %p1, %r2, %r1;", false),
            ("fma.rn.f32 %r3, %r2, %r1, %r1;", false),
        ] {
            let ptx = format!(".visible .entry k()\n{{\n\tneg.f32 \t%r2, %r1;\n\t{user}\n}}\n");
            let observed = Observed::in_module(&Outline::of(&ptx));
            let changed: String = ptx.lines().filter_map(|line| observed.exact(line)).collect();
            let expected = if is_exact { "\txor.b32 %r2, %r1, 0x80000000;" } else { "" };
            assert_eq!(changed, expected, "{user}");
        }
    }
}
