//! Which block sorts what. Short segments are listed by the size of their teams, and long ones cut into tiles.

use ptxkit::launch::{start_next_kernel, wait_for_previous_kernel};
use ptxkit::prelude::*;
use ptxkit::safe::Fields;

use crate::segments::Segments;
use crate::step::{Step, no_items};

/// A short segment's class is the base-2 logarithm of the threads that sort it.
pub const CLASSES: u32 = 10;
/// The segments of each class, then the long segments, and then their tiles.
pub const COUNTS: usize = CLASSES as usize + 2;
const TILES: usize = COUNTS - 1;

/// A tile of a long segment.
#[derive(Clone, Copy, Plain)]
#[repr(C, align(16))]
pub struct Tile {
    /// The segment's number among the long ones, its first key, and its length.
    pub(super) segment: u32,
    pub(super) start: u32,
    pub(super) len: u32,
    /// The tiles of the segment before this one.
    pub(super) index: u32,
}

/// The tiles of a segment have consecutive numbers.
#[derive(Clone, Copy, Fields)]
pub struct Tiles {
    pub rows: u32,
    pub row_len: u32,
    /// Both are empty for rows, and else [`Classify`] fills them.
    pub table: Global<[Tile]>,
    pub counts: Global<[u32]>,
}

impl Tiles {
    #[inline(always)]
    pub fn whole(len: usize) -> Self {
        Self { rows: 1, row_len: len as u32, table: no_items(), counts: no_items() }
    }

    /// # Safety
    /// The table is final.
    #[inline(always)]
    pub(super) unsafe fn count(self, tile_len: u32) -> u32 {
        match self.counts.get(TILES) {
            // SAFETY: the caller's promise.
            Some(count) => unsafe { count.read() },
            None => self.rows * self.row_len.div_ceil(tile_len),
        }
    }

    /// # Safety
    /// The table is final, and `number` is below the count.
    #[inline(always)]
    pub(super) unsafe fn get(self, number: u32, tile_len: u32) -> Tile {
        if let Some(tile) = self.table.get(number) {
            // SAFETY: the caller's promise.
            return unsafe { tile.read() };
        }
        let per_row = self.row_len.div_ceil(tile_len).max(1);
        let segment = if self.rows == 1 { 0 } else { number / per_row };
        Tile {
            segment,
            start: segment * self.row_len,
            len: self.row_len,
            index: number - segment * per_row,
        }
    }
}

/// Where the lists of the classes lie in one buffer.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Lists {
    /// The keys of one thread.
    own: usize,
    segments: usize,
    /// The most segments that can need two threads or more.
    stride: usize,
}

impl Lists {
    pub fn new(own: usize, segments: usize, len: usize) -> Self {
        Self { own, segments, stride: segments.min(len / (own + 1)) }
    }

    /// That of [`CLASSES`] is the length of the buffer.
    #[inline(always)]
    pub fn start(self, class: u32) -> usize {
        class.checked_sub(1).map_or(0, |lower| self.segments + lower as usize * self.stride)
    }

    /// A long segment has the class [`CLASSES`].
    #[inline(always)]
    pub fn class(self, len: u32) -> u32 {
        (len.saturating_sub(1) / (self.own as u32).max(1))
            .checked_ilog2()
            .map_or(0, |log| log + 1)
            .min(CLASSES)
    }
}

/// It takes a thread for each segment. After bad offsets, it leaves all counts at 0.
///
/// # Safety
/// The survey has ended, and `counts` is zero, when the kernel before this one ends.
#[derive(Fields)]
pub struct Classify {
    pub segments: Segments,
    pub layout: Lists,
    pub tile_len: u32,
    pub counts: Global<[Atomic<u32, Gpu>]>,
    pub lists: Global<[u32]>,
    pub table: Global<[Tile]>,
}

impl Step for Classify {
    const THREADS: u32 = 256;

    #[inline(always)]
    unsafe fn run<const N: usize, const RUN: usize>(self) {
        wait_for_previous_kernel();
        start_next_kernel();
        // SAFETY: the launch's promise, and each thread writes the places that it has reserved.
        unsafe {
            let block = Block::<{ Self::THREADS }>::new_unchecked();
            let number = block.global_index();
            let exists = number < self.segments.count && self.segments.are_sound();
            let range = if exists { self.segments.range(number) } else { 0..0 };
            let (start, len) = (range.start as u32, range.len() as u32);
            let Some(lanes) = block.warp().filter(len != 0) else { return };
            let class = self.layout.class(len);
            let place: u32 = lanes.partition_by(class).reserve_one(self.counts.at(class));
            if class < CLASSES {
                return self
                    .lists
                    .at(self.layout.start(class) + place as usize)
                    .write(number as u32);
            }
            let tiles = len.div_ceil(self.tile_len);
            let first = self.counts.at(TILES).fetch_add(tiles, Relaxed);
            for index in 0..tiles {
                self.table.at(first + index).write(Tile { segment: place, start, len, index });
            }
        }
    }
}
