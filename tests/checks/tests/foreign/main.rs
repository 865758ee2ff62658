//! Runs CUDA C++ on the simulator, so that it is tried on PTX which ptxkit had no hand in.
//!
//! Each module but `harness` holds the models for the file of the same name in `cuda/`.

mod asynchronous;
mod atomics;
mod cub_block;
mod cub_warp;
mod groups;
mod harness;
mod language;
mod math;
mod shuffle;

fn main() {
    ptxkit_test_tools::with_cuda::run(&[
        asynchronous::TESTS,
        atomics::TESTS,
        cub_block::TESTS,
        cub_warp::TESTS,
        groups::TESTS,
        language::TESTS,
        math::TESTS,
        shuffle::TESTS,
    ])
}

/// The rows of threads `0..threads`, end to end, as `write_row` lays them out.
fn rows<T, const N: usize>(threads: usize, row: impl Fn(usize) -> [T; N]) -> Vec<T> {
    (0..threads).flat_map(row).collect()
}

fn sorted(mut values: Vec<u32>) -> Vec<u32> {
    values.sort_unstable();
    values
}
