//! Operations on floats, and casts.
//!
//! An operation that can see a NaN's sign or payload gets the canonical one.

use super::Group;
use crate::generate::scalar::{CHAR, FLOATS, INTEGERS, NUMBERS};

pub const OPERATIONS: &[Group] = &[
    Group {
        types: FLOATS,
        result: "T",
        templates: &[
            "$T #{+ -} $T",
            "$T * $T",
            "$T / $T",
            "$T % $T",
            "$T % #{0.1 1.0 2.0 36.0 360.0}",
            // These must round twice, and not become an `fma`.
            "$T * $T #{+ -} $T",
            "-$T",
            "$T.#{abs signum recip to_degrees to_radians next_up next_down}()",
            "$T.copysign($T.canonical())",
            "$T.midpoint($T)",
            // Of two zeros either may be the result, and the sum makes both positive.
            "$T.#{min max}($T) + 0.0",
            "{ let (a, b) = ($T, $T); if a <= b { $T.clamp(a, b) + 0.0 } else { a } }",
            "{ let (a, b) = ($T, $T); if a #{< <= > >=} b { a } else { b } }",
            "@T::from_bits($Unsigned).canonical()",
        ],
    },
    Group {
        types: FLOATS,
        result: "bool",
        templates: &[
            "$T #{== != < <= > >=} $T",
            "$T.is_#{nan finite infinite normal subnormal}()",
            "$T.canonical().is_sign_#{positive negative}()",
        ],
    },
    Group {
        types: FLOATS,
        result: "i8",
        templates: &[
            "$T.canonical().total_cmp(&$T.canonical()) as i8",
            "$T.partial_cmp(&$T).map_or(2, |order| order as i8)",
            "$T.classify() as i8",
        ],
    },
    Group { types: FLOATS, result: "Unsigned", templates: &["$T.canonical().to_bits()"] },
];

pub const CASTS: &[Group] = &[
    Group {
        types: NUMBERS,
        result: "T",
        templates: &["$Number as @T", "$Number as @Number as @T"],
    },
    Group { types: FLOATS, result: "T", templates: &["$Number as @T"] },
    Group {
        types: INTEGERS,
        result: "T",
        templates: &["$f32 as @T", "$f64 as @T", "$bool as @T ^ $char as @T"],
    },
    Group { types: &[CHAR], result: "T", templates: &["$u8 as char"] },
];
