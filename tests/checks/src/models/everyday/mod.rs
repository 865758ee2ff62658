//! The four example kernels, against references in `f64` or exact ones.

use anyhow::{Context, Result, ensure};
use ptxkit::launch::Instance;
use ptxkit::math::{Bf16, F16, Float, I8x4};
use ptxkit::mem::Packed;
use ptxkit_everyday as kernels;
use ptxkit_host::{Array, ArrayMut};

use crate::check::checks;
use crate::{Check, Rig};

checks![rmsnorm @ 80, softmax @ 80, q4_matvec @ 80, compact @ 80];

pub fn all() -> Vec<Check> {
    CHECKS.to_vec()
}

/// 0, 1, and each edge with the lengths one item and one vector to either side.
fn lengths_around(edges: &[usize], vector: usize) -> Vec<usize> {
    let near =
        edges.iter().flat_map(|edge| [edge - vector, edge - 1, *edge, edge + 1, edge + vector]);
    [0, 1].into_iter().chain(near).collect()
}

/// Each item of `model` is a value and the error that it allows.
fn within_bounds(device: &[f32], model: impl IntoIterator<Item = (f64, f64)>) -> Result<()> {
    let model: Vec<(f64, f64)> = model.into_iter().collect();
    ensure!(
        device.len() == model.len(),
        "the device gave {} items, and the model {}",
        device.len(),
        model.len()
    );
    for (index, (&result, (exact, bound))) in device.iter().zip(model).enumerate() {
        let is_right =
            (f64::from(result) - exact).abs() <= bound || result.is_nan() && exact.is_nan();
        ensure!(is_right, "item {index} is {result}, and not within {bound:e} of {exact}");
    }
    Ok(())
}

fn rmsnorm_of<T: Float, const N: usize>(rig: &Rig, precision: f64) -> Result<()>
where
    kernels::rmsnorm::rmsnorm<T>: Instance,
{
    const EPSILON: f32 = 1e-3;
    let mut rng = rig.rng();
    let rows = rig.scaled(40, 2);
    let real = |item: &T| f64::from(item.to_f32());
    // An offset of one item leaves even a row of whole vectors unaligned.
    let lengths = lengths_around(&[N, 256, 256 * N, 512 * N, 1024 * N], N);
    for (len, offset) in lengths.into_iter().map(|len| (len, 0)).chain([(256, 1)]) {
        let mut random =
            |len: usize| (0..len).map(|_| T::from_f32(rng.f32() * 4.0 - 2.0)).collect::<Vec<T>>();
        let mut input = random(offset + rows * len);
        let weights = random(len);
        input[offset..][..len]
            .iter_mut()
            .for_each(|item| *item = T::from_f32(item.to_f32() / 64.0));
        let on_device = rig.upload(&input)?;
        let mut output = rig.output(rows * len)?;
        let from = Array::new(on_device.slice(offset..), [rows, len])?;
        let to = ArrayMut::new(&mut output, [rows, len])?;
        rig.run(kernels::rmsnorm::rmsnorm::<T>, (from, &rig.upload(&weights)?, EPSILON, to))?;

        let model = input[offset..].chunks(len.max(1)).flat_map(|row| {
            let mean_square = row.iter().map(|x| real(x).powi(2)).sum::<f64>() / len as f64;
            row.iter()
                .zip(&weights)
                .map(move |(x, w)| real(x) * real(w) / (mean_square + f64::from(EPSILON)).sqrt())
        });
        let results: Vec<f32> = output.to_vec()?.iter().map(|item| item.to_f32()).collect();
        within_bounds(&results, model.map(|exact| (exact, exact.abs() * (precision + 1e-6))))
            .with_context(|| format!("{:?} on rows of {len}", kernels::rmsnorm::rmsnorm::<T>()))?;
    }
    Ok(())
}

fn rmsnorm(rig: &Rig) -> Result<()> {
    rmsnorm_of::<f32, 4>(rig, 1e-7)?;
    rmsnorm_of::<Bf16, 8>(rig, 1.0 / 256.0)
}

fn softmax(rig: &Rig) -> Result<()> {
    const MASKED: f32 = f32::NEG_INFINITY;
    let rows: [fn(f32, bool) -> f32; 7] = [
        |x, _| x,
        |x, _| x + 10_000.0,
        |x, _| if x < 0.0 { MASKED } else { x - 500.0 },
        |x, is_last| if is_last { x } else { MASKED },
        |_, _| MASKED,
        |_, _| f32::MIN,
        |x, is_last| if is_last { f32::NAN } else { x },
    ];
    let mut rng = rig.rng();
    for len in lengths_around(&[4, 256, 1024, 4096, 8192], 4) {
        let places = rows.iter().flat_map(|row| (0..len).map(move |at| (row, at + 1 == len)));
        let input: Vec<f32> =
            places.map(|(row, is_last)| row(rng.f32() * 20.0 - 10.0, is_last)).collect();
        let mut output = rig.output(input.len())?;
        let (on_device, shape) = (rig.upload(&input)?, [rows.len(), len]);
        rig.run(
            kernels::softmax::softmax,
            (Array::new(&on_device, shape)?, ArrayMut::new(&mut output, shape)?),
        )?;

        let model = input.chunks(len.max(1)).flat_map(|row| {
            let max = f64::from(row.iter().copied().fold(f32::MIN, f32::max));
            let sum: f64 = row.iter().map(|&x| (f64::from(x) - max).exp()).sum();
            row.iter()
                .map(move |&x| if sum == 0.0 { 0.0 } else { (f64::from(x) - max).exp() / sum })
        });
        within_bounds(&output.to_vec()?, model.map(|exact| (exact, exact * 5e-6)))
            .with_context(|| format!("in rows of {len}"))?;
    }
    Ok(())
}

