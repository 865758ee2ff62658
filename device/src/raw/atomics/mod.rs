//! `atom` and `red`.

mod tables;

use ptxkit_macros::{instruction, isa_link};
use tables::Table;

use crate::types::UpdateSemantics;
use crate::types::arch::{Sm70, Target};
use crate::types::scope::Scope;
use crate::types::space::{GlobalMemory, Ptr, SharedCluster, SharedCta, Space};
use crate::types::{
    And, Bf16, Bf16x2, Dec, F16, F16x2, Inc, Max, Min, Modifier, Or, Packed, Scalar,
    StoreSemantics, Sum, Width, Xor, holds,
};

/// A state space with atomic updates: global memory, or either kind of shared memory.
pub trait AtomSpace: Space {}

holds!(AtomSpace: GlobalMemory, SharedCta, SharedCluster[Sm90]);

/// A type on which PTX has the atomic operation `Op` in the space `A`.
///
/// | operation | types | from sm_90, in any space | from sm_90, in global memory |
/// |---|---|---|---|
/// | [`Sum`] | 32 and 64-bit integers, `f32`, `f64`, [`F16`], [`F16x2`] | [`Bf16`], [`Bf16x2`] | [`Packed`] floats of 16 or 32 bits |
/// | [`Min`], [`Max`] | 32 and 64-bit integers | | [`Packed`] floats of 16 bits |
/// | [`And`], [`Or`], [`Xor`] | 32 and 64-bit integers | | |
/// | [`Inc`], [`Dec`] | `u32` | | |
#[diagnostic::on_unimplemented(
    message = "PTX has no atomic `{Op}` of `{Self}` in this space",
    note = "see the table in `raw::Atom`; `update` does any operation, with a loop"
)]
pub trait Atom<Op, A: AtomSpace>: Scalar {
    #[doc(hidden)]
    type Table: Table;
}

/// A type that [`atom_exch`] takes: 32 or 64 bits, or from sm_90 128.
#[diagnostic::on_unimplemented(
    message = "PTX has no atomic exchange of `{Self}` on this architecture"
)]
pub trait AtomExch: AtomCas {}

/// A type that [`atom_cas`] takes: 16, 32 or 64 bits, or from sm_90 128.
#[diagnostic::on_unimplemented(
    message = "PTX has no atomic compare-and-swap of `{Self}` on this architecture"
)]
pub trait AtomCas: Scalar {}

holds!(AtomCas: u16, i16, F16, Bf16, u32, i32, f32, F16x2, Bf16x2, u64, i64, usize, isize, f64, u128[Sm90], i128[Sm90]);
holds!(AtomExch: u32, i32, f32, F16x2, Bf16x2, u64, i64, usize, isize, f64, u128[Sm90], i128[Sm90]);

impl<T: Scalar, W: Width + AtomCas> AtomCas for Packed<T, W> {}
impl<T: Scalar, W: Width + AtomExch> AtomExch for Packed<T, W> {}

macro_rules! anywhere {
    ($table:ident: $($operation:ident)* => $types:tt) => {$(anywhere!($table $operation $types);)*};
    ($table:ident $operation:ident ($($ty:ty $([$gate:ident])?),*)) => {$(
        impl<A: AtomSpace> Atom<$operation, A> for $ty $(where for<'gate> Target: crate::types::arch::$gate)? {
            type Table = tables::$table;
        }
    )*};
}

anywhere!(Addition: Sum => (u32, i32, u64, i64, usize, isize));
anywhere!(Addition: Sum => (f32, f64, F16, F16x2, Bf16[Sm90], Bf16x2[Sm90]));
anywhere!(Extreme: Min Max => (u32, i32, u64, i64, usize, isize));
anywhere!(Logic: And Or Xor => (u32, i32, u64, i64, usize, isize));
anywhere!(Counter: Inc Dec => (u32));

