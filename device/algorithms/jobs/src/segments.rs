//! How a job's items are split: into rows of one length, or at offsets in device memory.

use core::ops::Range;

use ptxkit::launch::{start_next_kernel, wait_for_previous_kernel};
use ptxkit::prelude::*;
use ptxkit::safe::Fields;

use crate::step::{Step, no_constants, no_items};

/// A whole buffer is one row.
#[derive(Clone, Copy, Fields)]
pub struct Segments {
    /// The items in all segments together.
    pub len: usize,
    pub count: usize,
    pub row_len: usize,
    /// If there are offsets, one of these has `count + 1` of them.
    pub narrow: ReadOnly<[u32]>,
    pub wide: ReadOnly<[u64]>,
    /// Empty for rows. Else [`Survey`] leaves a 1 in the first word if the offsets are bad, and after that
    /// the segment in which each tile starts, and that of the last item.
    pub survey: Global<[u64]>,
}

impl Segments {
    #[inline(always)]
    pub fn whole(len: usize) -> Self {
        Self {
            len,
            count: 1,
            row_len: len,
            narrow: no_constants(),
            wide: no_constants(),
            survey: no_items(),
        }
    }

    #[inline(always)]
    pub(crate) fn are_rows(self) -> bool {
        self.survey.is_empty()
    }

    /// Whether the offsets may be followed.
    ///
    /// # Safety
    /// The survey has ended.
    #[inline(always)]
    pub(crate) unsafe fn are_sound(self) -> bool {
        // SAFETY: the caller's promise.
        self.survey.get(0).is_none_or(|verdict| unsafe { verdict.read() } == 0)
    }

    #[inline(always)]
    fn offset(self, segment: usize) -> usize {
        match self.narrow.get(segment) {
            Some(offset) => offset as usize,
            None => self.wide.get(segment).unwrap_or(0) as usize,
        }
    }

    #[inline(always)]
    pub(crate) fn range(self, segment: usize) -> Range<usize> {
        match self.are_rows() {
            true => segment * self.row_len..(segment + 1) * self.row_len,
            false => self.offset(segment)..self.offset(segment + 1),
        }
    }

    /// The last of these segments that starts at or before `index`. With bad offsets, it is any of them.
    #[inline(always)]
    fn search(self, index: usize, mut first: usize, mut last: usize) -> usize {
        while first < last {
            let middle = last - (last - first) / 2;
            (first, last) =
                if self.offset(middle) <= index { (middle, last) } else { (first, middle - 1) };
        }
        first
    }

    /// The segments of the tile that begins with the item `start`.
    ///
    /// # Safety
    /// The survey was for such tiles, and has ended.
    #[inline(always)]
    pub(crate) unsafe fn of_tile(self, tile: u32, start: usize) -> Window {
        // SAFETY: the caller's promise.
        let first_of = |tile: usize| unsafe { self.survey.at(1 + tile).read() } as usize;
        let (first, last) = match self.are_rows() {
            true => (start / self.row_len.max(1), 0),
            false => (first_of(tile as usize), first_of(tile as usize + 1)),
        };
        Window { segments: self, first, last }
    }
}

/// The segments that one tile touches.
#[derive(Clone, Copy)]
pub(crate) struct Window {
    segments: Segments,
    first: usize,
    last: usize,
}

impl Window {
    /// For `len` items of the tile from `first` on: where the segment of the first begins, and a bit for each
    /// that begins one.
    #[inline(always)]
    pub fn heads(self, first: usize, len: usize) -> (usize, u32) {
        let (mut index, mut origin, mut heads) = (first, first, 0);
        while index < self.segments.len.min(first + len) {
            let segment = self.around(index);
            heads |= u32::from(segment.start == index) << (index - first);
            (index, origin) = (segment.end, origin.min(segment.start));
        }
        (origin, heads)
    }

    /// The items of the segment that has this item of the tile.
    #[inline(always)]
    pub fn around(self, index: usize) -> Range<usize> {
        let Self { segments, first, last } = self;
        if !segments.are_rows() {
            return segments.range(segments.search(index, first, last));
        }
        // Less than a tile lies beyond the first row, so this division is short.
        let beyond = index.checked_sub(segments.range(first).end);
        let row_len = segments.row_len.clamp(1, u32::MAX as usize) as u32;
        segments.range(first + beyond.map_or(0, |beyond| (1 + beyond as u32 / row_len) as usize))
    }
}

/// Checks the offsets, and finds where tiles start. It takes a thread for each offset, and for each word of
/// the survey.
///
/// # Safety
/// There is a segment, and the kernel before this one zeroes the survey's first word.
#[derive(Fields)]
pub struct Survey {
    pub segments: Segments,
    pub tile_len: usize,
    /// It becomes 1 if the offsets are bad.
    pub status: Global<Atomic<u32, Sys>>,
}

impl Step for Survey {
    const THREADS: u32 = 256;

    #[inline(always)]
    unsafe fn run<const N: usize, const RUN: usize>(self) {
        let (segments, index) = (self.segments, Block::current().global_index());
        let offset = segments.offset(index);
        let is_bad = match index {
            0 if offset != 0 => true,
            _ if index < segments.count => offset > segments.offset(index + 1),
            _ => index == segments.count && offset != segments.len,
        };
        wait_for_previous_kernel();
        start_next_kernel();
        // SAFETY: this kernel touches the verdict only as an atomic, and each thread has a word of its own.
        unsafe {
            let verdict =
                Global::<Atomic<u64, Gpu>>::from_ptr(segments.survey.at(0).as_ptr().cast());
            // One thread is enough for the slow write to the host.
            if is_bad && verdict.swap(1, Relaxed) == 0 {
                self.status.store(1, Relaxed);
            }
            if let Some(word) = segments.survey.get(1 + index) {
                let item = index.saturating_mul(self.tile_len).min(segments.len.saturating_sub(1));
                word.write(segments.search(item, 0, segments.count - 1) as u64);
            }
        }
    }
}
