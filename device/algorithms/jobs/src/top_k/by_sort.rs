//! Top-k for any `k`: a stable sort of keys in which ties are equal.

use ptxkit::launch::wait_for_previous_kernel;
use ptxkit::prelude::*;
use ptxkit::safe::Fields;

use super::{Direction, Ranked};
use crate::step::Step;

/// Writes keys that ascend from the best item. It takes any number of blocks.
///
/// # Safety
/// The launch is not a dependent one.
#[derive(Fields)]
pub struct Keys<T: Ranked> {
    pub input: ReadOnly<[T]>,
    pub direction: Direction,
    pub keys: Global<[u32]>,
}

impl<T: Ranked> Step for Keys<T> {
    const THREADS: u32 = 256;

    #[inline(always)]
    unsafe fn run<const N: usize, const RUN: usize>(self) {
        for index in Block::current().grid_stride(self.input.len()) {
            let key = self.direction.key_of(self.direction.facing(self.input.at(index)));
            // SAFETY: each index is one thread's.
            unsafe { self.keys.at(index).write(!key) };
        }
    }
}

/// Copies the start of each sorted row. It takes any number of blocks.
///
/// # Safety
/// `order` is final when the kernel before this one ends.
#[derive(Fields)]
pub struct Take<T: Ranked> {
    pub input: ReadOnly<[T]>,
    pub order: Global<[u32]>,
    pub row_len: u32,
    pub k: u32,
    pub values: Global<[T]>,
    pub indices: Global<[u32]>,
}

impl<T: Ranked> Step for Take<T> {
    const THREADS: u32 = 256;

    #[inline(always)]
    unsafe fn run<const N: usize, const RUN: usize>(self) {
        wait_for_previous_kernel();
        for place in Block::current().grid_stride(self.values.len()).map(|place| place as u32) {
            let start = place / self.k * self.row_len;
            // SAFETY: the launch's promise, and each place is one thread's.
            unsafe {
                let index = self.order.at(start + place % self.k).read();
                self.values.at(place).write(self.input.at(start + index));
                self.indices.at(place).write(index);
            }
        }
    }
}