macro_rules! vectors {
    ($table:ident: $($operation:ident)* => $types:tt) => {$(vectors!($table $operation $types);)*};
    ($table:ident $operation:ident ($($item:ident in $($width:ident)*),*)) => {$($(
        impl Atom<$operation, GlobalMemory> for Packed<$item, $width> where for<'gate> Target: crate::types::arch::Sm90 {
            type Table = tables::$table;
        }
    )*)*};
}

vectors!(Singles: Sum => (f32 in u64 u128));
vectors!(Halves: Sum Min Max => (F16 in u32 u64 u128, F16x2 in u64 u128));
vectors!(Halves: Sum Min Max => (Bf16 in u32 u64 u128, Bf16x2 in u64 u128));

/// Combines `value` into memory in one step, and gives what was there. Needs sm_70.
///
/// [`Atom`] lists the types of each operation. An `f32` sum in global memory flushes subnormal
/// numbers to zero. Each item of a vector is updated on its own.
///
/// # Safety
/// `address` is aligned, readable and writable. An access that is not ordered with this is atomic,
/// has the same size, and each thread is in the other's scope.
///
/// # PTX
/// ```text
/// atom.semantics.scope.space.operation.type result, [address], value;
/// ```
#[doc(alias("atom.add", "atom.min", "atom.max", "atom.and", "atom.or", "atom.xor"))]
#[doc(alias("atom.inc", "atom.dec"))]
#[isa_link]
#[inline(always)]
pub unsafe fn atom<Op: Modifier, O: UpdateSemantics, S: Scope, A: AtomSpace, T: Atom<Op, A>>(
    address: Ptr<A, T>,
    value: T,
) -> T
where
    for<'gate> Target: Sm70,
{
    // SAFETY: the caller's promise.
    unsafe { T::Table::atom::<Op, O, S, A, T>(address, value) }
}

/// [`atom`] with no result, which the thread need not wait for. Needs sm_70.
///
/// # Safety
/// As for [`atom`].
///
/// # PTX
/// ```text
/// red.semantics.scope.space.operation.type [address], value;
/// ```
#[isa_link]
#[inline(always)]
pub unsafe fn red<Op: Modifier, O: StoreSemantics, S: Scope, A: AtomSpace, T: Atom<Op, A>>(
    address: Ptr<A, T>,
    value: T,
) where
    for<'gate> Target: Sm70,
{
    // SAFETY: the caller's promise.
    unsafe { T::Table::red::<Op, O, S, A, T>(address, value) }
}

/// Stores `value`, and gives what was there.
///
/// # Safety
/// As for [`atom`].
#[doc(alias = "atom.exch")]
#[instruction(
    "atom{O:.relaxed|.acquire|.release|.acq_rel}{S:.cta|.cluster|.gpu|.sys}\
     {A:.global|.shared|.shared::cluster}.exch{T:.b32|.b64|.b128} {0}, [{address}], {value};",
    orders,
    sm = 70,
    ptx = 8.3 if "T:.b128",
    ptx = 8.4 if "T:.b128 S:.sys"
)]
pub unsafe fn atom_exch<O: UpdateSemantics, S: Scope, A: AtomSpace, T: AtomExch>(
    address: Ptr<A, T>,
    value: T,
) -> T;

/// Stores `new` if memory has the bits of `expected`, and gives what was there.
///
/// # Safety
/// As for [`atom`].
#[doc(alias = "atom.cas")]
#[instruction(
    "atom{O:.relaxed|.acquire|.release|.acq_rel}{S:.cta|.cluster|.gpu|.sys}\
     {A:.global|.shared|.shared::cluster}.cas{T:.b16|.b32|.b64|.b128} {0}, [{address}], {expected}, {new};",
    orders,
    sm = 70,
    ptx = 8.3 if "T:.b128",
    ptx = 8.4 if "T:.b128 S:.sys"
)]
pub unsafe fn atom_cas<O: UpdateSemantics, S: Scope, A: AtomSpace, T: AtomCas>(
    address: Ptr<A, T>,
    expected: T,
    new: T,
) -> T;
