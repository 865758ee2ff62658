//! One lane's access to a run of bytes of any length.

use std::ops::Range;

use super::access::{Batch, Footprint, Home, Request};
use super::executor::Executor;
use super::flow::Checked;
use crate::decode::AddressSpace;
use crate::race::Effect;

/// Valid bytes of one region.
#[derive(Clone, Copy)]
pub struct Span {
    pub home: Home,
    pub start: usize,
    pub len: usize,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start..self.start + self.len
    }

    pub fn batch(self, lane: usize) -> Batch {
        Batch { home: self.home, lanes: 1 << lane, offsets: [self.start as u32; 32] }
    }
}

impl Executor<'_> {
    /// Checks an access of `bytes` at a multiple of `align`.
    pub fn span(
        &mut self,
        space: AddressSpace,
        address: u64,
        (bytes, align): (u32, u32),
        effect: Effect,
        lane: usize,
    ) -> Checked<Span> {
        let request = Request { space, address, lane, footprint: Footprint { bytes, effect } };
        let place = self.check(request, align)?;
        let span = Span { home: place.home, start: place.offset as usize, len: bytes as usize };
        if let Home::Global { slot } = span.home {
            self.device.memory.fetch(slot, span.range());
        }
        Ok(span)
    }
}
