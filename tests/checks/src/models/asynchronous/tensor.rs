//! Tensor copies of random boxes, against a model of each element's place.

use anyhow::{Result, bail};
use ptxkit::launch::Kernel;
use ptxkit::math::{Bf16, F16};
use ptxkit::mem::Global;
use ptxkit::tensor::{
    Swizzle, Swizzle32, Swizzle64, Swizzle128, TensorDescriptor, TensorElement, TensorMap,
    TensorMapMut, Unswizzled,
};
use ptxkit_check_kernels::asynchronous::tensor::{self as kernels, Cube, Job, OPERATIONS};
use ptxkit_host::{Buffer, L2Promotion, Launch, Tensor, TensorLayout, TensorMut, View};

use super::model::{self, Case, size_of_type};
use super::{to_bytes, to_chunks};
use crate::Rig;
use crate::check::checks;
use crate::compare::same_items;
use crate::inputs::words;

checks![loads @ 90, stores @ 90, reductions @ 90, typed_parameters @ 90];

pub const ELEMENTS: [&str; 10] =
    ["u8", "u16", "u32", "i32", "u64", "i64", "F16", "f32", "f64", "Bf16"];

pub fn encode(case: &Case, bytes: &Buffer<u8>) -> Result<TensorDescriptor> {
    fn of_rank<T: TensorElement, const R: usize>(
        case: &Case,
        items: View<T>,
    ) -> Result<TensorDescriptor> {
        let array = |values: &[usize]| <[usize; R]>::try_from(values);
        let promotions =
            [L2Promotion::None, L2Promotion::Bytes64, L2Promotion::Bytes128, L2Promotion::Bytes256];
        let layout = TensorLayout::new(array(&case.shape)?).strides(array(&case.strides)?);
        let layout = layout.steps(array(&case.steps)?).l2_promotion(promotions[case.line % 4]);
        let layout = if case.fills_with_nan { layout.fill_with_nan() } else { layout };
        Ok(layout.encode(items, array(&case.tile)?, case.swizzle)?)
    }
    fn of_type<T: TensorElement>(case: &Case, bytes: View<u8>) -> Result<TensorDescriptor> {
        // SAFETY: it is the same memory, which a buffer aligns for any number.
        let items = unsafe {
            View::from_raw(bytes.device(), bytes.address(), bytes.len() / size_of::<T>())
        };
        [of_rank::<T, 1>, of_rank::<T, 2>, of_rank::<T, 3>, of_rank::<T, 4>, of_rank::<T, 5>]
            [case.shape.len() - 1](case, items)
    }
    macro_rules! by_name {
        ($($ty:ident)*) => {
            match case.element {
                $(stringify!($ty) => of_type::<$ty>(case, bytes.as_view()),)*
                other => bail!("there is no element type {other}"),
            }
        };
    }
    by_name!(u8 u16 u32 i32 u64 i64 F16 f32 f64 Bf16)
}

fn job(case: &Case, form: usize, is_hinted: bool) -> Job {
    let corner =
        std::array::from_fn(|axis| case.corner.iter().rev().nth(axis).copied().unwrap_or(0));
    let rank = case.shape.len() as u32;
    let line = case.line as u32;
    Job { rank, corner, form: form as u32, is_hinted: is_hinted.into(), line }
}

/// Loads the case's box through `map`, whose tensor holds `tensor`.
pub fn check_load(
    rig: &Rig,
    case: &Case,
    tensor: &[u8],
    map: &mut Buffer<TensorDescriptor>,
    (form, is_hinted): (usize, bool),
) -> Result<()> {
    let mut out = rig.output(2 * case.tile_bytes() / 16)?;
    rig.launch(
        kernels::load_any_box,
        Launch::blocks(2),
        (map, job(case, form, is_hinted), &mut out),
    )?;
    same_items(&to_bytes(&out.to_vec()?), case.loaded(tensor).repeat(2), |byte| {
        format!("byte {byte} of form {form}, {case:?}")
    })
}

/// Each rank, without and with a hint.
fn variants() -> impl Iterator<Item = (usize, bool)> {
    (1..=5).flat_map(|rank| [(rank, false), (rank, true)])
}

fn loads(rig: &Rig) -> Result<()> {
    let mut rng = rig.rng();
    for (rank, is_hinted) in variants() {
        for (index, element) in ELEMENTS.into_iter().enumerate() {
            let case = Case::random(&mut rng, element, rank, true);
            let tensor = model::items(&mut rng, "u64", case.tensor_bytes());
            let buffer = rig.upload(&tensor)?;
            let mut map = rig.upload(&[encode(&case, &buffer)?])?;
            check_load(rig, &case, &tensor, &mut map, (index % 3, is_hinted))?;
        }
    }
    Ok(())
}

