use crate::harness::{Source, noise};
use crate::rows;

ptxkit_test_tools::tests_with_cuda![
    every_mode_at_every_width,
    a_partial_mask,
    lanes_meet_across_branches,
    votes_and_matches,
];

static SOURCE: Source = Source::optimised("shuffle");

/// The lane that each mode reads with an operand of 2, if it is in the reader's segment.
fn sources(lane: usize, width: usize) -> [Option<usize>; 4] {
    let start = lane / width * width;
    let rank = lane % width;
    let down = Some(rank + 2).filter(|&rank| rank < width);
    [Some(2), rank.checked_sub(2), down, Some(rank ^ 2)].map(|rank| Some(start + rank?))
}

fn every_mode_at_every_width() {
    for width in [4, 8, 16, 32] {
        let values = |lane| sources(lane, width).map(|from| 100 + from.unwrap_or(lane) as u32);
        let in_range = |lane| sources(lane, width).map(|from| u32::from(from.is_some()));
        let both = rows(32, |lane| [values(lane), in_range(lane)]);
        SOURCE.kernel("all_modes", 1, 32).gives(&[width as u32], both.as_flattened());
        let plain = SOURCE.kernel("all_modes_without_predicates", 1, 32);
        plain.gives(&[width as u32], &rows(32, values));
    }
}

fn a_partial_mask() {
    SOURCE.kernel("four_lanes", 1, 32).gives(&[10_u32, 11, 12, 13], &rows(4, |_| [12_u32, 1]));
}

fn lanes_meet_across_branches() {
    let input: Vec<u64> = noise(32, u32::MAX).iter().map(|&it| u64::from(it) << 20).collect();
    let expected = rows(16, |pair| [input[2 * pair + 1] / 5 / 3, input[2 * pair]]);
    SOURCE.kernel("across_branches", 1, 32).gives(&input, &expected);
}

fn votes_and_matches() {
    for input in [noise(32, 1000), vec![7; 32]] {
        let lanes = |test: &dyn Fn(u32) -> bool| {
            (0..32).fold(0, |mask, lane| mask | u32::from(test(input[lane])) << lane)
        };
        let odd = lanes(&|value| value % 2 == 1);
        let expected = rows(32, |lane| {
            let is_peer = |value: u32| value % 5 == input[lane] % 5;
            let all_equal = lanes(&|value| value == input[0]) == u32::MAX;
            let sum = input.iter().filter(|&&value| is_peer(value)).sum();
            [odd, lanes(&is_peer), all_equal.into(), sum, odd.count_ones()]
        });
        SOURCE.kernel("votes", 1, 32).gives(&input, &expected);
    }
}
