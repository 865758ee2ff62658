//! Vector clocks that share their structure, so that a copy is free and a join costs only as much
//! as its two sides differ.

use std::rc::Rc;

use super::{Time, WarpId};
use crate::lanes::{self, Mask};

/// The accesses of some lanes of one warp, up to a time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Epoch {
    pub warp: WarpId,
    pub lanes: Mask,
    pub time: Time,
}

impl Epoch {
    fn covers(self, other: Self) -> Mask {
        if self.warp == other.warp && self.time >= other.time {
            self.lanes & other.lanes
        } else {
            0
        }
    }
}

#[derive(Clone, Default)]
pub struct Clock {
    tree: Option<Rc<Node>>,
    /// The last epoch added. It stays out of the tree, since the next one often replaces it.
    recent: Epoch,
    /// What comes before only by the order of `fence.sc`. A clock in here has no such part itself.
    sequenced: Option<Rc<Clock>>,
}

const FAN_OUT: u32 = 8;

/// The root is block 0, and the path to any other block is its number's digits.
#[derive(Clone, Default)]
struct Node {
    block: BlockTimes,
    children: [Option<Rc<Node>>; FAN_OUT as usize],
}

#[derive(Clone, Default)]
struct BlockTimes {
    /// Holds for every thread.
    all: Time,
    /// The largest time here.
    newest: Time,
    warps: Option<Rc<WarpTimes>>,
}

type WarpTimes = [Option<Rc<LaneTimes>>; 32];
type LaneTimes = [Time; 32];

fn path(mut block: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let rest = block.checked_sub(1)?;
        block = rest / FAN_OUT;
        Some((rest % FAN_OUT) as usize)
    })
}

impl Clock {
    pub fn is_empty(&self) -> bool {
        self.tree.is_none() && self.recent.lanes == 0
    }

    /// The lanes of `epoch` that this clock has reached.
    pub fn knows(&self, epoch: Epoch) -> Mask {
        match self.recent.covers(epoch) {
            lanes if lanes == epoch.lanes => lanes,
            lanes => lanes | self.tree_knows(epoch),
        }
    }

    /// Whether anything at all is known to have happened in a block.
    pub fn knows_of(&self, block: u32) -> bool {
        (self.recent.lanes != 0 && self.recent.warp.block() == block)
            || self.block(block).is_some_and(|times| times.newest > 0)
    }

    pub fn add(&mut self, epoch: Epoch) {
        if self.knows(epoch) == epoch.lanes {
            return;
        }
        let old = std::mem::replace(&mut self.recent, epoch);
        if epoch.covers(old) == old.lanes || self.tree_knows(old) == old.lanes {
            return;
        }
        let block = self.block_mut(old.warp.block());
        block.newest = block.newest.max(old.time);
        let warps = Rc::make_mut(block.warps.get_or_insert_default());
        let times = Rc::make_mut(warps[old.warp.index()].get_or_insert_default());
        for lane in lanes::each(old.lanes) {
            times[lane] = times[lane].max(old.time);
        }
    }

    /// Adds every thread of a block, at the block's present time.
    pub fn add_block(&mut self, block: u32, now: Time) {
        *self.block_mut(block) = BlockTimes { all: now, newest: now, warps: None };
        if self.recent.warp.block() == block {
            self.recent = Epoch::default();
        }
    }

    pub fn join(&mut self, other: &Self) {
        if other.tree.is_some() && !is_same(&self.tree, &other.tree) {
            self.tree = join(&self.tree, &other.tree);
        }
        self.add(other.recent);
        if let Some(sequenced) = &other.sequenced {
            self.sequence_after(sequenced);
        }
    }

    /// Notes that `fence.sc` has put the accesses of a [flat](Self::flattened) clock before.
    #[cold]
    pub fn sequence_after(&mut self, earlier: &Rc<Self>) {
        match &mut self.sequenced {
            Some(own) if Rc::ptr_eq(own, earlier) => {}
            Some(own) => Rc::make_mut(own).join(earlier),
            None => self.sequenced = Some(Rc::clone(earlier)),
        }
    }

