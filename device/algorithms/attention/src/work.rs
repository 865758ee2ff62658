//! Which tiles of queries a block computes, and which keys each of them sees.

use ptxkit::math::Divisor;
use ptxkit::order::Relaxed;
use ptxkit::prelude::*;

use crate::{Status, Strides};

/// The order of the tiles: a block takes every so-manyth item, and an item is one tile or two of a head.
///
/// Under a causal mask a tile takes the longer the later it is. So the last goes with the first, and so on inwards,
/// and all items take equally long.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Order {
    items: u32,
    /// Of one head.
    tiles: u32,
    items_per_head: Divisor,
    heads: Divisor,
    /// 1 if items have two tiles, and else 0.
    is_paired: u32,
}

impl Order {
    /// There is none for no tiles, or for 2³⁰ items or more.
    pub fn new(sequences: u32, heads: u32, tiles: u32, is_paired: bool) -> Option<Self> {
        let items_per_head = Divisor::new(if is_paired { tiles.div_ceil(2) } else { tiles })?;
        let items = sequences.checked_mul(heads)?.checked_mul(items_per_head.get())?;
        let order = Self {
            items,
            tiles,
            items_per_head,
            heads: Divisor::new(heads)?,
            is_paired: is_paired.into(),
        };
        matches!(items, 1..0x4000_0000).then_some(order)
    }

    /// More blocks than this would have nothing to do.
    pub fn items(self) -> u32 {
        self.items
    }
}

/// Attention over a batch of sequences.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Problem {
    /// Who computes what.
    pub order: Order,
    /// The query heads for each head of keys.
    pub group: Divisor,
    /// The queries and the keys of each sequence, or if those are packed, of all together. Each is below 2³⁰.
    pub tokens: [u32; 2],
    /// No packed sequence may have more queries.
    pub most_queries: u32,
    /// 1 if a query sees no later keys, and else 0. The queries are the last of their sequence.
    pub is_causal: u32,
    /// The scores' factor times log₂ e. It is positive.
    pub scale: f32,
    /// Those of Q, K, V and the output.
    pub strides: [Strides; 4],
}

#[derive(Clone, Copy)]
pub struct Work<'a> {
    pub problem: Problem,
    /// Where each packed sequence's queries and keys start, and the last one's end. They are empty in a dense batch.
    pub offsets: [&'a [u32]; 2],
}

/// One tile of queries of one head.
#[derive(Clone, Copy, Default)]
pub struct Unit {
    pub batch: u32,
    pub head: u32,
    /// The tokens in their tensors of its first query, and of its sequence's first key.
    pub first_query: u32,
    pub first_key: u32,
    /// The sequence's queries from the tile's first on, and its keys.
    pub queries: u32,
    pub keys: u32,
    /// How many keys the first query sees. It can be negative, or more than there are.
    reach: i32,
}

impl Unit {
    /// How many keys the query in this row of the tile sees, or a negative number.
    #[inline(always)]
    pub fn limit(self, row: u32) -> i32 {
        (self.reach + row as i32).min(self.keys as i32)
    }

    /// The tiles of `N` keys that `M` queries need. It is at least 1, so that even zeros come the usual way.
    #[inline(always)]
    pub fn steps<const M: usize, const N: usize>(self) -> u32 {
        (self.limit(M as u32 - 1).max(1) as u32).div_ceil(N as u32)
    }
}

impl Work<'_> {
    #[inline(always)]
    pub fn is_packed(self) -> bool {
        !self.offsets[0].is_empty()
    }

    /// Whether the offsets can be followed. If not, it sets the status. The whole block makes this call.
    #[inline(always)]
    pub fn is_sound<const THREADS: u32>(self, block: Block<THREADS>, status: Status) -> bool {
        if !self.is_packed() {
            return true;
        }
        let Problem { tokens, most_queries, .. } = self.problem;
        let rise = |offsets: &[u32], total: u32, most: u32| {
            let mut own = offsets.windows(2).skip(block.rank() as usize).step_by(THREADS as usize);
            own.all(|pair| pair[0] <= pair[1] && pair[1] <= total && pair[1] - pair[0] <= most)
        };
        let is_sound = rise(self.offsets[0], tokens[0], most_queries)
            && rise(self.offsets[1], tokens[1], u32::MAX);
        if !is_sound {
            status.store(1, Relaxed);
        }
        block.sync_all(is_sound)
    }

    /// The block's tiles of `M` queries.
    ///
    /// # Safety
    /// The offsets are sound, and there are some for each sequence or none at all.
    #[inline(always)]
    pub unsafe fn units<const M: usize>(self) -> impl Iterator<Item = Unit> {
        let Problem { order, tokens, is_causal, .. } = self.problem;
        let block = Block::current();
        let mut turns = 0;
        core::iter::from_fn(
            #[inline(always)]
            move || loop {
                let item = block.index().x + (turns >> order.is_paired) * block.grid_shape().x;
                let is_second = turns & order.is_paired != 0;
                turns += 1;
                if item >= order.items {
                    return None;
                }
                let (heads_before, early) = order.items_per_head.div_rem(item);
                let (sequence, head) = order.heads.div_rem(heads_before);
                let late = order.tiles - 1 - early;
                let top = if is_second { early } else { late } * M as u32;
                let range = |side: usize| match self.is_packed() {
                    // SAFETY: the caller's promise.
                    true => unsafe {
                        [0, 1].map(|end| *self.offsets[side].get_unchecked(sequence as usize + end))
                    },
                    false => [0, tokens[side]],
                };
                let ([query_start, query_end], [first_key, key_end]) = (range(0), range(1));
                let first_query = query_start + top;
                if first_query < query_end && !(is_second && early == late) {
                    let (queries, keys) = (query_end - first_query, key_end - first_key);
                    let reach =
                        if is_causal != 0 { keys as i32 - queries as i32 + 1 } else { keys as i32 };
                    let batch = if self.is_packed() { 0 } else { sequence };
                    return Some(Unit {
                        batch,
                        head,
                        first_query,
                        first_key,
                        queries,
                        keys,
                        reach,
                    });
                }
            },
        )
    }

    /// The head of keys and values that a unit attends to.
    #[inline(always)]
    pub fn key_head(self, unit: Unit) -> u32 {
        self.problem.group.div_rem(unit.head).0
    }

    /// Where a unit's first log-sum-exp goes.
    #[inline(always)]
    pub fn row_index(self, unit: Unit) -> usize {
        let head =
            unit.batch as usize * self.problem.order.heads.get() as usize + unit.head as usize;
        head * self.problem.tokens[0] as usize + unit.first_query as usize
    }
}
