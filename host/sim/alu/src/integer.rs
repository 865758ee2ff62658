//! Integer arithmetic.

use crate::Type::{self, *};
use crate::table::{Table, optional};
use crate::types::Integer;

pub(crate) const INTEGERS: [Type; 6] = [U16, U32, U64, S16, S32, S64];

pub(crate) fn define(table: &mut Table) {
    for ty in INTEGERS {
        additive(table, ty);
        low_products(table, ty);
        high_products(table, ty);
        division(table, ty);
    }
    for (narrow, wide) in [(U16, U32), (S16, S32), (U32, U64), (S32, S64)] {
        wide_products(table, narrow, wide);
    }
    for ty in [U32, S32] {
        products_of_24_bits(table, ty);
    }
    for ty in [U32, S32, U64, S64] {
        carry_chains(table, ty);
    }
    saturating(table);
    packed_and_rectified(table);
    dot_products(table);
}

fn additive(table: &mut Table, ty: Type) {
    let int = ty.integer();
    let mask = int.mask;
    table.vector(format!("add.{ty}"), ty, [ty; 2], move |[a, b]| a.wrapping_add(b) & mask);
    table.vector(format!("sub.{ty}"), ty, [ty; 2], move |[a, b]| a.wrapping_sub(b) & mask);
    table.vector(format!("min.{ty}"), ty, [ty; 2], move |[a, b]| {
        mask & if int.rank(a) < int.rank(b) { a } else { b }
    });
    table.vector(format!("max.{ty}"), ty, [ty; 2], move |[a, b]| {
        mask & if int.rank(a) > int.rank(b) { a } else { b }
    });
    table.scalar(format!("sad.{ty}"), ty, [ty; 3], move |[a, b, c]| {
        int.wrap((int.value(a) - int.value(b)).abs() + int.value(c))
    });
    if ty.is_signed() {
        table.vector(format!("neg.{ty}"), ty, [ty], move |[a]| a.wrapping_neg() & mask);
        table.vector(format!("abs.{ty}"), ty, [ty], move |[a]| {
            (int.extend(a) as i64).unsigned_abs() & mask
        });
    }
}

fn low_products(table: &mut Table, ty: Type) {
    let mul = format!("mul.lo.{ty}");
    let mad = format!("mad.lo.{ty}");
    if ty.bits() == 64 {
        table.vector(mul, ty, [ty; 2], |[a, b]| a.wrapping_mul(b));
        table.vector(mad, ty, [ty; 3], |[a, b, c]| a.wrapping_mul(b).wrapping_add(c));
    } else {
        let mask = ty.mask();
        table.vector(mul, ty, [ty; 2], move |[a, b]| unsigned_product(a, b) & mask);
        table.vector(mad, ty, [ty; 3], move |[a, b, c]| {
            unsigned_product(a, b).wrapping_add(c) & mask
        });
    }
}

/// The product of the low 32 bits, which is one vector instruction where 64 bits take several.
fn unsigned_product(a: u64, b: u64) -> u64 {
    u64::from(a as u32) * u64::from(b as u32)
}

/// The upper half of the full product.
fn high_product(int: Integer, a: u64, b: u64) -> u64 {
    int.wrap(int.value(a).wrapping_mul(int.value(b)) >> int.bits)
}

fn high_products(table: &mut Table, ty: Type) {
    let int = ty.integer();
    let mul = format!("mul.hi.{ty}");
    if int.bits == 64 {
        table.scalar(mul, ty, [ty; 2], move |[a, b]| high_product(int, a, b));
    } else {
        table.vector(mul, ty, [ty; 2], move |[a, b]| {
            (int.extend(a).wrapping_mul(int.extend(b)) >> int.bits) & int.mask
        });
    }
    table.scalar(format!("mad.hi.{ty}"), ty, [ty; 3], move |[a, b, c]| {
        high_product(int, a, b).wrapping_add(c) & int.mask
    });
}

fn wide_products(table: &mut Table, narrow: Type, wide: Type) {
    fn both(
        table: &mut Table,
        narrow: Type,
        wide: Type,
        product: impl Fn(u64, u64) -> u64 + Copy + Send + Sync + 'static,
    ) {
        let mask = wide.mask();
        table.vector(format!("mul.wide.{narrow}"), wide, [narrow; 2], move |[a, b]| {
            product(a, b) & mask
        });
        table.vector(
            format!("mad.wide.{narrow}"),
            wide,
            [narrow, narrow, wide],
            move |[a, b, c]| product(a, b).wrapping_add(c) & mask,
        );
    }
    let int = narrow.integer();
    match narrow {
        U32 => both(table, narrow, wide, unsigned_product),
        _ => both(table, narrow, wide, move |a, b| {
            (i64::from(int.extend(a) as i32) * i64::from(int.extend(b) as i32)) as u64
        }),
    }
}

fn products_of_24_bits(table: &mut Table, ty: Type) {
    let int = ty.integer();
    let factor = Integer::new(24, ty.is_signed());
    for (half, shift) in [("lo", 0), ("hi", 16)] {
        let product = move |a, b| (factor.value(a) * factor.value(b)) >> shift;
        table.scalar(format!("mul24.{half}.{ty}"), ty, [ty; 2], move |[a, b]| {
            int.wrap(product(a, b))
        });
        table.scalar(format!("mad24.{half}.{ty}"), ty, [ty; 3], move |[a, b, c]| {
            int.wrap(product(a, b) + int.value(c))
        });
    }
}

