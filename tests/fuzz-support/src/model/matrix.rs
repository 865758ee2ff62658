//! `mma.sync` on whole numbers, with the layouts of the PTX ISA's "Matrix Fragments" sections.
//!
//! There a lane's `groupID` is `lane / 4`, and its `threadID_in_group` is `lane % 4`.

use std::marker::PhantomData;

use crate::model::warp::Warp;

/// An item of a factor.
pub trait Item {
    /// What holds it.
    type Register;

    /// The items of a register, the lowest first.
    fn unpack(register: Self::Register) -> Vec<i64>;
}

impl Item for u8 {
    type Register = u32;

    fn unpack(register: u32) -> Vec<i64> {
        register.to_le_bytes().map(i64::from).into()
    }
}

impl Item for i8 {
    type Register = u32;

    fn unpack(register: u32) -> Vec<i64> {
        register.to_le_bytes().map(|byte| byte.cast_signed().into()).into()
    }
}

impl Item for f64 {
    type Register = f64;

    fn unpack(register: f64) -> Vec<i64> {
        assert!(register.fract() == 0.0 && register.abs() < 1e6, "the sums must be exact");
        vec![register as i64]
    }
}

/// An item of the sums.
pub trait Total: Copy {
    /// Adds the sum of the products.
    fn plus(self, products: i64) -> Self;
}

impl Total for i32 {
    fn plus(self, products: i64) -> Self {
        self.wrapping_add(products as i32)
    }
}

impl Total for f64 {
    fn plus(self, products: i64) -> Self {
        self + products as f64
    }
}

/// The items in each of one lane's registers of a factor. The rows of B are the product's columns.
#[derive(Debug)]
pub struct Fragment<T, const ROWS: usize, const K: usize>(Vec<Vec<i64>>, PhantomData<T>);

impl<T: Item, const ROWS: usize, const K: usize> Fragment<T, ROWS, K> {
    /// The fragment in these registers.
    pub fn from_registers<const COUNT: usize>(registers: [T::Register; COUNT]) -> Self {
        Self(registers.map(T::unpack).into(), PhantomData)
    }
}

/// One row of a factor of `rows` rows, from the registers of every lane.
///
/// The four lanes of group `row % 8` hold it. With 16 rows, the odd registers hold the lower eight.
fn row_of(lanes: &[Vec<Vec<i64>>], rows: usize, row: usize) -> Vec<i64> {
    let group = &lanes[row % 8 * 4..][..4];
    let registers = (row / 8..group[0].len()).step_by(rows / 8);
    registers
        .flat_map(|register| group.iter().flat_map(move |lane| &lane[register]))
        .copied()
        .collect()
}

/// One lane's share of the sums.
#[derive(Debug)]
pub struct Accumulator<T, const ROWS: usize, const N: usize>(Vec<T>);

impl<T, const ROWS: usize, const N: usize> Accumulator<T, ROWS, N> {
    /// The sums in these registers.
    pub fn from_registers<const COUNT: usize>(registers: [T; COUNT]) -> Self {
        Self(registers.into())
    }

    /// The registers.
    pub fn to_registers(self) -> Vec<T> {
        self.0
    }
}

impl Warp {
    /// `sum` + `a` × `b`ᵀ.
    #[track_caller]
    pub fn mma<D: Total, A, B, const M: usize, const K: usize>(
        self,
        a: Fragment<A, M, K>,
        b: Fragment<B, 8, K>,
        mut sum: Accumulator<D, M, 8>,
    ) -> Accumulator<D, M, 8> {
        let (a, b): (Vec<_>, Vec<_>) = self.gather((a.0, b.0)).into_iter().unzip();
        let lane = self.position();
        for (index, total) in sum.0.iter_mut().enumerate() {
            let row = row_of(&a, M, lane / 4 + index / 2 * 8);
            let column = row_of(&b, 8, lane % 4 * 2 + index % 2);
            *total = total.plus(row.iter().zip(column).map(|(a, b)| a * b).sum());
        }
        sum
    }
}
