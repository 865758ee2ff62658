//! Logic, shifts, bit fields and byte permutation.

use crate::Class;
use crate::Type::{self, *};
use crate::integer::INTEGERS;
use crate::table::{Table, optional};
use crate::types::Integer;

pub(crate) const UNTYPED: [Type; 3] = [B16, B32, B64];
const WORD: u64 = B32.mask();

pub(crate) fn define(table: &mut Table) {
    logic(table);
    lookup_logic(table);
    shifts(table);
    counting(table);
    fields(table);
    permutations(table);
}

fn logic(table: &mut Table) {
    for ty in [Pred, B16, B32, B64] {
        let mask = ty.mask();
        table.vector(format!("and.{ty}"), ty, [ty; 2], move |[a, b]| a & b & mask).class =
            Class::And;
        table.vector(format!("or.{ty}"), ty, [ty; 2], move |[a, b]| (a | b) & mask).class =
            Class::Or;
        table.vector(format!("xor.{ty}"), ty, [ty; 2], move |[a, b]| (a ^ b) & mask);
        table.vector(format!("not.{ty}"), ty, [ty], move |[a]| !a & mask);
        if ty != Pred {
            table.vector(format!("cnot.{ty}"), ty, [ty], move |[a]| u64::from(a & mask == 0));
        }
    }
}

/// Bit `4a + 2b + c` of `truth_table`, in each position.
#[inline(always)]
fn lop3(a: u64, b: u64, c: u64, truth_table: u64) -> u64 {
    let choose = |by: u64, set: u64, clear: u64| (by & set) | (!by & clear);
    let entry = |index: u32| (truth_table >> index & 1).wrapping_neg();
    let by_c = |index| choose(c, entry(index + 1), entry(index));
    let by_b = |index| choose(b, by_c(index + 2), by_c(index));
    choose(a, by_b(4), by_b(0)) & WORD
}

fn lookup_logic(table: &mut Table) {
    table.vector("lop3.b32".into(), B32, [B32, B32, B32, U8], |[a, b, c, truth_table]| {
        lop3(a, b, c, truth_table)
    });
    for (name, either) in [("and", false), ("or", true)] {
        let opcode = format!("lop3.{name}.b32");
        let sources = [B32, B32, B32, U8, Pred];
        table.general(opcode, &[B32, Pred], &sources, move |[a, b, c, truth_table, q]| {
            let result = lop3(a, b, c, truth_table);
            let nonzero = u64::from(result != 0);
            [result, if either { nonzero | (q & 1) } else { nonzero & q }]
        });
    }
}

fn shifts(table: &mut Table) {
    for ty in UNTYPED {
        let mask = ty.mask();
        table.vector(format!("shl.{ty}"), ty, [ty, U32], move |[a, count]| {
            if count & WORD < 64 { (a << (count & WORD)) & mask } else { 0 }
        });
    }
    for ty in UNTYPED.into_iter().chain(INTEGERS) {
        let opcode = format!("shr.{ty}");
        let int = ty.integer();
        if ty.is_signed() {
            table.vector(opcode, ty, [ty, U32], move |[a, count]| {
                (int.extend(a) as i64 >> (count as u32).min(63)) as u64 & int.mask
            });
        } else {
            table.vector(opcode, ty, [ty, U32], move |[a, count]| {
                if count & WORD < 64 { (a & int.mask) >> (count & WORD) } else { 0 }
            });
        }
    }
    for (mode, count_mask) in COUNT_MODES {
        let sources = [B32, B32, U32];
        table.vector(format!("shf.l.{mode}.b32"), B32, sources, move |[low, high, count]| {
            join(low, high) << limit(count, count_mask) >> 32
        });
        table.vector(format!("shf.r.{mode}.b32"), B32, sources, move |[low, high, count]| {
            join(low, high) >> limit(count, count_mask) & WORD
        });
    }
}

/// Each mode's name, and the bits of a count that it looks at.
const COUNT_MODES: [(&str, u32); 2] = [("clamp", u32::MAX), ("wrap", 31)];

fn limit(count: u64, count_mask: u32) -> u32 {
    (count as u32 & count_mask).min(32)
}

fn join(low: u64, high: u64) -> u64 {
    high << 32 | low & WORD
}

