//! Types that stand for parts of an opcode.

/// A type that stands for part of an opcode. Being unnameable, it also seals its subtraits.
pub trait Modifier: Copy + 'static {
    /// How PTX writes it. Some instructions have a spelling of their own, and none offers two of these.
    const SPELLINGS: &'static [&'static str];

    /// For a type of data, the untyped bits of its size, such as `.b32`. An instruction takes these
    /// only if it offers none of the spellings.
    const BIT_TYPE: Option<&'static str> = None;
}

/// Declares unit structs that stand for modifiers.
macro_rules! tags {
    ($($(#[$attribute:meta])* $name:ident = $spellings:expr;)*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name;

        impl $crate::types::Modifier for $name {
            const SPELLINGS: &'static [&'static str] = &$spellings;
        }
    )*};
}

/// Implements a marker trait for some types. A gate in brackets makes that depend on the target.
macro_rules! holds {
    ($marker:path: $($ty:ty $([$gate:ident])?),*) => {$(
        impl $marker for $ty
        $(where for<'gate> $crate::types::arch::Target: $crate::types::arch::$gate)? {}
    )*};
}

pub(crate) use {holds, tags};

macro_rules! data_types {
    ($($ty:ty = $spelling:literal in $bits:literal;)*) => {$(
        impl Modifier for $ty {
            const SPELLINGS: &'static [&'static str] = &[$spelling];
            const BIT_TYPE: Option<&'static str> = Some($bits);
        }
    )*};
}

data_types! {
    u8 = ".u8" in ".b8";
    i8 = ".s8" in ".b8";
    u16 = ".u16" in ".b16";
    i16 = ".s16" in ".b16";
    u32 = ".u32" in ".b32";
    i32 = ".s32" in ".b32";
    f32 = ".f32" in ".b32";
    u64 = ".u64" in ".b64";
    i64 = ".s64" in ".b64";
    f64 = ".f64" in ".b64";
    u128 = ".b128" in ".b128";
    i128 = ".b128" in ".b128";
    usize = ".u64" in ".b64";
    isize = ".s64" in ".b64";
}
