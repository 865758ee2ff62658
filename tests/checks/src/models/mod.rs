//! One module for each family: its checks, and the model that they compare with.

mod algorithms;
mod asynchronous;
mod atomics;
mod attention;
mod barrier;
mod bits;
mod blocks;
mod cache;
mod cluster;
mod collectives;
mod control;
mod debug_panics;
mod discard;
mod drill;
mod everyday;
mod fence;
mod formatting;
mod gemm;
mod language;
mod launch;
mod load;
mod matrix;
mod memory;
mod numbers;
mod registers;
mod safe;
mod shuffle;
mod streams;
mod vote;

use crate::Check;

/// Every check, in the order that they run.
pub fn all() -> Vec<Check> {
    [
        shuffle::raw::CHECKS,
        shuffle::CHECKS,
        vote::CHECKS,
        registers::lanes::CHECKS,
        bits::CHECKS,
        barrier::CHECKS,
        memory::CHECKS,
        fence::CHECKS,
        discard::CHECKS,
        cluster::CHECKS,
        &streams::all(),
        &atomics::all(),
        &collectives::all(),
        &numbers::all(),
        registers::special::CHECKS,
        cache::CHECKS,
        &asynchronous::all(),
        control::CHECKS,
        &matrix::all(),
        &everyday::all(),
        safe::results::CHECKS,
        safe::launch::CHECKS,
        &blocks::all(),
        &algorithms::all(),
        &gemm::all(),
        &attention::all(),
        formatting::CHECKS,
        language::CHECKS,
        &load::all(),
        // Some of these end their process's use of the card.
        launch::CHECKS,
        debug_panics::CHECKS,
    ]
    .concat()
}

/// Checks that fail on purpose.
pub fn drills() -> Vec<Check> {
    drill::CHECKS.to_vec()
}