fn low_ones(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

fn counting(table: &mut Table) {
    for ty in [B32, B64] {
        let mask = ty.mask();
        let unused = 64 - ty.bits();
        table.vector(format!("popc.{ty}"), U32, [ty], move |[a]| (a & mask).count_ones().into());
        table.vector(format!("clz.{ty}"), U32, [ty], move |[a]| {
            ((a & mask).leading_zeros() - unused).into()
        });
        table.vector(format!("brev.{ty}"), ty, [ty], move |[a]| a.reverse_bits() >> unused);
    }
    for ty in [U32, S32, U64, S64] {
        let int = ty.integer();
        for (modifier, from_top) in optional(".shiftamt") {
            table.vector(format!("bfind{modifier}.{ty}"), U32, [ty], move |[a]| {
                let unlike_sign = if a & int.sign == 0 { a } else { !a } & int.mask;
                match unlike_sign.checked_ilog2() {
                    None => WORD,
                    Some(position) if from_top => (int.bits - 1 - position).into(),
                    Some(position) => position.into(),
                }
            });
        }
    }
    table.scalar("fns.b32".into(), B32, [B32, U32, S32], |[mask, base, offset]| {
        nth_set_bit(mask as u32, base as u32, offset as i32).map_or(WORD, u64::from)
    });
}

fn nth_set_bit(mask: u32, base: u32, offset: i32) -> Option<u32> {
    let is_set = |position: &u32| mask >> position & 1 == 1;
    let skipped = offset.unsigned_abs().saturating_sub(1) as usize;
    match offset {
        // The card's count overflows here, and it answers 0 whatever the mask.
        i32::MIN => Some(0),
        _ if base > 31 => None,
        0 => Some(base).filter(is_set),
        1.. => (base..32).filter(is_set).nth(skipped),
        _ => (0..=base).rev().filter(is_set).nth(skipped),
    }
}

/// The bits of a position or length that count. The card's 64-bit forms use all 32, although the
/// ISA says 8.
fn field_operand_mask(ty: Type) -> u32 {
    if ty.bits() == 64 { u32::MAX } else { 0xff }
}

fn fields(table: &mut Table) {
    for ty in [U32, S32, U64, S64] {
        let int = ty.integer();
        let used = field_operand_mask(ty);
        let opcode = format!("bfe.{ty}");
        let sources = [ty, U32, U32];
        if ty.is_signed() {
            table.scalar(opcode, ty, sources, move |[a, start, length]| {
                let shifted = int.extend(a) as i64 >> (start as u32 & used).min(63);
                sign_extend(shifted as u64, (length as u32 & used).min(64)) & int.mask
            });
        } else {
            table.vector(opcode, ty, sources, move |[a, start, length]| {
                (a & int.mask).unbounded_shr(start as u32 & used) & low_ones(length as u32 & used)
            });
        }
    }
    for ty in [B32, B64] {
        let mask = ty.mask();
        let used = field_operand_mask(ty);
        let sources = [ty, ty, U32, U32];
        table.vector(format!("bfi.{ty}"), ty, sources, move |[field, into, start, length]| {
            let start = start as u32 & used;
            let place = low_ones(length as u32 & used).unbounded_shl(start);
            (field.unbounded_shl(start) & place | into & !place) & mask
        });
    }
    for (mode, count_mask) in COUNT_MODES {
        table.scalar(format!("szext.{mode}.u32"), U32, [U32; 2], move |[a, width]| {
            a & low_ones(limit(width, count_mask))
        });
        table.scalar(format!("szext.{mode}.s32"), S32, [S32, U32], move |[a, width]| {
            sign_extend(a, limit(width, count_mask)) & WORD
        });
        table.vector(format!("bmsk.{mode}.b32"), B32, [U32; 2], move |[start, width]| {
            low_ones(limit(width, count_mask)) << limit(start, count_mask) & WORD
        });
    }
}

fn sign_extend(value: u64, width: u32) -> u64 {
    if width == 0 { 0 } else { Integer::new(width, true).extend(value) }
}

/// Each nibble of `selector` picks one of the eight bytes; its top bit asks for that byte's sign.
#[inline(always)]
fn permute(bytes: u64, selector: u64) -> u64 {
    let pick = |place: u32| {
        let nibble = selector >> (4 * place);
        let byte = bytes >> (8 * (nibble & 7)) & 0xff;
        let sign = (byte >> 7).wrapping_neg() & 0xff;
        (if nibble & 8 == 0 { byte } else { sign }) << (8 * place)
    };
    pick(0) | pick(1) | pick(2) | pick(3)
}

fn permutations(table: &mut Table) {
    table
        .vector("prmt.b32".into(), B32, [B32; 3], |[a, b, selector]| permute(join(a, b), selector));
    let modes: [(&str, [u16; 4]); 6] = [
        ("f4e", [0x3210, 0x4321, 0x5432, 0x6543]),
        ("b4e", [0x5670, 0x6701, 0x7012, 0x0123]),
        ("rc8", [0x0000, 0x1111, 0x2222, 0x3333]),
        ("ecl", [0x3210, 0x3211, 0x3222, 0x3333]),
        ("ecr", [0x0000, 0x1110, 0x2210, 0x3210]),
        ("rc16", [0x1010, 0x3232, 0x1010, 0x3232]),
    ];
    for (mode, selectors) in modes {
        table.scalar(format!("prmt.b32.{mode}"), B32, [B32; 3], move |[a, b, choice]| {
            permute(join(a, b), selectors[choice as usize & 3].into())
        });
    }
}
