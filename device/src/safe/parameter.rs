//! What a safe kernel can take from the host.

use core::marker::PhantomData;

use super::{Appender, Array, Layout, Out};
use crate::atomic::Atomic;
use crate::launch::Parameter;
use crate::mem::{Global, Plain, ReadOnly};
use crate::scope::{Gpu, Sys};
use crate::tensor::{Shape, Swizzle, TensorMap, TensorMapMut, Tile};

/// A digest of a kind of parameter, and of the numbers that it depends on.
#[allow(clippy::disallowed_methods, reason = "only the compiler evaluates it")]
pub const fn fingerprint(kind: &str, numbers: &[u64]) -> u64 {
    let mut digest = crate::features::key(kind);
    let mut rest = numbers;
    while let [number, later @ ..] = rest {
        digest = (digest.rotate_left(23) ^ *number).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        rest = later;
    }
    digest
}

pub(super) const fn layout_of<T>() -> u64 {
    fingerprint("item", &[size_of::<T>() as u64, align_of::<T>() as u64])
}

/// A [`Parameter`] through which safe code cannot race. That is any but the atomics of a block's or a
/// cluster's scope, which other blocks would reach too.
///
/// # Safety
/// Only this crate and its derive implement it.
#[diagnostic::on_unimplemented(
    message = "a safe kernel cannot take `{Self}`",
    note = "every block gets the same buffer, so its atomics need the scope `Gpu` or `Sys`"
)]
pub unsafe trait SafeParameter: Parameter {
    /// Its part of the kernel's fingerprint.
    #[doc(hidden)]
    const PRINT: u64;

    /// The same, with no lifetime beyond the launch.
    #[doc(hidden)]
    type Lent<'launch>;

    #[doc(hidden)]
    fn lend(self, launch: &()) -> Self::Lent<'_>;
}

/// A parameter that can be part of a struct.
///
/// # Safety
/// It holds no reference, and does not depend on its place among the PTX parameters.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a field of a kernel's parameter",
    note = "use `ReadOnly<[T]>` in place of a reference, and pass a tensor map by itself"
)]
pub unsafe trait Field: SafeParameter {}

/// A struct that derives `Fields`.
///
/// # Safety
/// Its one PTX parameter is a C struct of the parameters of these types, in order.
pub unsafe trait HasFields: Field {
    /// A tuple.
    type Types;
}

/// What the host passes for a struct `P` that derives [`Fields`](macro@super::Fields), which has an example.
#[derive(Clone, Copy, Debug)]
pub struct FieldArguments<P, A>(#[doc(hidden)] pub A, PhantomData<fn(P)>);

/// `arguments` is a tuple.
pub fn field_arguments<P, A>(arguments: A) -> FieldArguments<P, A> {
    FieldArguments(arguments, PhantomData)
}

macro_rules! safe_parameters {
    ($([$($generics:tt)*] $ty:ty = $kind:literal $numbers:tt $(as $lent:ty)? $(, $field:ident)?;)*) => {$(
        // SAFETY: see the trait.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> SafeParameter for $ty {
            const PRINT: u64 = fingerprint($kind, &$numbers);
            type Lent<'launch> = safe_parameters!(@first $($lent,)? Self);

            #[inline(always)]
            fn lend(self, _: &()) -> Self::Lent<'_> {
                self
            }
        }

        safe_parameters!(@field [$($generics)*] $ty $(, $field)?);
    )*};
    (@first $first:ty $(, $other:ty)?) => { $first };
    (@field [$($generics:tt)*] $ty:ty) => {};
    (@field [$($generics:tt)*] $ty:ty, $field:ident) => {
        // SAFETY: it has no reference, and is no tensor map.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> $field for $ty {}
    };
}

safe_parameters! {
    [T: Plain] T = "value" [layout_of::<T>()], Field;
    [] bool = "bool" [], Field;
    [T: Plain] &'static [T] = "input" [layout_of::<T>()] as &'launch [T];
    [T: Plain] Option<&'static [T]> = "optional" [layout_of::<T>()] as Option<&'launch [T]>;
    [T: Plain] ReadOnly<[T]> = "input" [layout_of::<T>()], Field;
    [T: Plain] Option<ReadOnly<[T]>> = "optional" [layout_of::<T>()], Field;
    [T: Plain, const R: usize] Array<T, R> = "array" [layout_of::<T>(), R as u64], Field;
    [T: Plain, L: Layout] Out<T, L> = "out" [layout_of::<T>(), L::PRINT], Field;
    [T: Plain] Appender<T> = "appender" [layout_of::<T>()], Field;
    // Only an `unsafe` block can read or write these.
    [T: Plain] Global<T> = "item" [layout_of::<T>()], Field;
    [T: Plain] Global<[T]> = "items" [layout_of::<T>()], Field;
    [A: Shape, S: Swizzle] TensorMap<Tile<A, S>> = "map" [layout_of::<A>(), S::BYTES as u64];
    [A: Shape, S: Swizzle] TensorMapMut<Tile<A, S>> = "mutable map" [layout_of::<A>(), S::BYTES as u64];

    [T: Plain] Global<Atomic<T, Gpu>> = "atomic" [layout_of::<T>()], Field;
    [T: Plain] Global<Atomic<T, Sys>> = "atomic" [layout_of::<T>()], Field;
    [T: Plain] Global<[Atomic<T, Gpu>]> = "atomics" [layout_of::<T>()], Field;
    [T: Plain] Global<[Atomic<T, Sys>]> = "atomics" [layout_of::<T>()], Field;
}
