use half::{bf16, f16};

use crate::harness::{Source, noise};
use crate::rows;

ptxkit_test_tools::tests_with_cuda![
    the_maths_library_is_within_a_few_units_in_the_last_place,
    approximate_functions,
    sixteen_bit_floats,
    eight_bit_floats_round_and_saturate,
    atomics_on_halves,
];

static SOURCE: Source = Source::optimised("math");
const ARGUMENTS: [f32; 8] = [0.001, 0.75, 1.0, 2.5, 37.25, 1234.567, 3.1e7, 1.5e22];

#[track_caller]
fn assert_close<T: Copy + Into<f64>>(outputs: &[Vec<T>], expected: &[f64], tolerance: f64) {
    for output in outputs {
        for (index, (&got, &want)) in output.iter().zip(expected).enumerate() {
            let got: f64 = got.into();
            assert!((got - want).abs() <= tolerance * want.abs(), "{index}: {got}, not {want}");
        }
    }
}

fn the_maths_library_is_within_a_few_units_in_the_last_place() {
    let wide = ARGUMENTS.map(f64::from);
    let expected = rows(8, |thread| {
        let x = wide[thread];
        let small = wide[thread] % 10.0;
        [
            x.sin(),
            x.cos(),
            x.tan(),
            x.ln(),
            x.sqrt(),
            x.cbrt(),
            x.atan2(3.0),
            small,
            small.exp(),
            small.powf(2.5),
            small.tanh(),
            x.hypot(small),
            x.round(),
        ]
    });
    let singles = SOURCE.kernel("single_functions", 1, 8).outputs::<_, f32>(&ARGUMENTS, 8 * 13);
    assert_close(&singles, &expected, 4.0 * f64::from(f32::EPSILON));
    let doubles = SOURCE.kernel("double_functions", 1, 8).outputs::<_, f64>(&wide, 8 * 13);
    assert_close(&doubles, &expected, 4.0 * f64::EPSILON);
}

fn approximate_functions() {
    let input = [0.25_f32, 0.75, 1.5, 2.5];
    let expected = rows(4, |thread| {
        let x = f64::from(input[thread]);
        [x.sin(), x.exp(), x.ln(), x.recip(), x.sqrt().recip(), x.min(1.0)]
    });
    let outputs = SOURCE.kernel("fast_functions", 1, 4).outputs::<_, f32>(&input, 4 * 6);
    assert_close(&outputs, &expected, 1e-5);
}

/// The inputs are small enough for every intermediate result to be exact in an `f32`.
fn check_narrow(name: &str, round: fn(f32) -> f32) {
    let input: Vec<f32> = noise(64, 2000).iter().map(|&it| it as f32 / 16.0 - 60.0).collect();
    let expected = rows(32, |lane| {
        let [a, b, neighbour] = [2 * lane, 2 * lane + 1, 2 * (lane ^ 1)].map(|it| round(input[it]));
        let less = f32::from(u8::from(a < b));
        [a, a + b, a * b, b * b, a * b + a, a.max(b), -a, less, a.trunc(), neighbour].map(round)
    });
    SOURCE.kernel(name, 1, 32).gives(&input, &expected);
}

fn sixteen_bit_floats() {
    check_narrow("halves", |x| f16::from_f32(x).to_f32());
    check_narrow("bfloats", |x| bf16::from_f32(x).to_f32());
}

fn eight_bit_floats_round_and_saturate() {
    let expected = [1.25_f32, 1.25, -20.0, -20.0, 1.125, 1.0, 448.0, 57_344.0];
    SOURCE.kernel("eight_bit_floats", 1, 4).gives(&[1.3_f32, -21.0, 1.1, 1e6], &expected);
}

fn atomics_on_halves() {
    let input: Vec<f32> = noise(64, 20).iter().map(|&it| it as f32).collect();
    let sum: f32 = input.iter().sum();
    let expected = [sum, -sum, 0.0, sum].map(|it| f16::from_f32(it).to_bits());
    SOURCE.kernel("add_halves_atomically", 2, 32).gives(&input, &expected);
}
