//! The product of two matrices, summed as a Hopper card does it. PTX leaves that open.
//!
//! The products are exact. They and the old sum are aligned to the largest exponent among them, each is cut
//! off a fixed number of bits below that, and the rest is added exactly. An `f32` is then cut off too, and an
//! `f16` is rounded to nearest.

use super::fragment::Matrix;
use super::item::Item;
use crate::poison::Poison;

/// No zero has a part in the alignment.
const ZERO_EXPONENT: i32 = -(1 << 20);
const LEAST_ALIGNMENT: i32 = -133;

/// How an instruction runs on the tensor cores.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passes {
    One,
    /// One for each half of K.
    Halves,
    /// 8-bit floats become `f16`. Each register's low half has a pass, and then its high half. The old sum is
    /// added last, by an ordinary addition.
    Widened,
}

#[derive(Clone, Copy)]
pub struct Product {
    pub factors: [Item; 2],
    /// The type that the sums are formed in.
    pub sums: Item,
    pub passes: Passes,
    /// Whether one-bit items are combined by `.xor`.
    pub differs: bool,
    /// The fused multiply-add of `f64`s, and whether it rounds to nearest.
    pub fma: Option<(ptxkit_alu::Operation, bool)>,
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// The exponent that a value has in its type.
fn exponent(value: f64, least: i32) -> i32 {
    if value == 0.0 {
        ZERO_EXPONENT
    } else {
        ((value.to_bits() >> 52 & 0x7ff) as i32 - 1023).max(least)
    }
}

/// One row of a factor.
#[derive(Clone, Copy)]
struct Row<'a> {
    values: &'a [f64],
    exponents: &'a [i32],
}

impl Product {
    pub fn new([sums, a, b]: [Item; 3]) -> Self {
        Self { factors: [a, b], sums, passes: Passes::One, differs: false, fma: None }
    }

    /// The bits below the largest exponent that the terms keep.
    fn kept_bits(&self) -> i32 {
        if self.factors[0].bits() == 8 && self.passes != Passes::Widened { 13 } else { 25 }
    }

    /// Adds the products at `places` to `sum`.
    #[inline]
    fn pass(&self, sum: f64, a: Row, b: Row, places: impl Iterator<Item = usize> + Clone) -> f64 {
        let exponents = places.clone().map(|at| a.exponents[at] + b.exponents[at]);
        let top = exponents
            .fold(exponent(sum, self.sums.least_exponent()).max(LEAST_ALIGNMENT), i32::max);
        let terms = places.map(|at| a.values[at] * b.values[at]).chain([sum]);
        // Only an infinity or a NaN has such an exponent.
        if top > 512 {
            return terms.sum();
        }
        let scale = power_of_two(self.kept_bits() - top);
        let total = terms.map(|term| i64::from((term * scale) as i32)).sum::<i64>() as f64 / scale;
        if self.sums == Item::F16 {
            // The sum removes the sign of a zero.
            return self.sums.nearest(total) + 0.0;
        }
        let unit = power_of_two(exponent(total, -126).max(-126) - self.kept_bits().min(23));
        match (total / unit) as i64 as f64 * unit {
            kept if kept.abs() > f32::MAX.into() => f64::INFINITY.copysign(kept),
            kept => kept,
        }
    }

    fn dot(&self, sum: f64, a: Row, b: Row) -> f64 {
        let pairs = a.values.iter().zip(b.values);
        let depth = a.values.len();
        match (self.sums, self.passes, self.fma) {
            (_, _, Some((fma, is_nearest))) => pairs.fold(sum, |sum, (&x, &y)| {
                let quick = x.mul_add(y, sum);
                if is_nearest && !quick.is_nan() {
                    return quick;
                }
                let mut result = [[0; 32]];
                fma.run(&[x, y, sum].map(|it| [it.to_bits(); 32]).each_ref(), &mut result, 1);
                f64::from_bits(result[0][0])
            }),
            (Item::S32, ..) if self.differs => sum + pairs.filter(|(x, y)| x != y).count() as f64,
            (Item::S32, ..) => pairs.fold(sum, |sum, (x, y)| sum + x * y),
            (_, Passes::One, _) => self.pass(sum, a, b, 0..depth),
            (_, Passes::Halves, _) => {
                self.pass(self.pass(sum, a, b, 0..depth / 2), a, b, depth / 2..depth)
            }
            (_, Passes::Widened, _) => {
                let half = |sum: f64, half: usize| {
                    self.pass(sum, a, b, (0..depth).filter(move |at| at / 2 % 2 == half))
                };
                sum + half(half(0.0, 0), 1)
            }
        }
    }

    /// Adds `a` times the transpose of `b`. If `a` is sparse, `columns` has the column of each of its items.
    pub fn add(&self, sums: &mut Matrix, a: &Matrix, b: &Matrix, columns: Option<&[usize]>) {
        let exponents = |matrix: &Matrix, item: Item| {
            let least =
                if self.passes == Passes::Widened { Item::F16 } else { item }.least_exponent();
            // A zero must not hide an infinity that it is multiplied by.
            let of = |&value: &f64| {
                if value.is_finite() { exponent(value, least) } else { -2 * ZERO_EXPONENT }
            };
            Vec::from_iter(matrix.values.iter().map(of))
        };
        let (a_exponents, b_exponents) =
            (exponents(a, self.factors[0]), exponents(b, self.factors[1]));
        let first_poison = |row: &[Poison]| {
            row.iter().copied().find(|poison| poison.is_some()).unwrap_or_default()
        };
        let [a_poisons, b_poisons] =
            [a, b].map(|it| Vec::from_iter(it.poisons.chunks(it.columns).map(first_poison)));
        for (row, (values, exponents)) in
            a.values.chunks(a.columns).zip(a_exponents.chunks(a.columns)).enumerate()
        {
            let left = Row { values, exponents };
            for (column, (values, exponents)) in
                b.values.chunks(b.columns).zip(b_exponents.chunks(b.columns)).enumerate()
            {
                let at = row * sums.columns + column;
                let picked: Option<(Vec<f64>, Vec<i32>)> = columns.map(|all| {
                    all[row * a.columns..][..a.columns]
                        .iter()
                        .map(|&k| (values[k], exponents[k]))
                        .unzip()
                });
                let right =
                    picked.as_ref().map_or(Row { values, exponents }, |(values, exponents)| Row {
                        values,
                        exponents,
                    });
                sums.values[at] = self.dot(sums.values[at], left, right);
                sums.poisons[at] = sums.poisons[at].or(a_poisons[row]).or(b_poisons[column]);
            }
        }
    }
}
