//! Registers, stack and shared memory.

use ptxkit_algorithms_device::sort::{HISTOGRAM_SHARED_BYTES, PASS_SHARED_BYTES};
use ptxkit_build::Arch;
use ptxkit_test_tools::kernels::{ALGORITHMS, EVERYDAY};

use crate::assemble;

ptxkit_test_tools::tests_with_cuda![
    the_everyday_kernels_spill_nothing,
    two_blocks_of_the_sort_fit_on_a_multiprocessor,
];

fn the_everyday_kernels_spill_nothing() {
    let report = assemble(EVERYDAY, Arch::SM_90A);
    assert_eq!(report.matches(" 0 bytes stack frame, 0 bytes spill stores").count(), 5, "{report}");
}

/// The number before `unit` in what ptxas says of a kernel.
fn used(report: &str, kernel: &str, unit: &str) -> u32 {
    let (_, rest) = report.split_once(&format!("entry function '{kernel}'")).unwrap();
    let line = rest.lines().find(|line| line.contains("Used ")).unwrap();
    line.split_once(unit)
        .map_or(0, |(before, _)| before.rsplit(' ').next().unwrap().parse().unwrap())
}

/// By CUDA's occupancy rules: the system keeps 1 KiB for each block, and hands memory out by 128 bytes
/// and registers by 8.
fn two_blocks_of_the_sort_fit_on_a_multiprocessor() {
    for (arch, kibibytes) in [(Arch::SM_80, 164), (Arch::SM_90, 228), (Arch::SM_90A, 228)] {
        let report = assemble(ALGORITHMS, arch);
        for (kernel, threads, dynamic) in [
            ("sort_histogram", 1024, HISTOGRAM_SHARED_BYTES),
            ("sort_keys_pass", 512, PASS_SHARED_BYTES),
            ("sort_pairs_pass", 512, PASS_SHARED_BYTES),
        ] {
            let bytes =
                (used(&report, kernel, " bytes smem") + dynamic + 1024).next_multiple_of(128);
            assert!(2 * bytes <= kibibytes * 1024, "{kernel} takes {bytes} bytes on {arch}");
            let registers = used(&report, kernel, " registers").next_multiple_of(8);
            assert!(registers > 0 && 2 * threads * registers <= 65536, "{kernel} on {arch}");
        }
    }
}
