//! Whether a proxy fence lies between an ordinary access and a conflicting one through another proxy.
//!
//! The fence may be anywhere on the way: it is ordered after the first, and the second after it.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::paged::Paged;
use super::{Clock, Epoch, Observer, SiteId, ThreadId, Time, WarpId};
use crate::lanes::Mask;

/// A warp's older fences of one kind count as known to everybody.
const RECENT_FENCES: usize = 64;

/// What a fence hands ordinary accesses on to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Proxy {
    AsyncShared,
    AsyncGlobal,
    TensorMapRelease,
    TensorMapAcquire,
}

/// The last ordinary write to a word; time 0 if there is none.
#[derive(Clone, Copy, Default)]
pub struct Stamp {
    pub thread: ThreadId,
    pub time: Time,
    pub site: SiteId,
}

#[derive(Default)]
pub struct Stamps(Paged<Stamp>);

fn words(range: Range<usize>) -> Range<usize> {
    range.start / 4..range.end.div_ceil(4)
}

impl Stamps {
    pub fn set(&mut self, range: Range<usize>, stamp: Stamp) {
        words(range).for_each(|word| *self.0.get_mut(word) = stamp);
    }

    pub fn clear(&mut self, range: Range<usize>) {
        for word in words(range) {
            if self.0.get(word).is_some() {
                self.0.get_mut(word).time = 0;
            }
        }
    }

    /// A write in `ranges` that no fence hands on, with its offset.
    pub fn find_unfenced(
        &self,
        ranges: impl Iterator<Item = Range<usize>>,
        fenced: &mut Fenced,
    ) -> Option<(Stamp, usize)> {
        ranges.flat_map(words).find_map(|word| {
            let stamp = *self.0.get(word).filter(|stamp| stamp.time != 0)?;
            let warp = stamp.thread.warp();
            let lanes = 1 << stamp.thread.lane();
            (fenced.knows(Epoch { warp, lanes, time: stamp.time }) == 0)
                .then_some((stamp, word * 4))
        })
    }
}

/// The accesses that fences have handed on to one proxy, as one observer sees it.
pub struct Fenced<'a> {
    fences: &'a Fences,
    proxy: Proxy,
    observer: &'a Observer<'a>,
    /// The block that was last asked about, and the answer.
    last: Option<(u32, Clock)>,
}

impl<'a> Fenced<'a> {
    pub fn new(fences: &'a Fences, proxy: Proxy, observer: &'a Observer<'a>) -> Self {
        Self { fences, proxy, observer, last: None }
    }

    /// The lanes of `epoch` whose accesses are among them.
    pub fn knows(&mut self, epoch: Epoch) -> Mask {
        let block = epoch.warp.block();
        self.last.take_if(|(last, _)| *last != block);
        let covered = || (block, self.fences.covered(block, self.proxy, self.observer));
        self.last.get_or_insert_with(covered).1.knows(epoch)
    }
}

#[derive(Default)]
struct WarpFences {
    /// Each fence, and what was ordered before it.
    recent: VecDeque<(Epoch, Clock)>,
    older: Clock,
}

/// The proxy fences of a launch, by block.
#[derive(Default)]
pub struct Fences(FxHashMap<u32, FxHashMap<(WarpId, Proxy), WarpFences>>);

impl Fences {
    pub fn add(&mut self, proxy: Proxy, epoch: Epoch, view: Clock) {
        let block = self.0.entry(epoch.warp.block()).or_default();
        let WarpFences { recent, older } = block.entry((epoch.warp, proxy)).or_default();
        recent.push_back((epoch, view));
        if recent.len() > RECENT_FENCES
            && let Some((epoch, view)) = recent.pop_front()
        {
            older.join(&view);
            older.add(epoch);
        }
    }

    /// A block's shared memory ends with it.
    pub fn retire(&mut self, block: u32) {
        if let Some(fences) = self.0.get_mut(&block) {
            fences.retain(|&(_, proxy), _| proxy != Proxy::AsyncShared);
            if fences.is_empty() {
                self.0.remove(&block);
            }
        }
    }

    /// What the fences of the writer's block and the observer's have handed on to the observer.
    fn covered(&self, writer: u32, proxy: Proxy, observer: &Observer) -> Clock {
        let reader = Some(observer.thread.warp().block()).filter(|&reader| reader != writer);
        let blocks = reader.into_iter().chain([writer]).filter_map(|block| self.0.get(&block));
        let mut covered = Clock::default();
        for (_, fences) in blocks.flatten().filter(|((_, kind), _)| *kind == proxy) {
            covered.join(&fences.older);
            let mut wanted = Mask::MAX;
            for (epoch, view) in fences.recent.iter().rev() {
                let lanes = observer.knows(Epoch { lanes: epoch.lanes & wanted, ..*epoch });
                if lanes != 0 {
                    covered.join(view);
                    covered.add(Epoch { lanes, ..*epoch });
                    wanted &= !lanes;
                }
            }
        }
        covered
    }
}
