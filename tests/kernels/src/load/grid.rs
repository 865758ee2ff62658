//! Order between blocks, and between kernels.

use ptxkit::launch::{start_next_kernel, wait_for_previous_kernel};
use ptxkit::prelude::*;
use ptxkit::primitives::LookBack;

use crate::load::stress::*;
use crate::load::{HASTY, RIGHT, WEAK};

/// The words of state for each tile, in both kernels that take some.
pub const TILE_WORDS: usize = 2;

/// Each tile's total. Its halves travel in different words, and neither is ever 0.
const TOTAL: u64 = 0x0000_0003_0000_0005;

/// Each warp of workers claims a tile in each turn, and looks back for the sum of those before it.
#[kernel(min_blocks = 2)]
pub fn prefixes(
    block: Block<THREADS>,
    load: Load,
    traffic: Traffic,
    counts: Counts,
    state: Global<[Atomic<u64, Gpu>]>,
) {
    let warp = block.warp();
    let tiles = LookBack::<u64>::new(state);
    let work = |stress: &mut Stress| {
        for turn in 0..load.turns {
            let tile = warp.once(|| tiles.claim());
            stress.pause(turn);
            stress.count([tiles.prefix(warp, tile, TOTAL, 0, Sum)], u64::from(tile) * TOTAL);
        }
    };
    Stress::new(block, load, traffic, counts).run(work, |_| ());
}

/// A look-back as it is often written: a tile stores its total, and then a flag that lies elsewhere.
/// Each lane reads one of the tiles before. The twin's flag is relaxed.
#[kernel(min_blocks = 2, instances(<RIGHT>, <WEAK>))]
pub fn flags<const FORM: u32>(
    block: Block<THREADS>,
    load: Load,
    traffic: Traffic,
    counts: Counts,
    state: Global<[Atomic<u64, Gpu>]>,
) {
    let warp = block.warp();
    let (claims, words) = state.split_at(1);
    let (flags, totals) = words.split_at(words.len() / TILE_WORDS);
    // SAFETY: an `Atomic` has the layout of its value, and the flags order the accesses.
    let total = |tile: u32| unsafe { Global::<u64>::from_ptr(totals.at(tile).as_ptr().cast()) };
    let work = |stress: &mut Stress| {
        for turn in 0..load.turns {
            let tile = warp.once(|| claims.at(0).fetch_add(1, Relaxed) as u32);
            stress.pause(turn);
            if warp.is_leader() {
                // SAFETY: each tile is claimed once.
                unsafe { total(tile).write(TOTAL) };
                let flag = flags.at(tile);
                if FORM == RIGHT { flag.store(1, Release) } else { flag.store(1, Relaxed) }
            }
            warp.sync();
            // Earlier tiles were claimed by warps that are running, and that publish before they wait.
            if let Some(earlier) = tile.checked_sub(lane::id() + 1) {
                let flag = flags.at(earlier);
                while if FORM == RIGHT { flag.load(Acquire) } else { flag.load(Relaxed) } == 0 {}
                // SAFETY: the flag has followed the write.
                stress.count([unsafe { total(earlier).read() }], TOTAL);
            }
        }
    };
    Stress::new(block, load, traffic, counts).run(work, |_| ());
}

/// One link of a chain of dependent launches. It reads what another block of the link before wrote,
/// and writes its own stage last. The twin waits only at its end.
#[kernel(min_blocks = 2, instances(<RIGHT>, <HASTY>))]
pub fn link<const FORM: u32>(
    block: Block<THREADS>,
    load: Load,
    traffic: Traffic,
    counts: Counts,
    turn: u32,
    from: Global<[Stage]>,
    to: Global<[Stage]>,
) {
    start_next_kernel();
    let work = |stress: &mut Stress| {
        if FORM == RIGHT {
            wait_for_previous_kernel();
        }
        let index = block.index().x as usize;
        // SAFETY: the kernel before has ended, and each block has its own stage.
        unsafe {
            if turn > 0 {
                stress.count(stress.read(from.at(from.len() - 1 - index)), word_of(turn - 1));
            }
            (0..4).for_each(|round| stress.pause(turn + round));
            stress.write(to.at(index), word_of(turn));
        }
        wait_for_previous_kernel();
    };
    Stress::new(block, load, traffic, counts).run(work, |_| ());
}
