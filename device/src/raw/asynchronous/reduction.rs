//! Which operations each asynchronous reduction has, on which types.

use core::marker::PhantomData;

use crate::types::{And, Bf16, Dec, F16, Inc, Max, Min, Modifier, Or, Sum, Xor};

/// An operation that a bulk reduction into global memory has for items of type `T`.
///
/// | operation | types |
/// |---|---|
/// | `Sum` | 32- and 64-bit integers, `f32`, `f64`, `F16`, `Bf16` |
/// | `Min`, `Max` | 32- and 64-bit integers, `F16`, `Bf16` |
/// | `And`, `Or`, `Xor` | 32- and 64-bit integers |
/// | `Inc`, `Dec` | `u32` |
#[diagnostic::on_unimplemented(message = "a bulk reduction has no `{Self}` for `{T}`")]
pub trait BulkReduction<T: Modifier>: Modifier {
    #[doc(hidden)]
    const FORM: &'static str;
}

/// An operation that a tensor reduction has for elements of type `T`: those of [`BulkReduction`],
/// but none for `f64`, and only `Min` and `Max` for `i64`. Hopper faults at a bitwise one on `i64`.
#[diagnostic::on_unimplemented(message = "a tensor reduction has no `{Self}` for `{T}`")]
pub trait TensorReduction<T: Modifier>: BulkReduction<T> {}

/// An operation that a reduction into another block's shared memory has for items of type `T`: those
/// of [`BulkReduction`] for 32-bit integers, and `Sum` for 64-bit ones.
#[diagnostic::on_unimplemented(
    message = "a reduction into shared memory has no `{Self}` for `{T}`"
)]
pub trait ClusterReduction<T: Modifier>: BulkReduction<T> {}

/// Each row gives operations, and for each type its suffix and the narrower reductions that have it.
macro_rules! reductions {
    ($([$($op:ident $name:literal),*] $types:tt)*) => {$($(
        reductions!(@types $op $name $types);
    )*)*};
    (@types $op:ident $name:literal { $($ty:ident $suffix:literal $($also:ident)*,)* }) => {$(
        impl BulkReduction<$ty> for $op {
            const FORM: &'static str = concat!($name, $suffix);
        }
        $(impl $also<$ty> for $op {})*
    )*};
}

reductions! {
    [Sum ".add"] {
        u32 ".u32" TensorReduction ClusterReduction,
        i32 ".s32" TensorReduction ClusterReduction,
        u64 ".u64" TensorReduction ClusterReduction,
        i64 ".u64" ClusterReduction,
        f32 ".f32" TensorReduction,
        f64 ".f64",
        F16 ".noftz.f16" TensorReduction,
        Bf16 ".noftz.bf16" TensorReduction,
    }
    [Min ".min", Max ".max"] {
        u32 ".u32" TensorReduction ClusterReduction,
        i32 ".s32" TensorReduction ClusterReduction,
        u64 ".u64" TensorReduction,
        i64 ".s64" TensorReduction,
        F16 ".f16" TensorReduction,
        Bf16 ".bf16" TensorReduction,
    }
    [And ".and", Or ".or", Xor ".xor"] {
        u32 ".b32" TensorReduction ClusterReduction,
        i32 ".b32" TensorReduction ClusterReduction,
        u64 ".b64" TensorReduction,
        i64 ".b64",
    }
    [Inc ".inc", Dec ".dec"] {
        u32 ".u32" TensorReduction ClusterReduction,
    }
}

/// An operation and a type as one modifier, so that a declaration lists only the pairs that exist.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Pair<Op, T>(T, PhantomData<Op>);

impl<Op, T> Pair<Op, T> {
    #[inline(always)]
    pub(super) fn of(operand: T) -> Self {
        Self(operand, PhantomData)
    }
}

impl<Op: BulkReduction<T>, T: Modifier> Modifier for Pair<Op, T> {
    const SPELLINGS: &'static [&'static str] = &[Op::FORM];
}
