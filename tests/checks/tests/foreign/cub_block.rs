use std::cmp::Reverse;

use crate::harness::{Source, exclusive_sums, noise};
use crate::{rows, sorted};

ptxkit_test_tools::tests_with_cuda![
    reductions,
    scans,
    a_scan_across_blocks,
    sorts,
    loads_and_stores,
    histograms,
    heads_of_runs,
];

static SOURCE: Source = Source::optimised("cub_block");
const THREADS: u32 = 128;
const TILE: usize = 512;

fn reductions() {
    let input = noise(3 * TILE, 1 << 20);
    let sums: Vec<u32> = input.chunks(TILE).map(|tile| tile.iter().sum()).collect();
    for name in ["sum_raking", "sum_by_warps", "sum_commutative"] {
        SOURCE.kernel(name, 3, THREADS).gives(&input, &sums);
    }
    let best = (0..77_u32).max_by_key(|&index| input[index as usize]).unwrap();
    SOURCE.kernel("position_of_maximum", 1, 100).gives(&input, &[best]);
}

fn scans() {
    let input = noise(2 * TILE, 1000);
    let expected: Vec<u32> = input.chunks(TILE).flat_map(exclusive_sums).collect();
    for name in ["scan_raking", "scan_memoized", "scan_by_warps"] {
        SOURCE.kernel(name, 2, THREADS).gives(&input, &expected);
    }
}

fn a_scan_across_blocks() {
    let input = noise(40 * TILE, 1000);
    let scan = SOURCE.kernel("scan_with_look_back", 40, THREADS).after("prepare_look_back");
    scan.gives(&input, &exclusive_sums(&input));
}

fn sorts() {
    let input = noise(TILE, u32::MAX);
    for name in ["radix_sort", "merge_sort"] {
        SOURCE.kernel(name, 1, THREADS).gives(&input, &sorted(input.clone()));
    }
    let input = noise(TILE, 300);
    let mut indices: Vec<u32> = (0..TILE as u32).collect();
    indices.sort_by_key(|&index| Reverse(input[index as usize]));
    SOURCE.kernel("radix_sort_pairs", 1, THREADS).gives(&input, &indices);
}

fn loads_and_stores() {
    let input = noise(TILE, u32::MAX);
    for name in ["copy_transposed", "copy_in_time_slices"] {
        SOURCE.kernel(name, 1, THREADS).gives(&input[..500], &input[..500]);
    }
    SOURCE.kernel("copy_vectorised", 1, THREADS).gives(&input, &input);
}

fn histograms() {
    let input = noise(TILE, u32::MAX);
    let count = |bin| [input.iter().filter(|&&value| value as usize % 256 == bin).count() as u32];
    for name in ["histogram_atomic", "histogram_sorted"] {
        SOURCE.kernel(name, 1, THREADS).gives(&input, &rows(256, count));
    }
}

fn heads_of_runs() {
    let input = noise(TILE, 2);
    let heads = rows(TILE, |index| [u32::from(index == 0 || input[index] != input[index - 1])]);
    SOURCE.kernel("flag_heads", 1, THREADS).gives(&input, &heads);
}
