//! Asynchronous operations.

mod bulk;
mod copy;
mod fence;
mod mbarrier;
mod model;
mod reduce;
mod ring;
mod tensor;
mod tensor_map;

use ptxkit::raw::V4;

use crate::Check;

pub fn all() -> Vec<Check> {
    [
        mbarrier::CHECKS,
        copy::CHECKS,
        bulk::CHECKS,
        reduce::CHECKS,
        tensor::CHECKS,
        tensor_map::CHECKS,
        fence::CHECKS,
        ring::CHECKS,
    ]
    .concat()
}

fn to_chunks(bytes: &[u8]) -> Vec<V4> {
    let words: Vec<u32> =
        bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    words.as_chunks().0.iter().copied().map(V4).collect()
}

fn to_bytes(chunks: &[V4]) -> Vec<u8> {
    chunks.iter().flat_map(|chunk| chunk.0).flat_map(u32::to_le_bytes).collect()
}
