//! Asynchronous copies, mbarriers and tensor maps.
//!
//! `im2col` modes, interleaved tensors, `.tf32` maps and the forms that need sm_100 are unsupported.

mod bulk;
mod group;
mod mbarrier;
mod remote;
mod route;
mod small;
mod tensor;
mod tensor_map;

use ptxkit_ptx::syntax::Operand;

use super::Family;
use crate::decode::{Decoded, Decoder, Source};
use crate::machine::Executor;

pub const OPCODES: Family = &[
    ("mbarrier.init", |decoder| mbarrier::decode_reset(decoder, true)),
    ("mbarrier.inval", |decoder| mbarrier::decode_reset(decoder, false)),
    ("mbarrier.arrive", |decoder| mbarrier::decode_arrive(decoder, false)),
    ("mbarrier.arrive_drop", |decoder| mbarrier::decode_arrive(decoder, true)),
    ("mbarrier.expect_tx", |decoder| mbarrier::decode_bytes(decoder, true)),
    ("mbarrier.complete_tx", |decoder| mbarrier::decode_bytes(decoder, false)),
    ("mbarrier.test_wait", |decoder| mbarrier::decode_wait(decoder, false)),
    ("mbarrier.try_wait", |decoder| mbarrier::decode_wait(decoder, true)),
    ("mbarrier.pending_count.b64", mbarrier::decode_pending_count),
    ("cp.async", small::decode_copy),
    ("cp.async.mbarrier.arrive", small::decode_arrive),
    ("cp.async.commit_group", |decoder| group::decode_commit(decoder, false)),
    ("cp.async.wait_group", |decoder| group::decode_wait(decoder, false)),
    ("cp.async.wait_all", group::decode_wait_all),
    ("cp.async.bulk.commit_group", |decoder| group::decode_commit(decoder, true)),
    ("cp.async.bulk.wait_group", |decoder| group::decode_wait(decoder, true)),
    ("cp.async.bulk", |decoder| bulk::decode(decoder, false)),
    ("cp.reduce.async.bulk", |decoder| bulk::decode(decoder, true)),
    ("cp.async.bulk.prefetch.L2.global", bulk::decode_prefetch),
    ("cp.async.bulk.tensor", |decoder| tensor::decode(decoder, false)),
    ("cp.reduce.async.bulk.tensor", |decoder| tensor::decode(decoder, true)),
    ("cp.async.bulk.prefetch.tensor", tensor::decode_prefetch),
    ("st.async", |decoder| remote::decode(decoder, false)),
    ("red.async.relaxed.cluster", |decoder| remote::decode(decoder, true)),
    ("tensormap.replace.tile", tensor_map::decode_replace),
    (
        "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release",
        tensor_map::decode_publish,
    ),
    ("prefetch.tensormap", tensor_map::decode_prefetch),
    ("prefetch.param.tensormap", tensor_map::decode_prefetch),
    ("prefetch.const.tensormap", tensor_map::decode_prefetch),
];

const COMPLETE_TX: &str = "mbarrier::complete_tx::bytes";

/// The operands less a cache policy, of which there must be `count`.
fn counted<'a>(decoder: &mut Decoder<'a>, count: usize) -> Decoded<&'a [Operand]> {
    super::memory::operands_before_policy(decoder, count)
}

/// One lane's 32-bit operand, which must be defined.
fn word(executor: &mut Executor, source: Source, lane: usize) -> u32 {
    executor.require_defined(source, 1 << lane, "controls an asynchronous operation");
    executor.value(source)[lane] as u32
}
