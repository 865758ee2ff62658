//! Compiles the files of `cuda/`, and launches their kernels on the simulator.

mod kernel;
mod nvcc;

pub use kernel::Kernel;
pub use nvcc::Source;

/// The same `count` numbers below `bound` on every run.
pub fn noise(count: usize, bound: u32) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..count).map(|_| random.u32(..bound)).collect()
}

/// The sum of the values before each one.
pub fn exclusive_sums(values: &[u32]) -> Vec<u32> {
    values.iter().scan(0, |sum, value| Some(std::mem::replace(sum, *sum + value))).collect()
}
