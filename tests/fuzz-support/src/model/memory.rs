//! Global and shared memory, which are both the host's own.

use std::panic::Location;

use crate::model::launch;

/// Memory that other threads may also reach.
#[derive(Debug)]
pub struct Global<T: ?Sized>(*mut T);

/// The same, for the threads of one block.
pub type Shared<T> = Global<T>;

// SAFETY: each access is `unsafe`, and its caller promises that it does not race.
unsafe impl<T: ?Sized> Sync for Global<T> {}

impl<T: ?Sized> Clone for Global<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Global<T> {}

impl<T> Global<[T]> {
    pub(crate) fn new(items: *mut [T]) -> Self {
        Self(items)
    }

    /// The item at `index`.
    pub fn at(self, index: usize) -> Global<T> {
        assert!(index < self.0.len(), "index out of bounds");
        Global(self.0.cast::<T>().wrapping_add(index))
    }
}

impl<T, const N: usize> Global<[T; N]> {
    /// The item at `index`.
    pub fn at(self, index: u32) -> Global<T> {
        Global::new(self.0).at(index as usize)
    }
}

impl<T: Copy> Global<T> {
    /// The model needs no second kind of pointer.
    pub fn as_ptr(self) -> Self {
        self
    }

    /// The address.
    pub fn get(self) -> *mut T {
        self.0
    }

    /// # Safety
    /// No write races with this read.
    pub unsafe fn read(self) -> T {
        // SAFETY: the memory outlives the kernel; the rest is the caller's promise.
        unsafe { self.0.read() }
    }

    /// # Safety
    /// No access races with this write.
    pub unsafe fn write(self, value: T) {
        // SAFETY: as in `read`.
        unsafe { self.0.write(value) }
    }
}

/// The block's array for this place in the source.
#[track_caller]
pub fn shared_at_caller<const N: usize>() -> Shared<[u32; N]> {
    let common = launch::current().common;
    let mut variables = common.variables.lock().unwrap();
    Global(variables.entry(Location::caller()).or_insert_with(|| vec![0; N]).as_mut_ptr().cast())
}

/// Declares an array of `u32` in shared memory.
#[macro_export]
macro_rules! shared {
    ([u32; $len:expr]) => {
        $crate::shared_at_caller::<{ $len }>()
    };
}
