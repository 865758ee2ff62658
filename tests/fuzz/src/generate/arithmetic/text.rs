//! Operations on `str` and `char`, and formatting.

use super::Group;
use super::template::Phrase;
use crate::generate::scalar::{CHAR, FLOATS, INTEGERS};

pub const PHRASES: &[Phrase] = &[
    (
        "word",
        &[
            r#"["", "a", "ab", "abc", "abd", "Ab", "b,a"][$usize % 7]"#,
            r#"["é", "aé€", " a b ", "😀,ß", "ab\n", "the lazy dog, and abc too"][$usize % 6]"#,
        ],
    ),
    ("str", &["$word", "(&*Text::join(&[$word, $char.encode_utf8(&mut [0; 4]), $word]))"]),
    (
        "numeral",
        &[
            r#"["", "0", "-0", "+7", "127", "-128", "255", "256", "1x", "65536"][$usize % 10]"#,
            r#"(&*Text::join(&[["", "-"][$usize % 2], &"3402823669209384634633746074317682114569"[..$usize % 41]]))"#,
        ],
    ),
    (
        "decimal",
        &[
            r#"["0.1", "-1e-45", "3.4028236e38", "2.2250738585072011e-308", "inf", ".", "9007199254740993"][$usize % 7]"#,
            "$numeral",
        ],
    ),
];

pub const OPERATIONS: &[Group] = &[
    Group {
        types: &[CHAR],
        result: "bool",
        templates: &[
            "$str #{== != < >=} $str",
            "$str.#{starts_with ends_with eq_ignore_ascii_case}($word)",
            "$str.#{contains starts_with ends_with}($char)",
            "$str.is_char_boundary($usize % 8)",
            "$char.is_#{ascii_alphanumeric ascii_hexdigit ascii_punctuation whitespace control}()",
            "$char #{== < >=} $char",
        ],
    },
    Group { types: &[CHAR], result: "i8", templates: &["$str.cmp($str) as i8"] },
    Group {
        types: &[CHAR],
        result: "usize",
        templates: &[
            "$str.#{find rfind}($char).unwrap_or(usize::MAX)",
            "$str.#{find rfind}(#{'a' ',' '€' char::is_whitespace}).unwrap_or(usize::MAX)",
            "$str.#{trim trim_start trim_end trim_ascii}().len()",
            "$str.#{chars encode_utf16}().count()",
            "$char.len_#{utf8 utf16}()",
            "str::from_utf8(&$u64.to_le_bytes()).map_or_else(|error| error.valid_up_to(), str::len)",
            "{ let mut bytes = [b'a'; 24]; $char.encode_utf8(&mut bytes[$usize % 20..]); bytes[$usize % 24] = $u8; str::from_utf8(&bytes).map_or_else(|error| error.valid_up_to(), str::len) }",
        ],
    },
    Group {
        types: &[CHAR],
        result: "u64",
        templates: &[
            "digest($str.#{chars bytes}().rev())",
            "digest($str.split(#{',' 'a'}).map(str::len))",
            "digest($char.to_digit($u32 % 35 + 2))",
        ],
    },
    Group {
        types: &[CHAR],
        result: "T",
        templates: &[
            "$char.to_ascii_#{uppercase lowercase}()",
            "char::from_u32($u32).unwrap_or($char)",
            "char::from_digit($u32 % 40, 36).unwrap_or($char)",
        ],
    },
    Group {
        types: INTEGERS,
        result: "T",
        templates: &[
            "$numeral.parse::<@T>().unwrap_or($T)",
            "@T::from_str_radix($numeral, $u32 % 35 + 2).unwrap_or($T)",
        ],
    },
];

pub const FORMATTING: &[Group] = &[
    Group {
        types: INTEGERS,
        result: "u64",
        templates: &[
            r#"digest(Text::format(format_args!("{:#{? + x X o b e 08 <12}}", $T)).bytes())"#,
            r#"digest(Text::format(format_args!("{} and {:^9}", $T, $T)).bytes())"#,
            r#"digest(Text::format(format_args!("{:?}", ($T.checked_add($T), [$bool; 2]))).bytes())"#,
        ],
    },
    Group {
        types: &[CHAR],
        result: "u64",
        templates: &[
            r#"digest(Text::format(format_args!("{:#{? >9 .2}}{:#{? 3}}", $str, $char)).bytes())"#,
            // Searching for a string is as large as formatting.
            "$str.#{find rfind}($word).map_or(u64::MAX, |start| start as u64)",
        ],
    },
];

pub const FLOATS_AS_TEXT: &[Group] = &[
    Group {
        types: FLOATS,
        result: "u64",
        templates: &[r#"digest(Text::format(format_args!("{:#{? e .3 +.1e}}", $T)).bytes())"#],
    },
    Group { types: FLOATS, result: "T", templates: &["$decimal.parse::<@T>().unwrap_or($T)"] },
];
