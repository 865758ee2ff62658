//! Operations on arrays and slices.

use super::Group;
use super::template::Phrase;
use crate::generate::scalar::{FLOATS, INTEGERS, U8};

pub const PHRASES: &[Phrase] = &[
    (
        "array",
        &[
            // Many equal items.
            "({ let (a, b, bits) = ($T, $T, $u64); from_fn::<@T, @LEN, _>(|i| if bits >> i & 1 == 0 { a } else { b }) })",
            "({ let (a, b) = ($T, $T); from_fn::<@T, @LEN, _>(|i| a.wrapping_mul(i as @T) ^ b.rotate_left(i as u32)) })",
        ],
    ),
    ("index", &["($usize % @LEN)"]),
    (
        "range",
        &["..", "..$index", "$index..", "{ let (a, b) = ($index, $index); a.min(b)..a.max(b) }"],
    ),
    // Two arrays that differ in at most one item.
    ("twins", &["let a = $array; let mut b = a; if $bool { b[$index] = $T; }"]),
    (
        "change",
        &[
            "a[$range].reverse()",
            "a[$range].fill($T)",
            "a.rotate_#{left right}($index)",
            "a.swap($index, $index)",
            "{ let (from, to) = ($index, $index); a.copy_within(from..from + @LEN - from.max(to), to) }",
            "{ let (b, n) = ($array, $index); a[..n].copy_from_slice(&b[@LEN - n..]) }",
            "{ let (low, high) = a.split_at_mut(@LEN / 2); low.swap_with_slice(&mut high[..@LEN / 2]) }",
            "a[$range].iter_mut().step_by(#{1 2 3}).for_each(|item| *item = item.wrapping_add($T))",
        ],
    ),
];

/// Bytes have paths of their own in `core`, through `memcmp` and `memchr`.
const OF_BYTES_TOO: &[&str] = &[
    "{ $twins a #{== != < >=} b }",
    "{ $twins a[$range] #{== != < >=} b[$range] }",
    "{ $twins a.#{starts_with ends_with}(&b[$range]) }",
    "$array[$range].contains(&$T)",
];

pub const OPERATIONS: &[Group] = &[
    Group { types: INTEGERS, result: "bool", templates: OF_BYTES_TOO },
    Group { types: &[U8], result: "bool", templates: OF_BYTES_TOO },
    Group {
        types: INTEGERS,
        result: "i8",
        templates: &["{ $twins a[..$index].cmp(&b[..$index]) as i8 }"],
    },
    Group {
        types: INTEGERS,
        result: "u64",
        templates: &[
            "{ let mut a = $array; $change; digest(a) }",
            "{ let mut a = $array; $change; digest(a[$range].iter().copied()) }",
            "{ let mut a = $array; $change; $change; digest(a) }",
            "{ let mut a = $array; $change; $change; a[$index] as u64 }",
            "digest($array.into_iter().rev().#{skip take}($index))",
            "digest($array.into_iter().#{filter take_while skip_while}(|&item| item < $T))",
            "digest($array.into_iter().zip($array).map(|(a, b)| a.wrapping_sub(b)))",
            "digest($array.#{chunks rchunks windows chunks_exact}($index + 1).map(|part| part[0]))",
        ],
    },
    Group {
        types: INTEGERS,
        result: "T",
        templates: &[
            "$array[$range].iter().copied().#{min max last}().unwrap_or($T)",
            "$array[$range].iter().copied().fold($T, @T::#{wrapping_add wrapping_mul saturating_add})",
            // The back end moves the constant part of an index into the instruction's offset.
            "{ let (a, less) = ($array, $T < $T); a[1 - less as usize].wrapping_sub(a[1 - !less as usize]) }",
            "{ let (a, i) = ($array, $Unsigned % 2); a[@LEN - 1 - i as usize].wrapping_sub(a[(i ^ 1) as usize]) }",
            "$array.get($usize % (2 * @LEN)).copied().unwrap_or($T)",
        ],
    },
    Group {
        types: INTEGERS,
        result: "usize",
        templates: &[
            "$array.iter().#{position rposition}(|&item| item > $T).unwrap_or(@LEN)",
            // The items ascend strictly, since of equal ones a search may find any.
            "{ let first = $T & 15; from_fn::<@T, @LEN, _>(|i| first + 3 * i as @T).binary_search(&($T & 127)).unwrap_or_else(|gap| !gap) }",
        ],
    },
    Group {
        types: FLOATS,
        result: "T",
        templates: &["[$T, $T, $T, $T][..$usize % 4 + 1].iter().#{sum product}::<@T>()"],
    },
];

pub const SORTING: &[Group] = &[Group {
    types: INTEGERS,
    result: "u64",
    templates: &[
        "{ let mut a = $array; a[$range].sort_unstable(); digest(a) }",
        "{ let mut a = $array; a.sort_unstable_by(|a, b| b.cmp(a)); digest(a) }",
        "{ let mut a = $array; a.sort_unstable(); a.partition_point(|&item| item < $T) as u64 }",
    ],
}];
