//! The inputs of the cases, and their names.

use anyhow::Result;
use ptxkit::mem::Plain;
use ptxkit_host::Buffer;

use super::{Stream, Suite};
use crate::bench::peer;

/// `fill_items` in `algorithms.cu` knows these by their numbers.
#[derive(Clone, Copy, PartialEq)]
pub enum Data {
    /// Any bits, or normally distributed floats.
    Random,
    Sorted,
    Reversed,
    /// The `and` of three random words. As floats, they have no exponent of all ones.
    Skewed,
    Equal,
}

impl Data {
    pub const ALL: [Self; 5] =
        [Self::Random, Self::Sorted, Self::Reversed, Self::Skewed, Self::Equal];

    pub fn suffix(self) -> &'static str {
        ["", "-sorted", "-reversed", "-skewed", "-equal"][self as usize]
    }
}

/// A length as a case's name has it.
pub fn size(len: usize) -> String {
    if len.is_power_of_two() { format!("2^{}", len.ilog2()) } else { len.to_string() }
}

pub trait Item: Plain {
    const IS_FLOAT: bool = false;
}

impl Item for u8 {}
impl Item for u32 {}
impl Item for i32 {}
impl Item for u64 {}
impl Item for f32 {
    const IS_FLOAT: bool = true;
}

impl Suite<'_> {
    pub fn items<T: Item>(&self, len: usize, data: Data) -> Result<Buffer<T>> {
        let items = self.bench.device.alloc(len)?;
        let (bytes, stream) = (size_of::<T>() as u32, self.bench.stream());
        // SAFETY: the buffer has this length.
        unsafe {
            peer!(self.peers, items(
                items.address() => u64, len as u32 => u32, bytes => u32, T::IS_FLOAT => bool, data as u32 => u32,
                stream => Stream
            ))
        }?;
        Ok(items)
    }
}
