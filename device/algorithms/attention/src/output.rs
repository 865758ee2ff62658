//! Where a warp's finished rows go.

use core::f32::consts::LN_2;

use ptxkit::matrix::{Accumulator, FactorItem, Half, Outbox, Rows, SumItem};
use ptxkit::prelude::*;

use crate::softmax::Softmax;
use crate::work::{Unit, Work};

#[derive(Clone, Copy)]
pub struct Output<T: Half> {
    pub items: Global<[T]>,
    /// It is empty unless it is wanted.
    pub log_sum_exp: Global<[f32]>,
}

/// A warp's way to the output.
#[derive(Clone, Copy)]
pub struct Exit<'a, T: Half> {
    pub warp: Warp,
    pub work: Work<'a>,
    pub output: Output<T>,
    pub outbox: Shared<Outbox<T>>,
    /// The warp's first row in a tile.
    pub top: u32,
}

impl<T: Half> Exit<'_, T> {
    /// Finishes and writes the warp's rows of a unit.
    ///
    /// # Safety
    /// The output is large enough for the problem. The outbox and those rows are this warp's alone.
    #[inline(always)]
    pub unsafe fn write<const ROWS: usize, const D: usize>(
        self,
        unit: Unit,
        softmax: Softmax<ROWS>,
        sums: Accumulator<f32, ROWS, D>,
    ) where
        f32: SumItem<ROWS, D>,
        T: FactorItem<ROWS, D> + FactorItem<16, D>,
    {
        let Self { warp, work, output, outbox, top } = self;
        if top >= unit.queries {
            return;
        }
        let (means, logarithms) = softmax.finish(warp, sums);
        let means = means.round::<T>();
        let strides = work.problem.strides[3];
        let first = strides.index(unit.batch, unit.first_query + top, unit.head);
        // SAFETY: the caller's promise.
        unsafe {
            let rows = Rows::new_unchecked(
                output.items,
                first,
                [unit.queries - top, D as u32],
                strides.token,
            );
            unroll!(for band in 0..2 {
                if band < ROWS / 16 {
                    means.band(band).send(warp, outbox, rows.starting_at([16 * band as u32, 0]));
                }
            });
            if !output.log_sum_exp.is_empty() {
                logarithms.for_each(|row, logarithm| {
                    if top + row < unit.queries {
                        output
                            .log_sum_exp
                            .get_unchecked(work.row_index(unit) + (top + row) as usize)
                            .write(logarithm * LN_2);
                    }
                });
            }
        }
    }
}
