//! Memory of the host that kernels can reach. A launch copies the pages that it touches, and gives back the
//! bytes that it has changed.

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::RefUnwindSafe;

use super::Region;

const PAGE: usize = 64 << 10;

/// The memory of the program that launches kernels.
#[doc(hidden)]
pub trait HostMemory: Send + Sync + RefUnwindSafe {
    /// Fills `bytes` from there.
    fn read(&self, address: u64, bytes: &mut [u8]);
    /// Stores them there.
    fn write(&self, address: u64, bytes: &[u8]);
}

/// The pages of one allocation that this launch has read, as they were then, by their offsets.
#[derive(Clone, Default)]
pub struct Pages(BTreeMap<usize, Vec<u8>>);

impl Pages {
    pub fn fetch(
        &mut self,
        range: Range<usize>,
        region: &mut Region,
        address: u64,
        host: &dyn HostMemory,
    ) {
        for start in (range.start / PAGE * PAGE..range.end).step_by(PAGE) {
            self.0.entry(start).or_insert_with(|| {
                let page = region.define(start..region.len().min(start + PAGE));
                host.read(address + start as u64, page);
                page.to_vec()
            });
        }
    }

    /// The program may have written to the other bytes meanwhile.
    pub fn give_back(&mut self, region: &Region, address: u64, host: &dyn HostMemory) {
        for (start, old) in std::mem::take(&mut self.0) {
            let new = region.bytes(start..start + old.len());
            let mut end = 0;
            while let Some(first) = (end..old.len()).find(|&at| old[at] != new[at]) {
                end = (first..old.len()).find(|&at| old[at] == new[at]).unwrap_or(old.len());
                host.write(address + (start + first) as u64, &new[first..end]);
            }
        }
    }
}
