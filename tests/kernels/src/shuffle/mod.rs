//! Shuffles, raw and typed.

use ptxkit::prelude::*;

ptxkit::if_sm!(70 {
    use ptxkit::raw::{self, ShflMode};

    use crate::support::{dawdle, report, thread_number};
});

/// One warp's operands. The modes are in the order idx, up, down, bfly.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Case {
    /// Lane `i` passes `operand + i * operand_step`.
    pub operand: u32,
    pub operand_step: u32,
    pub control: u32,
    pub members: u32,
    /// For each mode, the lanes whose source is a member. The others report 0.
    pub defined: [u32; 4],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Plain)]
#[repr(C)]
pub struct Outcome {
    pub value: u32,
    pub value_with_predicate: u32,
    pub predicate: u32,
}

#[kernel(min_sm = 70)]
pub fn shfl_cases(block: Block<32>, values: &[u32], cases: &[Case], out: Global<[[Outcome; 4]]>) {
    #[inline(always)]
    fn run<M: ShflMode>(case: Case, defined: u32, value: u32) -> Outcome {
        let Case { control, members, .. } = case;
        let operand = case.operand.wrapping_add(lane::id().wrapping_mul(case.operand_step));
        // SAFETY: exactly the members get here.
        let (plain, (with_predicate, predicate)) = unsafe {
            let plain = raw::shfl_sync::<M>(value, operand, control, members);
            (plain, raw::shfl_sync_pred::<M>(value, operand, control, members))
        };
        let keep = |value: u32| if defined >> lane::id() & 1 != 0 { value } else { 0 };
        Outcome {
            value: keep(plain),
            value_with_predicate: keep(with_predicate),
            predicate: predicate.into(),
        }
    }

    let case = cases[block.index().x as usize];
    let value = values[block.rank() as usize];
    if case.members >> block.rank() & 1 != 0 {
        let [idx, up, down, bfly] = case.defined;
        let outcomes = [
            run::<raw::Idx>(case, idx, value),
            run::<raw::Up>(case, up, value),
            run::<raw::Down>(case, down, value),
            run::<raw::Bfly>(case, bfly, value),
        ];
        report(out, outcomes);
    }
}

/// What the checked shuffles report for `None`.
pub const NONE: u32 = u32::MAX;

ptxkit::if_sm!(70 {
    /// The four shuffles of `100 + lane`, and then the four checked ones.
    #[inline(always)]
    fn all_modes(group: impl Group, operand: u32) -> [u32; 8] {
        let value = 100 + lane::id();
        [
            group.shuffle(value, operand),
            group.shuffle_up(value, operand),
            group.shuffle_down(value, operand),
            group.shuffle_xor(value, operand),
            group.checked_shuffle(value, operand).unwrap_or(NONE),
            group.checked_shuffle_up(value, operand).unwrap_or(NONE),
            group.checked_shuffle_down(value, operand).unwrap_or(NONE),
            group.checked_shuffle_xor(value, operand).unwrap_or(NONE),
        ]
    }
});

/// Block `(operand, log2(width))` reports a segment's results and a tile's.
#[kernel(min_sm = 70)]
pub fn shuffle_widths(block: Block<32>, out: Global<[[[u32; 8]; 2]]>) {
    #[inline(always)]
    fn both<const W: u32>(warp: Warp, operand: u32) -> [[u32; 8]; 2] {
        let mut of_tile = all_modes(warp.sub_warp::<W>(), operand);
        if operand % 32 >= W {
            // A tile's `shuffle_xor` may have read another tile.
            of_tile[3] = NONE;
        }
        [all_modes(warp.segment::<W>(), operand), of_tile]
    }

    let warp = block.warp();
    let operand = block.index().x;
    let results = match block.index().y {
        0 => both::<1>(warp, operand),
        1 => both::<2>(warp, operand),
        2 => both::<4>(warp, operand),
        3 => both::<8>(warp, operand),
        4 => both::<16>(warp, operand),
        _ => both::<32>(warp, operand),
    };
    report(out, results);
}

/// Each block splits its warp by a mask. Both halves report their checked shuffles, broadcast and
/// `once`, and then those of their segments of 8.
#[kernel(min_sm = 70)]
pub fn shuffle_subsets(block: Block<32>, cases: &[[u32; 2]], out: Global<[[[u32; 6]; 2]]>) {
    #[inline(always)]
    fn run(group: impl Group, operand: u32) -> [u32; 6] {
        let [.., idx, up, down, xor] = all_modes(group, operand);
        [idx, up, down, xor, group.broadcast(100 + lane::id()), group.once(|| 200 + lane::id())]
    }

    let [mask, operand] = cases[block.index().x as usize];
    let half = block.warp().partition(mask >> block.rank() & 1 != 0);
    report(out, [run(half, operand), run(half.segment::<8>(), operand)]);
}

