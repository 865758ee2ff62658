//! A scan in one pass. Each warp scans its stretch of a tile in registers, and then adds what precedes it.

use ptxkit::__private::settled;
use ptxkit::prelude::*;
use ptxkit::primitives::LookBack;
use ptxkit::safe::Fields;

use crate::Fold;
use crate::anew::anew;
use crate::chain::{Link, THREADS};
use crate::runs::{Direct, read_run, run_len, unaligned_items, write_run};
use crate::segments::Segments;
use crate::step::{Source, Step};

/// The bytes of registers in which a thread holds its states.
const OWN_BYTES: usize = 128;

/// It takes one block for each tile. `FLAGS` is 0 for a whole buffer, and 1 for segments.
///
/// # Safety
/// `state` has [`state_words`](Self::state_words), and it is zero and the survey is for these tiles when the
/// kernel before this one ends. The results are apart from the items, or are the same memory.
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
        OWN_BYTES.div_ceil(bytes * Self::RUN)
    };
    const RUN: usize = run_len::<T>();

    #[inline(always)]
    unsafe fn run<const N: usize, const RUN: usize>(self) {
        // SAFETY: the launch's promise. Each tile is claimed once, and a thread writes only the results of
        // the items that it has read. All positions are in the tile.
        unsafe {
            let block = Block::<THREADS>::new_unchecked();
            let (warp, items) = (block.warp(), self.items.items());
            let link = Link::claim(block, self.state, items, Self::TILE);
            if FLAGS > 0 && !self.segments.are_sound() {
                return;
            }
            let start = link.tile as usize * Self::TILE;
            let (items, results) = (items.subslice(start..), self.results.subslice(start..));
            let len = items.len().min(Self::TILE) as u32;
            let first = (block.warp_index() * 32 * N as u32 + block.rank() % 32) * RUN as u32;
            let offset = |run: usize| run * 32 * RUN;
            // Against a constant, so that no item's position takes a register.
            let is_below =
                |reach: u32, run: usize, item: usize| ((offset(run) + item) as u32) < reach;

            let from = items.as_ptr().wrapping_add(first as usize);
            let is_whole = len as usize == Self::TILE;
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

            let window = (FLAGS > 0).then(|| self.segments.of_tile(link.tile, start));
            // `open` counts the caller's items that precede every start of a segment in the warp's stretch.
            let (mut of_warp, mut open) = (Self::NOTHING, 0);
            let states = unroll!(for run in 0..N {
                let index = start + first as usize + offset(run);
                let (mut origin, heads) = window.map_or((0, 0), |window| window.heads(index, RUN));
                let mut own = Self::NOTHING;
                let in_run = unroll!(for item in 0..RUN {
                    let is_head = heads & 1 << item != 0;
                    origin = if is_head { index + item } else { origin };
                    let before = if is_head { Op::START } else { own.1 };
                    let state = Op::join(before, Op::lift(runs[run][item], index + item - origin));
                    own = ([is_set(own.0) | is_head; FLAGS], state);
                    (own.0, if self.is_exclusive { before } else { state })
                });
                let scan = warp.scan(own, Self::join);
                let before = Self::join(of_warp, scan.exclusive.unwrap_or(Self::NOTHING));
                of_warp = Self::join(of_warp, scan.total);
                unroll!(for item in 0..RUN {
                    let (flag, state) = Self::join(before, in_run[item]);
                    open += u32::from(!is_set(flag));
                    settled(state)
                })
            });
            let open = if FLAGS > 0 { settled(open) } else { open };

            let (_, before) = link.before_warp(of_warp, Self::NOTHING, Self::join);
            let result = |run: usize, item: usize| {
                let (is_open, state) = (((run * RUN + item) as u32) < open, states[run][item]);
                Op::finish(if is_open { Op::join(before, state) } else { state })
            };
            let to = results.as_ptr().wrapping_add(anew(first, 0) as usize);
            if is_whole && unaligned_items::<Op::Output, RUN>(results) == 0 {
                unroll!(for run in 0..N {
                    let target = Global::from_ptr(to.wrapping_add(offset(run)));
                    write_run(
                        target,
                        unroll!(for item in 0..RUN {
                            result(run, item)
                        }),
                    );
                });
            } else {
                let reach = anew(len, 0).saturating_sub(first);
                unroll!(for run in 0..N {
                    unroll!(for item in 0..RUN {
                        if is_below(reach, run, item) {
                            Global::from_ptr(to.wrapping_add(offset(run) + item))
                                .put(result(run, item));
                        }
                    })
                });
            }
        }
    }
}
