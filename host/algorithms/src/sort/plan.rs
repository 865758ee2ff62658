//! The sizes of one sort.

use std::marker::PhantomData;

use ptxkit::mem::Plain;
use ptxkit_jobs::Bits;
use ptxkit_jobs::sort::{CLASSES, COUNTS, DIGITS, Lists, Pass, Short, Tile};
use ptxkit_jobs::step::Step;

use crate::Split;

pub(crate) struct Plan<'a, B, V> {
    pub len: usize,
    pub split: Split<'a>,
    pub layout: Lists,
    /// The most long segments that there can be, and the most tiles of them.
    pub long: usize,
    pub tiles: usize,
    types: PhantomData<(B, V)>,
}

impl<'a, B: Bits, V: Plain> Plan<'a, B, V> {
    /// Whether an instance can move such values with their keys.
    pub const CAN_CARRY: bool = matches!(size_of::<V>(), 1..=ptxkit_jobs::sort::MAX_VALUE_BYTES);
    pub const MAX_SHORT_LEN: usize = Short::<B, V>::THREADS as usize * Short::<B, V>::RUNS;
    /// How many tiles each pass has claimed, and then the counts of the classes.
    pub const HEAD_WORDS: usize = (size_of::<B>() + COUNTS).next_multiple_of(2);

    pub fn new(len: usize, split: Split<'a>) -> Self {
        let (count, tile) = (split.parts(len), Pass::<B, V>::TILE);
        let (long, tiles) = match split.row_len(len) {
            Some(row_len) if row_len <= Self::MAX_SHORT_LEN => (0, 0),
            Some(row_len) => (count, count * row_len.div_ceil(tile)),
            None => {
                let long = count.min(len / (Self::MAX_SHORT_LEN + 1));
                (long, long + len / tile)
            }
        };
        Self {
            len,
            split,
            layout: Lists::new(Short::<B, V>::RUNS, count, len),
            long,
            tiles,
            types: PhantomData,
        }
    }

    pub fn has_offsets(&self) -> bool {
        self.split.row_len(self.len).is_none()
    }

    /// The bytes of the counters, of the survey, the lists and the table of tiles, of this pass's progress and
    /// the next's, and of the spare keys and values.
    pub fn part_bytes(&self) -> [usize; 8] {
        let with_offsets = usize::from(self.has_offsets());
        let spare = if self.long > 0 && size_of::<B>() > 1 { self.len } else { 0 };
        let counters =
            Self::HEAD_WORDS.saturating_add(self.long.saturating_mul(size_of::<B>() * DIGITS));
        [
            (counters, 4),
            (self.split.survey_words(self.len, usize::MAX), 8),
            (with_offsets * self.layout.start(CLASSES), 4),
            (with_offsets * self.tiles, size_of::<Tile>()),
            (self.tiles, 4 * DIGITS),
            (self.tiles, 4 * DIGITS),
            (spare, size_of::<B>()),
            (spare, size_of::<V>()),
        ]
        .map(|(len, bytes)| len.saturating_mul(bytes))
    }
}
