//! Typed products of a warpgroup: each kind of factor, and each way to wait.

use std::array::from_fn;

use anyhow::{Context, Result};
use ptxkit_check_kernels::matrix::mma::KEPT;
use ptxkit_check_kernels::matrix::warpgroup::{self as kernels, PRODUCTS, Square};
use ptxkit_host::Launch;

use crate::Rig;
use crate::check::checks;
use crate::compare::same_items;

checks![every_kind_of_factor @ 90a];

/// `a` × `b`ᵀ over their first `depth` columns.
pub(super) fn product(a: &Square, b: &Square, depth: usize) -> Square {
    from_fn(|row| from_fn(|column| (0..depth).map(|k| a[row][k] * b[column][k]).sum()))
}

fn every_kind_of_factor(rig: &Rig) -> Result<()> {
    let mut rng = rig.rng();
    // A sum of 16 products of these is exact even as a `Bf16`.
    let [a, b]: [Square; 2] = from_fn(|_| from_fn(|_| from_fn(|_| rng.i8(-3..=3).into())));
    let [short, medium, long] = [16, 32, 64].map(|depth| product(&a, &b, depth));
    let negated = long.map(|row| row.map(|sum| -sum));
    let resumed = from_fn(|i| from_fn(|j| (i * 64 + j) as f32 + long[i][j] + short[i][j]));
    let chained = product(&short, &b, 64);
    let mut spread = [[0.0; 64]; 64];
    for (row, k) in (0..64).flat_map(|row| (0..32).map(move |k| (row, k))) {
        spread[row][k / 2 * 4 + KEPT[kernels::kept_index(row as u32, k as u32 / 2)].1[k % 2]] =
            a[row][k];
    }
    let sparse = product(&spread, &b, 64);
    let models: [(&str, &Square); PRODUCTS] = [
        ("a swizzle of 128 bytes", &long),
        ("a swizzle of 64 bytes", &medium),
        ("a swizzle of 32 bytes", &short),
        ("a transposed A", &long),
        ("a negated A, and a B in panels", &negated),
        ("both in panels", &long),
        ("bytes", &long),
        ("an A in registers, and a negated B", &negated),
        ("resumed sums", &resumed),
        ("the first of two in flight", &short),
        ("the second of two in flight", &medium),
        ("rounded sums as A", &chained),
        ("a sparse A", &sparse),
        ("a sparse A of bytes", &sparse),
    ];

    let launch = Launch::blocks(1).dynamic_shared(80 * 1024);
    let mut out = rig.output(1)?;
    rig.launch(kernels::warpgroup_products, launch, (&rig.upload(&[a, b])?, &mut out))?;
    for (device, (name, model)) in out.to_vec()?[0].iter().zip(models) {
        let describe = |index| format!("[{}, {}]", index / 64, index % 64);
        same_items(device.as_flattened(), model.as_flattened().iter().copied(), describe)
            .with_context(|| format!("with {name}"))?;
    }
    Ok(())
}
