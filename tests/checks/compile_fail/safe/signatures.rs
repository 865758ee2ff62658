//! Parameters and traits through which threads could race.

#![forbid(unsafe_code)]

use ptxkit::prelude::*;
use ptxkit::safe::*;

#[kernel(safe)]
pub fn no_block(_output: Out<u32>) {} //~ add a parameter such as `block: Block<256>`

#[kernel(safe)]
pub fn any_shape(_: Block, _output: Out<u32>) {} //~ write a size

#[kernel(safe)]
pub unsafe fn with_conditions(_: Block<32>) {} //~ remove `unsafe`, or remove `safe`

#[kernel(safe)]
pub fn lasting_input(_: Block<32>, _input: &'static [u32]) {} //~ remove this lifetime

#[kernel(safe)]
pub fn block_atomics(_: Block<32>, _count: Global<Atomic<u32, Cta>>) {} //~ the scope `Gpu` or `Sys`

#[kernel(safe)]
pub fn cluster(_: Block<32>, _: Cluster<2>) {} //~ the barriers of a cluster

#[kernel(safe)]
pub fn mutable_slice(_: Block<32>, _output: &mut [u32]) {} //~ take an `Out<T>`

#[derive(Fields)] //~ cannot be a field
pub struct WithReference {
    pub input: &'static [u32],
}

#[derive(Clone, Copy, Debug)]
pub struct Shifty;

impl ptxkit::mem::Index for Shifty { //~ is not satisfied
    fn widen(self) -> usize {
        ptxkit::raw::clock() as usize
    }

    fn distance_to(self, _: Self) -> usize {
        0
    }
}

impl Group for Shifty {} //~ is not satisfied

#[kernel(safe)]
pub fn copied_output(_: Block<32>, output: Out<u32>) {
    let _second = output.clone(); //~ no method named `clone`
}

#[kernel(safe)]
pub fn shuffled_view(block: Block<32>, mut tile: Scratch<u32, 1, 32>) {
    block.warp().shuffle(tile.share(block, 1), 0); //~ cannot be shuffled
}

#[derive(Fields)]
pub struct Forged {
    pub input: Option<ReadOnly<[u32]>>,
}

/// The host would pass these words as an address and a length.
impl ptxkit::launch::ByValue for Forged { //~ cannot be passed by value
    type Plain = [u64; 2];

    fn into_plain(self) -> [u64; 2] {
        [8, u64::MAX]
    }
}
