use ptxkit::operator::{And, Operator, Or, Xor};
use ptxkit::prelude::*;

use crate::support::affine::{Affine, Compose};
use crate::support::{report, thread_number};

/// Runs `$body` in one kind of group: the warp's lanes, the caller's side of `$mask`, that side's
/// segment of 8, and, in a whole warp, the warp, its tile of 8 and its segment of 4.
macro_rules! in_group {
    ($kind:expr, $lanes:expr, $mask:expr, |$group:ident| $body:expr) => {{
        let side = $lanes.partition($mask >> lane::id() & 1 != 0);
        match ($kind, $lanes.as_warp()) {
            (2, _) => in_group!(@with side.segment::<8>(), $group $body),
            (3, Some(warp)) => in_group!(@with warp, $group $body),
            (4, Some(warp)) => in_group!(@with warp.sub_warp::<8>(), $group $body),
            (5, Some(warp)) => in_group!(@with warp.segment::<4>(), $group $body),
            (kind, _) => in_group!(@with if kind == 1 { side } else { $lanes }, $group $body),
        }
    }};
    (@with $value:expr, $group:ident $body:expr) => {{
        let $group = $value;
        $body
    }};
}

/// The reduction, the inclusive scan and the exclusive one.
#[kernel(min_sm = 75, instances(<Sum, u32>, <Max, i32>, <Sum, f32>, <Compose, Affine>))]
pub fn warp_scans<Op: Operator<T> + Default, T: Plain + Shuffle>(
    block: Block,
    kind: u32,
    masks: &[u32],
    initial: T,
    input: &[T],
    out: Global<[[T; 3]]>,
) {
    let value = input[thread_number()];
    let operator = Op::default();
    let mask = masks[block.index().x as usize];
    let results = in_group!(kind, block.lanes(), mask, |group| {
        let scan = group.scan(value, operator);
        let before = scan.exclusive.map_or(initial, |lower| operator.combine(initial, lower));
        [group.reduce(value, operator), scan.inclusive, before]
    });
    report(out, results);
}

/// Every operation that `redux` has, unsigned and signed, and a closure.
#[kernel(min_sm = 75)]
pub fn each_operator(block: Block<32>, masks: &[u32], input: &[u32], out: Global<[[u32; 13]]>) {
    let side = block.warp().partition(masks[block.index().x as usize] >> lane::id() & 1 != 0);
    let value = input[thread_number()];
    macro_rules! both_signs {
        ($($operator:ident)*) => {
            [$(side.reduce(value, $operator), side.reduce(value as i32, $operator) as u32,)* side.reduce(value, |_: u32, later: u32| later)]
        };
    }
    report(out, both_signs!(Sum Min Max And Or Xor));
}

/// Peers and equality by keys of one, two and three words, and then compaction.
#[kernel(min_sm = 75)]
pub fn matches(block: Block, kind: u32, masks: &[u32], keys: &[[u32; 3]], out: Global<[[u32; 7]]>) {
    let key @ [a, b, _] = keys[thread_number()];
    let mask = masks[block.index().x as usize];
    let results = in_group!(kind, block.lanes(), mask, |group| {
        let peers = [group.partition_by(a), group.partition_by((a, b)), group.partition_by(key)];
        let [one, two, three] = peers.map(|peers| peers.members().bits());
        let kept = group.compact(100 + lane::id(), a == 0).unwrap_or(0);
        [
            one,
            two,
            three,
            group.all_equal(a).into(),
            group.all_equal((a, b)).into(),
            group.all_equal(key).into(),
            kept,
        ]
    });
    report(out, results);
}

/// Threads with one key reserve together, by the count and by one.
#[kernel(min_sm = 75)]
pub fn reserve(
    block: Block,
    requests: &[[u32; 2]],
    counters: Global<[Atomic<u64, Gpu>]>,
    out: Global<[[u64; 2]]>,
) {
    let [key, count] = requests[thread_number()];
    let peers = block.lanes().partition_by(key);
    report(
        out,
        [
            peers.reserve(counters.at(2 * key), count.into()),
            peers.reserve_one(counters.at(2 * key + 1)),
        ],
    );
}
