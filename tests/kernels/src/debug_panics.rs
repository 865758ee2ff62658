//! Kernels that panic in many ways. The checks build them with `debug_panics`.

#![allow(clippy::undocumented_unsafe_blocks)]

use ptxkit::prelude::*;

/// The line of way 0. The others follow it.
pub const FIRST_LINE: u32 = line!() + 9;

/// Threads from `first` on panic, each with its own number as `x`.
#[kernel]
pub fn panics_in_a_way(block: Block<64>, way: u32, first: u32, input: &[u32], out: Global<[u32]>) {
    let x = block.global_index() as u32;
    let Some(zero) = (x >= first).then(|| input[0]) else { return };
    let index = x as usize;
    let value = match way {
        0 => input[index],
        1 => unsafe { out.at(index).read() },
        2 => panic!("{x} is 100% {:?} and {:.2}", "wrong", x as f32 / 8.0),
        3 => input.get(index).copied().expect("a value for each thread"),
        4 => x / zero,
        5 => input[1..index][0],
        6 => input.chunks(zero as usize).count() as u32,
        _ => panic!("{:é<600}", ""),
    };
    unsafe { out.at(0).write(value) }
}
