//! The sum.

use anyhow::{Result, ensure};
use ptxkit_algorithms::{Algorithms, Summand, scratch};
use ptxkit_algorithms_device::sum::{MAX_PARTS, TILE};

use super::{Guarded, lengths, load};
use crate::Rig;
use crate::check::checks;

checks![integers, floats];

fn sum<T: Summand + bytemuck::Pod>(
    algorithms: &Algorithms,
    items: &[T],
    offset: usize,
) -> Result<T> {
    let device = algorithms.device();
    let input = Guarded::holding(device, offset, items)?;
    let mut total = Guarded::new(device, 1, 1)?;
    let mut scratch = Guarded::new(device, offset, scratch::sum(items.len()))?;
    algorithms.sum_into(input.view(), total.view_mut(), scratch.view_mut())?;
    scratch.read()?;
    Ok(total.read()?[0])
}

fn integers(rig: &Rig) -> Result<()> {
    let algorithms = load(rig)?;
    let mut rng = rig.rng();
    let mut lengths = lengths(TILE, &[1, 2, 3]);
    lengths.extend([2, 3, 4, 5, rig.scaled(MAX_PARTS + 7, 7) * TILE + 77]);
    for (index, len) in lengths.into_iter().enumerate() {
        let items: Vec<u32> = (0..len).map(|_| rng.u32(..)).collect();
        let model = items.iter().copied().fold(0, u32::wrapping_add);
        for offset in [0, 1 + index % 3] {
            let total = sum(&algorithms, &items, offset)?;
            ensure!(total == model, "{len} items at offset {offset} give {total}, not {model}");
        }
    }
    Ok(())
}

fn floats(rig: &Rig) -> Result<()> {
    let algorithms = load(rig)?;
    let mut rng = rig.rng();
    for len in [0, 1, TILE + 1, rig.scaled(1000, 6) * TILE + 3] {
        // Every partial sum of these is exact, so the order does not matter.
        let mut items: Vec<f32> = (0..len).map(|_| rng.i8(-3..=3).into()).collect();
        let total = sum(&algorithms, &items, 1)?;
        let model = items.iter().sum::<f32>();
        ensure!(total == model, "{len} small integers give {total}, not {model}");

        items.fill_with(|| rng.f32());
        let model: f64 = items.iter().copied().map(f64::from).sum();
        let input = rig.upload(&items)?;
        let [total, again] =
            [algorithms.sum(&input)?.to_vec()?[0], algorithms.sum(&input)?.to_vec()?[0]];
        ensure!(
            (f64::from(total) - model).abs() <= 1e-6 * model,
            "{len} items give {total}, not {model}"
        );
        ensure!(total.to_bits() == again.to_bits(), "two runs give {total} and {again}");
    }
    let mut items = vec![1.0; 5 * TILE];
    items[TILE] = f32::INFINITY;
    ensure!(sum(&algorithms, &items, 0)? == f32::INFINITY, "an infinity was lost");
    for other in [f32::NEG_INFINITY, f32::NAN] {
        items[4 * TILE + 1] = other;
        ensure!(sum(&algorithms, &items, 0)?.is_nan(), "infinity and {other} do not give NaN");
    }
    let zero = sum(&algorithms, &[-0.0_f32; 5], 0)?;
    ensure!(zero.to_bits() == 0, "negative zeros give {zero}, not the documented 0");
    Ok(())
}
