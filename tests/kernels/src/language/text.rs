//! `str` and `char`.

use core::ffi::CStr;

use crate::probes;

const WORDS: [&str; 8] = [
    "12",
    "-7",
    " ünï 😀 ",
    "3.25e-3",
    "a,b,,c",
    "",
    "1e400",
    "340282366920938463463374607431768211455",
];

probes! {
    of_str |a, b| {
        let word = WORDS[a as usize % 8];
        let other = WORDS[b as usize % 8];
        let bytes = a.to_le_bytes();
    }
    (word == other, word.cmp(other), word.eq_ignore_ascii_case(other));
    (word.find(other), word.rfind(','), word.contains("😀"), word.trim(), word.get(1..3));
    @stock(true) word.split(',').nth(b as usize % 4);
    (word.chars().count(), word.chars().next_back());
    word.chars().flat_map(char::to_uppercase).nth(b as usize % 4);
    (word.parse::<i32>().ok(), word.parse::<u128>().ok(), u8::from_str_radix(word, 16).ok());
    @stock(true) (word.parse::<f32>().ok().map(bits), word.parse::<f64>().ok().map(bits));
    @stock(true) str::from_utf8(&bytes[..b as usize % 5]).ok();
    @stock(true) CStr::from_bytes_until_nul(&bytes).ok().map(|text| unsafe { CStr::from_ptr(text.as_ptr()) }.count_bytes());
    char::from_u32(a as u32 % 0x2_0000).map(|letter| (letter.is_alphabetic(), letter.len_utf8()));
}
