//! Buffers as files of little-endian words.

use crate::Kernel;

pub fn to_bytes<'a>(words: impl IntoIterator<Item = &'a u64>) -> Vec<u8> {
    words.into_iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The output of each kernel, if `bytes` is exactly those, one after another.
pub fn outputs_of(kernels: &[Kernel], bytes: &[u8]) -> Option<Vec<Vec<u64>>> {
    let total: usize = kernels.iter().map(Kernel::output_words).sum();
    let mut words = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes);
    let outputs = kernels.iter().map(|kernel| words.by_ref().take(kernel.output_words()).collect());
    (bytes.len() == total * size_of::<u64>()).then(|| outputs.collect())
}
