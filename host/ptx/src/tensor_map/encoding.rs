//! The encoding of a tensor map that the launcher writes and the simulator reads.
//! A card's is opaque, and differs.

use super::{TensorMapFields, TensorType};

/// Where a field, or the first of an array of them, lies in the 128 bytes.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct EncodedField {
    offset: usize,
    pub size: usize,
    pub count: usize,
}

impl EncodedField {
    const fn new(offset: usize, size: usize, count: usize) -> Self {
        Self { offset, size, count }
    }

    const MAGIC: Self = Self::new(0, 8, 1);
    pub const ADDRESS: Self = Self::new(8, 8, 1);
    pub const STRIDES: Self = Self::new(16, 8, 4);
    /// An extent of 2³² is kept as 0.
    pub const EXTENTS: Self = Self::new(48, 4, 5);
    pub const BOX_EXTENTS: Self = Self::new(68, 4, 5);
    pub const STEPS: Self = Self::new(88, 4, 5);
    pub const LAST_DIMENSION: Self = Self::new(108, 4, 1);
    pub const ELEMENT: Self = Self::new(112, 1, 1);
    pub const INTERLEAVE: Self = Self::new(113, 1, 1);
    pub const SWIZZLE: Self = Self::new(114, 1, 1);
    pub const FILL: Self = Self::new(115, 1, 1);

    pub fn set(self, bytes: &mut [u8; 128], index: usize, value: u64) {
        bytes[self.offset + index * self.size..][..self.size]
            .copy_from_slice(&value.to_le_bytes()[..self.size]);
    }

    fn get(self, bytes: &[u8; 128], index: usize) -> u64 {
        let mut value = [0; 8];
        value[..self.size].copy_from_slice(&bytes[self.offset + index * self.size..][..self.size]);
        u64::from_le_bytes(value)
    }
}

const MAGIC: u64 = u64::from_le_bytes(*b"sim tmap");

impl TensorMapFields {
    /// The bytes to pass to a simulated kernel, or to put in a buffer.
    pub fn encode(&self) -> [u8; 128] {
        let mut bytes = [0; 128];
        let swizzle = [0, 32, 64, 128].iter().position(|&span| span == self.swizzle);
        for (field, values) in [
            (EncodedField::MAGIC, &[MAGIC][..]),
            (EncodedField::ADDRESS, &[self.address]),
            (EncodedField::STRIDES, &self.strides),
            (EncodedField::EXTENTS, &self.extents),
            (EncodedField::BOX_EXTENTS, &self.box_extents.map(u64::from)),
            (EncodedField::STEPS, &self.steps.map(u64::from)),
            (EncodedField::LAST_DIMENSION, &[self.rank.wrapping_sub(1).into()]),
            (EncodedField::ELEMENT, &[self.element as u64]),
            (EncodedField::SWIZZLE, &[swizzle.map_or(u64::MAX, |mode| mode as u64)]),
            (EncodedField::FILL, &[self.fills_with_nan.into()]),
        ] {
            values
                .iter()
                .enumerate()
                .for_each(|(index, &value)| field.set(&mut bytes, index, value));
        }
        bytes
    }

    /// Reads back what [`encode`](Self::encode) wrote.
    ///
    /// # Errors
    /// Names the rule of the hardware that the map breaks.
    pub fn decode(bytes: &[u8; 128]) -> Result<Self, &'static str> {
        let get = |field: EncodedField, index: usize| field.get(bytes, index);
        // A kernel may make a map of its own out of zeros.
        if ![MAGIC, 0].contains(&get(EncodedField::MAGIC, 0)) || *bytes == [0; 128] {
            return Err("these bytes were not encoded for the simulator");
        }
        if get(EncodedField::INTERLEAVE, 0) != 0 {
            return Err("it is interleaved, which the simulator does not model");
        }
        let element = TensorType::numbered(get(EncodedField::ELEMENT, 0) as u8);
        let swizzle = [0, 32, 64, 128].get(get(EncodedField::SWIZZLE, 0) as usize);
        let map = Self {
            element: element.ok_or("the simulator does not model its elements' type")?,
            address: get(EncodedField::ADDRESS, 0),
            rank: (get(EncodedField::LAST_DIMENSION, 0) as u32).saturating_add(1),
            extents: std::array::from_fn(|index| {
                u64::from((get(EncodedField::EXTENTS, index) as u32).wrapping_sub(1)) + 1
            }),
            strides: std::array::from_fn(|index| get(EncodedField::STRIDES, index)),
            box_extents: std::array::from_fn(|index| get(EncodedField::BOX_EXTENTS, index) as u32),
            steps: std::array::from_fn(|index| get(EncodedField::STEPS, index) as u32),
            swizzle: *swizzle.ok_or("its swizzle must be none, or of 32, 64 or 128 bytes")?,
            fills_with_nan: get(EncodedField::FILL, 0) != 0,
        };
        map.broken_rule().map_or(Ok(map), Err)
    }
}
