//! One product's inputs, and what its result must be.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use half::bf16;
use ptxkit::math::Bf16;
use ptxkit_algorithms::gemm::{Gemm, Layout};

use crate::Rig;

/// Past this many products, only some items of C get a reference sum.
const MOST_PRODUCTS: usize = 1 << 25;
/// What `Rig::output` fills C with.
const UNTOUCHED: u16 = 0xa5a5;

pub struct Problem {
    shape: [usize; 3],
    /// A and B. NaNs lie between their rows, and nothing after the last.
    factors: [Vec<Bf16>; 2],
    strides: [usize; 3],
    is_exact: bool,
}

fn value(item: Bf16) -> f64 {
    f32::from_bits(u32::from(item.to_bits()) << 16).into()
}

fn span(rows: usize, columns: usize, stride: usize) -> usize {
    if rows == 0 { 0 } else { (rows - 1) * stride + columns }
}

impl Problem {
    fn new(shape @ [m, n, k]: [usize; 3], rng: &mut Rng, draw: fn(&mut Rng) -> f64) -> Self {
        // Drawing from a pool keeps large problems quick to make.
        let pool = [(); 4096].map(|()| Bf16::from_bits(bf16::from_f64(draw(rng)).to_bits()));
        let strides = [k, k + 8, n].map(|columns| columns.next_multiple_of(8));
        let factors = [(m, strides[0]), (n, strides[1])].map(|(rows, stride)| {
            let mut items = vec![Bf16::NAN; span(rows, k, stride)];
            for row in items.chunks_mut(stride.max(1)) {
                row[..k].fill_with(|| pool[rng.usize(..) % pool.len()]);
            }
            items
        });
        Self { shape, factors, strides, is_exact: false }
    }

    /// Items from the standard normal distribution.
    pub fn normal(shape: [usize; 3], rng: &mut Rng) -> Self {
        Self::new(shape, rng, |rng| {
            (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos()
        })
    }

    /// Whole numbers whose sums `f32` holds exactly.
    pub fn whole(shape: [usize; 3], rng: &mut Rng) -> Self {
        Self { is_exact: true, ..Self::new(shape, rng, |rng| rng.i32(-15..=15).into()) }
    }

    /// The error of one item of C, as a share of the bound that `Gemm::multiply` states.
    fn judge(&self, [row, column]: [usize; 2], device: f64) -> Result<f64> {
        let [a, b] = &self.factors;
        let k = self.shape[2];
        let (a, b) = (&a[row * self.strides[0]..][..k], &b[column * self.strides[1]..][..k]);
        let (sum, size) = a.iter().zip(b).fold((0.0, 0.0), |(sum, size), (&x, &y)| {
            (sum + value(x) * value(y), size + (value(x) * value(y)).abs())
        });
        let bound = sum.abs() / 256.0 + k as f64 * size / f64::from(1 << 22);
        let is_right = match self.is_exact {
            true => device == f64::from(bf16::from_f32(sum as f32)),
            false => (device - sum).abs() <= bound,
        };
        ensure!(is_right, "C[{row}, {column}] is {device}, and the exact sum is {sum}");
        Ok(if bound == 0.0 { 0.0 } else { (device - sum).abs() / bound })
    }

    /// Runs the product, and gives its worst error as a share of the bound.
    pub fn check(&self, rig: &Rig, gemm: &Gemm) -> Result<f64> {
        let [m, n, k] = self.shape;
        let stride = self.strides[2];
        let (a, b) = (rig.upload(&self.factors[0])?, rig.upload(&self.factors[1])?);
        // A row to spare shows writes past the end.
        let mut c = rig.output::<Bf16>((m + 1) * stride)?;
        let layout = Layout::new(self.shape).strides(self.strides);
        let context = || format!("with M, N and K of {:?}", self.shape);
        gemm.multiply(&a, &b, c.slice_mut(..span(m, n, stride)), layout).with_context(context)?;

        let mut worst = 0.0_f64;
        let mut rng = rig.rng();
        let gap = (m * n * k).div_ceil(MOST_PRODUCTS).max(1);
        let mut countdown = 0;
        for (row, items) in c.to_vec()?.chunks(stride.max(1)).enumerate() {
            for (column, &item) in items.iter().enumerate() {
                // No sum of these items is anywhere near as small as the filling.
                let is_inside = row < m && column < n;
                ensure!(
                    (item.to_bits() != UNTOUCHED) == is_inside && !item.is_nan(),
                    "[{row}, {column}] of C's buffer is {item}, {}",
                    context()
                );
                if is_inside && countdown == 0 {
                    worst =
                        worst.max(self.judge([row, column], value(item)).with_context(context)?);
                    countdown = rng.usize(1..2 * gap);
                }
                countdown -= usize::from(is_inside);
            }
        }
        Ok(worst)
    }
}
