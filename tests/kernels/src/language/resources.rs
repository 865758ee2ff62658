//! Parameters of unusual kinds.

use ptxkit::prelude::*;

#[kernel]
pub fn large_argument(block: Block<32>, table: [u32; 2048], out: Global<[u32]>) {
    unsafe { out.at(block.rank()).write(table[64 * block.rank() as usize + 63]) }
}

#[kernel]
pub fn conditional_parameters(
    _block: Block<1>,
    #[cfg(false)] absent: Global<u32>,
    #[cfg(true)]
    #[cfg(not(false))]
    present: u32,
    #[cfg(true)]
    #[cfg(false)]
    also_absent: u64,
    out: Global<u32>,
) {
    unsafe { out.write(present + 1) }
}