    /// The lanes of `epoch` that `fence.sc` has put before.
    pub fn follows(&self, epoch: Epoch) -> Mask {
        self.sequenced.as_ref().map_or(0, |clock| clock.knows(epoch))
    }

    /// All that comes before, for whatever reason.
    pub fn flattened(mut self) -> Self {
        if let Some(sequenced) = self.sequenced.take() {
            self.join(&sequenced);
        }
        self
    }

    fn tree_knows(&self, epoch: Epoch) -> Mask {
        let Some(block) = self.block(epoch.warp.block()) else { return 0 };
        if epoch.time <= block.all {
            return epoch.lanes;
        }
        let times = block.warps.as_ref().and_then(|warps| warps[epoch.warp.index()].as_ref());
        let Some(times) = times else { return 0 };
        let known = lanes::each(epoch.lanes).filter(|&lane| times[lane] >= epoch.time);
        known.fold(0, |mask, lane| mask | 1 << lane)
    }

    fn block(&self, block: u32) -> Option<&BlockTimes> {
        let root = self.tree.as_deref()?;
        Some(&path(block).try_fold(root, |node, digit| node.children[digit].as_deref())?.block)
    }

    fn block_mut(&mut self, block: u32) -> &mut BlockTimes {
        let mut node = Rc::make_mut(self.tree.get_or_insert_default());
        for digit in path(block) {
            node = Rc::make_mut(node.children[digit].get_or_insert_default());
        }
        &mut node.block
    }
}

trait Join {
    fn join(&self, other: &Self) -> Self;
    /// Equality that compares pointers, and does not follow them.
    fn is_same(&self, other: &Self) -> bool;
}

fn is_same<T>(left: &Option<Rc<T>>, right: &Option<Rc<T>>) -> bool {
    left.as_ref().map(Rc::as_ptr) == right.as_ref().map(Rc::as_ptr)
}

/// Returns one of its arguments where it can, which keeps later joins cheap.
fn join<T: Join>(left: &Option<Rc<T>>, right: &Option<Rc<T>>) -> Option<Rc<T>> {
    match (left, right) {
        (Some(left), Some(right)) if !Rc::ptr_eq(left, right) => {
            let joined = left.join(right);
            let reused = [right, left].into_iter().find(|side| joined.is_same(side));
            Some(reused.map_or_else(|| Rc::new(joined), Rc::clone))
        }
        _ => left.as_ref().or(right.as_ref()).cloned(),
    }
}

impl Join for LaneTimes {
    fn join(&self, other: &Self) -> Self {
        std::array::from_fn(|lane| self[lane].max(other[lane]))
    }

    fn is_same(&self, other: &Self) -> bool {
        self == other
    }
}

impl<T: Join, const N: usize> Join for [Option<Rc<T>>; N] {
    fn join(&self, other: &Self) -> Self {
        std::array::from_fn(|index| join(&self[index], &other[index]))
    }

    fn is_same(&self, other: &Self) -> bool {
        self.iter().zip(other).all(|(left, right)| is_same(left, right))
    }
}

impl Join for BlockTimes {
    fn join(&self, other: &Self) -> Self {
        if other.all >= self.newest {
            return other.clone();
        }
        if self.all >= other.newest {
            return self.clone();
        }
        Self {
            all: self.all.max(other.all),
            newest: self.newest.max(other.newest),
            warps: join(&self.warps, &other.warps),
        }
    }

    fn is_same(&self, other: &Self) -> bool {
        self.all == other.all && is_same(&self.warps, &other.warps)
    }
}

impl Join for Node {
    fn join(&self, other: &Self) -> Self {
        Self { block: self.block.join(&other.block), children: self.children.join(&other.children) }
    }

    fn is_same(&self, other: &Self) -> bool {
        self.block.is_same(&other.block) && self.children.is_same(&other.children)
    }
}
