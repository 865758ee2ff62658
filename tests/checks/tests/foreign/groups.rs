use ptxkit_sim::{FindingKind, Settings};

use crate::harness::{Source, noise};
use crate::{rows, sorted};

ptxkit_test_tools::tests_with_cuda![
    tiles,
    tiles_of_two_warps_need_more_than_ptx_promises,
    partitions,
    coalesced_threads_share_an_atomic,
    a_cluster_shares_memory,
    a_grid_barrier_orders_every_block,
];

static SOURCE: Source = Source::optimised("groups");
const THREADS: usize = 256;

/// Runs `describe` for groups made of the threads with one key.
fn check_groups<Key: PartialEq>(name: &str, settings: Settings, key: impl Fn(usize, u32) -> Key) {
    let input = noise(THREADS, 1000);
    let expected = rows(THREADS, |thread| {
        let is_peer = |&other: &usize| key(other, input[other]) == key(thread, input[thread]);
        let values: Vec<u32> = (0..THREADS).filter(is_peer).map(|peer| input[peer]).collect();
        let rank = (0..thread).filter(is_peer).count();
        let sum = values.iter().sum();
        let before = values[..rank].iter().sum();
        [rank as u32, values.len() as u32, sum, *values.iter().max().unwrap(), before, values[0]]
    });
    SOURCE.kernel(name, 2, THREADS as u32 / 2).settings(settings).gives(&input, &expected);
}

fn tiles() {
    for size in [4, 32] {
        check_groups(&format!("tiles_of_{size}"), Settings::default(), |thread, _| thread / size);
    }
}

/// All lanes write their warp's one result, and a shuffle hands on what lane 0 has acquired.
fn tiles_of_two_warps_need_more_than_ptx_promises() {
    let lenient = Settings::default().allow_same_value_races(true);
    let kernel = SOURCE.kernel("tiles_of_64", 1, 64).settings(lenient.clone());
    assert_eq!(kernel.findings(&noise(64, 1000), 6 * 64)[0].kind, FindingKind::DataRace);
    check_groups("tiles_of_64", lenient.collectives_order_memory(true), |thread, _| thread / 64);
}

fn partitions() {
    check_groups("split_by_parity", Settings::default(), |thread, value| (thread / 32, value % 2));
    check_groups("split_by_label", Settings::default(), |thread, value| (thread / 32, value % 5));
}

fn coalesced_threads_share_an_atomic() {
    let input = noise(THREADS, 1000);
    let odd = sorted(input.iter().copied().filter(|value| value % 2 == 1).collect());
    for mut output in SOURCE.kernel("keep_odd", 2, 128).outputs::<_, u32>(&input, 1 + odd.len()) {
        assert_eq!(output.remove(0), odd.len() as u32);
        assert_eq!(sorted(output), odd);
    }
}

fn a_cluster_shares_memory() {
    let input = noise(8 * 64, 1000);
    let expected = rows(input.len(), |thread| {
        let cluster = &input[thread / 256 * 256..][..256];
        let rank = thread % 256;
        [cluster[(rank + 64) % 256], cluster.iter().sum(), rank as u32]
    });
    SOURCE.kernel("pass_around_cluster", 8, 64).gives(&input, &expected);
}

fn a_grid_barrier_orders_every_block() {
    let mut expected = noise(12 * 64, 1000);
    let input = expected.clone();
    expected.rotate_left(3 * 100);
    SOURCE.kernel("rotate_in_grid", 12, 64).cooperative().gives(&input, &expected);
}
