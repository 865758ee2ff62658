//! `multimem`: one access to the same place on several GPUs.
//!
//! A multimem address comes from mapping an object of `cuMulticastCreate`, which takes several cards
//! and NVSwitch. So these are assembled, not run.

use ptxkit_macros::instruction;

use crate::raw::Integer;
use crate::types::scope::Scope;
use crate::types::space::{GlobalMemory, Ptr};
use crate::types::{And, LoadSemantics, Max, Min, Modifier, Or, StoreSemantics, Sum, Xor, holds};

/// An integer that multimem reduces by `Op`.
///
/// [`Min`] and [`Max`] take all four. [`Sum`] takes all but `i64`, and [`And`], [`Or`] and [`Xor`]
/// take the unsigned ones.
#[diagnostic::on_unimplemented(message = "multimem cannot reduce `{Self}` by `{Op}`")]
pub trait MultimemOperand<Op>: Integer {}

holds!(MultimemOperand<Sum>: u32, i32, u64);
holds!(MultimemOperand<Min>: u32, i32, u64, i64);
holds!(MultimemOperand<Max>: u32, i32, u64, i64);
holds!(MultimemOperand<And>: u32, u64);
holds!(MultimemOperand<Or>: u32, u64);
holds!(MultimemOperand<Xor>: u32, u64);

/// Loads from every GPU, and reduces the values by `Op`. It is assembled, not run, by the checks.
///
/// # Safety
/// `address` is an aligned multimem address, and no write to any of its places races with this.
#[instruction(
    "multimem.ld_reduce.weak.global\
     {Op:.add|.min|.max|.and|.or|.xor}\
     {Op:.add,.min,.max={T:.u32|.s32|.u64|.s64}|*={T:.u32,.s32=.b32|.u64,.s64=.b64}} \
     {0}, [{address}];",
    orders,
    sm = 90,
    ptx = 8.1,
    except = "Op:.add T:.s64",
    except = "Op:.and|.or|.xor T:.s32|.s64"
)]
pub unsafe fn multimem_ld_reduce<Op: Modifier, T: MultimemOperand<Op>>(
    address: Ptr<GlobalMemory, T>,
) -> T;

/// [`multimem_ld_reduce`], with loads that are atomic within the scope `S`.
///
/// # Safety
/// `address` is an aligned multimem address. A write to one of its places that is not ordered with
/// this is atomic, has the same size, and each thread is in the other's scope.
#[instruction(
    "multimem.ld_reduce{O:.relaxed|.acquire}{S:.cta|.cluster|.gpu|.sys}.global\
     {Op:.add|.min|.max|.and|.or|.xor}\
     {Op:.add,.min,.max={T:.u32|.s32|.u64|.s64}|*={T:.u32,.s32=.b32|.u64,.s64=.b64}} \
     {0}, [{address}];",
    orders,
    sm = 90,
    ptx = 8.1,
    except = "Op:.add T:.s64",
    except = "Op:.and|.or|.xor T:.s32|.s64"
)]
pub unsafe fn multimem_ld_reduce_strong<
    O: LoadSemantics,
    S: Scope,
    Op: Modifier,
    T: MultimemOperand<Op>,
>(
    address: Ptr<GlobalMemory, T>,
) -> T;

/// Reduces `value` by `Op` into the place on every GPU, atomically within the scope `S`. It is
/// assembled, not run, by the checks.
///
/// # Safety
/// `address` is an aligned multimem address. An access to one of its places that is not ordered with
/// this is atomic, has the same size, and each thread is in the other's scope.
#[instruction(
    "multimem.red{O:.relaxed|.release}{S:.cta|.cluster|.gpu|.sys}.global\
     {Op:.add|.min|.max|.and|.or|.xor}\
     {Op:.add,.min,.max={T:.u32|.s32|.u64|.s64}|*={T:.u32,.s32=.b32|.u64,.s64=.b64}} \
     [{address}], {value};",
    orders,
    sm = 90,
    ptx = 8.1,
    except = "Op:.add T:.s64",
    except = "Op:.and|.or|.xor T:.s32|.s64"
)]
pub unsafe fn multimem_red<O: StoreSemantics, S: Scope, Op: Modifier, T: MultimemOperand<Op>>(
    address: Ptr<GlobalMemory, T>,
    value: T,
);

/// Stores to the place on every GPU. It is assembled, not run, by the checks.
///
/// # Safety
/// `address` is an aligned multimem address, and no access to any of its places races with this.
#[instruction(
    "multimem.st.weak.global{T:.b32|.b64} [{address}], {value};",
    writes,
    sm = 90,
    ptx = 8.1
)]
pub unsafe fn multimem_st<T: Integer>(address: Ptr<GlobalMemory, T>, value: T);

/// [`multimem_st`], with stores that are atomic within the scope `S`.
///
/// # Safety
/// As for [`multimem_red`].
#[instruction(
    "multimem.st{O:.relaxed|.release}{S:.cta|.cluster|.gpu|.sys}.global{T:.b32|.b64} [{address}], {value};",
    orders,
    sm = 90,
    ptx = 8.1
)]
pub unsafe fn multimem_st_strong<O: StoreSemantics, S: Scope, T: Integer>(
    address: Ptr<GlobalMemory, T>,
    value: T,
);
