//! `core::fmt`. It is a PTX module of its own, since ptxas compiles all of it again for each kernel that
//! calls through a pointer.

#![allow(clippy::undocumented_unsafe_blocks)]

use crate::probes;

#[derive(Debug)]
#[allow(dead_code, reason = "it is only printed")]
enum Tree<'a> {
    Leaf(Option<f32>),
    Fork { word: &'a str, sides: [&'a Tree<'a>; 2] },
}

probes! {
    of_fmt |a, b| {
        let x = f32::from_bits(a as u32);
        let y = f64::from_bits(b as u64);
        let word = ["", "12", " ünï\n😀 "][a as usize % 3];
        let width = b as usize % 12;
        let leaf = Tree::Leaf(Some(x));
        let fork = Tree::Fork { word, sides: [&leaf, &Tree::Leaf(None)] };
    }
    formatted(format_args!("{a} {:+} {b:#x} {:#010b} {:e}", b as i128, a as u8, a as u32));
    formatted(format_args!("{word:*^width$} {word:?} {word:.2}"));
    @stock(true) formatted(format_args!("{x} {x:?} {y:e}"));
    @stock(true) formatted(format_args!("{x:.width$} {y:.25e}"));
    formatted(format_args!("{:?} {:?}", [a as u32, b as u32], (a as u8 as char, a < b)));
    heapless::format!(12; "{}", a as u64 >> (b % 64)).ok();
    @stock(true) formatted(format_args!("{:#?}", Tree::Fork { word, sides: [&fork, &fork] }));
}
