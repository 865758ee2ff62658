//! A race that the compiler refuses.
//!
//! `share` writes a `Scratch`, waits for the block, and lends the items to read. This kernel writes the tile
//! again while it still reads the first contents, so a quick thread would overwrite what a slow one has yet
//! to read. In CUDA C++ that compiles, and is usually right.
//!
//! ```compile_fail,E0499
//! # use ptxkit::{prelude::*, safe::*};
//! #[kernel(safe)]
//! pub fn mirror_sums(block: Block<64>, mut output: Out<u32>, mut tile: Scratch<u32, 1, 64>) {
//!     let ranks = tile.share(block, block.rank());
//!     let squares = tile.share(block, block.rank().pow(2));
//!     output.fill(block, |_| ranks.at(63 - block.rank()) + squares.at(63 - block.rank()));
//! }
//! ```
//!
//! Here it is the error "cannot borrow `tile` as mutable more than once at a time". The cure is to finish
//! reading first, and the second `share` then waits until every thread has.

#![forbid(unsafe_code)]

use ptxkit::prelude::*;
use ptxkit::safe::{Out, Scratch};

/// Gives each thread the rank of its mirror image, plus the square of that.
#[kernel(safe)]
pub fn mirror_sums(block: Block<64>, mut output: Out<u32>, mut tile: Scratch<u32, 1, 64>) {
    let rank = tile.share(block, block.rank()).at(63 - block.rank());
    let square = tile.share(block, block.rank().pow(2)).at(63 - block.rank());
    output.fill(block, |_| rank + square);
}
