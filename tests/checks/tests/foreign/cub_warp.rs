use crate::harness::{Source, exclusive_sums, noise};
use crate::{rows, sorted};

ptxkit_test_tools::tests_with_cuda![reductions, scans, a_sort,];

static SOURCE: Source = Source::optimised("cub_warp");

fn reductions() {
    let input = noise(32, 1 << 16);
    let sum = |part: &[u32]| part.iter().sum::<u32>();
    for (name, width) in
        [("sum_32", 32), ("sum_32_doubles", 32), ("sum_8_floats", 8), ("sum_20", 20)]
    {
        let sums: Vec<_> = input.chunks_exact(width).map(sum).collect();
        SOURCE.kernel(name, 1, 32).gives(&input, &sums);
    }
    SOURCE.kernel("maximum_of_13", 1, 32).gives(&input, &[*input[..13].iter().max().unwrap()]);
    let segments: Vec<_> = input.chunks(5).map(sum).collect();
    SOURCE.kernel("segmented_sum", 1, 32).gives(&input, &segments);
}

fn scans() {
    for (name, width) in [("scan_32", 32), ("scan_32_wide", 32), ("scan_20", 20)] {
        let input = noise(width, 1000);
        let before = exclusive_sums(&input);
        let total = input.iter().sum();
        SOURCE.kernel(name, 1, 32).gives(&input, &rows(width, |lane| [before[lane], total]));
    }
}

fn a_sort() {
    let input = noise(128, u32::MAX);
    SOURCE.kernel("sort_128", 1, 32).gives(&input, &sorted(input.clone()));
}
