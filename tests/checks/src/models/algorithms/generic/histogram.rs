//! Histograms, with each number of copies of the bins, and with none.

use anyhow::Result;
use ptxkit::mem::Plain;
use ptxkit_algorithms::{Algorithms, Even};
use ptxkit_jobs::Binning;

use super::super::Guarded;
use super::{load, same_bits};
use crate::Rig;
use crate::check::checks;

checks![even_bins];

/// The model's quotient is exact: the widths of floats here are powers of two.
fn check<T: Plain + Into<f64>>(
    jobs: &Algorithms,
    items: &[T],
    even: Even<T>,
    bins: usize,
) -> Result<()>
where
    Even<T>: Binning<T>,
{
    let mut model = vec![0; bins];
    for &item in items {
        let bin = ((item.into() - even.start.into()) / even.width.into()).floor();
        if (0.0..bins as f64).contains(&bin) {
            model[bin as usize] += 1;
        }
    }
    let input = Guarded::holding(jobs.device(), items.len() % 5, items)?;
    let mut counts = Guarded::new(jobs.device(), 1, bins)?;
    jobs.histogram_into(input.view(), even, counts.view_mut())?;
    same_bits(counts.read()?, model, &format!("{bins} bins of {} items", items.len()))
}

fn even_bins(rig: &Rig) -> Result<()> {
    let (jobs, rng) = (load(rig)?, &mut rig.rng());
    let long = rig.scaled(10_000_003, 35_003);
    for (len, bins) in
        [(0, 3), (9, 0), (7, 1), (long, 256), (3001, 513), (long / 7, 16_384), (long / 7, 16_385)]
    {
        let bytes = Vec::from_iter((0..len).map(|_| rng.u8(..) | rng.u8(..)));
        check(
            &jobs,
            &bytes,
            if bins == 256 { Even { start: 0, width: 1 } } else { Even { start: 9, width: 7 } },
            bins,
        )?;

        let reach = 2 * bins as i32 + 9;
        let mut number = || match rng.u8(..50) {
            0 => [i32::MIN, i32::MAX][rng.usize(..2)],
            _ => rng.i32(-reach..reach),
        };
        let numbers = Vec::from_iter((0..len).map(|_| number()));
        check(&jobs, &numbers, Even { start: -(bins as i32), width: 3 }, bins)?;
        let float = |&number: &i32| if number == i32::MAX { f32::NAN } else { number as f32 / 8.0 };
        check(
            &jobs,
            &Vec::from_iter(numbers.iter().map(float)),
            Even { start: -0.5, width: 0.25 },
            bins,
        )?;
    }
    Ok(())
}
