//! The look-back of a pass: for each tile and digit, one word that is its own tag.
//!
//! There are 256 scans side by side, so a thread looks back alone, and the words are half as wide as
//! those of [`LookBack`](ptxkit::primitives::LookBack).

use ptxkit::prelude::*;

use super::DIGITS;

/// A word is 0 at first, then 1 more than the tile's count, and at last this much more than the
/// position after the tile's keys.
const END_BIAS: u32 = 1 << 16;

/// The nearest tile that knows its position is many tiles back, so a thread reads this many at once.
const WINDOW: usize = 8;

/// The most keys in one sort.
pub const MAX_LEN: usize = (u32::MAX - END_BIAS) as usize;

/// One digit's words.
#[derive(Clone, Copy)]
pub struct Progress {
    own: Global<Atomic<u32, Gpu>>,
    /// The earlier tiles of the same segment.
    earlier: u32,
}

impl Progress {
    #[inline(always)]
    pub fn of(words: Global<[Atomic<u32, Gpu>]>, tile: u32, earlier: u32, digit: u32) -> Self {
        Self { own: words.at(tile as usize * DIGITS + digit as usize % DIGITS), earlier }
    }

    #[inline(always)]
    pub fn publish_count(self, count: u32) {
        if self.earlier != 0 {
            self.own.store(count + 1, Relaxed);
        }
    }

    /// Waits for the position of the tile's first key with this digit, and publishes the position
    /// after its last. `first` is the digit's position in the segment's first tile.
    #[inline(always)]
    pub fn position(self, count: u32, first: impl FnOnce() -> u32) -> u32 {
        let (mut position, mut left) = (0_u32, self.earlier);
        if left == 0 {
            position = first();
        }
        let mut nearest = self.own.as_ptr();
        while left != 0 {
            let words = unroll!(for back in 0..WINDOW {
                let word = nearest.wrapping_add(((back + 1) * DIGITS).wrapping_neg());
                if (back as u32) < left {
                    // SAFETY: it is the same digit's word of an earlier tile.
                    unsafe { Global::from_ptr(word) }.load(Relaxed)
                } else {
                    0
                }
            });
            let (mut is_open, mut passed) = (true, 0);
            unroll!(for back in 0..WINDOW {
                // A segment's first tile publishes no count, so no walk goes past it.
                is_open &= words[back] != 0;
                if is_open {
                    position = position.wrapping_add(words[back] - 1);
                    passed += 1;
                    if words[back] >= END_BIAS {
                        (position, is_open) = (position.wrapping_sub(END_BIAS - 1), false);
                        passed = left;
                    }
                }
            });
            left -= passed;
            nearest = nearest.wrapping_add((passed as usize * DIGITS).wrapping_neg());
        }
        self.own.store(position.wrapping_add(count).wrapping_add(END_BIAS), Relaxed);
        position
    }
}
