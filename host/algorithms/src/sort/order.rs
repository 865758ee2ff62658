//! Which way to sort, and by which bits.

use std::ops::Range;

use ptxkit_host::Error;
use ptxkit_jobs::{KeyKind, SortKey};

/// Which end comes first, in a sort or a top-k.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// The least.
    Ascending,
    /// The greatest.
    Descending,
}

/// A [`Direction`], and which bits of the keys count. A direction by itself converts to one with all bits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Order {
    pub(super) direction: Direction,
    bits: Option<Range<u32>>,
}

impl Direction {
    /// Sorts integers by these bits alone, which saves a pass for every 8 bits left out. If the range has the
    /// sign of a signed key, negative keys are the lesser.
    ///
    /// ```
    /// // The keys are below 256.
    /// let order = ptxkit_algorithms::Direction::Ascending.bits(0..8);
    /// ```
    pub fn bits(self, bits: Range<u32>) -> Order {
        Order { direction: self, bits: Some(bits) }
    }
}

impl From<Direction> for Order {
    fn from(direction: Direction) -> Self {
        Self { direction, bits: None }
    }
}

impl Order {
    pub(super) fn bits_of<K: SortKey>(&self) -> Result<Range<u32>, Error> {
        let all = 0..8 * size_of::<K>() as u32;
        let why = match self.bits.clone().unwrap_or(all.clone()) {
            bits if bits == all => return Ok(all),
            bits if bits.is_empty() || bits.end > all.end => {
                format!("the bits {bits:?} are none, or not all in a key: pass a part of {all:?}")
            }
            _ if matches!(K::KIND, KeyKind::Float { .. }) => {
                "some bits of a float have no order of their own: sort by all of them".to_owned()
            }
            bits => return Ok(bits),
        };
        Err(Error::Launch(why))
    }
}
