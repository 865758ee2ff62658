//! The bytes of global memory that a launch has touched, for comparing it with other launches.

use std::collections::BTreeMap;
use std::ops::Range;

use ptxkit_ptx::Usage;

use super::Kind;
use super::paged::Paged;
use crate::Site;

impl Kind {
    pub fn usage(self) -> Usage {
        match (self.scope, self.effect.writes()) {
            (Some(_), true) => Usage::Atomic,
            (Some(_), false) => Usage::AtomicRead,
            (None, true) => Usage::Write,
            (None, false) => Usage::Read,
        }
    }
}

/// One bit for each byte of an allocation.
#[derive(Default)]
pub struct Bytes(Paged<u64>);

/// The words of a bit set that hold a range, each with the range's bits in it.
fn words(Range { start, end }: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    let bits_from = |offset: usize| u64::MAX.unbounded_shl(offset.min(64) as u32);
    (start / 64..end.div_ceil(64)).map(move |word| {
        (word, bits_from(start.saturating_sub(word * 64)) & !bits_from(end - word * 64))
    })
}

impl Bytes {
    #[inline]
    pub fn insert(&mut self, range: Range<usize>) {
        words(range).for_each(|(word, bits)| *self.0.get_mut(word) |= bits);
    }

    pub fn first_in(&self, range: Range<usize>) -> Option<usize> {
        words(range).find_map(|(word, bits)| {
            let common = self.0.get(word)? & bits;
            (common != 0).then(|| word * 64 + common.trailing_zeros() as usize)
        })
    }

    pub fn ranges(&self) -> Vec<Range<usize>> {
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for (word, &(mut bits)) in self.0.iter() {
            while bits != 0 {
                let skipped = bits.trailing_zeros();
                let run = (bits >> skipped).trailing_ones();
                bits &= u64::MAX.unbounded_shl(skipped + run);
                let start = word * 64 + skipped as usize;
                match ranges.last_mut() {
                    Some(last) if last.end == start => last.end += run as usize,
                    _ => ranges.push(start..start + run as usize),
                }
            }
        }
        ranges
    }
}

/// How a launch has used one allocation in one way.
pub struct Touch {
    /// Of the allocation.
    pub address: u64,
    pub bytes: Bytes,
    /// The first such access.
    pub site: Site,
}

/// By the allocation's slot.
#[derive(Default)]
pub struct Trace(pub BTreeMap<(usize, Usage), Touch>);

impl Trace {
    /// An access of this launch that conflicts with the given one, and the first byte that they share.
    pub fn conflict(
        &self,
        slot: usize,
        usage: Usage,
        range: Range<usize>,
    ) -> Option<(Usage, &Touch, usize)> {
        let mut rivals = Usage::ALL.into_iter().filter(|other| other.conflicts_with(usage));
        rivals.find_map(|other| {
            let touch = self.0.get(&(slot, other))?;
            Some((other, touch, touch.bytes.first_in(range.clone())?))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_set_agrees_with_a_list_of_flags() {
        let mut random = fastrand::Rng::with_seed(14);
        for _ in 0..200 {
            let mut bytes = Bytes::default();
            let mut flags = [false; 600];
            let mut range = || {
                let start = random.usize(..400);
                start..start + random.usize(..200)
            };
            for range in [range(), range(), range()] {
                flags[range.clone()].fill(true);
                bytes.insert(range);
            }
            let asked = range();
            assert_eq!(bytes.first_in(asked.clone()), asked.clone().find(|&at| flags[at]));
            let ranges = bytes.ranges();
            assert!(ranges.windows(2).all(|pair| pair[0].end < pair[1].start));
            assert!(ranges.into_iter().flatten().eq((0..600).filter(|&at| flags[at])));
        }
    }
}