/// PTX leaves a zero divisor to the machine, and the card answers all ones, for `rem` too.
fn division(table: &mut Table, ty: Type) {
    let int = ty.integer();
    let divide = move |a, b| match (int.extend(a), int.extend(b)) {
        (_, 0) => (u64::MAX, u64::MAX),
        (a, b) if int.sign == 0 => (a / b, a % b),
        (a, b) => {
            let (a, b) = (a as i64, b as i64);
            (a.wrapping_div(b) as u64, a.wrapping_rem(b) as u64)
        }
    };
    table.scalar(format!("div.{ty}"), ty, [ty; 2], move |[a, b]| divide(a, b).0 & int.mask);
    table.scalar(format!("rem.{ty}"), ty, [ty; 2], move |[a, b]| divide(a, b).1 & int.mask);
}

/// The flag is always the carry out of an addition. A subtraction adds the complement, so after it
/// the flag is set when there was *no* borrow, which shows when `addc` follows `sub.cc`.
fn carry_chains(table: &mut Table, ty: Type) {
    type Addends = fn(Integer, [u64; 4]) -> [u64; 2];
    let families: [(&str, &str, usize, Addends); 4] = [
        ("add", "", 2, |_, [a, b, ..]| [a, b]),
        ("sub", "", 2, |_, [a, b, ..]| [a, !b]),
        ("mad", ".lo", 3, |_, [a, b, c, _]| [a.wrapping_mul(b), c]),
        ("mad", ".hi", 3, |int, [a, b, c, _]| [high_product(int, a, b), c]),
    ];
    let int = ty.integer();
    for (name, half, operands, addends) in families {
        for (c, cc) in [("", ".cc"), ("c", ""), ("c", ".cc")] {
            let (reads_carry, writes_carry) = (!c.is_empty(), !cc.is_empty());
            let mut sources = vec![ty; operands];
            sources.extend(reads_carry.then_some(Pred));
            let results = if writes_carry { &[ty, Pred][..] } else { &[ty] };
            let first_carry = u64::from(name == "sub");
            let opcode = format!("{name}{c}{half}{cc}.{ty}");
            let form = table.general(opcode, results, &sources, move |values: [u64; 4]| {
                let carry = if reads_carry { values[operands] & 1 } else { first_carry };
                let [a, b] = addends(int, values).map(|addend| u128::from(addend & int.mask));
                let sum = a + b + u128::from(carry);
                [sum as u64 & int.mask, (sum >> int.bits) as u64]
            });
            form.reads_carry = reads_carry;
            form.writes_carry = writes_carry;
        }
    }
}

fn saturating(table: &mut Table) {
    const INT: Integer = S32.integer();
    const FACTOR: Integer = Integer::new(24, true);
    table.scalar("add.sat.s32".into(), S32, [S32; 2], |[a, b]| {
        INT.saturate(INT.value(a) + INT.value(b))
    });
    table.scalar("sub.sat.s32".into(), S32, [S32; 2], |[a, b]| {
        INT.saturate(INT.value(a) - INT.value(b))
    });
    table.scalar("mad.hi.sat.s32".into(), S32, [S32; 3], |[a, b, c]| {
        INT.saturate(INT.value(high_product(INT, a, b)) + INT.value(c))
    });
    table.scalar("mad24.hi.sat.s32".into(), S32, [S32; 3], |[a, b, c]| {
        INT.saturate(((FACTOR.value(a) * FACTOR.value(b)) >> 16) + INT.value(c))
    });
}

fn packed_and_rectified(table: &mut Table) {
    let mut define =
        |opcode: String, ty, element: Integer, relu, combine: fn(i128, i128) -> i128| {
            let floor = if relu { 0 } else { i128::MIN };
            let lane = move |[a, b]: [u64; 2]| {
                (0..32 / element.bits).fold(0, |packed, index| {
                    let value = combine(element.element(a, index), element.element(b, index));
                    packed | element.wrap(value.max(floor)) << (index * element.bits)
                })
            };
            table.scalar(opcode, ty, [ty; 2], lane).needs_sm(90);
        };
    for (ty, element) in [(U16x2, U16), (S16x2, S16)] {
        define(format!("add.{ty}"), ty, element.integer(), false, |a, b| a + b);
    }
    for (name, choose) in [("min", i128::min as fn(_, _) -> _), ("max", i128::max)] {
        define(format!("{name}.u16x2"), U16x2, U16.integer(), false, choose);
        define(format!("{name}.relu.s32"), S32, S32.integer(), true, choose);
        for (modifier, relu) in optional(".relu") {
            define(format!("{name}{modifier}.s16x2"), S16x2, S16.integer(), relu, choose);
        }
    }
}

fn dot_products(table: &mut Table) {
    for (left, right) in [(U32, U32), (U32, S32), (S32, U32), (S32, S32)] {
        let sum = if left == right { left } else { S32 };
        let bytes = Integer::new(8, right.is_signed());
        for (name, terms, first_byte) in [("dp4a", 4, 0), ("dp2a.lo", 2, 0), ("dp2a.hi", 2, 2)] {
            let elements = Integer::new(32 / terms, left.is_signed());
            let opcode = format!("{name}.{left}.{right}");
            table.scalar(opcode, sum, [left, right, sum], move |[a, b, c]| {
                let term =
                    |index| elements.element(a, index) * bytes.element(b, first_byte + index);
                U32.integer().wrap((0..terms).map(term).sum::<i128>() + i128::from(c))
            });
        }
    }
}
