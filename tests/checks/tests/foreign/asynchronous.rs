use ptxkit_sim::FindingKind;

use crate::harness::{Source, noise};

ptxkit_test_tools::tests_with_cuda![
    barriers,
    copies,
    pipelines,
    a_block_barrier_does_not_wait_for_copies,
    memcpy_async_makes_no_proxy_fence_of_its_own,
];

static SOURCE: Source = Source::optimised("asynchronous");
const WORDS: usize = 2 * 7 * 64;

fn reverses_each_run(name: &str, threads: u32) {
    let input = noise(WORDS, u32::MAX);
    let expected: Vec<u32> = input.chunks(64).flat_map(|run| run.iter().rev()).copied().collect();
    SOURCE.kernel(name, 2, threads).gives(&input, &expected);
}

fn barriers() {
    reverses_each_run("split_barrier", 64);
    reverses_each_run("counted_bytes", 64);
}

fn copies() {
    for name in ["bulk_copy_at_barrier", "small_copy_at_barrier", "group_copy"] {
        reverses_each_run(name, 64);
    }
}

fn pipelines() {
    reverses_each_run("thread_pipeline", 64);
    reverses_each_run("block_pipeline", 64);
    reverses_each_run("partitioned_pipeline", 96);
}

fn a_block_barrier_does_not_wait_for_copies() {
    for name in ["bulk_copy_unawaited", "small_copy_unawaited"] {
        for finding in SOURCE.kernel(name, 2, 64).findings(&noise(WORDS, u32::MAX), WORDS) {
            assert_eq!(finding.kind, FindingKind::InFlight, "{name}: {finding}");
        }
    }
}

fn memcpy_async_makes_no_proxy_fence_of_its_own() {
    let kernel = SOURCE.kernel("bulk_copy_unfenced", 2, 64);
    for finding in kernel.findings(&noise(WORDS, u32::MAX), WORDS) {
        assert_eq!(finding.kind, FindingKind::ProxyFence, "{finding}");
    }
}
