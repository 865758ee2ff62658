//! How a value travels between Rust and PTX.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{Ident, PathArguments, Type};

use super::template::Form;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// A `bool`. `asm!` has no predicate registers, so it goes through a 32-bit one.
    Predicate,
    /// A `u8` that PTX reads as a 32-bit operand.
    SmallCount,
    /// A byte of data, in the low half of a 16-bit register.
    Byte,
    /// One register of this many bits.
    Scalar(u32),
    /// `count` registers of `bits` bits each, in braces.
    Vector { bits: u32, count: usize },
    /// A `.b128`, which `asm!` passes as two halves.
    Wide,
    /// A generic address.
    Pointer,
    /// A generic address that the instruction needs as a global one.
    GlobalPointer,
}

/// The bits of each of PTX's types that an operand can have.
fn bits_of(ptx_type: &str) -> Option<u32> {
    Some(match ptx_type {
        "b8" => 8,
        "b16" | "s16" | "f16" | "bf16" | "e4m3x2" | "e5m2x2" => 16,
        "b32" | "u32" | "s32" | "f32" | "f16x2" | "bf16x2" => 32,
        "b64" | "u64" | "s64" | "f64" => 64,
        "b128" => 128,
        _ => return None,
    })
}

impl Class {
    /// The class of a primitive, a `Ptr`, an array, or a generic type that the text spells.
    pub fn of(ty: &Type, form: &Form) -> Option<Self> {
        let segment = match ty {
            Type::Path(path) => path.path.segments.last()?,
            Type::Group(group) => return Self::of(&group.elem, form),
            Type::Reference(reference) => return Self::of(&reference.elem, form),
            Type::Array(array) => {
                let Self::Scalar(bits) = Self::of(&array.elem, form)? else { return None };
                let length = array.len.to_token_stream().to_string();
                let count = form.key(&length).unwrap_or(&length).parse().ok()?;
                return Some(Self::Vector { bits, count });
            }
            _ => return None,
        };
        match (segment.ident.to_string().as_str(), &segment.arguments) {
            ("bool", _) => Some(Self::Predicate),
            ("u8", _) => Some(Self::SmallCount),
            ("u16" | "i16", _) => Some(Self::Scalar(16)),
            ("u32" | "i32" | "f32", _) => Some(Self::Scalar(32)),
            ("u64" | "i64" | "f64", _) => Some(Self::Scalar(64)),
            ("Ptr", PathArguments::AngleBracketed(arguments)) => {
                let space = arguments.args.first()?.to_token_stream().to_string();
                Self::of_address(form.key(&space).unwrap_or(&space))
            }
            (generic, _) => Self::of_ptx_type(form.key(generic)?, form),
        }
    }

    /// The class of an address in a space, which is given by its type or by its spelling.
    fn of_address(space: &str) -> Option<Self> {
        match space {
            "Generic" | "" => Some(Self::Pointer),
            "GlobalMemory" | ".global" => Some(Self::GlobalPointer),
            "SharedCta" | ".shared" | "SharedCluster" | ".shared::cluster" => {
                Some(Self::Scalar(32))
            }
            _ => None,
        }
    }

    /// The class of what ends with a type of PTX, such as `.add.u32` or `.v4.b32`. `vN/2.b32` is a
    /// vector half as long as the const generic `N`.
    pub fn of_ptx_type(name: &str, form: &Form) -> Option<Self> {
        let length = |text: &str| match text.split_once('/') {
            Some((name, divisor)) => {
                form.key(name)?.parse::<usize>().ok()?.checked_div(divisor.parse().ok()?)
            }
            None => text.parse().ok(),
        };
        let mut parts = name.rsplit('.');
        let bits = bits_of(parts.next()?)?;
        Some(match (parts.find_map(|part| length(part.strip_prefix('v')?)), bits) {
            (Some(count), _) => Self::Vector { bits, count },
            (None, 8) => Self::Byte,
            (None, 128) => Self::Wide,
            (None, _) => Self::Scalar(bits),
        })
    }

    /// The size of the Rust value.
    pub fn bytes(self) -> usize {
        match self {
            Self::Predicate | Self::SmallCount | Self::Byte => 1,
            Self::Scalar(bits) | Self::Vector { bits, .. } => bits as usize / 8 * self.count(),
            Self::Wide => 16,
            Self::Pointer | Self::GlobalPointer => 8,
        }
    }

    /// How many registers it takes.
    pub fn count(self) -> usize {
        match self {
            Self::Vector { count, .. } => count,
            Self::Wide => 2,
            _ => 1,
        }
    }

    /// The class of each register in `asm!`, and its Rust type.
    pub fn register(self) -> (Ident, TokenStream) {
        let data = |bits: u32| {
            let integer = format_ident!("u{bits}");
            // The value may be a piece of a struct, with padding in it.
            (format_ident!("reg{bits}"), quote!(::core::mem::MaybeUninit<#integer>))
        };
        match self {
            Self::Predicate | Self::SmallCount => (format_ident!("reg32"), quote!(u32)),
            Self::Pointer | Self::GlobalPointer => (format_ident!("reg64"), quote!(*mut u8)),
            Self::Byte => data(16),
            Self::Scalar(bits) | Self::Vector { bits, .. } => data(bits),
            Self::Wide => data(64),
        }
    }
}
