use ptxkit::operator::Operator;
use ptxkit::operator::{And, Or};
use ptxkit::prelude::*;
use ptxkit::raw::{self, Aligned};

use crate::support::affine::{Affine, Compose};
use crate::support::{report, thread_number};

/// The reduction, the three parts of the scan, and the broadcast. A round ignores the earlier ones,
/// but uses the same scratch memory.
#[kernel(min_sm = 75, instances(
    <Sum, u32, 0>, <Max, i32, 0>, <Sum, f32, 0>, <Compose, Affine, 0>,
    <Sum, u32, 48>, <Compose, Affine, 48>, <Sum, u32, 256>, <Sum, f32, 256>, <Compose, Affine, 256>
))]
pub fn block_scans<Op: Operator<T> + Default, T: Plain + Shuffle, const N: u32>(
    block: Block<N>,
    none: T,
    input: &[T],
    out: Global<[[T; 5]]>,
) {
    let operator = Op::default();
    for index in block.stride(input.len()) {
        let value = input[index];
        let total = block.reduce(value, operator);
        let scan = block.scan(value, operator);
        let results = [
            total,
            scan.exclusive.unwrap_or(none),
            scan.inclusive,
            scan.total,
            block.broadcast(value),
        ];
        // SAFETY: each index is one thread's.
        unsafe { out.at(index).write(results) };
    }
}

/// Count, all and any: of the block, and of each half of it, typed and then aligned.
#[kernel(min_sm = 75)]
pub fn barrier_votes(block: Block<128>, votes: &[u8], out: Global<[[[u32; 3]; 4]]>) {
    #[inline(always)]
    fn of_half<const ID: u32>(block: Block<128>, vote: bool) -> [[u32; 3]; 2] {
        let half = block.barrier::<ID, 64>();
        let typed = [half.sync_count(vote), half.sync_all(vote).into(), half.sync_any(vote).into()];
        // SAFETY: two whole warps make each call.
        unsafe {
            let count = raw::barrier_red_popc::<Aligned, ID, 64>(vote);
            let all = raw::barrier_red::<And, Aligned, ID, 64>(vote);
            [typed, [count, all.into(), raw::barrier_red::<Or, Aligned, ID, 64>(vote).into()]]
        }
    }

    let vote = votes[thread_number()] != 0;
    let typed = [block.sync_count(vote), block.sync_all(vote).into(), block.sync_any(vote).into()];
    // SAFETY: the whole block makes each call.
    let aligned = unsafe {
        let count = raw::barrier_red_popc_all::<Aligned, 0>(vote);
        let all = raw::barrier_red_all::<And, Aligned, 0>(vote);
        [count, all.into(), raw::barrier_red_all::<Or, Aligned, 0>(vote).into()]
    };
    let [first, second] =
        if block.rank() < 64 { of_half::<1>(block, vote) } else { of_half::<2>(block, vote) };
    report(out, [typed, aligned, first, second]);
}

#[derive(Clone, Copy)]
enum Side {
    Left(u16),
    Right,
}

/// Each warp makes the calls at a place of its own, with the kinds of value that may pass between
/// threads. It gives what rank 0 has at `words`, and that rank's number in an enum.
#[kernel(min_sm = 75)]
pub fn once_in_two_places(block: Block<64>, words: Global<[u32]>, out: Global<[[u32; 3]]>) {
    #[inline(always)]
    fn fetch(block: Block<64>, words: Global<[u32]>, salt: impl FnOnce() -> u16) -> [u32; 3] {
        let side = block.once(|| if block.rank() == 0 { Side::Left(salt()) } else { Side::Right });
        let word = words.at(block.rank());
        let (word, pointer) = block.broadcast((word, word.as_ptr().get()));
        let number = if let Side::Left(number) = side { number.into() } else { 0 };
        // SAFETY: nothing writes the words.
        unsafe { [word.read(), pointer.read(), number] }
    }

    match block.warp_index() {
        0 => report(out, fetch(block, words, || 7)),
        _ => report(out, fetch(block, words, || 8)),
    }
}

/// The lanes below `first` return before the call.
#[kernel(min_sm = 75)]
pub fn warpgroup_indices(block: Block<384>, first: u32, out: Global<[u32]>) {
    if lane::id() >= first {
        report(out, [10, 11, 12][block.warpgroup_index() as usize]);
    }
}
