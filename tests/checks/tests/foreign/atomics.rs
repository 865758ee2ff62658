use ptxkit_sim::FindingKind;

use crate::harness::{Source, noise};
use crate::rows;

ptxkit_test_tools::tests_with_cuda![
    locks_protect_a_sum,
    blocks_relay_a_sum,
    too_weak_an_ordering_races_at_the_users_lines,
    the_last_block_adds_the_shares,
    updates_of_every_width,
];

static SOURCE: Source = Source::optimised("atomics");

fn locks_protect_a_sum() {
    let input = noise(3 * 64, 1000);
    let sum = |threads: usize| [input[..threads].iter().sum::<u32>(), 0];
    SOURCE.kernel("lock_in_device", 3, 64).gives(&input, &sum(192));
    SOURCE.kernel("lock_with_semaphore", 2, 40).gives(&input, &sum(80));
    SOURCE.kernel("lock_with_block_scope", 1, 64).gives(&input, &sum(64));
    SOURCE.kernel("lock_in_shared_memory", 1, 192).gives(&input, &sum(192));
}

fn blocks_relay_a_sum() {
    let input = noise(20, 1000);
    let expected = rows(20, |block| [input[..=block].iter().sum::<u32>(), 1]);
    for name in ["relay_release_acquire", "relay_sequentially_consistent", "relay_with_fences"] {
        SOURCE.kernel(name, 20, 1).gives(&input, &expected);
    }
}

fn too_weak_an_ordering_races_at_the_users_lines() {
    for (name, threads) in [("lock_with_block_scope", 32), ("relay_relaxed", 1)] {
        for finding in SOURCE.kernel(name, 2, threads).findings(&noise(64, 1000), 4) {
            assert_eq!(finding.kind, FindingKind::DataRace, "{finding}");
            for site in &finding.sites {
                assert!(site.user_frame().unwrap().file.ends_with("atomics.cu"), "{finding}");
            }
        }
    }
}

fn the_last_block_adds_the_shares() {
    let input = noise(9 * 64, 1000);
    let shares = input.chunks(64).map(|tile| tile.iter().sum());
    let expected: Vec<u32> = [input.iter().sum(), 9].into_iter().chain(shares).collect();
    SOURCE.kernel("last_block_sums", 9, 64).gives(&input, &expected);
}

fn updates_of_every_width() {
    let input = noise(2 * 48, 50_000);
    let sum = input.iter().sum::<u32>();
    let greatest = *input.iter().max().unwrap();
    let expected: [u64; 6] = [
        (sum % 256).into(),
        input.iter().fold(0, |odd, value| odd ^ value).into(),
        greatest.wrapping_neg().into(),
        u64::from(greatest) << 32,
        (sum as f32).to_bits().into(),
        (-f64::from(sum)).to_bits(),
    ];
    SOURCE.kernel("updates", 2, 48).gives(&input, &expected);
}
