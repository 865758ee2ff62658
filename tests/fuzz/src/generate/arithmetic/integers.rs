//! Operations on integers, and on `bool`.

use super::Group;
use super::template::Phrase;
use crate::generate::scalar::{BOOL, INTEGERS, SIGNED, UNSIGNED};

pub const PHRASES: &[Phrase] = &[
    ("divisor", &["(match $T { 0 => 1, divisor => divisor })"]),
    // Up to twice the width, so that about half are too large.
    ("shift", &["($u32 % (2 * @T::BITS))", "$u32"]),
    ("exponent", &["($u32 % #{4 9 70})"]),
];

pub const OPERATIONS: &[Group] = &[
    Group {
        types: INTEGERS,
        result: "T",
        templates: &[
            "$T #{& | ^} $T",
            "!$T #{& | ^} $T",
            "$T.wrapping_#{add sub}($T)",
            "$T.wrapping_mul($T)",
            "$T.wrapping_mul($T).wrapping_#{add sub}($T)",
            "$T.wrapping_#{div rem}($divisor)",
            "$T.wrapping_#{div rem}_euclid($divisor)",
            "$T.saturating_#{add sub}($T)",
            "$T.saturating_mul($T)",
            "$T.saturating_div($divisor)",
            "$T.checked_#{add sub mul}($T).unwrap_or($T)",
            "$T.checked_#{div rem div_euclid rem_euclid}($T).unwrap_or($T)",
            "{ let (low, carry) = $T.overflowing_#{add sub mul}($T); low ^ carry as @T }",
            "{ let (low, carry) = $T.overflowing_#{div rem}($divisor); low ^ carry as @T }",
            "$T.#{wrapping_neg swap_bytes reverse_bits to_be}()",
            "$T.#{swap_bytes reverse_bits}()",
            "$T.checked_neg().unwrap_or($T)",
            "$T #{<< >>} ($u32 % @T::BITS)",
            "$T.#{wrapping unbounded}_#{shl shr}($shift)",
            "$T.checked_#{shl shr}($shift).unwrap_or($T)",
            "$T.rotate_#{left right}($shift)",
            "($T >> #{1 3 4 7}) & #{1 3 15 127}",
            "$T.#{wrapping saturating}_pow($exponent)",
            "$T.checked_pow($exponent).unwrap_or($T)",
            "$T.midpoint($T)",
            "$T.#{min max}($T)",
            "{ let (a, b) = ($T, $T); $T.clamp(a.min(b), a.max(b)) }",
            "if $bool { $T } else { $T }",
            "{ let mut bytes = $T.to_le_bytes(); bytes.rotate_left(1); @T::from_be_bytes(bytes) }",
        ],
    },
    Group {
        types: UNSIGNED,
        result: "T",
        templates: &[
            "$T #{/ %} $divisor",
            "$T #{/ %} #{3 7 10 60 255}",
            "$T.div_ceil($divisor)",
            "$T.isqrt()",
            "$T.checked_next_power_of_two().unwrap_or($T)",
            "$T.checked_next_multiple_of($T).unwrap_or($T)",
            "$T.#{wrapping saturating}_#{add sub}_signed($Signed)",
            "$T.carrying_mul($T, $T).#{0 1 1}",
            "{ let (low, carry) = $T.#{carrying_add borrowing_sub}($T, $bool); low ^ carry as @T }",
        ],
    },
    Group {
        types: SIGNED,
        result: "T",
        templates: &[
            "$T #{/ %} #{2 3 -7 10 64 -128}",
            "$T.#{wrapping_abs saturating_abs saturating_neg signum}()",
            "$T.checked_#{abs isqrt}().unwrap_or($T)",
            "$T.#{wrapping saturating}_#{add sub}_unsigned($Unsigned)",
        ],
    },
    Group { types: INTEGERS, result: "Unsigned", templates: &["$T.abs_diff($T)"] },
    Group { types: SIGNED, result: "Unsigned", templates: &["$T.unsigned_abs()"] },
    Group {
        types: INTEGERS,
        result: "u32",
        templates: &[
            "$T.count_#{ones zeros}()",
            "$T.leading_#{ones zeros}()",
            "$T.trailing_#{ones zeros}()",
            "$T.checked_#{ilog2 ilog10}().unwrap_or(u32::MAX)",
            "$T.checked_ilog($T).unwrap_or(u32::MAX)",
        ],
    },
    Group { types: INTEGERS, result: "i8", templates: &["$T.cmp(&$T) as i8"] },
    Group {
        types: INTEGERS,
        result: "bool",
        templates: &["$T #{== != < <= > >=} $T", "$T.overflowing_#{add sub mul}($T).1"],
    },
    Group { types: UNSIGNED, result: "bool", templates: &["$T.is_power_of_two()"] },
    Group { types: &[BOOL], result: "T", templates: &["$T #{& | ^ && || == <} $T"] },
];
