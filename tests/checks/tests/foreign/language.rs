use ptxkit_sim::FindingKind;

use crate::harness::{Kernel, Source, noise};
use crate::rows;

ptxkit_test_tools::tests_with_cuda![
    printf,
    assert,
    wide_division,
    recursion,
    function_pointers_and_virtual_calls,
    structs_with_padding,
    initialised_variables_and_generic_pointers,
    a_switch_that_splits_the_warp,
];

static SOURCES: [Source; 2] = [Source::optimised("language"), Source::debug("language")];

fn both_builds(name: &str, threads: u32) -> impl Iterator<Item = Kernel<'_>> {
    SOURCES.iter().map(move |source| source.kernel(name, 1, threads))
}

fn printf() {
    for kernel in both_builds("print", 2) {
        let (_, text) = kernel.run::<i32, u32>(0, &[10, -3], 0).unwrap();
        let expected = "lane 0:    10|a   |2.50|42949672960|a%\n\
                        lane 1:    -3|fd  |-0.75|-12884901888|b%\n";
        assert_eq!(text, expected);
    }
}

fn assert() {
    for kernel in both_builds("require_small", 4) {
        kernel.gives(&[1_u32, 2, 3, 4], &[1_u32, 2, 3, 4]);
        for finding in kernel.findings(&[1, 2, 1000, 4], 4) {
            assert_eq!(finding.kind, FindingKind::Assertion);
            let assertion = finding.assertion.unwrap();
            assert_eq!(assertion.message, "in[threadIdx.x] < 1000");
            assert_eq!(assertion.thread, [2, 0, 0]);
            assert_eq!(assertion.line, finding.sites[0].user_frame().unwrap().line);
        }
    }
}

fn wide_division() {
    let input = [100, 7, -100, 7, i64::MAX, -12_345_678_901, i64::MIN, 3, 5, i64::MIN];
    let expected = rows(5, |thread| {
        let (a, b) = (input[2 * thread], input[2 * thread + 1]);
        let (quotient, remainder) = (a as u64 / b as u64, a as u64 % b as u64);
        let square = i128::from(a).pow(2) % i128::from(b);
        [a / b, a % b, quotient as i64, remainder as i64, a / 7, square as i64]
    });
    both_builds("divide", 5).for_each(|kernel| kernel.gives(&input, &expected));
}

fn recursion() {
    let input = noise(40, 12);
    let fibonacci = [0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89];
    let expected = rows(40, |thread| {
        [fibonacci[input[thread] as usize], (1..=input[thread]).map(|n| n * n).sum::<u32>()]
    });
    both_builds("recurse", 40).for_each(|kernel| kernel.gives(&input, &expected));
}

fn function_pointers_and_virtual_calls() {
    let input = noise(40, 1000);
    let expected = rows(40, |thread| {
        let n = input[thread];
        [[2 * n, n * n, !n][n as usize % 3], [n * n, n][n as usize % 2]]
    });
    both_builds("call_indirectly", 40).for_each(|kernel| kernel.gives(&input, &expected));
}

fn structs_with_padding() {
    let input = noise(40, 1000);
    let expected = rows(40, |thread| {
        let n = input[thread] as i32;
        let mut row = [(n + 1) % 256, 2 * n + 1, 1, 2, 3];
        row[2 + n as usize % 3] = -1;
        row
    });
    both_builds("pass_structs", 40).for_each(|kernel| kernel.gives(&input, &expected));
}

fn initialised_variables_and_generic_pointers() {
    let input: Vec<i32> = noise(32, 1000).into_iter().map(u32::cast_signed).collect();
    let expected = rows(32, |lane| {
        let index = input[lane] as usize % 4;
        let prime = [2, 3, 5, -7][index];
        let power = [1000, 100, 10, 1][index];
        [prime, b"enwh"[index].into(), power, input[31 - lane], index as i32 * input[lane]]
    });
    both_builds("read_every_space", 32).for_each(|kernel| kernel.gives(&input, &expected));
}

fn a_switch_that_splits_the_warp() {
    let step = |n: u32, _| match n % 9 {
        0 => n.wrapping_add(17),
        1 => n.reverse_bits(),
        2 => n.count_ones(),
        3 => n.swap_bytes(),
        4 => n.rotate_left(7),
        5 => ((u64::from(n) * 0xdead_beef) >> 32) as u32,
        6 => u32::from_le_bytes(n.to_le_bytes().map(|byte| byte.saturating_add(0x80))),
        7 => n.leading_zeros(),
        _ => n / 3,
    };
    let input = noise(96, u32::MAX);
    let expected = rows(96, |thread| [(0..4).fold(input[thread], step)]);
    both_builds("branch_many_ways", 96).for_each(|kernel| kernel.gives(&input, &expected));
}
