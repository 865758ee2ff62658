//! A merge sort in shared memory, by teams whose size is chosen at run time.

use ptxkit::prelude::*;

/// An unsigned integer whose low 16 bits are an index.
pub trait Entry: Plain + Ord {
    /// It fills what is left of a team's room, and sorts last.
    const PADDING: Self;

    fn index(self) -> u32;
}

macro_rules! entries {
    ($($ty:ty)*) => {$(
        impl Entry for $ty {
            const PADDING: Self = Self::MAX;

            #[inline(always)]
            fn index(self) -> u32 {
                (self as u16).into()
            }
        }
    )*};
}

entries!(u32 u64 u128);

const MAX_COMPARISONS: usize = 80;

/// Batcher's merge exchange for `len` items, as pairs of indices. The pairs that are not needed are `(0, 0)`.
const fn network(len: usize) -> [(usize, usize); MAX_COMPARISONS] {
    let (mut pairs, mut count) = ([(0, 0); MAX_COMPARISONS], 0);
    let half = (len as u32).next_power_of_two() as usize / 2;
    let mut bit = half;
    while bit > 0 {
        let (mut upper, mut wanted, mut distance) = (half, 0, bit);
        while distance > 0 {
            let mut low = 0;
            while low + distance < len {
                if low & bit == wanted {
                    pairs[count] = (low, low + distance);
                    count += 1;
                }
                low += 1;
            }
            (distance, upper, wanted) = (upper - bit, upper / 2, bit);
        }
        bit /= 2;
    }
    pairs
}

/// Waits for the caller's aligned group of `width` threads, or more.
#[inline(always)]
fn sync_team<const THREADS: u32>(block: Block<THREADS>, width: u32) {
    if width <= 32 { block.warp().sync() } else { block.sync() }
}

/// Sorts the items of each `team` threads into `N × team` places of `room`, and then waits for the warp. `N`
/// should be odd, or neighbours would share banks. The team's threads from the block's rank `idle` on have no items,
/// and only pass the barriers.
///
/// # Safety
/// The whole block makes this call with the same `team`, a power of two, and a team with one `idle`.
/// `room` has `N` places for each
/// thread, and a barrier follows their earlier uses.
#[inline(always)]
pub unsafe fn merge_sort<E: Entry, const THREADS: u32, const N: usize>(
    block: Block<THREADS>,
    room: Shared<[E]>,
    team: u32,
    idle: u32,
    mut items: [E; N],
) {
    unroll!(for step in 0..MAX_COMPARISONS {
        let (low, high) = const { &network(N) }[step];
        if low < high {
            (items[low], items[high]) = (items[low].min(items[high]), items[low].max(items[high]));
        }
    });
    let (own, is_busy, mut width) = (block.rank() * N as u32, block.rank() < idle, 1);
    // SAFETY: barriers part the writes from the reads, and each read is inside one of the two runs.
    unsafe {
        let read = |place: u32| room.get_unchecked(place).read();
        let read_below = |place: u32, end: u32| if place < end { read(place) } else { E::PADDING };
        loop {
            if is_busy {
                unroll!(for index in 0..N {
                    room.get_unchecked(own + index as u32).write(items[index])
                });
            }
            if width == team {
                return block.warp().sync();
            }
            let run = width * N as u32;
            width *= 2;
            sync_team(block, width);
            let first = (block.rank() & !(width - 1)) * N as u32;
            let (second, before) = (first + run, own - first);
            let end = (second + run).min(idle * N as u32);
            if is_busy && second < end {
                // Finds how many of the items before the caller's come from the first run.
                let (mut least, mut most) = (before.saturating_sub(end - second), before.min(run));
                while least < most {
                    let middle = (least + most) / 2;
                    let is_short = read(first + middle) < read(second + before - 1 - middle);
                    (least, most) = if is_short { (middle + 1, most) } else { (least, middle) };
                }
                let (mut left, mut right) = (first + least, second + before - least);
                let (mut a, mut b) = (read_below(left, second), read_below(right, end));
                items = unroll!(for index in 0..N {
                    let is_left = a <= b;
                    let item = if is_left { a } else { b };
                    if index + 1 < N {
                        (left, right) = (left + u32::from(is_left), right + u32::from(!is_left));
                        let (place, end) = if is_left { (left, second) } else { (right, end) };
                        let next = read_below(place, end);
                        (a, b) = if is_left { (next, b) } else { (a, next) };
                    }
                    item
                });
            }
            sync_team(block, width);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_networks_sort_all_zeros_and_ones() {
        for len in [9, 17] {
            let pairs = super::network(len);
            for input in 0_u32..1 << len {
                let swap = |bits: u32, &(low, high): &(usize, usize)| {
                    if bits >> low & 1 < bits >> high & 1 {
                        bits ^ (1 << low | 1 << high)
                    } else {
                        bits
                    }
                };
                assert_eq!(pairs.iter().fold(input, swap), (1 << input.count_ones()) - 1);
            }
        }
    }
}
