//! A scan in one pass. Each warp scans its stretch of a tile in registers, and then adds what precedes it.

use core::convert::identity;

use ptxkit::__private::settled;
use ptxkit::prelude::*;
use ptxkit::primitives::LookBack;
use ptxkit::safe::Fields;

use crate::Fold;
use crate::anew::anew;
use crate::chain::{Link, THREADS};
use crate::runs::{Direct, read_run, run_len, unaligned_items, write_run};
use crate::segments::{Segments, Window};
use crate::step::{Source, Step};

/// It takes up to one block for each tile, and a lower `N` makes smaller tiles.
/// `FLAGS` is 0 for a whole buffer, and 1 for segments.
///
/// # Safety
/// `state` has [`state_words`](Self::state_words), and it is zero and the survey is for these tiles when the
/// kernel before this one ends. The results are no more than the items, and are apart from them or are the same memory.
#[derive(Fields)]
pub struct Scan<T: Plain, Op: Fold<T>, const FLAGS: usize> {
    pub items: Source<T>,
    pub segments: Segments,
    pub results: Global<[Op::Output]>,
    pub is_exclusive: bool,
    pub state: Global<[Atomic<u64, Gpu>]>,
}

/// Whether a segment starts in a run of items, and their state since the last such start.
type Carry<S, const FLAGS: usize> = ([bool; FLAGS], S);

#[inline(always)]
fn is_set<const FLAGS: usize>(flag: [bool; FLAGS]) -> bool {
    flag.first() == Some(&true)
}

impl<T: Plain, Op: Fold<T>, const FLAGS: usize> Scan<T, Op, FLAGS> {
    pub const TILE: usize = THREADS as usize * Self::RUNS * Self::RUN;
    const NOTHING: Carry<Op::State, FLAGS> = ([false; FLAGS], Op::START);
    /// Whether a warp can have its total before it scans. Later tiles then wait less, and for words, a thread
    /// has the registers for half as many again.
    const IS_TOTAL_FIRST: bool =
        FLAGS == 0 && Op::IS_COMMUTATIVE && size_of::<T>() == 4 && size_of::<Op::State>() == 4;

    pub const fn state_words(len: usize) -> usize {
        LookBack::<Carry<Op::State, FLAGS>>::words(len.div_ceil(Self::TILE))
    }

    #[inline(always)]
    fn join(
        earlier: Carry<Op::State, FLAGS>,
        later: Carry<Op::State, FLAGS>,
    ) -> Carry<Op::State, FLAGS> {
        let state = if is_set(later.0) { later.1 } else { Op::join(earlier.1, later.1) };
        ([is_set(earlier.0) | is_set(later.0); FLAGS], state)
    }
}

impl<T: Plain, Op: Fold<T>, const FLAGS: usize> Step for Scan<T, Op, FLAGS> {
    const THREADS: u32 = THREADS;
    const MIN_BLOCKS: u32 = match size_of::<Op::State>() {
        ..=8 => 4,
        _ => 2,
    };
    const RUNS: usize = {
        let (item, state) = (size_of::<T>(), size_of::<Op::State>());
        let bytes = if item > state { item } else { state }.next_multiple_of(4);
        let in_registers: usize = if Self::IS_TOTAL_FIRST { 192 } else { 128 };
        in_registers.div_ceil(bytes * Self::RUN)
    };
    const RUN: usize = run_len::<T>();

    #[inline(always)]
    unsafe fn run<const N: usize, const RUN: usize>(self) {
        let (items, tile_len) = (self.items.items(), THREADS as usize * N * RUN);
        // SAFETY: the launch's promise, and each tile is claimed once.
        unsafe {
            let block = Block::<THREADS>::new_unchecked();
            loop {
                let link = Link::claim(block, self.state, items, tile_len);
                if link.tile as usize * tile_len >= items.len()
                    || FLAGS > 0 && !self.segments.are_sound()
                {
                    return;
                }
                self.scan_tile::<N, RUN>(block, &link);
                if block.grid_shape().x as usize * tile_len >= items.len() {
                    return;
                }
            }
        }
    }
}

