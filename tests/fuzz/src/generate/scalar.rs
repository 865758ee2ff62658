//! The types of a kernel's values.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Unsigned,
    Signed,
    Float,
    Bool,
    Char,
}

/// A primitive type. It displays as its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    name: &'static str,
    pub kind: Kind,
    pub bits: u32,
}

macro_rules! scalars {
    ($($kind:ident: $($constant:ident $name:ident $bits:literal),*;)*) => {
        $($(pub const $constant: Scalar =
            Scalar { name: stringify!($name), kind: Kind::$kind, bits: $bits };)*)*
        pub const ALL: &[Scalar] = &[$($($constant),*),*];
    };
}

scalars! {
    Unsigned: U8 u8 8, U16 u16 16, U32 u32 32, U64 u64 64, U128 u128 128, USIZE usize 64;
    Signed: I8 i8 8, I16 i16 16, I32 i32 32, I64 i64 64, I128 i128 128, ISIZE isize 64;
    Float: F32 f32 32, F64 f64 64;
    Bool: BOOL bool 1;
    Char: CHAR char 32;
}

pub const UNSIGNED: &[Scalar] = &[U8, U16, U32, U64, U128, USIZE];
pub const SIGNED: &[Scalar] = &[I8, I16, I32, I64, I128, ISIZE];
pub const INTEGERS: &[Scalar] = ALL.split_at(UNSIGNED.len() + SIGNED.len()).0;
pub const FLOATS: &[Scalar] = &[F32, F64];
pub const NUMBERS: &[Scalar] = ALL.split_at(INTEGERS.len() + FLOATS.len()).0;

impl Scalar {
    pub fn named(name: &str) -> Option<Self> {
        ALL.iter().copied().find(|scalar| scalar.name == name)
    }

    /// The integer of the same width whose name starts with `prefix`, `u` or `i`.
    pub fn integer_twin(self, prefix: char) -> Self {
        Self::named(&format!("{prefix}{}", &self.name[1..])).expect("only numbers have twins")
    }

    pub fn words(self) -> usize {
        self.bits.div_ceil(u64::BITS) as usize
    }

    pub fn mask(self) -> u128 {
        u128::MAX >> (u128::BITS - self.bits)
    }

    /// The value with these bits, as `Debug` prints it.
    pub fn show(self, bits: u128) -> String {
        let unused = u128::BITS - self.bits;
        match self.kind {
            // A wrong result may be no value of the type at all.
            _ if bits > self.mask() => "invalid".to_owned(),
            Kind::Unsigned => bits.to_string(),
            Kind::Signed => ((bits << unused).cast_signed() >> unused).to_string(),
            Kind::Float if self == F32 => format!("{:?}", f32::from_bits(bits as u32)),
            Kind::Float => format!("{:?}", f64::from_bits(bits as u64)),
            Kind::Bool => (bits == 1).to_string(),
            Kind::Char => {
                char::from_u32(bits as u32).map_or("invalid".into(), |c| format!("{c:?}"))
            }
        }
    }

    /// The same as a Rust expression that a method call can follow.
    pub fn literal(self, bits: u128) -> String {
        match self.kind {
            Kind::Unsigned | Kind::Signed => format!("({}_{self})", self.show(bits)),
            Kind::Float => format!("{self}::from_bits({bits:#x})"),
            Kind::Bool | Kind::Char => self.show(bits),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name)
    }
}
