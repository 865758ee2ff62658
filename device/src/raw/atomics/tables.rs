//! The forms of `atom` and `red`, in groups that have the same types and spaces.

use ptxkit_macros::instruction;

use crate::types::scope::Scope;
use crate::types::space::{Ptr, Space};
use crate::types::{Modifier, Scalar};

pub trait Table {
    /// # Safety
    /// As for [`super::atom`].
    unsafe fn atom<Op: Modifier, O: Modifier, S: Scope, A: Space, T: Scalar>(
        address: Ptr<A, T>,
        value: T,
    ) -> T;

    /// # Safety
    /// As for [`super::atom`].
    unsafe fn red<Op: Modifier, O: Modifier, S: Scope, A: Space, T: Scalar>(
        address: Ptr<A, T>,
        value: T,
    );
}

macro_rules! tables {
    ($($name:ident($($options:tt)*) $atom:literal $red:literal;)*) => {$(
        pub enum $name {}

        impl Table for $name {
            #[instruction($atom, orders, $($options)*)]
            unsafe fn atom<Op: Modifier, O: Modifier, S: Scope, A: Space, T: Scalar>(
                address: Ptr<A, T>,
                value: T,
            ) -> T;

            #[instruction($red, orders, $($options)*)]
            unsafe fn red<Op: Modifier, O: Modifier, S: Scope, A: Space, T: Scalar>(
                address: Ptr<A, T>,
                value: T,
            );
        }
    )*};
}

tables! {
    Logic()
        "atom{O:.relaxed|.acquire|.release|.acq_rel}{S:.cta|.cluster|.gpu|.sys}\
         {A:.global|.shared|.shared::cluster}{Op:.and|.or|.xor}{T:.b32|.b64} {0}, [{address}], {value};"
        "red{O:.relaxed|.release}{S:.cta|.cluster|.gpu|.sys}\
         {A:.global|.shared|.shared::cluster}{Op:.and|.or|.xor}{T:.b32|.b64} [{address}], {value};";
    Counter()
        "atom{O:.relaxed|.acquire|.release|.acq_rel}{S:.cta|.cluster|.gpu|.sys}\
         {A:.global|.shared|.shared::cluster}{Op:.inc|.dec}{T:.u32} {0}, [{address}], {value};"
        "red{O:.relaxed|.release}{S:.cta|.cluster|.gpu|.sys}\
         {A:.global|.shared|.shared::cluster}{Op:.inc|.dec}{T:.u32} [{address}], {value};";
    Addition()
        "atom{O:.relaxed|.acquire|.release|.acq_rel}{S:.cta|.cluster|.gpu|.sys}\
         {A:.global|.shared|.shared::cluster}.add{T:.u32|.s32|.f32|.f64|.f16=.noftz.f16|.f16x2=.noftz.f16x2|.bf16=.noftz.bf16|\
         .bf16x2=.noftz.bf16x2|.b64=.u64} {0}, [{address}], {value};"
        "red{O:.relaxed|.release}{S:.cta|.cluster|.gpu|.sys}\
         {A:.global|.shared|.shared::cluster}.add{T:.u32|.s32|.f32|.f64|.f16=.noftz.f16|.f16x2=.noftz.f16x2|.bf16=.noftz.bf16|\
         .bf16x2=.noftz.bf16x2|.b64=.u64} [{address}], {value};";
    Extreme()
        "atom{O:.relaxed|.acquire|.release|.acq_rel}{S:.cta|.cluster|.gpu|.sys}\
         {A:.global|.shared|.shared::cluster}{Op:.min|.max}{T:.u32|.s32|.u64|.s64} {0}, [{address}], {value};"
        "red{O:.relaxed|.release}{S:.cta|.cluster|.gpu|.sys}\
         {A:.global|.shared|.shared::cluster}{Op:.min|.max}{T:.u32|.s32|.u64|.s64} [{address}], {value};";
    Singles(ptx = 8.1)
        "atom{O:.relaxed|.acquire|.release|.acq_rel}{S:.cta|.cluster|.gpu|.sys}\
         {A:.global}.add{T:.v2.f32|.v4.f32} {0}, [{address}], {value};"
        "red{O:.relaxed|.release}{S:.cta|.cluster|.gpu|.sys}\
         {A:.global}.add{T:.v2.f32|.v4.f32} [{address}], {value};";
    Halves(ptx = 8.1)
        "atom{O:.relaxed|.acquire|.release|.acq_rel}{S:.cta|.cluster|.gpu|.sys}\
         {A:.global}{Op:.add|.min|.max}.noftz{T:.v2.f16|.v4.f16|.v8.f16|.v2.f16x2|.v4.f16x2|\
         .v2.bf16|.v4.bf16|.v8.bf16|.v2.bf16x2|.v4.bf16x2} {0}, [{address}], {value};"
        "red{O:.relaxed|.release}{S:.cta|.cluster|.gpu|.sys}\
         {A:.global}{Op:.add|.min|.max}.noftz{T:.v2.f16|.v4.f16|.v8.f16|.v2.f16x2|.v4.f16x2|\
         .v2.bf16|.v4.bf16|.v8.bf16|.v2.bf16x2|.v4.bf16x2} [{address}], {value};";
}
