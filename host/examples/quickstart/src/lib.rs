//! The code that launches the kernel.

#![forbid(unsafe_code)]

use ptxkit_host::{Device, Error, Kernels};
use quickstart_kernels as kernels;

/// What `build.rs` made of the kernel crate.
pub const KERNELS: Kernels = ptxkit_host::include_kernels!("quickstart-kernels");

/// The wrapping sum of each run of 256 values.
pub fn block_sums(device: &Device, values: &[u32]) -> Result<Vec<u32>, Error> {
    let module = device.load(&KERNELS)?;
    let input = device.upload(values)?;
    let mut sums = device.alloc(values.len().div_ceil(kernels::THREADS as usize))?;
    module.run(kernels::block_sums, (&input, &mut sums))?;
    sums.to_vec()
}