impl<T: Plain, Op: Fold<T>, const FLAGS: usize> Scan<T, Op, FLAGS> {
    /// # Safety
    /// The whole block makes this call for the tile that it has claimed, which has an item.
    #[inline(always)]
    unsafe fn scan_tile<const N: usize, const RUN: usize>(
        &self,
        block: Block<THREADS>,
        link: &Link<Carry<Op::State, FLAGS>>,
    ) {
        let (warp, items, tile_len) =
            (block.warp(), self.items.items(), THREADS as usize * N * RUN);
        // SAFETY: a thread writes only the results of the items that it has read. All positions are in the tile.
        unsafe {
            let start = link.tile as usize * tile_len;
            let items = items.subslice(start..);
            let len = items.len().min(tile_len) as u32;
            let first_of = |rank: u32| (rank / 32 * 32 * N as u32 + rank % 32) * RUN as u32;
            let first = first_of(anew(block.rank(), link.tile));
            let offset = |run: usize| run * 32 * RUN;
            // Against a constant, so that no item's position takes a register.
            let is_below =
                |reach: u32, run: usize, item: usize| ((offset(run) + item) as u32) < reach;

            let from = items.as_ptr().wrapping_add(first as usize);
            let is_whole = len as usize == tile_len;
            let runs: [[T; RUN]; N] = if is_whole && unaligned_items::<T, RUN>(items) == 0 {
                unroll!(for run in 0..N {
                    read_run(Global::from_ptr(from.wrapping_add(offset(run))))
                })
            } else {
                // A real item fills the tile, so the operator sees no value that the input lacks.
                let (fill, reach) = (items.at(0).fetch(), len.saturating_sub(first));
                unroll!(for run in 0..N {
                    unroll!(for item in 0..RUN {
                        match is_below(reach, run, item) {
                            true => Global::from_ptr(from.wrapping_add(offset(run) + item)).fetch(),
                            false => fill,
                        }
                    })
                })
            };

            let index_of = |run: usize| start + first as usize + offset(run);
            let window = (FLAGS > 0).then(|| self.segments.of_tile(link.tile, start));
            let mut stretch = Stretch::<T, Op, FLAGS> {
                warp,
                window,
                is_exclusive: self.is_exclusive,
                total: Self::NOTHING,
                open: 0,
            };
            let states = if Self::IS_TOTAL_FIRST {
                let mut own = Op::START;
                unroll!(for run in 0..N {
                    unroll!(for item in 0..RUN {
                        own = Op::join(own, Op::lift(runs[run][item], index_of(run) + item));
                    })
                });
                link.publish(
                    ([false; FLAGS], warp.reduce(own, Op::join)),
                    Self::NOTHING,
                    Self::join,
                );
                None
            } else {
                let states = unroll!(for run in 0..N {
                    stretch.scan(runs[run], index_of(run))
                });
                stretch.open = if FLAGS > 0 { settled(stretch.open) } else { stretch.open };
                link.publish(stretch.total, Self::NOTHING, Self::join);
                Some(states)
            };

            let (_, before) = link.before_warp();
            let mut results_of = identity(
                #[inline(always)]
                |run: usize| -> [Op::Output; RUN] {
                    let states = match &states {
                        Some(states) => states[run],
                        None => stretch.scan(runs[run], index_of(run)),
                    };
                    unroll!(for item in 0..RUN {
                        let is_open = FLAGS == 0 || ((run * RUN + item) as u32) < stretch.open;
                        Op::finish(if is_open {
                            Op::join(before, states[item])
                        } else {
                            states[item]
                        })
                    })
                },
            );
            // All this is computed again, so that it takes no registers during the look-back.
            let results = self.results.subslice(anew(link.tile, 0) as usize * tile_len..);
            let first = first_of(anew(block.rank(), !link.tile));
            let to = results.as_ptr().wrapping_add(first as usize);
            if results.len() >= tile_len && unaligned_items::<Op::Output, RUN>(results) == 0 {
                unroll!(for run in 0..N {
                    write_run(Global::from_ptr(to.wrapping_add(offset(run))), results_of(run));
                });
            } else {
                let reach = (results.len().min(tile_len) as u32).saturating_sub(first);
                unroll!(for run in 0..N {
                    let results = results_of(run);
                    unroll!(for item in 0..RUN {
                        if is_below(reach, run, item) {
                            Global::from_ptr(to.wrapping_add(offset(run) + item))
                                .put(results[item]);
                        }
                    })
                });
            }
        }
    }
}

/// One warp's part of a tile, which it scans run by run.
struct Stretch<T, Op: Fold<T>, const FLAGS: usize> {
    warp: Warp,
    window: Option<Window>,
    is_exclusive: bool,
    /// That of the runs so far.
    total: Carry<Op::State, FLAGS>,
    /// How many of the caller's items precede every start of a segment in the stretch.
    open: u32,
}

impl<T: Plain, Op: Fold<T>, const FLAGS: usize> Stretch<T, Op, FLAGS> {
    /// The states of the caller's next run, whose first item has this index.
    #[inline(always)]
    fn scan<const RUN: usize>(&mut self, items: [T; RUN], index: usize) -> [Op::State; RUN] {
        let (nothing, join) = (Scan::<T, Op, FLAGS>::NOTHING, Scan::<T, Op, FLAGS>::join);
        let (mut origin, heads) = self.window.map_or((0, 0), |window| window.heads(index, RUN));
        let mut own = nothing;
        let in_run = unroll!(for item in 0..RUN {
            let is_head = heads & 1 << item != 0;
            origin = if is_head { index + item } else { origin };
            let before = if is_head { Op::START } else { own.1 };
            let lifted = Op::lift(items[item], index + item - origin);
            // Else LLVM keeps the partial sums of the total.
            let lifted =
                if Scan::<T, Op, FLAGS>::IS_TOTAL_FIRST { settled(lifted) } else { lifted };
            let state = Op::join(before, lifted);
            own = ([is_set(own.0) | is_head; FLAGS], state);
            (own.0, if self.is_exclusive { before } else { state })
        });
        let scan = self.warp.scan(own, join);
        let before = join(self.total, scan.exclusive.unwrap_or(nothing));
        self.total = join(self.total, scan.total);
        unroll!(for item in 0..RUN {
            let (flag, state) = join(before, in_run[item]);
            self.open += u32::from(!is_set(flag));
            settled(state)
        })
    }
}
