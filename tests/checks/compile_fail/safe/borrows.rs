//! Uses of memory outside the time for which it is lent.

#![forbid(unsafe_code)]

use ptxkit::prelude::*;
use ptxkit::safe::*;

#[kernel(safe)]
pub fn read_after_a_refill(block: Block<64>, mut tile: Scratch<u32, 1, 64>) {
    let old = tile.share(block, 1);
    tile.share(block, 2); //~ more than once at a time
    old.at(0);
}

#[kernel(safe)]
pub fn shift_in_place(block: Block<64>, mut tile: Scratch<u32, 1, 64>) {
    let old = tile.share(block, 1);
    tile.fill(block, |[_, column]| old.at(column ^ 1)); //~ more than once at a time
}

#[kernel(safe)]
pub fn count_after_the_barrier(block: Block<64>, mut bins: Scratch<u32, 1, 4>) {
    let mut kept = None;
    bins.tally(block, |bins| kept = Some(bins)); //~ escapes outside of closure
    kept.unwrap().add(0, 1);
}

#[kernel(safe)]
pub fn plain_store(block: Block<64>, output: Global<[u32]>) {
    output.at(0).write(block.rank()); //~ requires unsafe
}

type Lasting = &'static [u32];

#[kernel(safe)] //~ lasts for `'static`
pub fn lasting_by_an_alias(_: Block<32>, _input: Lasting) {}

/// A constant of a local's name turns a `let` into a pattern.
pub mod shadowed {
    use super::*;

    #[allow(non_upper_case_globals, dead_code)]
    const launch: () = ();

    #[kernel(safe)] //~ lasts for `'static`
    pub fn lasting_by_a_constant(_: Block<32>, _input: Lasting) {}
}
