//! What travels with the keys.

use core::mem::transmute_copy;

use ptxkit::prelude::*;
use ptxkit::safe::Fields;

use crate::runs::Direct;
use crate::step::Source;

/// The value of a sort that has only keys.
pub type NoValue = [u8; 0];

/// Larger values are fetched after the sort.
pub const MAX_VALUE_BYTES: usize = 16;

#[derive(Clone, Copy, Fields)]
pub struct Values<V: Plain> {
    /// If it is empty and a `V` has four bytes, each key's value is its index.
    pub source: Source<V>,
    pub target: Global<[V]>,
    /// Whether that index counts from the start of the buffer, and not of the segment.
    pub are_positions: bool,
}

impl<V: Plain> Values<V> {
    pub const EXIST: bool = size_of::<V>() != 0;

    #[inline(always)]
    pub(super) fn are_indices(self) -> bool {
        size_of::<V>() == 4 && self.source.items().is_empty()
    }

    /// The value of the key with this index in the segment that begins at `start`.
    ///
    /// # Safety
    /// As for `Global::read`, and there is such a key.
    #[inline(always)]
    pub(super) unsafe fn read(self, are_indices: bool, start: u32, index: u32) -> V {
        // SAFETY: the caller's promise, and any bits are a `V`.
        unsafe {
            match size_of::<V>() == 4 && are_indices {
                true => transmute_copy(&(index + if self.are_positions { start } else { 0 })),
                false => self.source.items().get_unchecked(start + index).fetch(),
            }
        }
    }
}
