//! `exit`, `nanosleep`, `elect`, `setmaxnreg` and `griddepcontrol`.

use ptxkit::prelude::*;
use ptxkit::{launch, raw};

/// Counts the rounds of a loop that thread `i` leaves, by `exit`, in round `i % 5`.
#[kernel]
pub fn exit_in_a_loop(block: Block<64>, rounds: Global<[u32; 64]>) {
    for round in 0..4 {
        if round == block.rank() % 5 {
            raw::exit();
        }
        // SAFETY: each thread has its own count.
        unsafe { rounds.at(block.rank()).write(round + 1) };
        block.sync();
    }
}

/// How long `count` naps take, in nanoseconds.
#[kernel]
pub fn naps(_block: Block<1>, count: u32, nanoseconds: u32, elapsed: Global<u64>) {
    let start = raw::globaltimer();
    (0..count).for_each(|_| raw::nanosleep(nanoseconds));
    // SAFETY: there is one thread.
    unsafe { elapsed.write(raw::globaltimer() - start) };
}

/// Each block has a mask, whose lanes give the elected lane and whether it is theirs.
#[kernel(min_sm = 90)]
pub fn elections(block: Block<32>, masks: &[u32], out: Global<[[u32; 2]]>) {
    let mask = masks[block.index().x as usize];
    if mask >> lane::id() & 1 != 0 {
        // SAFETY: exactly the lanes of the mask are here, and each has its own output.
        unsafe {
            let (lane, is_elected) = raw::elect_sync(mask);
            out.at(block.global_index()).write([lane, is_elected.into()]);
        }
    }
}

pub const HELD: usize = 72;

/// The first warpgroup gives up registers. The second takes them, and then holds more values at once
/// than it had registers for: each word becomes itself plus the one before it, cyclically.
#[kernel(min_sm = 90a, max_registers = 64)]
pub fn hand_over_registers(block: Block<256>, words: Global<[[u32; HELD]; 128]>) {
    // SAFETY: each warpgroup takes one branch as a whole, and each thread has its own words.
    unsafe {
        if block.rank() < 128 {
            raw::setmaxnreg_dec::<24>();
        } else {
            raw::setmaxnreg_inc::<96>();
            let mine = words.at(block.rank() - 128);
            let mut held = [0; HELD];
            ptxkit::unroll!(for index in 0..HELD {
                held[index] = mine.at(index).read()
            });
            block.barrier::<1, 128>().sync();
            ptxkit::unroll!(for index in 0..HELD {
                mine.at(index).write(held[index].wrapping_add(held[(index + HELD - 1) % HELD]));
            });
        }
    }
}

/// One link of a chain of dependent launches. It lets the next start at once, and is slow to write.
/// The first thread also gives the times at which it started and ended.
#[kernel]
pub fn chain_link(
    block: Block<64>,
    from: Global<[u32]>,
    to: Global<[u32]>,
    times: Global<[u64; 2]>,
) {
    let start = raw::globaltimer();
    let index = block.global_index();
    launch::start_next_kernel();
    launch::wait_for_previous_kernel();
    // SAFETY: the kernel before has ended, and each thread has its own output.
    unsafe {
        let value = from.at(from.len() - 1 - index).read();
        (0..20).for_each(|_| raw::nanosleep(10_000));
        to.at(index).write(value.wrapping_mul(3).wrapping_add(1));
        if index == 0 {
            times.write([start, raw::globaltimer()]);
        }
    }
}
