//! Loads, stores and address spaces.

use ptxkit::prelude::*;
use ptxkit::raw::V4;
use ptxkit::space::Ptr;

use crate::shuffle::Padded;
use crate::support::{report, thread_number};

#[inline(always)]
fn slot_for<T>() -> Shared<[T; 32]> {
    shared!([T; 32])
}

/// Two sites on one line, and two instances of a generic site, are four variables. One site that
/// runs twice is one.
#[kernel]
pub fn distinct_shared_variables(block: Block<32>, chosen: u32, out: Global<[[u32; 4]]>) {
    let (first, second) = (shared!([u32; 32]), shared!([u32; 32]));
    let rank = block.rank();
    // SAFETY: each thread uses only its own slots, and writes them first.
    unsafe {
        first.at(rank).write(1);
        second.at(rank).write(2);
        slot_for::<u32>().at(rank).write(3);
        slot_for::<i32>().at(rank).write(4);
        let target = match chosen {
            0 => first,
            1 => second,
            2 => slot_for::<u32>(),
            _ => Shared::from_ptr(slot_for::<i32>().as_ptr().cast()),
        };
        target.at(rank).write(100 + rank);
        let third = slot_for::<u32>().at(rank);
        let fourth = slot_for::<i32>().at(rank);
        report(
            out,
            [first.at(rank).read(), second.at(rank).read(), third.read(), fourth.read() as u32],
        );
    }
}

/// One field of each alignment.
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
pub struct Widths(pub [u8; 3], pub [i16; 3], pub Padded<f32>, pub Padded<u64>, pub [V4; 2]);

/// Passes values to the mirrored lane through shared memory: whole, and then field by field.
#[kernel(min_sm = 70)]
pub fn shared_widths(block: Block<32>, input: &[Widths], out: Global<[[Widths; 2]]>) {
    #[inline(always)]
    fn mirror<T: Copy>(block: Block<32>, value: T) -> T {
        // SAFETY: each type has its own slots, and the barrier separates the writes from the reads.
        unsafe {
            slot_for::<T>().at(block.rank()).write(value);
            block.sync();
            slot_for::<T>().at(31 - block.rank()).read()
        }
    }

    let whole @ Widths(a, b, c, d, e) = input[thread_number()];
    let pieces = Widths(
        mirror(block, a),
        mirror(block, b),
        mirror(block, c),
        mirror(block, d),
        mirror(block, e),
    );
    report(out, [mirror(block, whole), pieces]);
}

/// Reverses `input` through dynamic shared memory, beside a static variable that must stay whole.
#[kernel(min_sm = 70)]
pub fn reverse_in_dynamic_shared(
    block: Block<256>,
    input: &[u64],
    out: Global<[u64]>,
    facts: Global<[u32; 3]>,
) {
    #[repr(align(128))]
    struct Line(#[allow(dead_code)] u8);

    let items = block.dynamic_shared::<u64>();
    let beside = shared!([u8; 3]);
    let own = (block.rank() as usize..items.len()).step_by(256);
    // SAFETY: each thread has its own indices, and the barrier separates the writes from the reads.
    unsafe {
        if block.rank() == 0 {
            beside.write([7; 3]);
        }
        own.clone().for_each(|index| items.at(index).write(input[index]));
        block.sync();
        own.for_each(|index| out.at(index).write(items.at(items.len() - 1 - index).read()));
        if block.rank() == 0 {
            let misalignment = block.dynamic_shared::<Line>().as_ptr().addr() % 128;
            facts.write([items.len() as u32, beside.at(2).read().into(), misalignment]);
        }
    }
}

/// Writes through a generic pointer, reads through the shared one, and asks where each points.
#[kernel]
pub fn address_spaces(block: Block<32>, out: Global<[[u32; 6]]>) {
    use ptxkit::raw::isspacep;
    use ptxkit::space::{GlobalMemory as InGlobal, SharedCta};

    let slot = shared!([u32; 32]).at(block.rank());
    let generic = slot.as_ptr().to_generic();
    let global = out.as_ptr().get();
    // SAFETY: each thread has its own slot.
    let seen = unsafe {
        generic.write(500 + block.rank());
        slot.read()
    };
    let answers = [
        seen,
        (Ptr::from_generic(generic) == slot.as_ptr()).into(),
        isspacep::<SharedCta, _>(Ptr::new(generic)).into(),
        isspacep::<InGlobal, _>(Ptr::new(generic)).into(),
        isspacep::<SharedCta, _>(Ptr::new(global)).into(),
        isspacep::<InGlobal, _>(Ptr::new(global)).into(),
    ];
    report(out, answers);
}

/// Each thread adds 1 to every byte of a cell of its own, with each form of load and store in turn,
/// and reports the cell of each state space. A wrong width or address leaves some bytes behind.
#[kernel(min_sm = 70)]
pub fn load_store_forms(block: Block<32>, cells: Global<[V4]>, out: Global<[[V4; 4]]>) {
    use ptxkit::mem::Ref;
    use ptxkit::raw::{self, Scalar, Word};
    use ptxkit::scope::Scope;
    use ptxkit::space::{Generic, Space};

    #[inline(always)]
    fn bump<T: Word>(mut value: T) -> T {
        // SAFETY: these words are integers, with no padding.
        let bytes = unsafe {
            core::slice::from_raw_parts_mut((&raw mut value).cast::<u8>(), size_of::<T>())
        };
        bytes.iter_mut().for_each(|byte| *byte += 1);
        value
    }

    #[inline(always)]
    fn strong<A: Space, T: Scalar, S: Scope>(word: Ptr<A, T>) {
        // SAFETY: the word is in the caller's own cell.
        let word = unsafe { Ref::<A, Atomic<T, S>>::from_ptr(word.cast()) };
        word.store(bump(word.load(Relaxed)), Relaxed);
        word.store(bump(word.load(Acquire)), Release);
    }

    #[inline(always)]
    fn each_word<A: Space, T: Scalar>(cell: Ptr<A, V4>) {
        for index in 0..16 / size_of::<T>() {
            let word = cell.cast::<T>().wrapping_add(index);
            // SAFETY: as above.
            unsafe { raw::st(word, bump(raw::ld(word))) };
            strong::<A, T, Cta>(word);
            strong::<A, T, Gpu>(word);
            strong::<A, T, Sys>(word);
            ptxkit::if_sm!(90 { strong::<A, T, scope::ClusterScope>(word) });
        }
    }

    #[inline(always)]
    fn each_form<A: Space>(cell: Ptr<A, V4>) -> V4 {
        // SAFETY: as above.
        unsafe {
            raw::st(cell, V4([0x0302_0100, 0x0706_0504, 0x0b0a_0908, 0x0f0e_0d0c]));
            each_word::<A, u8>(cell);
            each_word::<A, i16>(cell);
            each_word::<A, f32>(cell);
            each_word::<A, u64>(cell);
            raw::ld(cell)
        }
    }

    let global = cells.at(block.rank());
    let shared = shared!([V4; 32]).at(block.rank());
    let results = [
        each_form(Ptr::<Generic, _>::new(shared.as_ptr().to_generic())),
        each_form(global.as_ptr()),
        each_form(shared.as_ptr()),
        each_form(ptxkit::if_sm!(90 { shared.in_cluster().as_ptr() } else { shared.as_ptr() })),
    ];
    report(out, results);
}
