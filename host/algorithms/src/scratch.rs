//! How many bytes of scratch memory each `_into` job needs. The sizes do not depend on the device.

use ptxkit::mem::Plain;
use ptxkit_jobs::sort::NoValue;
use ptxkit_jobs::{Fold, SortKey};

use crate::Split;
use crate::carver::bytes_for;
use crate::sort::plan::Plan;
use crate::sort::{gather_bytes, is_like_u32, words};

/// For the sum of `len` items: about 16 KiB at most.
pub fn sum(len: usize) -> usize {
    bytes_for(&[4 * crate::sum::partial_sums(len)])
}

/// For the scan of `len` items: under a thousandth of their size, and 144 bytes.
pub fn exclusive_scan(len: usize) -> usize {
    bytes_for(&[crate::scan::word_state_bytes(len)])
}

/// For sorting `len` keys: about 1.03 times their size.
pub fn sort(len: usize) -> usize {
    bytes_for(&words::Plan::of_keys(len).part_bytes())
}

/// For sorting `len` keys with their values: about 1.05 times the size of both.
pub fn sort_pairs(len: usize) -> usize {
    bytes_for(&words::Plan::of_pairs(len).part_bytes())
}

/// For the top `k` of `rows` rows. Up to a `k` of 1024 it is nothing unless they are few and long, and about 8 MiB
/// at most. Above that it can be 21 bytes for each item.
pub fn top_k(rows: usize, row_len: usize, k: usize) -> usize {
    bytes_for(&crate::top_k::part_bytes(rows, row_len, k))
}

/// For reducing `len` items: a state for every 16384 of them.
pub fn reduce<'a, T: Plain, Op: Fold<T>>(len: usize, split: impl Into<Split<'a>>) -> usize {
    bytes_for(&crate::reduce::part_bytes::<T, Op>(len, split.into()))
}

/// For scanning `len` items, in place or not: a few words for every 32 KiB of them.
pub fn scan<'a, T: Plain, Op: Fold<T>>(len: usize, split: impl Into<Split<'a>>) -> usize {
    bytes_for(&crate::scan::part_bytes::<T, Op>(len, split.into()))
}

/// For selecting from `len` items, or partitioning them: two words for every few thousand.
pub fn select<T: Plain>(len: usize) -> usize {
    bytes_for(&[crate::select::state_bytes::<T, 0>(len)])
}

/// For the unique items or the run lengths of `len` items: twice as much as [`select`].
pub fn unique<T: Plain>(len: usize) -> usize {
    bytes_for(&[crate::select::state_bytes::<T, 1>(len)])
}

/// For sorting `len` keys: next to nothing for short rows, a little more than the keys for a whole buffer, and
/// up to three times the keys and 4 bytes a segment for offsets.
pub fn sort_keys<'a, K: SortKey>(len: usize, split: impl Into<Split<'a>>) -> usize {
    bytes_for(&Plan::<K::Bits, NoValue>::new(len, split.into()).part_bytes())
}

/// For sorting `len` keys with their indices: as [`sort_keys`], and the size of the indices unless rows are short.
pub fn argsort<'a, K: SortKey>(len: usize, split: impl Into<Split<'a>>) -> usize {
    bytes_for(&Plan::<K::Bits, u32>::new(len, split.into()).part_bytes())
}

/// For sorting `len` keys with their values. It is enough whichever instance does that.
pub fn sort_by_key<'a, K: SortKey, V: Plain>(len: usize, split: impl Into<Split<'a>>) -> usize {
    let split = split.into();
    let as_words = if is_like_u32::<V>() {
        argsort::<K>(len, split)
    } else {
        bytes_for(&gather_bytes::<K>(len, split))
    };
    match Plan::<K::Bits, V>::CAN_CARRY {
        true => as_words.max(bytes_for(&Plan::<K::Bits, V>::new(len, split).part_bytes())),
        false => as_words,
    }
}
