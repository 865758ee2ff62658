//! The types of operands.

use std::fmt;

macro_rules! types {
    ($($variant:ident $name:literal $bits:literal,)*) => {
        /// The type of an operand, as PTX names it.
        ///
        /// ```
        /// use ptxkit_alu::Type;
        ///
        /// assert_eq!(Type::from_name("f16x2").map(Type::bits), Some(32));
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Type {
            $(#[doc = concat!("`.", $name, "`")] $variant,)*
        }

        impl Type {
            /// The type with this name, given without the dot.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }

            /// The name, without the dot.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// The width; 1 for a predicate.
            pub const fn bits(self) -> u32 {
                match self {
                    $(Self::$variant => $bits,)*
                }
            }
        }
    };
}

types! {
    Pred "pred" 1,
    B16 "b16" 16,
    B32 "b32" 32,
    B64 "b64" 64,
    U8 "u8" 8,
    U16 "u16" 16,
    U32 "u32" 32,
    U64 "u64" 64,
    S8 "s8" 8,
    S16 "s16" 16,
    S32 "s32" 32,
    S64 "s64" 64,
    U16x2 "u16x2" 32,
    S16x2 "s16x2" 32,
    F16 "f16" 16,
    F16x2 "f16x2" 32,
    Bf16 "bf16" 16,
    Bf16x2 "bf16x2" 32,
    Tf32 "tf32" 32,
    F32 "f32" 32,
    F64 "f64" 64,
    E4m3x2 "e4m3x2" 16,
    E5m2x2 "e5m2x2" 16,
}

impl Type {
    /// Whether this is a signed scalar integer.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::S8 | Self::S16 | Self::S32 | Self::S64)
    }

    /// Ones in the type's bits.
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// Widens the type's bits of `value` to 64: with the sign if it is signed, else with zeros.
    ///
    /// ```
    /// use ptxkit_alu::Type;
    ///
    /// assert_eq!(Type::S8.extend(0x1ff), u64::MAX);
    /// assert_eq!(Type::U8.extend(0x1ff), 0xff);
    /// ```
    pub const fn extend(self, value: u64) -> u64 {
        self.integer().extend(value)
    }

    pub(crate) const fn integer(self) -> Integer {
        Integer::new(self.bits(), self.is_signed())
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// An integer's width and signedness as masks, so that one branch-free loop serves every type.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Integer {
    pub bits: u32,
    pub mask: u64,
    /// The sign bit; zero for an unsigned type.
    pub sign: u64,
}

impl Integer {
    pub const fn new(bits: u32, signed: bool) -> Self {
        Self { bits, mask: u64::MAX >> (64 - bits), sign: (signed as u64) << (bits - 1) }
    }

    pub const fn extend(self, raw: u64) -> u64 {
        ((raw & self.mask) ^ self.sign).wrapping_sub(self.sign)
    }

    /// The number that the low bits of `raw` stand for.
    pub const fn value(self, raw: u64) -> i128 {
        ((raw & self.mask) ^ self.sign) as i128 - self.sign as i128
    }

    /// A key that orders as the values do. It is signed because vector comparisons are.
    pub const fn rank(self, raw: u64) -> i64 {
        ((raw & self.mask) ^ self.sign ^ (1 << 63)) as i64
    }

    pub const fn wrap(self, value: i128) -> u64 {
        value as u64 & self.mask
    }

    pub const fn min(self) -> i128 {
        -(self.sign as i128)
    }

    pub const fn max(self) -> i128 {
        (self.mask - self.sign) as i128
    }

    pub fn saturate(self, value: i128) -> u64 {
        self.wrap(value.clamp(self.min(), self.max()))
    }

    /// Element `index` of a register packed with integers of this type.
    pub const fn element(self, packed: u64, index: u32) -> i128 {
        self.value(packed >> (index * self.bits))
    }
}
