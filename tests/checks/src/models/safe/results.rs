//! What each kind of safe kernel computes, at odd sizes, offsets and strides.

use anyhow::{Result, ensure};
use ptxkit::math::Bf16;
use ptxkit::mem::Plain;
use ptxkit_check_kernels::safe::kernels;
use ptxkit_host::{Array, ArrayMut, Buffer};

use crate::Rig;
use crate::check::checks;
use crate::compare::same_items;
use crate::inputs::words;

checks![in "safe" => elementwise @ 80, grid_stride @ 80, sum @ 80, arg_max @ 80, transpose @ 80, stencil @ 80,
    product @ 80, histogram @ 80, gather_and_scatter @ 80, swiglu @ 80];

const SHAPES: [[usize; 2]; 7] = [[0, 5], [5, 0], [1, 1], [32, 32], [31, 33], [65, 2], [40, 70]];

fn lengths(rig: &Rig) -> [usize; 10] {
    [0, 1, 3, 4, 5, 255, 257, 2048, 4099, rig.scaled(3_000_001, 9001)]
}

/// Small whole numbers, so that every order of summing them is exact.
fn floats(rig: &Rig, len: usize) -> Vec<f32> {
    words(rig, len).into_iter().map(|word| (word % 61) as f32 - 30.0).collect()
}

fn holds<T: Plain + PartialEq + std::fmt::Debug>(
    buffer: &Buffer<T>,
    model: impl IntoIterator<Item = T>,
) -> Result<()> {
    same_items(&buffer.to_vec()?, model, |index| format!("item {index} of {}", buffer.len()))
}

fn elementwise(rig: &Rig) -> Result<()> {
    for len in lengths(rig) {
        let model = floats(rig, len);
        let (input, mut output) = (rig.upload(&model)?, rig.output(len)?);
        rig.run(kernels::scale, (3.0, &input, &mut output))?;
        rig.run(kernels::axpy, (2.0, &input, &mut output))?;
        holds(&output, model.iter().map(|x| 5.0 * x))?;
    }
    Ok(())
}

/// The slices start at each offset from a vector's boundary, alike or not. The items around the output stay.
fn grid_stride(rig: &Rig) -> Result<()> {
    for len in lengths(rig) {
        let model = floats(rig, len + 4);
        let input = rig.upload(&model)?;
        for [a, b, to] in [[0, 0, 0], [1, 1, 1], [3, 3, 3], [0, 2, 0], [0, 0, 1]] {
            let mut output = rig.upload(&vec![99.0; len + 4])?;
            rig.run(
                kernels::add,
                (input.slice(a..), input.slice(b..), output.slice_mut(to..to + len)),
            )?;
            let item = |at: usize| {
                at.checked_sub(to).filter(|&at| at < len).map(|at| model[a + at] + model[b + at])
            };
            holds(&output, (0..len + 4).map(|at| item(at).unwrap_or(99.0)))?;
        }
    }
    Ok(())
}

fn sum(rig: &Rig) -> Result<()> {
    for (len, (start, blocks)) in
        lengths(rig).into_iter().flat_map(|len| [(0, 1), (1, 3)].map(|it| (len, it)))
    {
        let model = words(rig, start + len);
        let mut total = rig.zeroed(1)?;
        rig.run_blocks(kernels::sum, blocks, (rig.upload(&model)?.slice(start..), &mut total))?;
        holds(&total, [model[start..].iter().copied().fold(0, u32::wrapping_add)])?;
    }
    Ok(())
}

fn arg_max(rig: &Rig) -> Result<()> {
    for len in [1, 255, 700] {
        let model = floats(rig, 5 * len);
        let (input, mut columns) = (rig.upload(&model)?, rig.output(5)?);
        rig.run(kernels::arg_max, (Array::new(&input, [5, len])?, &mut columns))?;
        let first_best = |row: &[f32]| {
            (0..len).rev().max_by(|&a, &b| row[a].total_cmp(&row[b])).map(|at| at as u32)
        };
        holds(&columns, model.chunks(len).filter_map(first_best))?;
    }
    Ok(())
}

