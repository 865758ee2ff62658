//! One product's inputs, and what its result must be.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use ptxkit::matrix::Half;
use ptxkit_algorithms::gemm::Layout;
use ptxkit_host::{Buffer, Error, View, ViewMut};

use super::number::{Number, normal};
use crate::Rig;

/// Past this many products, only some items of C get a reference sum.
const MOST_PRODUCTS: usize = 1 << 23;

/// Where the rows of all three matrices start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rows {
    /// At multiples of 16 bytes, with gaps between those of B.
    Aligned,
    /// Right after each other, from one item past a multiple of 16 bytes on.
    Anywhere,
}

#[derive(Clone, Copy, Debug)]
pub struct Spec {
    pub shape: [usize; 3],
    pub batches: usize,
    /// Whether all products have the same B.
    pub shares_b: bool,
    pub transposed: [bool; 2],
    pub rows: Rows,
    /// Whether the items are whole numbers whose sums `f32` holds exactly.
    pub is_exact: bool,
}

impl Spec {
    pub fn new(shape: [usize; 3]) -> Self {
        Self {
            shape,
            batches: 1,
            shares_b: false,
            transposed: [false; 2],
            rows: Rows::Aligned,
            is_exact: false,
        }
    }

    /// The rows and columns of a matrix as it is stored, and the strides of its batches and its rows.
    fn storage(&self, matrix: usize) -> ([usize; 2], [usize; 2]) {
        let [m, n, k] = self.shape;
        let [rows, columns] = [[m, k], [n, k], [m, n]][matrix];
        let [rows, columns] = if self.transposed.get(matrix) == Some(&true) {
            [columns, rows]
        } else {
            [rows, columns]
        };
        let stride = if self.rows == Rows::Aligned {
            (columns + 16 * (matrix % 2)).next_multiple_of(16)
        } else {
            columns
        };
        ([rows, columns], [if matrix == 1 && self.shares_b { 0 } else { rows * stride }, stride])
    }

    fn start(&self) -> usize {
        usize::from(self.rows == Rows::Anywhere)
    }

    /// The items that a matrix's buffer needs.
    fn len(&self, matrix: usize) -> usize {
        let ([rows, columns], [batch_stride, stride]) = self.storage(matrix);
        let is_empty = rows * columns * self.batches == 0;
        self.start()
            + if is_empty {
                0
            } else {
                (self.batches - 1) * batch_stride + (rows - 1) * stride + columns
            }
    }

    /// The place in its buffer of a matrix's item `[batch, row, column]`, where a factor's column is along K.
    fn index(&self, matrix: usize, [batch, row, column]: [usize; 3]) -> usize {
        let (_, [batch_stride, stride]) = self.storage(matrix);
        let [row, column] =
            if self.transposed.get(matrix) == Some(&true) { [column, row] } else { [row, column] };
        self.start() + batch * batch_stride + row * stride + column
    }

    fn layout(&self) -> Layout {
        let strides = |axis: usize| [0, 1, 2].map(|matrix| self.storage(matrix).1[axis]);
        let layout = Layout::new(self.shape)
            .strides(strides(1))
            .batches(self.batches)
            .batch_strides(strides(0));
        let layout = if self.transposed[0] { layout.a_transposed() } else { layout };
        if self.transposed[1] { layout.b_transposed() } else { layout }
    }

    /// The same product as `count` that share A, and each give some of C's columns.
    pub fn side_by_side(&self, count: usize) -> Layout {
        let [m, n, k] = self.shape;
        let strides = [0, 1, 2].map(|matrix| self.storage(matrix).1[1]);
        let batch_strides = [0, n / count * strides[1], n / count];
        Layout::new([m, n / count, k]).strides(strides).batches(count).batch_strides(batch_strides)
    }

    /// NaNs lie between its rows, and nothing after the last.
    fn factor<T: Number>(&self, matrix: usize, rng: &mut Rng) -> Vec<T> {
        // Drawing from a pool keeps large problems quick to make.
        let pool = [(); 4096]
            .map(|()| T::nearest(if self.is_exact { rng.i32(-7..=7).into() } else { normal(rng) }));
        let ([_, columns], [_, stride]) = self.storage(matrix);
        let mut items = vec![T::nearest(f64::NAN); self.len(matrix)];
        for row in items[self.start()..].chunks_mut(stride.max(1)) {
            row[..columns].fill_with(|| pool[rng.usize(..) % pool.len()]);
        }
        items
    }
}

/// The arguments of a product.
pub type Matrices<'a, A, B, C> = (View<'a, A>, View<'a, B>, ViewMut<'a, C>, Layout);

