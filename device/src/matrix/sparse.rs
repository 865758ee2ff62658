//! An A that keeps two items of every four, which the tensor cores multiply at twice the rate.

use super::factor::STEP_BYTES;
use super::layout::{self, Ratio, each};
use super::{Accumulator, Fragment, InFlight, SharedFactor};
use crate::arch::{Sm90a, Target};
use crate::lane;
use crate::raw::{self, FactorItem, SparseMma, SparseWgmma, SumItem};
use crate::warp::Warp;

/// Which two of four neighbouring items of a row a [`Sparse`] matrix keeps.
///
/// `Tf32` keeps one of two, so each item takes two places: only `FirstSecond` and `ThirdFourth` apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Kept {
    FirstSecond = 0b0100,
    FirstThird = 0b1000,
    FirstFourth = 0b1100,
    SecondThird = 0b1001,
    SecondFourth = 0b1101,
    ThirdFourth = 0b1110,
}

/// An A of 16 rows, of which each keeps `KEPT` items out of twice as many. `KEPT` items are 16 or 32 bytes.
///
/// ```
/// use ptxkit::matrix::{Accumulator, Fragment, Kept, Sparse};
/// use ptxkit::prelude::*;
///
/// #[kernel(min_sm = 80)]
/// fn odd_columns(block: Block<32>) {
///     let ones = Sparse::new(Fragment::<i8, 16, 16>::from_fn(|_| 1), |_| Kept::SecondFourth);
///     let numbers = Fragment::<i8, 8, 32>::from_fn(|[_, k]| k as i8);
///     let sums = block.warp().mma_sparse(ones, numbers, Accumulator::<i32, 16, 8>::zeroed());
///     sums.for_each(|_, sum| assert_eq!(sum, (1..32).step_by(2).sum::<i32>()));
/// }
///
/// ptxkit_examples::simulate(odd_columns, 1, ());
/// ```
#[doc(alias("mma.sp", "2:4"))]
#[derive(Clone, Copy, Debug)]
pub struct Sparse<T: FactorItem<16, KEPT>, const KEPT: usize> {
    items: Fragment<T, 16, KEPT>,
    /// Valid in every lane, and for every selector.
    metadata: u32,
}

impl<T: FactorItem<16, KEPT>, const KEPT: usize> Sparse<T, KEPT> {
    /// The matrix that has these items in the places that `kept` gives for each `[row, group]`. A group is
    /// four neighbouring items of the full row, or two of `Tf32`. Several lanes may ask for the same one.
    ///
    /// # Panics
    /// If `kept` splits a `Tf32`.
    #[inline(always)]
    #[track_caller]
    pub fn new(items: Fragment<T, 16, KEPT>, mut kept: impl FnMut([u32; 2]) -> Kept) -> Self {
        const {
            let fits = matches!(KEPT * size_of::<T>(), 16 | 32) && size_of::<T>() < 8;
            assert!(fits, "a sparse matrix keeps 16 or 32 bytes of each row, and has no `f64`");
        }
        // A word has eight groups: of one row if the items are bytes, and else of two rows.
        let holders = (KEPT * size_of::<T>() / if size_of::<T>() == 1 { 8 } else { 16 }) as u32;
        let (holder, row) = (lane::id() % holders, lane::id() / 4);
        let mut metadata = 0;
        for nibble in 0..8 {
            let places = kept(match size_of::<T>() {
                1 => [row + holder % 2 * 8, holder / 2 * 8 + nibble],
                _ => [row + nibble / 4 * 8, holder * 4 + nibble % 4],
            });
            assert!(
                size_of::<T>() < 4 || matches!(places, Kept::FirstSecond | Kept::ThirdFourth),
                "a sparse `Tf32` is kept as `FirstSecond` or `ThirdFourth`"
            );
            metadata |= (places as u32) << (4 * nibble);
        }
        Self { items, metadata }
    }
}

impl Warp {
    /// `sums` + `a` × `b`ᵀ: an `mma.sp` for each 8 columns. [`raw::mma_sp`] lists the types and depths, and
    /// the architecture that each needs.
    ///
    /// [All lanes make the same call](super#all-lanes-make-the-same-call).
    #[inline(always)]
    #[must_use]
    pub fn mma_sparse<D, A, B, const N: usize, const K: usize, const KEPT: usize>(
        self,
        a: Sparse<A, KEPT>,
        b: Fragment<B, N, K>,
        mut sums: Accumulator<D, 16, N>,
    ) -> Accumulator<D, 16, N>
    where
        D: SparseMma<A, B, K> + SumItem<16, N>,
        A: FactorItem<16, KEPT> + FactorItem<8, K>,
        B: FactorItem<N, K> + FactorItem<8, K>,
    {
        const { assert!(K == 2 * KEPT, "B's rows must be twice as long as what A keeps") }
        let grid = Fragment::<B, N, K>::GRID;
        // SAFETY: 16 × K / 2 items take the registers of 8 × K, and the sums are a row of 16 × 8 blocks.
        let (items, blocks) = unsafe {
            (
                layout::items::<_, raw::FactorRegisters<A, 8, K>>(&a.items.0)[0],
                layout::items_mut::<_, raw::SumRegisters<D, 16, 8>>(&mut sums.0),
            )
        };
        each!(column in Ratio<N, 1, 8> => {
            let mut rows = Fragment::<B, 8, K>::zeroed();
            for (across, word) in rows.words_mut().iter_mut().enumerate() {
                *word = b.words()[grid.block([column, across])];
            }
            // SAFETY: the launch promises that all lanes make this call, and `new` makes only valid metadata.
            blocks[column] = unsafe { raw::mma_sp::<D, A, B, K, 0>(items, rows.0, blocks[column], a.metadata) };
        });
        sums
    }
}

#[ptxkit_macros::gate_methods]
impl<D: SumItem<16, N>, const N: usize> InFlight<D, N>
where
    for<'gate> Target: Sm90a,
{
    /// [`mma`](Self::mma) for a sparse A, of which each warp gives its 16 rows in `STEPS` parts. Each part
    /// keeps 32 bytes of a row, and is one `wgmma.mma_async.sp`. Needs sm_90a.
    ///
    /// # Safety
    /// As for `mma` with an A of fragments.
    #[inline(always)]
    pub unsafe fn mma_sparse<A, B, F, const K: usize, const KEPT: usize, const STEPS: usize>(
        &mut self,
        a: [Sparse<A, KEPT>; STEPS],
        b: F,
    ) where
        D: SparseWgmma<A, B>,
        A: FactorItem<16, KEPT, Registers = [u32; 4]>,
        F: SharedFactor<B, N, K>,
    {
        const {
            let () = F::CHECK;
            assert!(K == 2 * KEPT * STEPS, "B's rows must be twice as long as what A keeps");
            assert!(
                F::RUN_BYTES >= 2 * STEP_BYTES,
                "a sparse product needs a swizzle of 64 bytes or more"
            );
        }
        let a = crate::unroll!(for step in 0..STEPS {
            (raw::wgmma_pin(a[step].items.0), raw::wgmma_pin(a[step].metadata))
        });
        // SAFETY: as in `mma`, and `Sparse::new` makes only valid metadata.
        unsafe {
            raw::wgmma_fence();
            crate::unroll!(for step in 0..STEPS {
                let (items, metadata) = a[step];
                raw::wgmma_mma_async_sp::<D, A, B, N, 0>(
                    &mut self.registers,
                    items,
                    b.step(2 * step),
                    metadata,
                    true,
                );
            });
            raw::wgmma_commit_group();
        }
    }
}