/// The output's rows have gaps between them, which must stay as they are.
fn transpose(rig: &Rig) -> Result<()> {
    for [rows, columns] in SHAPES {
        let (model, stride) = (floats(rig, rows * columns), rows + 3);
        let (input, mut output) = (rig.upload(&model)?, rig.upload(&vec![99.0; columns * stride])?);
        let to = ArrayMut::strided(&mut output, [columns, rows], stride)?;
        rig.run(kernels::transpose, (Array::new(&input, [rows, columns])?, to))?;
        let item = |at: usize| {
            if at % stride < rows { model[at % stride * columns + at / stride] } else { 99.0 }
        };
        holds(&output, (0..columns * stride).map(item))?;
    }
    Ok(())
}

fn stencil(rig: &Rig) -> Result<()> {
    for shape @ [rows, columns] in SHAPES {
        let model = floats(rig, rows * columns);
        let (input, mut output) = (rig.upload(&model)?, rig.output(model.len())?);
        rig.run(
            kernels::stencil,
            (Array::new(&input, shape)?, ArrayMut::new(&mut output, shape)?),
        )?;
        let at =
            |r: usize, c: usize| if r < rows && c < columns { model[r * columns + c] } else { 0.0 };
        let laplacian = |index: usize| {
            let (r, c) = (index / columns, index % columns);
            at(r.wrapping_sub(1), c) + at(r + 1, c) + at(r, c.wrapping_sub(1)) + at(r, c + 1)
                - 4.0 * at(r, c)
        };
        holds(&output, (0..model.len()).map(laplacian))?;
    }
    Ok(())
}

/// Multiplies a matrix by its own transpose, which is a view with other strides.
fn product(rig: &Rig) -> Result<()> {
    for [m, k] in SHAPES {
        let model = floats(rig, m * k);
        let (input, mut output) = (rig.upload(&model)?, rig.output(m * m)?);
        let (a, b) = (Array::new(&input, [m, k])?, Array::strided(&input, [k, m], [1, k])?);
        rig.run(kernels::product, (a, b, ArrayMut::new(&mut output, [m, m])?))?;
        let dot =
            |at: usize| (0..k).map(|i| model[at / m * k + i] * model[at % m * k + i]).sum::<f32>();
        holds(&output, (0..m * m).map(dot))?;
    }
    Ok(())
}

fn histogram(rig: &Rig) -> Result<()> {
    for len in lengths(rig) {
        let bytes: Vec<u8> =
            words(rig, 5 + 4 * len).into_iter().map(|word| (word & word >> 8) as u8).collect();
        let mut totals = rig.zeroed(256)?;
        rig.run_blocks(kernels::byte_histogram, 2, (rig.upload(&bytes)?.slice(5..), &mut totals))?;
        let mut model = [0; 256];
        bytes[5..].iter().for_each(|&byte| model[usize::from(byte)] += 1);
        holds(&totals, model)?;
    }
    Ok(())
}

fn gather_and_scatter(rig: &Rig) -> Result<()> {
    for len in lengths(rig) {
        let model = words(rig, len);
        let mut order: Vec<u32> = (0..len as u32).collect();
        rig.rng().shuffle(&mut order);
        let (table, indices) = (rig.upload(&model)?, rig.upload(&order)?);
        let (mut gathered, mut scattered) = (rig.output(len)?, rig.output(len)?);
        rig.run(kernels::gather, (&table, &indices, &mut gathered))?;
        holds(&gathered, order.iter().map(|&at| model[at as usize]))?;
        rig.run_blocks(kernels::scatter, len.div_ceil(256), (&gathered, &indices, &mut scattered))?;
        holds(&scattered, model)?;
    }
    Ok(())
}

fn swiglu(rig: &Rig) -> Result<()> {
    for width in [0, 1, 8, 259, 4104] {
        let model: Vec<Bf16> =
            floats(rig, 3 * 2 * width).iter().map(|x| Bf16::from_f32(x / 8.0)).collect();
        let (input, mut output) = (rig.upload(&model)?, rig.output(3 * width)?);
        rig.run(
            kernels::swiglu,
            (Array::new(&input, [3, 2, width])?, ArrayMut::new(&mut output, [3, width])?),
        )?;
        for (index, result) in output.to_vec()?.into_iter().enumerate() {
            let [gate, up] =
                [0, width].map(|part| model[index / width * width + index + part].to_f32());
            let exact = gate / (1.0 + (-gate).exp()) * up;
            ensure!(
                (result.to_f32() - exact).abs() <= exact.abs() / 255.0,
                "item {index} is {result}, not {exact}"
            );
        }
    }
    Ok(())
}
