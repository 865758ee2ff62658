//! `ld` and `st`.

use ptxkit_macros::instruction;

use crate::types::scope::Scope;
use crate::types::space::{Ptr, Space};
use crate::types::{LoadSemantics, Scalar, StoreSemantics, Word};

/// An ordinary load.
///
/// # Safety
/// `address` is aligned and readable in the space `A`, and no other thread's write races with this.
#[instruction(
    "ld{A:|.global|.shared|.shared::cluster}{T:.b8|.b16|.b32|.b64|.v4.b32|.b128=.v2.b64} \
     {T:.b128={0 as v2.b64}|*={0}}, [{address}];",
    reads
)]
pub unsafe fn ld<A: Space, T: Word>(address: Ptr<A, T>) -> T;

/// An ordinary store.
///
/// # Safety
/// `address` is aligned and writable in the space `A`, and no other thread's access races with this.
#[instruction(
    "st{A:|.global|.shared|.shared::cluster}{T:.b8|.b16|.b32|.b64|.v4.b32|.b128=.v2.b64} \
     [{address}], {T:.b128={value as v2.b64}|*={value}};",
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
    ptx = 8.3 if "T:.b128",
    ptx = 8.4 if "T:.b128 S:.sys"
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
    ptx = 8.3 if "T:.b128",
    ptx = 8.4 if "T:.b128 S:.sys"
)]
pub unsafe fn st_strong<O: StoreSemantics, S: Scope, A: Space, T: Scalar>(
    address: Ptr<A, T>,
    value: T,
);
