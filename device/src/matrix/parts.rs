//! Matrices in registers, cut into parts and put together again. None of it is an instruction.

use super::layout::{self, Parts, each};
use super::{Accumulator, Fragment};
use crate::raw::{FactorItem, SumItem};

macro_rules! parts {
    ($matrix:ident, $item:ident, $name:literal) => {
        impl<T: $item<ROWS, N>, const ROWS: usize, const N: usize> $matrix<T, ROWS, N> {
            /// A lane's 32-bit words of one block.
            const BLOCK_WORDS: usize = Self::GRID.run * size_of::<T>() / 4;

            /// The columns from `index * WIDTH` on, `WIDTH` of them. Give it a constant, as
            /// [`unroll!`](crate::unroll) does, or the items leave the registers.
            ///
            /// # Panics
            /// If there are no such columns.
            #[inline(always)]
            #[track_caller]
            pub fn part<const WIDTH: usize>(&self, index: usize) -> $matrix<T, ROWS, WIDTH>
            where
                T: $item<ROWS, WIDTH>,
            {
                assert!(index < N / WIDTH, "the matrix has no such part");
                let grid = $matrix::<T, ROWS, WIDTH>::GRID;
                let mut part = $matrix::<T, ROWS, WIDTH>::zeroed();
                each!(word in Parts<$matrix<T, ROWS, WIDTH>, u32> => {
                    let [down, across] = grid.place(word / Self::BLOCK_WORDS);
                    let block = Self::GRID.block([down, index * grid.across() + across]);
                    // SAFETY: the part lies inside the whole.
                    unsafe { layout::set::<_, u32>(&mut part.0, word, layout::get(&self.0, block * Self::BLOCK_WORDS + word % Self::BLOCK_WORDS)) }
                });
                part
            }

            /// The 16 rows from `16 * index` on. Give it a constant, as for [`part`](Self::part).
            ///
            /// # Panics
            /// If there are no such rows.
            #[inline(always)]
            #[track_caller]
            pub fn band(&self, index: usize) -> $matrix<T, 16, N>
            where
                T: $item<16, N>,
            {
                const { assert!(ROWS.is_multiple_of(16), "only a multiple of 16 rows has bands") }
                // SAFETY: the registers are those of one band after another.
                $matrix(unsafe { layout::items(&self.0) }[index])
            }

            /// Cuts the matrix into `COUNT` [parts](Self::part), from left to right.
            #[inline(always)]
            pub fn split<const WIDTH: usize, const COUNT: usize>(self) -> [$matrix<T, ROWS, WIDTH>; COUNT]
            where
                T: $item<ROWS, WIDTH>,
            {
                const { assert!(WIDTH * COUNT == N, concat!("the parts' widths must add up to the ", $name, "'s")) }
                crate::unroll!(for index in 0..COUNT { self.part(index) })
            }

            /// The matrix that has these parts side by side: the reverse of [`split`](Self::split).
            #[inline(always)]
            pub fn join<const WIDTH: usize, const COUNT: usize>(parts: [$matrix<T, ROWS, WIDTH>; COUNT]) -> Self
            where
                T: $item<ROWS, WIDTH>,
            {
                const { assert!(WIDTH * COUNT == N, concat!("the parts' widths must add up to the ", $name, "'s")) }
                let grid = $matrix::<T, ROWS, WIDTH>::GRID;
                let mut whole = Self::zeroed();
                each!(word in Parts<Self, u32> => {
                    let [down, across] = Self::GRID.place(word / Self::BLOCK_WORDS);
                    let block = grid.block([down, across % grid.across()]);
                    let from = &parts[across / grid.across()].0;
                    // SAFETY: the parts fill the whole.
                    unsafe { layout::set::<_, u32>(&mut whole.0, word, layout::get(from, block * Self::BLOCK_WORDS + word % Self::BLOCK_WORDS)) }
                });
                whole
            }
        }
    };
}

parts!(Accumulator, SumItem, "accumulator");
parts!(Fragment, FactorItem, "fragment");
