//! What makes a card show faults of ordering, and the data that every kernel here moves.

use ptxkit::mem::Ref;
use ptxkit::prelude::*;
use ptxkit::raw;
use ptxkit::space::Space;

pub const THREADS: u32 = 768;
/// The warps that read and write the data. The next one is the producer, and the rest are noise.
pub const WORKERS: u32 = 8;
pub const WORKER_THREADS: u32 = 32 * WORKERS;
/// The warps of noise that go to global memory. The others stay in shared memory.
const TRAFFIC_WARPS: u32 = 4;

pub const WORDS: usize = 1024;
/// What one turn moves. Each of its words is [`word_of`] that turn.
pub type Stage = [u32; WORDS];
/// The data repeats after this many turns.
pub const PERIOD: u32 = 16;
/// How many words of a stage each worker writes, and how many it reads.
pub const WRITES: usize = WORDS / WORKER_THREADS as usize;
pub const READS: usize = 16;

/// Memory for noise. Its length is a power of two.
pub type Traffic = Global<[Atomic<u32, Gpu>]>;
/// The wrong reads, and all reads.
pub type Counts = Global<[Atomic<u64, Gpu>; 2]>;

/// All four bytes are equal, so that a tensor core can read the data too.
#[inline(always)]
pub const fn word_of(turn: u32) -> u32 {
    (turn % PERIOD + 1) * 0x0101_0101
}

#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Load {
    pub turns: u32,
    /// Lanes are 2^this words apart, from 0 to 5. That many share a bank.
    pub conflicts: u32,
    /// 1 for warps that update shared memory.
    pub atomics: u32,
    /// 1 for warps that read and write global memory.
    pub traffic: u32,
    /// The longest pause of a warp, in nanoseconds, as a mask.
    pub pauses: u32,
    /// Changes who pauses when.
    pub seed: u32,
}

#[inline(always)]
fn scrambled(number: u32) -> u32 {
    let number = number.wrapping_mul(0x9e37_79b1);
    (number ^ number >> 15).wrapping_mul(0x85eb_ca6b) >> 4
}

/// One thread's part in a check.
pub struct Stress {
    pub block: Block<THREADS>,
    pub load: Load,
    traffic: Traffic,
    counts: Counts,
    wrong: u32,
    reads: u32,
}

impl Stress {
    #[inline(always)]
    pub fn new(block: Block<THREADS>, load: Load, traffic: Traffic, counts: Counts) -> Self {
        Self { block, load, traffic, counts, wrong: 0, reads: 0 }
    }

    /// Gives each warp its job, and makes noise until the workers are done. The whole block makes
    /// this call.
    #[inline(always)]
    pub fn run(mut self, work: impl FnOnce(&mut Self), produce: impl FnOnce(&Self)) {
        let block = self.block;
        let done = shared!(Atomic<u32, Cta>);
        if block.rank() == 0 {
            done.store(0, Relaxed);
        }
        block.sync();
        if block.warp_index() < WORKERS {
            work(&mut self);
            self.report();
            done.store_add(1, Relaxed);
        } else if block.warp_index() == WORKERS {
            produce(&self);
        } else {
            let mut round = 0;
            while self.make_noise(round) && done.load(Relaxed) < WORKER_THREADS {
                round += 1;
            }
        }
    }

    /// One round of this warp's kind of noise, if the load has that kind.
    #[inline(always)]
    pub fn make_noise(&self, round: u32) -> bool {
        if self.block.warp_index() >= THREADS / 32 - TRAFFIC_WARPS {
            if self.load.traffic != 0 {
                let seed = (self.block.global_index() as u32).wrapping_add(round << 20);
                let cell = |salt: u32| scrambled(seed ^ salt) as usize & (self.traffic.len() - 1);
                self.traffic.at(cell(0)).store(self.traffic.at(cell(!0)).load(Relaxed), Relaxed);
            }
            return self.load.traffic != 0;
        }
        if self.load.atomics != 0 {
            let cells = shared!([Atomic<u32, Cta>; WORDS]);
            unroll!(for bank in 0..4 {
                cells.at(lane::id() * 32 + (round + bank as u32) % 32).store_add(1, Relaxed);
            });
        }
        self.load.atomics != 0
    }

    /// Holds the warp back, in one turn of four.
    #[inline(always)]
    pub fn pause(&self, turn: u32) {
        let warp = self.block.global_index() as u32 / 32;
        let chance = scrambled(scrambled(warp ^ self.load.seed << 20).wrapping_add(turn));
        if self.load.pauses != 0 && chance.is_multiple_of(4) {
            raw::nanosleep(chance >> 2 & self.load.pauses);
        }
    }

    /// The lane's word in one of a stage's 32 slots, which together have every word once.
    #[inline(always)]
    pub fn place(&self, slot: u32) -> u32 {
        let spread = (slot % 32 * 32 + lane::id()) << (self.load.conflicts % 8);
        (spread | spread >> 10) % WORDS as u32
    }

    /// The words that this worker writes.
    #[inline(always)]
    pub fn own_places(&self) -> [u32; WRITES] {
        unroll!(for slot in 0..WRITES {
            self.place(self.block.warp_index() * WRITES as u32 + slot as u32)
        })
    }

    /// Writes this worker's share of a stage.
    ///
    /// # Safety
    /// No other thread's access races with it.
    #[inline(always)]
    pub unsafe fn write<A: Space>(&self, stage: Ref<A, Stage>, word: u32) {
        for place in self.own_places() {
            // SAFETY: the caller's promise.
            unsafe { stage.at(place).write(word) };
        }
    }

    /// Reads half of a stage, starting with the share of the next warp. It does not wait for the
    /// values.
    ///
    /// # Safety
    /// No write races with it.
    #[inline(always)]
    pub unsafe fn read<A: Space>(&self, stage: Ref<A, Stage>) -> [u32; READS] {
        let first = (self.block.warp_index() + 1) * WRITES as u32;
        unroll!(for slot in 0..READS {
            // SAFETY: the caller's promise.
            unsafe { stage.at(self.place(first + slot as u32)).read() }
        })
    }

    /// [`count`](Self::count) after an arrival that must not wait for the values. The branch of a pause
    /// keeps ptxas from moving the comparisons up, which would make it wait.
    #[inline(always)]
    pub fn count_later<const N: usize>(&mut self, values: [u32; N], turn: u32) {
        self.pause(!turn);
        self.count(values, word_of(turn));
    }

    #[inline(always)]
    pub fn count<T: PartialEq + Copy, const N: usize>(&mut self, values: [T; N], expected: T) {
        self.wrong += values.iter().map(|&value| u32::from(value != expected)).sum::<u32>();
        self.reads += N as u32;
    }

    /// Adds the warp's counts to the grid's. [`run`](Self::run) does this for its workers.
    #[inline(always)]
    pub fn report(&self) {
        let warp = self.block.warp();
        for (index, count) in [self.wrong, self.reads].into_iter().enumerate() {
            let total = warp.reduce(u64::from(count), Sum);
            if warp.is_leader() {
                self.counts.at(index).store_add(total, Relaxed);
            }
        }
    }

    /// The barrier of the block's workers.
    #[inline(always)]
    pub fn sync_workers(&self) {
        self.block.barrier::<1, WORKER_THREADS>().sync();
    }
}

/// The data of this turn, from a buffer that holds [`PERIOD`] stages.
#[inline(always)]
pub fn source(stages: &[Stage], turn: u32) -> &Stage {
    &stages[(turn % PERIOD) as usize]
}
