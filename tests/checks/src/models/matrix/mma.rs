//! Every form of `mma.sync` and `mma.sp`, through typed fragments, against sums of products.

use std::array::from_fn;

use anyhow::{Result, ensure};
use fastrand::Rng;
use ptxkit::launch::Kernel;
use ptxkit::mem::Global;
use ptxkit_check_kernels::matrix::mma::{self as kernels, Case, Form, KEPT};
use ptxkit_host::Launch;

use super::item;
use crate::Rig;
use crate::check::checks;

checks![forms_of_sm80, forms_of_sm90 @ 90, packed_items, sparse_forms_of_sm80, sparse_forms_of_sm90 @ 90, selectors];

type Forms = fn() -> Kernel<(u32, &'static [Case], Global<[[[u64; 8]; 16]]>)>;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Dense,
    Sparse,
    /// Sparse, and each group keeps its last two.
    Selected,
}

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
        kept: from_fn(|_| from_fn(|_| rng.u8(..if a == "Tf32" { 2 } else { 6 }))),
    }
}

/// Any bits at all in one column of A, which B picks out. So each result is one item of A.
fn selecting_case([_, a, b]: [&str; 3], depth: usize, rng: &mut Rng) -> Case {
    let mut case = Case { a: [[0; 32]; 16], b: [[0; 64]; 8], c: [[0; 8]; 16], kept: [[0; 16]; 16] };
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
        kept: [[0; 16]; 16],
    }
}

/// The column of the full row that a sparse row's item `index` stands in.
fn place(item: &str, kept: &[u8; 16], index: usize) -> usize {
    let places = |group: usize| KEPT[usize::from(kept[group])].1;
    if item == "Tf32" {
        2 * index + places(index)[0] / 2
    } else {
        index / 2 * 4 + places(index / 2)[index % 2]
    }
}

fn check_form(
    rig: &Rig,
    kernel: Forms,
    kind: Kind,
    number: usize,
    &(types, m, k): &Form,
) -> Result<()> {
    let [d, a, b] = types;
    let [m, depth] = if kind == Kind::Dense { [m, k] } else { [16, m] };
    let mut rng = rig.rng();
    let mut cases = Vec::new();
    for _ in 0..rig.scaled(64, 8) {
        cases.extend([exact_case(types, &mut rng), selecting_case(types, depth, &mut rng)]);
        cases.extend((d == "f64").then(|| rounding_case(&mut rng)));
    }
    let mut out = rig.output(cases.len())?;
    let arguments = (number as u32, &rig.upload(&cases)?, &mut out);
    rig.launch(kernel, Launch::blocks(cases.len() as u32), arguments)?;

    for (index, (case, result)) in cases.iter().zip(out.to_vec()?).enumerate() {
        for (row, column) in (0..m).flat_map(|row| (0..8).map(move |column| (row, column))) {
            let sum = (0..depth).fold(item::value(d, case.c[row][column]), |sum, index| {
                let at = match kind {
                    Kind::Dense => index,
                    Kind::Sparse => place(a, &case.kept[row], index),
                    Kind::Selected => place(a, &[1; 16], index),
                };
                item::add_product(types, sum, [case.a[row][index], case.b[column][at]])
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

fn check_forms(rig: &Rig, kernel: Forms, kind: Kind, forms: &[Form]) -> Result<()> {
    let outcomes =
        forms.iter().enumerate().map(|(at, form)| check_form(rig, kernel, kind, at, form));
    let failures: Vec<String> =
        outcomes.filter_map(Result::err).map(|error| format!("{error:#}")).collect();
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

fn forms_of_sm80(rig: &Rig) -> Result<()> {
    check_forms(rig, kernels::mma_of_sm80, Kind::Dense, kernels::SM80_FORMS)
}

fn forms_of_sm90(rig: &Rig) -> Result<()> {
    check_forms(rig, kernels::mma_of_sm90, Kind::Dense, kernels::SM90_FORMS)
}

fn packed_items(rig: &Rig) -> Result<()> {
    check_forms(rig, kernels::mma_of_packed_items, Kind::Dense, kernels::PACKED_FORMS)
}

fn sparse_forms_of_sm80(rig: &Rig) -> Result<()> {
    check_forms(rig, kernels::sparse_mma_of_sm80, Kind::Sparse, kernels::SPARSE_SM80_FORMS)
}

fn sparse_forms_of_sm90(rig: &Rig) -> Result<()> {
    check_forms(rig, kernels::sparse_mma_of_sm90, Kind::Sparse, kernels::SPARSE_SM90_FORMS)
}

fn selectors(rig: &Rig) -> Result<()> {
    check_forms(rig, kernels::sparse_selectors, Kind::Selected, kernels::SELECTED_FORMS)
}
