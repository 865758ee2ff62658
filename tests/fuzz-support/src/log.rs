//! Where a thread leaves its results.

use crate::bits::{Bits, absorb};

/// One thread's words of the output, which start as 0.
#[derive(Clone, Copy, Debug)]
pub struct Log(*mut u64);

impl Log {
    /// The words from `first` on.
    ///
    /// # Safety
    /// Each word that the log is asked to write exists, and no other thread touches it.
    #[inline(always)]
    pub unsafe fn new(first: *mut u64) -> Self {
        Self(first)
    }

    /// Stores a value from the word `slot` on.
    #[inline(always)]
    pub fn set<T: Bits>(self, slot: usize, value: T) {
        let bits = value.to_wide();
        // SAFETY: the promise of `new`.
        unsafe {
            *self.0.add(slot) = bits as u64;
            if size_of::<T>() > 8 {
                *self.0.add(slot + 1) = (bits >> 64) as u64;
            }
        }
    }

    /// Adds a value to the digest in the word `slot`, for code that may run many times or never.
    #[inline(always)]
    pub fn mix(self, slot: usize, value: u32) {
        // The bit above the value tells a 0 from no call.
        let word = 1 << 32 | u64::from(value);
        // SAFETY: the promise of `new`.
        unsafe { *self.0.add(slot) = absorb(*self.0.add(slot), word) }
    }
}

/// Gives its slot and value to [`Log::mix`] when it is dropped.
#[derive(Debug)]
pub struct Guard(pub Log, pub usize, pub u32);

impl Drop for Guard {
    #[inline]
    fn drop(&mut self) {
        self.0.mix(self.1, self.2);
    }
}
