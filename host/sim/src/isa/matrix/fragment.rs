//! How a warp's registers hold a matrix, and its items.

use ptxkit_ptx::syntax::{Operand, Scalar};

use super::WARP;
use super::item::Item;
use crate::decode::{Decoded, Decoder, Destination, Source};
use crate::lanes::{Lanes, low_bits};
use crate::machine::{Executor, Poisons};
use crate::poison::Poison;

/// One register of all 32 lanes.
#[derive(Clone, Default)]
pub struct Register {
    pub values: Lanes,
    pub poisons: Poisons,
}

impl Register {
    pub fn of(words: [(u64, Poison); 32]) -> Self {
        let poisons = words.iter().map(|word| word.1).enumerate();
        let poisons = poisons.filter(|(_, poison)| poison.is_some()).collect();
        Self { values: words.map(|word| word.0), poisons }
    }

    pub fn read(executor: &Executor, source: Source) -> Self {
        Self { values: *executor.value(source), poisons: executor.poisons(source, WARP) }
    }

    pub fn read_all(executor: &Executor, sources: &[Source]) -> Vec<Self> {
        sources.iter().map(|&source| Self::read(executor, source)).collect()
    }

    pub fn write(&self, executor: &mut Executor, destination: Destination) {
        executor.write(destination, WARP, &self.values);
        executor.taint(destination, &self.poisons);
    }
}

/// Items row by row. A factor has K along its rows, so B is held transposed.
pub struct Matrix {
    pub columns: usize,
    pub values: Vec<f64>,
    pub poisons: Vec<Poison>,
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let len = rows * columns;
        Self { columns, values: vec![0.0; len], poisons: vec![Poison::NONE; len] }
    }

    /// Sets an item from the bits of `word` that start at `shift`.
    #[inline]
    pub fn set(&mut self, [row, column]: [usize; 2], item: Item, word: u64, shift: usize) {
        let raw = word >> shift & low_bits(item.bits() as u32);
        self.values[row * self.columns + column] = item.value(raw);
    }

    /// Marks an item as undefined, if `poison` covers any of its bits from `shift` on.
    pub fn taint(&mut self, [row, column]: [usize; 2], item: Item, poison: Poison, shift: usize) {
        let slot = &mut self.poisons[row * self.columns + column];
        *slot = slot.or(poison.masked(low_bits(item.bits() as u32) << shift));
    }

    pub fn negate(&mut self) {
        self.values.iter_mut().for_each(|value| *value = -*value);
    }
}

/// A matrix cut into blocks of 8 rows, which go down before they go across. Each four lanes share
/// a row of each block, and each of them has a run of neighbouring items.
#[derive(Clone, Copy)]
pub struct Layout {
    pub item: Item,
    pub rows: usize,
    pub columns: usize,
    run: usize,
}

impl Layout {
    pub fn of_factor(item: Item, rows: usize, columns: usize) -> Self {
        Self { item, rows, columns, run: (32 / item.bits()).max(1) }
    }

    pub fn of_sums(item: Item, rows: usize, columns: usize) -> Self {
        Self { item, rows, columns, run: 2 }
    }

    /// How many blocks lie side by side, if they fill the rows exactly.
    pub fn blocks_across(self) -> Option<usize> {
        self.columns.is_multiple_of(4 * self.run).then(|| self.columns / (4 * self.run))
    }

    pub fn scalar(self) -> Scalar {
        let name = match self.item {
            Item::F64 => "f64",
            Item::F32 => "f32",
            _ => "b32",
        };
        Scalar::from_name(name).expect("PTX has these types")
    }

    fn items_per_register(self) -> usize {
        (32 / self.item.bits()).max(1)
    }

    /// `wmma` gives a factor of `f16` 8 registers whatever its shape, and repeats itself in them.
    pub fn opaque_registers(self, is_factor: bool) -> usize {
        if is_factor && self.item == Item::F16 { 8 } else { self.registers() }
    }

    pub fn registers(self) -> usize {
        self.rows * self.columns / 32 / self.items_per_register()
    }

    pub fn sources(self, decoder: &mut Decoder, operand: &Operand) -> Decoded<Vec<Source>> {
        decoder.sources(operand, self.registers(), self.scalar())
    }

    pub fn destinations(
        self,
        decoder: &mut Decoder,
        operand: &Operand,
    ) -> Decoded<Vec<Destination>> {
        decoder.destinations(operand, self.registers(), self.scalar())
    }

    /// For each item of a register: the place of lane 0's, and its first bit.
    pub fn slots(self, register: usize) -> impl Iterator<Item = ([usize; 2], usize)> {
        (0..self.items_per_register()).map(move |slot| {
            let index = register * self.items_per_register() + slot;
            let block = index / self.run;
            let down = self.rows / 8;
            let place = [block % down * 8, block / down * 4 * self.run + index % self.run];
            (place, slot * self.item.bits())
        })
    }

    #[inline]
    pub fn place(self, [row, column]: [usize; 2], lane: usize) -> [usize; 2] {
        [row + lane / 4, column + lane % 4 * self.run]
    }

    pub fn gather(self, registers: &[Register]) -> Matrix {
        let mut matrix = Matrix::zeros(self.rows, self.columns);
        for (index, register) in registers.iter().enumerate() {
            for (first, shift) in self.slots(index) {
                for (lane, &word) in register.values.iter().enumerate() {
                    matrix.set(self.place(first, lane), self.item, word, shift);
                }
                for &(lane, poison) in &register.poisons {
                    matrix.taint(self.place(first, lane), self.item, poison, shift);
                }
            }
        }
        matrix
    }

    pub fn scatter(self, matrix: &Matrix, saturates: bool) -> Vec<Register> {
        let mut registers = vec![Register::default(); self.registers()];
        let item_bits = low_bits(self.item.bits() as u32);
        for (index, register) in registers.iter_mut().enumerate() {
            let mut poisons = [Poison::NONE; 32];
            for (first, shift) in self.slots(index) {
                let at = |lane| {
                    let [row, column] = self.place(first, lane);
                    row * self.columns + column
                };
                let sums = std::array::from_fn(|lane| matrix.values[at(lane)]);
                for (lane, bits) in self.item.round(sums, saturates).into_iter().enumerate() {
                    register.values[lane] |= bits << shift;
                    let poison = matrix.poisons[at(lane)].everywhere().masked(item_bits << shift);
                    poisons[lane] = poisons[lane].or(poison);
                }
            }
            register.poisons =
                poisons.into_iter().enumerate().filter(|(_, poison)| poison.is_some()).collect();
        }
        registers
    }
}
