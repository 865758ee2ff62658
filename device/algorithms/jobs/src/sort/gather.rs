//! Moves values of any size to where a sort has put their positions.

use ptxkit::launch::wait_for_previous_kernel;
use ptxkit::prelude::*;
use ptxkit::safe::Fields;

use crate::segments::Segments;
use crate::step::Step;

/// It takes any number of blocks.
///
/// # Safety
/// `word_bytes` is 1, 2, 4, 8 or 16, and both buffers are aligned to it. Each has `words` words for each
/// position. The positions and the survey are final when the kernel before this one ends.
#[derive(Fields)]
pub struct Gather {
    pub segments: Segments,
    pub positions: Global<[u32]>,
    pub values: ReadOnly<[u8]>,
    pub moved: Global<[u8]>,
    pub word_bytes: u32,
    pub words: usize,
}

impl Gather {
    /// # Safety
    /// As for the step, and a `W` is one word.
    #[inline(always)]
    unsafe fn copy<W: Plain>(&self) {
        let (words, len) = (self.words.max(1), self.positions.len());
        // SAFETY: the caller's promise, and each word is one thread's.
        unsafe {
            let from = Global::<[W]>::from_raw_parts(self.values.as_ptr().cast(), len * words);
            let to = Global::<[W]>::from_raw_parts(self.moved.as_ptr().cast(), len * words);
            for index in Block::current().grid_stride(to.len()) {
                let position = self.positions.at(index / words).read() as usize;
                to.at(index).write(from.at(position * words + index % words).read());
            }
        }
    }
}

impl Step for Gather {
    const THREADS: u32 = 256;

    #[inline(always)]
    unsafe fn run<const N: usize, const RUN: usize>(self) {
        wait_for_previous_kernel();
        // SAFETY: the launch's promise.
        unsafe {
            match self.word_bytes {
                _ if !self.segments.are_sound() => {}
                1 => self.copy::<u8>(),
                2 => self.copy::<u16>(),
                4 => self.copy::<u32>(),
                8 => self.copy::<u64>(),
                _ => self.copy::<Packed<u32>>(),
            }
        }
    }
}
