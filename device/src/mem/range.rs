//! The ranges that cut a slice.

use core::fmt::Debug;
use core::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use super::Index;
use crate::types::sealed::Sealed;

/// A range of an [`Index`], such as `2..5`, `2..=4`, `2..`, `..5` or `..`.
pub trait IndexRange: Sealed + Clone + Debug {
    /// Its first index and its length, in a slice of `len` items. For a range that is not in such a
    /// slice, their sum is above `len`, or overflows.
    #[doc(hidden)]
    fn start_and_len(self, len: usize) -> (usize, usize);
}

macro_rules! ranges {
    ($($kind:ident $(<$index:ident>)? = |$range:tt, $len:tt| $bounds:expr;)*) => {$(
        impl $(<$index: Index>)? Sealed for $kind $(<$index>)? {}

        impl $(<$index: Index>)? IndexRange for $kind $(<$index>)? {
            #[inline(always)]
            fn start_and_len(self, $len: usize) -> (usize, usize) {
                let $range = self;
                $bounds
            }
        }
    )*};
}

ranges! {
    Range<I> = |range, _| (range.start.widen(), range.start.distance_to(range.end));
    RangeInclusive<I> = |range, _| {
        let start = range.start().widen();
        (start, range.end().widen().saturating_add(1).wrapping_sub(start))
    };
    RangeFrom<I> = |range, len| (range.start.widen(), len.wrapping_sub(range.start.widen()));
    RangeTo<I> = |range, _| (0, range.end.widen());
    RangeToInclusive<I> = |range, _| (0, range.end.widen().saturating_add(1));
    RangeFull = |_, len| (0, len);
}

#[cfg(test)]
mod tests {
    use crate::mem::Global;
    use crate::space::Ptr;

    #[test]
    fn a_range_cuts_as_it_does_a_rust_slice() {
        let mut items = [0_u16; 4];
        let first = items.as_mut_ptr();
        // SAFETY: nothing is read or written through it.
        let all = unsafe { Global::from_raw_parts(Ptr::new(first), 4) };
        macro_rules! same {
            ($($ours:expr, $theirs:expr;)*) => {$(
                let ours = all.get_subslice($ours).map(|part| (part.as_ptr().get().addr(), part.len()));
                let theirs = items.get($theirs).map(|part| (part.as_ptr().addr(), part.len()));
                assert_eq!(ours, theirs, "{:?}", $ours);
            )*};
        }
        let places = [0, 1, 3, 4, 5, -1, -2, i32::MAX, i32::MIN];
        for (a, b) in places.into_iter().flat_map(|a| places.map(|b| (a, b))) {
            let [wide_a, wide_b] = [a as usize, b as usize];
            same! {
                a..b, wide_a..wide_b;
                a as u32..b as u32, wide_a..wide_b;
                wide_a..wide_b, wide_a..wide_b;
                a..=b, wide_a..=wide_b;
                a.., wide_a..;
                ..b, ..wide_b;
                ..=b, ..=wide_b;
                .., ..;
            }
        }
    }
}
