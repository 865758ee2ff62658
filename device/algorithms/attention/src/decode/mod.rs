//! A few queries against a paged cache.
//!
//! Reading the cache is all that takes time, so it is spread over the card: each sequence's keys are cut into parts,
//! and one warp goes through a part for all the query heads that share a head of keys (`part.rs`). A second kernel
//! weighs the parts against each other (`merge.rs`).

pub(crate) mod merge;
pub(crate) mod part;

use ptxkit::math::Divisor;
use ptxkit::prelude::*;

use crate::Strides;
pub use merge::block_for as merging_block;

/// The keys of one step, and the most queries that one warp has.
pub const TILE: u32 = 16;
/// A shorter part would spend more time starting than reading.
pub const SHORTEST_PART: u32 = 128;

/// Attention for the last few tokens of each sequence of a batch.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Decoding {
    /// The queries of each sequence.
    pub queries: Divisor,
    /// The heads of keys.
    pub key_heads: Divisor,
    /// The query heads for each of those.
    pub group: Divisor,
    /// The tiles that a group's queries fill.
    pub tiles: Divisor,
    /// The most parts that a sequence is cut into.
    pub parts: Divisor,
    /// The keys in a page.
    pub page_size: Divisor,
    /// The pages in the cache.
    pub pages: u32,
    /// The entries of the page table for each sequence. Their pages hold fewer than 2³⁰ keys.
    pub table_width: u32,
    /// No sequence may have more keys. Its row of the table has room for them.
    pub keys: u32,
    /// 1 if a query sees no later keys, and else 0.
    pub is_causal: u32,
    /// The scores' factor times log₂ e. It is positive.
    pub scale: f32,
    /// Those of Q, of both caches, and of the output.
    pub strides: [Strides; 3],
}

impl Decoding {
    /// A sequence's length, unless that is too long.
    #[inline(always)]
    fn length(self, claimed: u32) -> Option<u32> {
        (claimed <= self.keys).then_some(claimed)
    }

    /// The keys in each part of a sequence but its last.
    #[inline(always)]
    fn part_length(self, length: u32) -> u32 {
        self.parts
            .div_rem(length + self.parts.get() - 1)
            .0
            .next_multiple_of(TILE)
            .max(SHORTEST_PART)
    }

    /// The number of a row among all, in the order of `[sequence, head, query]`.
    #[inline(always)]
    fn row_number(self, sequence: u32, head: u32, query: u32) -> usize {
        let heads = self.key_heads.get() * self.group.get();
        ((sequence * heads + head) * self.queries.get() + query) as usize
    }
}

/// What the parts leave in scratch memory, for each row and each part.
#[derive(Clone, Copy)]
pub(crate) struct Partial {
    /// The output if the part were all the keys.
    pub means: Global<[f32]>,
    /// log₂ of the sum of its powers.
    pub logarithms: Global<[f32]>,
}
