//! Every form of `mma.sync`, through typed fragments, against sums of products.

use std::array::from_fn;

use anyhow::{Result, ensure};
use fastrand::Rng;
use ptxkit_check_kernels::matrix::mma::{self as kernels, Case, Form};
use ptxkit_host::Launch;

use super::item;
use crate::Rig;
use crate::check::checks;

checks![forms_of_sm80, forms_of_sm90 @ 90];

/// Sums that are exact, and for integers some that overflow.
fn exact_case([d, a, b]: [&str; 3], rng: &mut Rng) -> Case {
    let addend = |rng: &mut Rng| match item::is_integer(d) {
        true if rng.bool() => (i32::MIN.wrapping_add(rng.i32(-99_999..99_999)) as u32).into(),
        _ => item::exact(d, rng),
    };
    Case {
        a: from_fn(|_| from_fn(|_| item::exact(a, rng))),
        b: from_fn(|_| from_fn(|_| item::exact(b, rng))),
        c: from_fn(|_| from_fn(|_| addend(rng))),
    }
}

/// Any bits at all in one column of A, which B picks out. So each result is one item of A.
fn selecting_case([_, a, b]: [&str; 3], depth: usize, rng: &mut Rng) -> Case {
    let mut case = Case { a: [[0; 32]; 16], b: [[0; 32]; 8], c: [[0; 8]; 16] };
    let k = rng.usize(..depth);
    case.a.iter_mut().for_each(|row| row[k] = item::any(a, rng));
    case.b.iter_mut().for_each(|row| row[k] = item::exactly(b, 1.0));
    case
}

/// Doubles with every bit in use, whose sums round.
fn rounding_case(rng: &mut Rng) -> Case {
    let mut next = || (rng.f64() - 0.5).to_bits();
    Case {
        a: from_fn(|_| from_fn(|_| next())),
        b: from_fn(|_| from_fn(|_| next())),
        c: from_fn(|_| from_fn(|_| next())),
    }
}

fn check_form(rig: &Rig, is_sm90: bool, number: usize, &(types, m, k): &Form) -> Result<()> {
    let [d, a, b] = types;
    let mut rng = rig.rng();
    let mut cases = Vec::new();
    for _ in 0..rig.scaled(64, 8) {
        cases.extend([exact_case(types, &mut rng), selecting_case(types, k, &mut rng)]);
        cases.extend((d == "f64").then(|| rounding_case(&mut rng)));
    }
    let mut out = rig.output(cases.len())?;
    let kernel = if is_sm90 { kernels::mma_of_sm90 } else { kernels::mma_of_sm80 };
    let arguments = (number as u32, &rig.upload(&cases)?, &mut out);
    rig.launch(kernel, Launch::blocks(cases.len() as u32), arguments)?;

    for (index, (case, result)) in cases.iter().zip(out.to_vec()?).enumerate() {
        for (row, column) in (0..m).flat_map(|row| (0..8).map(move |column| (row, column))) {
            let pairs = case.a[row].iter().zip(case.b[column]).take(k);
            let sum = pairs.fold(item::value(d, case.c[row][column]), |sum, (&x, y)| {
                item::value(a, x).mul_add(item::value(b, y), sum)
            });
            let device = item::value(d, result[row][column]);
            let model = item::kept(d, sum);
            ensure!(
                device == model || device.is_nan() && model.is_nan(),
                "m{m}n8k{k} {d} += {a} × {b}, case {index}, [{row}, {column}]: the device gave \
                 {device:e}, and the model {model:e}"
            );
        }
    }
    Ok(())
}

fn check_forms(rig: &Rig, is_sm90: bool, forms: &[Form]) -> Result<()> {
    let outcomes = forms.iter().enumerate().map(|(at, form)| check_form(rig, is_sm90, at, form));
    let failures: Vec<String> =
        outcomes.filter_map(Result::err).map(|error| format!("{error:#}")).collect();
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

fn forms_of_sm80(rig: &Rig) -> Result<()> {
    check_forms(rig, false, kernels::SM80_FORMS)
}

fn forms_of_sm90(rig: &Rig) -> Result<()> {
    check_forms(rig, true, kernels::SM90_FORMS)
}