/// Two sides of a branch meet in one shuffle, from two places.
#[kernel(min_sm = 70)]
pub fn shuffle_across_branches(block: Block<64>, left: u32, delay: u32, out: Global<[u32]>) {
    let warp = block.warp();
    let rank = block.rank();
    if left >> lane::id() & 1 != 0 {
        report(out, !warp.shuffle_xor(dawdle(rank, delay), 5));
    } else {
        report(out, warp.shuffle_xor(2000 + rank, 5));
    }
}

/// Tile `t` scans `t + 1` times, so the tiles of a warp leave the loop one by one.
#[kernel(min_sm = 70)]
pub fn scan_in_diverging_tiles(block: Block<64>, width: u32, input: &[u32], out: Global<[u32]>) {
    #[inline(always)]
    fn scans<const W: u32>(block: Block<64>, mut sum: u32) -> u32 {
        let tile = block.warp().sub_warp::<W>();
        for _ in 0..=block.rank() / W {
            for step in 0..W.ilog2() {
                sum = sum.wrapping_add(tile.checked_shuffle_up(sum, 1 << step).unwrap_or(0));
            }
        }
        sum
    }

    let value = input[block.rank() as usize];
    let sum = match width {
        2 => scans::<2>(block, value),
        4 => scans::<4>(block, value),
        8 => scans::<8>(block, value),
        _ => scans::<16>(block, value),
    };
    report(out, sum);
}

/// The maximum and the sum over a block of any size.
#[kernel(min_sm = 70)]
pub fn reduce_ragged_block(block: Block, input: &[i32], out: Global<[i32; 2]>) {
    let lanes = block.lanes();
    let partials = shared!([(i32, i32); 32]);
    let combine = |a: (i32, i32), b: (i32, i32)| (a.0.max(b.0), a.1 + b.1);
    let mut mine = (input[block.rank() as usize], input[block.rank() as usize]);
    for distance in [1, 2, 4, 8, 16] {
        mine =
            lanes.checked_shuffle_down(mine, distance).map_or(mine, |other| combine(mine, other));
    }
    // SAFETY: one lane writes each warp's slot, and one thread reads them after the barrier.
    unsafe {
        if lanes.is_leader() {
            partials.at(block.warp_index()).write(mine);
        }
        block.sync();
        if block.rank() == 0 {
            let all = (1..block.warp_count()).map(|warp| partials.at(warp).read());
            out.write(all.fold(mine, combine).into());
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Plain, Shuffle)]
#[repr(C)]
pub struct Padded<T>(pub u8, pub T);

#[derive(Clone, Copy, Debug, PartialEq, Plain, Shuffle)]
#[repr(C)]
pub struct Everything {
    pub bytes: [u8; 5],
    pub signed_byte: i8,
    pub wide: u128,
    pub half: u16,
    pub signed_wide: i128,
    pub signed_half: i16,
    pub word: u32,
    pub signed_word: i32,
    pub float: f32,
    pub long: u64,
    pub signed_long: i64,
    pub double: f64,
    pub size: usize,
    pub signed_size: isize,
    pub pointer: *const u8,
    pub mut_pointer: *mut f32,
    pub nested: [Padded<i64>; 2],
}

/// Takes the mirrored lane's value: whole, and then field by field.
#[kernel(min_sm = 70)]
pub fn shuffle_types(block: Block<32>, input: &[Everything], out: Global<[[Everything; 2]]>) {
    let warp = block.warp();
    let mine = input[thread_number()];
    macro_rules! field_by_field {
        ($($field:ident)*) => { Everything { $($field: warp.shuffle_xor(mine.$field, 31)),* } };
    }
    let pieces = field_by_field!(
        bytes signed_byte wide half signed_wide signed_half word signed_word float long signed_long
        double size signed_size pointer mut_pointer nested
    );
    report(out, [warp.shuffle_xor(mine, 31), pieces]);
}

/// The same for the types that a buffer cannot hold, made from the bits of one word.
#[kernel(min_sm = 70)]
pub fn shuffle_bools_and_tuples(block: Block<32>, input: &[u32], out: Global<[[u64; 6]]>) {
    let warp = block.warp();
    let word = input[thread_number()];
    let flags: [bool; 32] = core::array::from_fn(|bit| word >> bit & 1 != 0);
    let flag = warp.shuffle_xor(flags[3], 31);
    let flags =
        warp.shuffle_xor(flags, 31).iter().rev().fold(0, |bits, &set| bits << 1 | u64::from(set));
    let (float, long) = warp.shuffle_xor((word as f32, -i64::from(word)), 31);
    let (low, (), high) = warp.shuffle_xor((word as u8, (), (word >> 16) as u16), 31);
    report(out, [flag.into(), flags, float.to_bits().into(), long as u64, low.into(), high.into()]);
}
