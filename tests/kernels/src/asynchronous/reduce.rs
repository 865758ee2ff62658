//! Every operation and type of `cp.reduce.async.bulk` and `red.async`.

#![allow(unused_imports, unused_macros, reason = "the kernels need sm_90")]

use ptxkit::cache::{EvictFirst, Hints, Policy};
use ptxkit::math::{Bf16, F16};
use ptxkit::mem::Ref;
use ptxkit::operator::{And, Dec, Inc, Or, Xor};
use ptxkit::pipeline::{Mbarrier, bulk};
use ptxkit::prelude::*;
use ptxkit::raw::V4;
use ptxkit::space::Space;

use crate::support::eventually;

/// The items of one pair of operation and type: 256 bytes for each of two instructions.
pub type Items = [[V4; 16]; 2];

/// Declares a list of pairs by name, and a macro that calls another for each, with its number.
macro_rules! pairs {
    ($list:ident, $each:ident: $($op:ident [$($ty:ident)*])*) => {
        pub const $list: &[(&str, &str)] = &[$($((stringify!($op), stringify!($ty)),)*)*];

        macro_rules! $each {
            ($call:ident) => {
                let mut numbers = 0_usize..;
                $($($call!(numbers.next().unwrap_or(0), $op, $ty);)*)*
            };
        }
    };
}

pairs! { IN_GLOBAL, in_global:
    Sum [u32 i32 u64 i64 f32 f64 F16 Bf16] Inc [u32] Dec [u32]
    Min [u32 i32 u64 i64 F16 Bf16] Max [u32 i32 u64 i64 F16 Bf16]
    And [u32 i64] Or [i32 u64] Xor [u32 u64]
}

pairs! { IN_CLUSTER, in_cluster:
    Sum [u32 i32 u64 i64] Inc [u32] Dec [u32] Min [u32 i32] Max [u32 i32] And [u32] Or [i32] Xor [u32]
}

/// The same bytes as items of `T`.
#[inline(always)]
pub fn typed<T, A: Space>(bytes: Ref<A, [V4; 16]>) -> Ref<A, [T]> {
    // SAFETY: no number is aligned to more than a `V4`.
    unsafe { Ref::from_raw_parts(bytes.as_ptr().cast(), 256 / size_of::<T>()) }
}

/// Every block combines the same operands into the targets, without and with a policy.
#[kernel(min_sm = 90)]
pub fn reduce_into_global(
    block: Block<1>,
    operands: Global<[Items; IN_GLOBAL.len()]>,
    targets: Global<[Items; IN_GLOBAL.len()]>,
) {
    let staged = shared!([Items; IN_GLOBAL.len()]);
    let hints = Hints::new().l2(Policy::uniform(EvictFirst));
    // SAFETY: the operands are read after the wait, and only reductions touch the targets.
    unsafe {
        let mut barrier = shared!(Mbarrier).init(block, 1);
        bulk::load(staged, operands, barrier.arrive_expecting(staged));
        barrier.wait();
        macro_rules! reduce {
            ($number:expr, $op:ident, $ty:ident) => {
                let number = $number;
                let to = targets.at(number);
                let from = staged.at(number);
                bulk::reduce(typed::<$ty, _>(to.at(0)), typed(from.at(0)), $op);
                bulk::reduce_with(typed::<$ty, _>(to.at(1)), typed(from.at(1)), $op, hints);
            };
        }
        in_global!(reduce);
        bulk::commit();
        bulk::wait_read_for_all_but::<0>();
    }
}

/// Block 1 combines its operands into the targets, which block 0 holds: in bulk, and one by one.
#[kernel(min_sm = 90)]
pub fn reduce_into_cluster(
    block: Block<32>,
    cluster: Cluster<2>,
    operands: Global<[Items; IN_CLUSTER.len()]>,
    targets: Global<[Items; IN_CLUSTER.len()]>,
) {
    let staged = shared!([Items; IN_CLUSTER.len()]);
    let is_first = block.rank() == 0;
    // SAFETY: phase 0 is for each block's own load, and phase 1 of block 0 for the reductions.
    unsafe {
        let mut barrier = shared!(Mbarrier).init_in_cluster(block, 1);
        if is_first {
            let from = if cluster.rank() == 0 { targets } else { operands };
            bulk::load(staged, from, barrier.arrive_expecting(staged));
        }
        barrier.wait();
        cluster.sync();
        if cluster.rank() == 1 {
            let theirs = cluster.map(staged, 0);
            let signal = barrier.peer(cluster, 0).signal();
            macro_rules! reduce {
                ($number:expr, $op:ident, $ty:ident) => {
                    let number = $number;
                    let to = theirs.at(number);
                    let from = staged.at(number);
                    if is_first {
                        bulk::send_reduce(
                            typed::<$ty, _>(to.at(0)),
                            typed(from.at(0)),
                            $op,
                            signal,
                        );
                    }
                    let to = typed::<$ty, _>(to.at(1));
                    let from = typed(from.at(1));
                    for item in (0..to.len()).step_by(32).map(|first| first + block.rank() as usize)
                    {
                        to.at(item).send_reduce(from.at(item).read(), $op, signal);
                    }
                };
            }
            in_cluster!(reduce);
        } else if is_first {
            let _ = barrier.arrive_expecting(staged);
            if eventually(|| barrier.try_wait()) {
                bulk::store(targets, staged);
                bulk::commit();
                bulk::wait_read_for_all_but::<0>();
            }
        }
        cluster.sync();
    }
}