fn q4_matvec(rig: &Rig) -> Result<()> {
    let mut rng = rig.rng();
    for (rows, groups) in [0_usize, 1, 3, 4, 5, 15, 16, 17]
        .into_iter()
        .flat_map(|rows| [0, 1, 31, 32, 33, 65].map(|groups| (rows, groups)))
    {
        let weights: Vec<[i8; 32]> =
            (0..rows * groups).map(|_| [(); 32].map(|()| rng.i8(-8..8))).collect();
        let vector: Vec<[i8; 32]> = (0..groups).map(|_| [(); 32].map(|()| rng.i8(..))).collect();
        let weight_scales: Vec<F16> =
            (0..rows * groups).map(|_| F16::from_f32(rng.f32() - 0.5)).collect();
        let vector_scales: Vec<f32> = (0..groups).map(|_| rng.f32()).collect();

        let pack = |weights: &[i8; 32]| {
            std::array::from_fn(|i| (weights[i] + 8) as u8 | ((weights[16 + i] + 8) as u8) << 4)
        };
        let nibbles: Vec<_> = weights
            .iter()
            .map(|group| Packed::from_array(bytemuck::cast::<[u8; 16], [u32; 4]>(pack(group))))
            .collect();
        let halves = |group: &[i8; 32]| {
            bytemuck::cast::<_, [[u32; 4]; 2]>(*group)
                .map(|words| Packed::from_array(words.map(I8x4::from_bits)))
        };
        let bytes: Vec<_> = vector.iter().map(halves).collect();
        let mut output = rig.output(rows)?;
        let nibbles = rig.upload(&nibbles)?;
        let bytes = rig.upload(&bytes)?;
        rig.run(
            kernels::q4_matvec::q4_matvec,
            (
                &nibbles,
                &rig.upload(&weight_scales)?,
                &bytes,
                &rig.upload(&vector_scales)?,
                &mut output,
            ),
        )?;

        let term = |row: usize, group: usize| {
            let dot: i32 = weights[row * groups + group]
                .iter()
                .zip(vector[group])
                .map(|(&w, x)| i32::from(w) * i32::from(x))
                .sum();
            f64::from(dot)
                * f64::from(weight_scales[row * groups + group].to_f32())
                * f64::from(vector_scales[group])
        };
        let model = (0..rows).map(|row| {
            (0..groups)
                .map(|group| term(row, group))
                .fold((0.0, 0.0), |(sum, bound), term| (sum + term, bound + term.abs() * 1e-6))
        });
        within_bounds(&output.to_vec()?, model)
            .with_context(|| format!("with {rows} rows of {groups} groups"))?;
    }
    Ok(())
}

fn compact(rig: &Rig) -> Result<()> {
    use kernels::compact::TILE;

    let mut rng = rig.rng();
    let lengths = lengths_around(&[32, 512, TILE, rig.scaled(200, 3) * TILE], 2);
    for (len, limit) in
        lengths.into_iter().flat_map(|len| [0, 1 << 31, u32::MAX].map(|limit| (len, limit)))
    {
        // The low bits of an item are its index, which tells its tile.
        let input: Vec<u32> = (0..len as u32).map(|index| rng.u32(..) << 20 | index).collect();
        let model: Vec<u32> = input.iter().copied().filter(|&item| item < limit).collect();
        let mut kept = rig.output(model.len())?;
        let mut count = rig.zeroed(1)?;
        rig.run_blocks(
            kernels::compact::compact,
            1 + len / TILE,
            (&rig.upload(&input)?, limit, (&mut kept, &mut count)),
        )?;

        let kept = kept.to_vec()?;
        let tile = |item: &u32| (item & 0xf_ffff) as usize / TILE;
        let mut runs: Vec<&[u32]> = kept.chunk_by(|a, b| tile(a) == tile(b)).collect();
        runs.sort_by_key(|run| tile(&run[0]));
        let is_right = runs.into_iter().eq(model.chunk_by(|a, b| tile(a) == tile(b)))
            && count.to_vec()? == [model.len()];
        ensure!(is_right, "of {len} items, those below {limit:#x} were not kept tile by tile");
    }
    Ok(())
}