/// `form` is 0 to overwrite, and else one more than the operation's index.
fn check_store(
    rig: &Rig,
    rng: &mut fastrand::Rng,
    element: &'static str,
    (rank, is_hinted): (usize, bool),
    form: usize,
) -> Result<()> {
    let case = Case::random(rng, element, rank, false);
    let size = size_of_type(element);
    let mut tensor = model::items(rng, element, case.tensor_bytes());
    let tile = model::items(rng, element, case.tile_bytes());
    let buffer = rig.upload(&tensor)?;
    let mut map = rig.upload(&[encode(&case, &buffer)?])?;
    let arguments = (&mut map, job(&case, form, is_hinted), &rig.upload(&to_chunks(&tile))?);
    rig.launch(kernels::store_any_box, Launch::blocks(1), arguments)?;
    // The ISA does not say so, but a store writes the last 16 bytes of each row whole.
    let mut padded = case.clone();
    padded.shape[rank - 1] = case.shape[rank - 1].next_multiple_of(16 / size);
    for (offset, item) in padded.offsets().zip(tile.chunks(size)) {
        match (offset.map(|offset| &mut tensor[offset..offset + size]), form) {
            (Some(target), 0) => target.copy_from_slice(item),
            (Some(target), _) => model::reduce(OPERATIONS[form - 1], element, target, item),
            (None, _) => {}
        }
    }
    same_items(&buffer.to_vec()?, tensor, |byte| format!("byte {byte} of form {form}, {case:?}"))
}

fn stores(rig: &Rig) -> Result<()> {
    let mut rng = rig.rng();
    variants().try_for_each(|variant| {
        ["u8", "Bf16", "f32", "u64"]
            .into_iter()
            .try_for_each(|element| check_store(rig, &mut rng, element, variant, 0))
    })
}

fn reductions(rig: &Rig) -> Result<()> {
    let mut rng = rig.rng();
    for (index, operation) in OPERATIONS.into_iter().enumerate() {
        let elements: &[&str] = match operation {
            "Sum" => &["u32", "i32", "u64", "f32", "F16", "Bf16"],
            "Min" | "Max" => &["u32", "i32", "u64", "i64", "F16", "Bf16"],
            "Inc" | "Dec" => &["u32"],
            _ => &["u32", "i32", "u64"],
        };
        for (variant, element) in variants().zip(elements.iter().cycle()) {
            check_store(rig, &mut rng, element, variant, index + 1)?;
        }
    }
    Ok(())
}

type Mirror<B> = Kernel<(u8, [u32; 0], TensorMap<B>, [i32; 3], Global<[u32]>, TensorMapMut<B>)>;

fn mirror<const N: usize, S: Swizzle>(rig: &Rig, kernel: Mirror<Cube<N, S>>) -> Result<()> {
    let [planes, rows, columns] = [3, 6, 40];
    let corner = [1, 2, 12];
    let input = words(rig, planes * rows * columns);
    let old = words(rig, 10 * N);
    let buffer = rig.upload(&input)?;
    let mut seen = rig.output(10 * N)?;
    let mut sums = rig.upload(&old)?;
    let from = Tensor::new(buffer.as_view(), [planes, rows, columns])?;
    let mut to = TensorMut::new(sums.as_view_mut(), [2, 5, N])?;
    rig.launch(|| kernel, Launch::blocks(1), (7, [], &from, corner, &mut seen, &mut to))?;

    let element = |index: usize| {
        let plane = 1 + index / N / 5;
        let row = 2 + index / N % 5;
        let column = 12 + index % N;
        if row < rows && column < columns {
            input[(plane * rows + row) * columns + column]
        } else {
            0
        }
    };
    let describe = |index| format!("element {index} of {}", kernel.name());
    same_items(&seen.to_vec()?, (0..10 * N).map(element), describe)?;
    let mirrored = (0..10 * N).rev().map(element);
    same_items(
        &sums.to_vec()?,
        mirrored.zip(&old).map(|(new, old)| old.wrapping_add(new)),
        describe,
    )
}

fn typed_parameters(rig: &Rig) -> Result<()> {
    mirror(rig, kernels::mirror_a_cube::<12, Unswizzled>())?;
    mirror(rig, kernels::mirror_a_cube::<8, Swizzle32>())?;
    mirror(rig, kernels::mirror_a_cube::<16, Swizzle64>())?;
    mirror(rig, kernels::mirror_a_cube::<32, Swizzle128>())
}
