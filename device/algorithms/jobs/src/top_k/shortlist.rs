//! Picks a few more than the best `k` candidates, and ranks them.
//!
//! This is a radix select whose bins span only the scores in question. While the bin of the `k`-th
//! holds too many, the bins are spread over an eighth of their span or less. The survivors are then grouped by bin,
//! and each is ranked by comparing it with the others in its bin, which are usually few.

use ptxkit::prelude::*;

use super::order::{Candidate, Direction, Score};
use super::{THREADS, WARPS};

/// The bins that each thread scans.
const OWN_BINS: usize = 4;
const BINS: u32 = THREADS * OWN_BINS as u32;
/// With more survivors than this to a bin, binning them anew costs less than ranking them there.
const CROWD: u32 = 16;

/// The shared memory of a shortlist.
pub struct Memory {
    bins: Shared<[Packed<u32>; THREADS as usize]>,
    extents: Shared<[Packed<u32>; WARPS]>,
    partials: Shared<[u32; WARPS]>,
    /// The bin of the `k`-th candidate, and the number in it and the better ones.
    cut: Shared<[u32; 2]>,
    /// Room for the survivors, of which there are at most this many.
    survivors: Shared<[Score]>,
    pub direction: Direction,
}

/// Spreads the scores of a span over at least half of the bins. Those above it join the first.
#[derive(Clone, Copy)]
struct Binning {
    most: Score,
    shift: u32,
}

impl Binning {
    #[inline(always)]
    fn spanning(least: Score, most: Score) -> Self {
        let bits = ptxkit::raw::bfind(most - least).wrapping_add(1);
        Self { most, shift: bits.saturating_sub(BINS.ilog2()) }
    }

    #[inline(always)]
    fn bin(self, score: Score) -> u32 {
        (self.most.saturating_sub(score) >> self.shift) as u32 % BINS
    }

    /// The least and the greatest score of the span that a bin can hold.
    #[inline(always)]
    fn bounds(self, bin: u32) -> (Score, Score) {
        let most = self.most - (Score::from(bin) << self.shift);
        (most.saturating_sub((1 << self.shift) - 1), most)
    }
}

/// The survivors, grouped by bin.
pub struct Shortlist {
    /// No survivor is below this, and every other candidate is.
    pub least: Score,
    pub scores: Shared<[Score]>,
    binning: Binning,
    ends: Shared<[Atomic<u32, Cta>]>,
}

/// Calls `visit` with the caller's share of the positions below `len`.
#[inline(always)]
pub fn share(block: Block<THREADS>, len: usize, mut visit: impl FnMut(u32)) {
    let mut position = block.rank();
    while position < len as u32 {
        visit(position);
        position += THREADS;
    }
}

impl Memory {
    #[inline(always)]
    pub fn new(survivors: Shared<[Score]>, direction: Direction) -> Self {
        Self {
            bins: shared!([Packed<u32>; THREADS as usize]),
            extents: shared!([Packed<u32>; WARPS]),
            partials: shared!([u32; WARPS]),
            cut: shared!([u32; 2]),
            survivors,
            direction,
        }
    }

    /// Tighter bounds on the scores in `least..=most`, from those of their halves. It has one barrier.
    ///
    /// # Safety
    /// As for [`shortlist`](Self::shortlist).
    #[inline(always)]
    unsafe fn extent(
        &self,
        block: Block<THREADS>,
        candidates: Shared<[Candidate]>,
        (least, most): (Score, Score),
    ) -> (Score, Score) {
        let warp = block.warp();
        let of_warp = |[a, b, c, d]: [u32; 4]| {
            [warp.reduce(a, Min), warp.reduce(b, Min), warp.reduce(c, Max), warp.reduce(d, Max)]
        };
        let mut own = [u32::MAX, u32::MAX, 0, 0];
        // SAFETY: the caller's promise; one lane writes each warp's extent, before the barrier.
        let [a, b, c, d] = unsafe {
            share(block, candidates.len(), |position| {
                let score = candidates.get_unchecked(position).read().score(self.direction);
                if (least..=most).contains(&score) {
                    let (high, low) = ((score >> 32) as u32, score as u32);
                    own = [own[0].min(high), own[1].min(low), own[2].max(high), own[3].max(low)];
                }
            });
            let extent = Packed::from_array(of_warp(own));
            if warp.is_leader() {
                self.extents.at(block.warp_index()).write(extent);
            }
            block.sync();
            of_warp(self.extents.at(block.rank() % block.warp_count()).read().to_array())
        };
        let join = |high: u32, low: u32| Score::from(high) << 32 | Score::from(low);
        (least.max(join(a, b)), most.min(join(c, d)))
    }

