//! Maps that a kernel has edited load what the host's own map of that tensor would.

use anyhow::{Result, ensure};
use ptxkit_check_kernels::asynchronous::tensor_map::{self as kernels, Fields};
use ptxkit_host::{Launch, TensorLayout};

use super::model::{self, Case, size_of_type};
use super::tensor::{ELEMENTS, check_load, encode};
use crate::Rig;
use crate::check::checks;
use crate::compare::same_items;
use crate::inputs::words;

checks![every_field @ 90a, published_within_a_kernel @ 90];

fn fields(case: &Case, address: u64) -> Fields {
    let inward = |values: &[usize], axis: usize| values.iter().rev().nth(axis).copied();
    let each =
        |values: &[usize]| std::array::from_fn(|axis| inward(values, axis).unwrap_or(1) as u32);
    let tile: [u32; 5] = each(&case.tile);
    let steps: [u32; 5] = each(&case.steps);
    let stride = |axis| inward(&case.strides, axis + 1).unwrap_or(0) * size_of_type(case.element);
    let types = ["u8", "u16", "u32", "i32", "u64", "i64", "F16", "f32", "f32.ftz", "f64", "Bf16"];
    Fields {
        address,
        strides: std::array::from_fn(|axis| stride(axis) as u64),
        extents: each(&case.shape),
        box_extents: std::array::from_fn(|axis| tile[axis] * steps[axis]),
        steps,
        rank: case.shape.len() as u32,
        element: types.iter().take_while(|&&name| name != case.element).count() as u32,
        swizzle: (case.swizzle / 16).max(1).ilog2(),
        fill: case.fills_with_nan.into(),
    }
}

fn every_field(rig: &Rig) -> Result<()> {
    let mut rng = rig.rng();
    for turn in 0..40 {
        let element = ELEMENTS[rng.usize(..10)];
        let rank = rng.usize(1..=5);
        let old = Case::random(&mut rng, element, rank, true);
        let new = Case::random(&mut rng, ELEMENTS[turn % 10], 1 + turn / 2 % 5, true);
        let tensor = model::items(&mut rng, "u64", new.tensor_bytes());
        let other = rig.output(old.tensor_bytes())?;
        let buffer = rig.upload(&tensor)?;
        let mut map = rig.upload(&[encode(&old, &other)?])?;
        let mut interleaved = rig.output(1)?;
        let arguments = (&mut map, fields(&new, buffer.address()), turn < 20, &mut interleaved);
        rig.launch(kernels::replace_every_field, Launch::blocks(1), arguments)?;
        ensure!(interleaved.to_vec()? == [1], "setting the interleave layout changed nothing");
        check_load(rig, &new, &tensor, &mut map, (0, false))?;
    }
    Ok(())
}

fn published_within_a_kernel(rig: &Rig) -> Result<()> {
    let words = words(rig, 8 * 24);
    let mut input = rig.upload(words.as_chunks().0.as_chunks().0)?;
    // SAFETY: it is the same memory.
    let flat =
        unsafe { ptxkit_host::View::<u32>::from_raw(&rig.device, input.address(), words.len()) };
    let source = |turn: usize| match rig.has("90a") {
        true => TensorLayout::new([1, 8]).encode(flat, [2, 8], 0),
        false => {
            TensorLayout::new([2, 5]).strides([12, 1]).encode(flat.slice(24 * turn..), [2, 8], 0)
        }
    };
    let sources: Vec<_> = (0..8).map(source).collect::<Result<_, _>>()?;
    let mut sources = rig.upload(sources.as_chunks().0)?;
    let mut out = rig.output(1)?;
    let arguments = (&mut sources, &mut input, &mut rig.output(1)?, &mut out);
    rig.launch(kernels::republish_a_map, Launch::blocks(1), arguments)?;
    let rows =
        words.chunks(12).map(|row| std::array::from_fn(|at| if at < 5 { row[at] } else { 0 }));
    same_items(out.to_vec()?[0].as_flattened(), rows, |row| format!("turn {}", row / 2))
}
