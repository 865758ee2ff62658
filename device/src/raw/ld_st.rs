//! `ld` and `st`.

use core::mem::MaybeUninit;

use ptxkit_macros::instruction;

use super::support::Modifier;
use crate::math::{Bf16, Bf16x2, F16, F16x2};
use crate::order::{Acquire, Relaxed, Release};
use crate::scope::Scope;
use crate::space::{Ptr, Space};

/// A value that one `ld` or `st` moves.
pub trait Word: Modifier {}

/// A [`Word`] that is moved in one piece, so that the access can be atomic.
pub trait Scalar: Word + crate::mem::Plain {}

macro_rules! scalars {
    ($($ty:ty)*) => {$(
        impl Word for $ty {}
        impl Scalar for $ty {}
    )*};
}

scalars!(u8 i8 u16 i16 u32 i32 f32 u64 i64 f64 usize isize u128 i128 F16 Bf16 F16x2 Bf16x2);

/// Four 32-bit words, aligned so that one instruction moves them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, crate::mem::Plain)]
#[repr(C, align(16))]
pub struct V4(pub [u32; 4]);

impl Modifier for V4 {
    const SPELLINGS: &'static [&'static str] = &[".v4.b32"];
}

impl Word for V4 {}

impl<T: Word> Modifier for MaybeUninit<T> {
    const SPELLINGS: &'static [&'static str] = T::SPELLINGS;
}

impl<T: Word> Word for MaybeUninit<T> {}

/// The ordering of [`ld_strong`]: [`Relaxed`] or [`Acquire`].
pub trait LoadSemantics: Modifier {}

impl LoadSemantics for Relaxed {}
impl LoadSemantics for Acquire {}

/// The ordering of [`st_strong`]: [`Relaxed`] or [`Release`].
pub trait StoreSemantics: Modifier {}

impl StoreSemantics for Relaxed {}
impl StoreSemantics for Release {}

/// An ordinary load.
///
/// # Safety
/// `address` is aligned and readable in the space `A`, and no other thread's write races with this.
#[instruction(
    "ld{A:|.global|.shared|.shared::cluster}{T:.b8|.b16|.b32|.b64|.v4.b32|.b128=.v2.b64} \
     {T:{0}|{0}|{0}|{0}|{0}|{0 as v2.b64}}, [{address}];",
    reads
)]
pub unsafe fn ld<A: Space, T: Word>(address: Ptr<A, T>) -> T;

/// A load through the cache for data that does not change.
///
/// # Safety
/// `address` is aligned and readable, and nothing writes there while the kernel runs.
#[instruction("ld.global.nc{T:.b8|.b16|.b32|.b64|.v4.b32} {0}, [{address}];", reads)]
pub(crate) unsafe fn ld_nc<T: Word>(address: Ptr<crate::space::Global, T>) -> T;

/// An ordinary store.
///
/// # Safety
/// `address` is aligned and writable in the space `A`, and no other thread's access races with this.
#[instruction(
    "st{A:|.global|.shared|.shared::cluster}{T:.b8|.b16|.b32|.b64|.v4.b32|.b128=.v2.b64} \
     [{address}], {T:{value}|{value}|{value}|{value}|{value}|{value as v2.b64}};",
    writes
)]
pub unsafe fn st<A: Space, T: Word>(address: Ptr<A, T>, value: T);

/// A load that is atomic within the scope `S`.
///
/// # Safety
/// `address` is aligned and readable, in global or shared memory. A write that is not ordered with
/// this is atomic, has the same size, and each thread is in the other's scope.
#[doc(alias("ld.relaxed", "ld.acquire"))]
#[instruction(
    "ld{O:.relaxed|.acquire}{S:.cta|.cluster|.gpu|.sys}{A:|.global|.shared|.shared::cluster}\
     {T:.b8|.b16|.b32|.b64|.b128} {0}, [{address}];",
    orders,
    sm = 70,
    ptx = 8.3 if ".b128",
    ptx = 8.4 if ".b128 .sys"
)]
pub unsafe fn ld_strong<O: LoadSemantics, S: Scope, A: Space, T: Scalar>(address: Ptr<A, T>) -> T;

/// A store that is atomic within the scope `S`.
///
/// # Safety
/// `address` is aligned and writable, in global or shared memory. An access that is not ordered
/// with this is atomic, has the same size, and each thread is in the other's scope.
#[doc(alias("st.relaxed", "st.release"))]
#[instruction(
    "st{O:.relaxed|.release}{S:.cta|.cluster|.gpu|.sys}{A:|.global|.shared|.shared::cluster}\
     {T:.b8|.b16|.b32|.b64|.b128} [{address}], {value};",
    orders,
    sm = 70,
    ptx = 8.3 if ".b128",
    ptx = 8.4 if ".b128 .sys"
)]
pub unsafe fn st_strong<O: StoreSemantics, S: Scope, A: Space, T: Scalar>(
    address: Ptr<A, T>,
    value: T,
);