    /// Picks at least the best `k` candidates. It ends with a barrier.
    ///
    /// # Safety
    /// The whole block makes this call, after a barrier that follows the writes of the candidates and
    /// the uses of an earlier shortlist. `k` is at least 1, and at most the number of candidates and
    /// the room for survivors. No two candidates have the same index.
    #[inline(always)]
    pub unsafe fn shortlist(
        &self,
        block: Block<THREADS>,
        candidates: Shared<[Candidate]>,
        k: u32,
        is_for_ranking: bool,
    ) -> Shortlist {
        let (own_bins, mut bounds) = (self.bins.at(block.rank()), (Score::MIN, Score::MAX));
        let mut is_last_round = !is_for_ranking;
        // SAFETY: the caller's promise. Barriers part the steps, and so the atomic uses of the bins
        // from the others. The cut lets no more survive than there is room for.
        unsafe {
            let bins: Shared<[Atomic<u32, Cta>]> =
                Shared::from_raw_parts(self.bins.as_ptr().cast(), BINS as usize);
            let each_from = |least: Score, visit: &dyn Fn(Score)| {
                share(block, candidates.len(), |position| {
                    let score = candidates.get_unchecked(position).read().score(self.direction);
                    if score >= least {
                        visit(score);
                    }
                });
            };
            loop {
                own_bins.write(Packed::splat(0));
                let (least, most) = self.extent(block, candidates, bounds);
                let binning = Binning::spanning(least, most);
                each_from(least, &|score| bins.at(binning.bin(score)).store_add(1, Relaxed));
                block.sync();

                let counts = own_bins.read();
                let own = counts.iter().sum();
                let mut end = block.scan_in(self.partials.as_slice(), own, Sum).inclusive - own;
                own_bins.write(Packed::from_fn(|index| {
                    let start = end;
                    end += counts[index];
                    if start < k && k <= end {
                        self.cut.write([block.rank() * OWN_BINS as u32 + index as u32, end]);
                    }
                    start
                }));
                block.sync();

                let [bin, len] = self.cut.read();
                let (least, most) = (least.max(binning.bounds(bin).0), binning.bounds(bin).1);
                let room = self.survivors.get_subslice(..len);
                // Scores above the bounds all fall into the first bin.
                let are_spread = bounds.1 == Score::MAX && len <= CROWD * (bin + 1);
                if let Some(scores) = room.filter(|_| is_last_round || are_spread) {
                    each_from(least, &|score| {
                        let place = bins.at(binning.bin(score)).fetch_add(1, Relaxed);
                        scores.get_unchecked(place).write(score);
                    });
                    block.sync();
                    return Shortlist { least, scores, binning, ends: bins };
                }
                bounds = if room.is_some() {
                    is_last_round = true;
                    (least, Score::MAX)
                } else if bin < BINS / 16 {
                    (least, bounds.1)
                } else {
                    (least, most)
                };
            }
        }
    }
}

impl Shortlist {
    /// How many survivors are better than this one.
    ///
    /// # Safety
    /// `score` is one of them, and the memory has not been written since.
    #[inline(always)]
    pub unsafe fn rank_of(&self, score: Score) -> u32 {
        let bin = self.binning.bin(score);
        let start = if bin == 0 { 0 } else { self.ends.at(bin - 1).load(Relaxed) };
        let (mut rank, mut place, end) = (start, start, self.ends.at(bin).load(Relaxed));
        while place < end {
            // SAFETY: the caller's promise; the bin's places are those of survivors.
            rank += u32::from(unsafe { self.scores.get_unchecked(place).read() } > score);
            place += 1;
        }
        rank
    }
}
