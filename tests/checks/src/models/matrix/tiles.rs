//! Products, parts, rows and columns of matrices in registers, against loops over their items.

use std::array::from_fn;

use anyhow::{Context, Result};
use ptxkit_check_kernels::matrix::tiles::{self as kernels, RESULTS};
use ptxkit_check_kernels::matrix::warpgroup::Square;
use ptxkit_host::Launch;

use super::warpgroup::product;
use crate::Rig;
use crate::check::checks;
use crate::compare::same_items;

checks![every_operation];

/// Zeros outside `shape`.
fn matrix([rows, columns]: [usize; 2], item: impl Fn(usize, usize) -> f32) -> Square {
    from_fn(|i| from_fn(|j| if i < rows && j < columns { item(i, j) } else { 0.0 }))
}

fn every_operation(rig: &Rig) -> Result<()> {
    let mut rng = rig.rng();
    let [a, b]: [Square; 2] = from_fn(|_| from_fn(|_| from_fn(|_| rng.i8(-3..=3).into())));
    let corner = |shape, whole: Square| matrix(shape, |i, j| whole[i][j]);
    let sums = corner([32, 24], product(&a, &b, 24));
    let turned = matrix([64, 64], |i, j| a[j][i]);
    let column = |j: usize| sums[..32].iter().map(move |row| row[j]);
    let row_max = |i: usize| sums[i][..24].iter().copied().fold(f32::MIN, f32::max);
    let lines = |line, at: usize| match line {
        0 => sums[at][..8].iter().chain(&sums[at][16..24]).sum(),
        _ => column(at).fold(f32::MAX, f32::min),
    };
    let models: [(&str, Square); RESULTS] = [
        ("a product of Bf16", sums),
        ("a product of F16", corner([16, 16], product(&a, &b, 40))),
        ("a product of Tf32", corner([16, 16], product(&a, &b, 12))),
        ("a product of f64", corner([32, 16], product(&a, &b, 12))),
        ("a product of i8", corner([48, 8], product(&a, &b, 48))),
        ("rounded sums as A", corner([32, 16], product(&sums, &b, 24))),
        ("split and join", matrix([32, 24], |i, j| sums[i][(j + 16) % 24])),
        ("a band", matrix([16, 24], |i, j| sums[16 + i][j])),
        ("a mask", matrix([32, 24], |i, j| if j < i { sums[i][j] } else { 0.5 })),
        ("reduced rows", matrix([32, 24], |i, j| sums[i][j] - row_max(i))),
        ("reduced columns", matrix([32, 24], |i, j| sums[i][j] - column(j).sum::<f32>())),
        ("numbered rows and columns", matrix([32, 24], |i, j| sums[i][j] * i as f32 + j as f32)),
        ("a value for each row and column", matrix([2, 32], lines)),
        ("a transpose", corner([32, 8], product(&turned, &b, 16))),
        (
            "a wide tile",
            corner([16, 64], product(&matrix([16, 16], |i, k| a[i][24 + k]), &turned, 16)),
        ),
    ];

    let mut out = rig.zeroed(1)?;
    rig.launch(kernels::tile_operations, Launch::blocks(1), (&rig.upload(&[[a, b]])?, &mut out))?;
    for (device, (name, model)) in out.to_vec()?[0].iter().zip(models) {
        let describe = |index| format!("[{}, {}]", index / 64, index % 64);
        same_items(device.as_flattened(), model.as_flattened().iter().copied(), describe)
            .with_context(|| format!("in {name}"))?;
    }
    Ok(())
}