pub struct Problem<A: Number, B: Number, C> {
    spec: Spec,
    factors: (Buffer<A>, Buffer<B>),
    /// For some positions in C, the sum of the products and that of their sizes.
    sums: BTreeMap<[usize; 3], [f64; 2]>,
    /// The error of the summing, as a share of the sum of the products' sizes.
    pub summing_error: f64,
    result: PhantomData<C>,
}

impl<A: Number, B: Number, C: Number + Half> Problem<A, B, C> {
    pub fn new(rig: &Rig, spec: Spec) -> Result<Self> {
        let mut rng = rig.rng();
        let (a, b): (Vec<A>, Vec<B>) = (spec.factor(0, &mut rng), spec.factor(1, &mut rng));
        let [m, n, k] = spec.shape;
        let all = spec.batches * m * n;
        let gap = (all * k).div_ceil(MOST_PRODUCTS).max(1);
        let numbers = std::iter::successors(Some(0), |number| Some(number + rng.usize(1..2 * gap)));
        let numbers = numbers.take_while(|&number| number < all).chain(all.checked_sub(1));
        let sums = numbers.map(|number| {
            let position @ [batch, row, column] = [number / n / m, number / n % m, number % n];
            let products = (0..k).map(|k| {
                a[spec.index(0, [batch, row, k])].value()
                    * b[spec.index(1, [batch, column, k])].value()
            });
            (
                position,
                products
                    .fold([0.0; 2], |[sum, size], product| [sum + product, size + product.abs()]),
            )
        });
        let (sums, summing_error) = (sums.collect(), k as f64 / f64::from(1 << 22));
        Ok(Self {
            spec,
            factors: (rig.upload(&a)?, rig.upload(&b)?),
            sums,
            summing_error,
            result: PhantomData,
        })
    }

    /// Gives `run` the matrices, and gives C's buffer afterwards.
    pub fn run(
        &self,
        rig: &Rig,
        run: impl FnOnce(Matrices<'_, A, B, C>) -> Result<(), Error>,
    ) -> Result<Vec<C>> {
        let (start, len) = (self.spec.start(), self.spec.len(2));
        // Items to spare show writes past the end.
        let mut c = rig.output::<C>(len + 2 * self.spec.storage(2).1[1] + 64)?;
        c.as_view_mut().fill_bytes(0xff)?;
        let (a, b) = &self.factors;
        run((a.slice(start..), b.slice(start..), c.slice_mut(start..len), self.spec.layout()))
            .with_context(|| format!("with {:?}", self.spec))?;
        Ok(c.to_vec()?)
    }

    /// The worst error as a share of the bound that `Gemm::multiply` states. `finish` is the epilogue, which must not
    /// magnify an error by more than 2.
    pub fn judge(&self, c: &[C], finish: impl Fn([usize; 3], f64) -> f64) -> Result<f64> {
        let ([_, n], [_, stride]) = self.spec.storage(2);
        let inside = self.spec.start()..self.spec.len(2);
        let is_inside =
            |index: usize| inside.contains(&index) && (index - inside.start) % stride < n;
        // The filling is a NaN, and no result is.
        if let Some(index) =
            (0..c.len()).find(|&index| c[index].to_f32().is_nan() == is_inside(index))
        {
            anyhow::bail!("item {index} of C's buffer is {}, with {:?}", c[index], self.spec);
        }
        let mut worst = 0.0_f64;
        for (&position, &[sum, size]) in &self.sums {
            let (device, model) = (c[self.spec.index(2, position)].value(), finish(position, sum));
            let slack = if model == sum { 0.0 } else { 1e-6 + size * self.summing_error };
            // The smallest `F16` is 2⁻²⁴.
            let bound = model.abs() * 2_f64.powi(-C::DIGITS)
                + size * self.summing_error
                + slack
                + 2_f64.powi(-25);
            let is_right = if self.spec.is_exact {
                device == C::nearest(model).value()
            } else {
                (device - model).abs() <= bound
            };
            ensure!(
                is_right,
                "C{position:?} is {device}, and should be {model}, with {:?}",
                self.spec
            );
            worst = worst.max((device - model).abs() / bound);
        }
        Ok(worst)
    }

    /// Runs a product with no epilogue, and judges it.
    pub fn check(
        &self,
        rig: &Rig,
        run: impl FnOnce(Matrices<'_, A, B, C>) -> Result<(), Error>,
    ) -> Result<f64> {
        self.judge(&self.run(rig, run)?, |_, sum| sum)
    }
}
