//! What a tensor map says, whichever device it is encoded for.

mod encoding;

pub use encoding::EncodedField;

/// The type of a tensor's elements, numbered as `tensormap.replace` numbers them.
///
/// ```
/// use ptxkit_ptx::TensorType;
///
/// assert_eq!(TensorType::Bf16.size(), 2);
/// assert!(!TensorType::S32.is_float());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is named after its PTX type")]
pub enum TensorType {
    U8,
    U16,
    U32,
    S32,
    U64,
    S64,
    F16,
    F32,
    F32Ftz,
    F64,
    Bf16,
}

impl TensorType {
    fn numbered(number: u8) -> Option<Self> {
        use TensorType::*;
        [U8, U16, U32, S32, U64, S64, F16, F32, F32Ftz, F64, Bf16].get(usize::from(number)).copied()
    }

    /// The bytes of one element.
    pub fn size(self) -> u32 {
        match self {
            Self::U8 => 1,
            Self::U16 | Self::F16 | Self::Bf16 => 2,
            Self::U32 | Self::S32 | Self::F32 | Self::F32Ftz => 4,
            Self::U64 | Self::S64 | Self::F64 => 8,
        }
    }

    /// Whether it has a NaN.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F32Ftz | Self::F64 | Self::Bf16)
    }
}

/// A tensor map in tile mode, with the fields of `cuTensorMapEncodeTiled`. Dimension 0 is the
/// innermost. Its rules are checked when a copy uses it.
///
/// ```
/// use ptxkit_ptx::{TensorMapFields, TensorType};
///
/// // A vector of 1000 `f32`, copied 64 at a time.
/// let mut map = TensorMapFields::new(TensorType::F32, 0x1000);
/// map.extents[0] = 1000;
/// map.box_extents[0] = 64;
/// assert_eq!(TensorMapFields::decode(&map.encode()), Ok(map));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TensorMapFields {
    /// The elements' type.
    pub element: TensorType,
    /// Where the tensor starts.
    pub address: u64,
    /// The number of dimensions.
    pub rank: u32,
    /// The tensor's elements along each dimension.
    pub extents: [u64; 5],
    /// The bytes between neighbours along the dimensions from 1 on.
    pub strides: [u64; 4],
    /// How many elements a box spans along each dimension.
    pub box_extents: [u32; 5],
    /// A copy takes one element in this many along each dimension.
    pub steps: [u32; 5],
    /// 0, 32, 64 or 128 bytes.
    pub swizzle: u32,
    /// Whether a load gives NaN outside the tensor, rather than zero.
    pub fills_with_nan: bool,
}

impl TensorMapFields {
    /// A tensor of one element, whose other fields are still to be set.
    pub fn new(element: TensorType, address: u64) -> Self {
        Self {
            element,
            address,
            rank: 1,
            extents: [1; 5],
            strides: [0; 4],
            box_extents: [1; 5],
            steps: [1; 5],
            swizzle: 0,
            fills_with_nan: false,
        }
    }

    fn broken_rule(&self) -> Option<&'static str> {
        let rank = self.rank as usize;
        if rank > 5 {
            return Some("its rank must be 1 to 5");
        }
        let row = self.box_extents[0].saturating_mul(self.element.size());
        let rules = [
            (self.address.is_multiple_of(16), "its tensor must start at a multiple of 16 bytes"),
            (
                self.strides[..rank - 1].iter().all(|&stride| stride % 16 == 0 && stride < 1 << 40),
                "its strides must be multiples of 16 bytes below 2^40",
            ),
            (
                self.box_extents[..rank].iter().all(|extent| (1..=256).contains(extent)),
                "its box must span 1 to 256 elements along each dimension",
            ),
            (
                self.steps[..rank].iter().all(|step| (1..=8).contains(step)) && self.steps[0] == 1,
                "its element strides must be 1 to 8, and the first 1",
            ),
            (row.is_multiple_of(16), "its box's rows must be a multiple of 16 bytes"),
            (
                self.swizzle == 0 || row == self.swizzle,
                "its box's rows must be as long as its swizzle",
            ),
            (self.element.is_float() || !self.fills_with_nan, "only floats can be filled with NaN"),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map(|(_, rule)| rule)
    }
}
