//! Two tokens would give an item two owners.

#![forbid(unsafe_code)]

use ptxkit::prelude::*;
use ptxkit::safe::*;

//@ error: two tokens with different shapes
#[kernel(safe)]
pub fn two_shapes(small: Block<32>, large: Block<64>, mut output: Out<u32>) {
    output.fill(small, |_| 1);
    output.fill(large, |_| 2);
}
