//! A value for each row or each column of a matrix in registers.

use core::fmt;
use core::mem::MaybeUninit;

use super::Accumulator;
use super::layout::{self, Own, Ratio, each};
use crate::arch::{Sm70, Target};
use crate::lane;
use crate::operator::Operator;
use crate::raw::SumItem;
use crate::warp::{Group, Shuffle, Warp};

macro_rules! lines {
    ($(#[$doc:meta])* $name:ident, $line:literal, every $share:literal, $number:expr, $is_first:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<T: Copy, const COUNT: usize>(
            /// Only the lane's share is ever set. Stable Rust cannot name a shorter array, and the rest takes no
            /// registers.
            [MaybeUninit<T>; COUNT],
        );

        impl<T: Copy, const COUNT: usize> $name<T, COUNT> {
            #[inline(always)]
            fn by_line(mut value: impl FnMut(usize) -> T) -> Self {
                const { assert!(COUNT.is_multiple_of(8), "a matrix's rows and columns are multiples of 8") }
                let mut values = [MaybeUninit::<T>::uninit(); COUNT];
                // SAFETY: the array is longer than that.
                each!(line in Ratio<COUNT, 1, $share> => unsafe { layout::set(&mut values, line, value(line)) });
                Self(values)
            }

            #[inline(always)]
            fn own(&self, line: usize) -> T {
                // SAFETY: `by_line` has set the lane's share.
                unsafe { layout::get(&self.0, line % const { COUNT / $share }) }
            }

            #[doc = concat!("What `value` gives for the number of each ", $line, ". The lanes that share one all ask for it.")]
            #[inline(always)]
            pub fn from_fn(mut value: impl FnMut(u32) -> T) -> Self {
                let own = Own::here();
                Self::by_line(#[inline(always)] |line| value($number(own, line)))
            }

            #[doc = concat!("The same value for each ", $line, ".")]
            #[inline(always)]
            pub fn splat(value: T) -> Self {
                Self::by_line(#[inline(always)] |_| value)
            }

            /// What `change` makes of each value.
            #[inline(always)]
            #[must_use]
            pub fn map<U: Copy>(self, mut change: impl FnMut(T) -> U) -> $name<U, COUNT> {
                $name::by_line(#[inline(always)] |line| change(self.own(line)))
            }

            #[doc = concat!("What `combine` makes of each ", $line, "'s two values.")]
            #[inline(always)]
            #[must_use]
            pub fn zip<U: Copy, V: Copy>(self, other: $name<U, COUNT>, mut combine: impl FnMut(T, U) -> V) -> $name<V, COUNT> {
                $name::by_line(#[inline(always)] |line| combine(self.own(line), other.own(line)))
            }

            #[doc = concat!("Calls `visit` with the number and the value of each ", $line, ", in one lane for each.")]
            #[inline(always)]
            pub fn for_each(self, mut visit: impl FnMut(u32, T)) {
                if $is_first {
                    each!(line in Ratio<COUNT, 1, $share> => visit($number(Own::lane(), line), self.own(line)));
                }
            }

            /// Whether `test` holds for some value. All lanes make this call, and get the same answer.
            #[inline(always)]
            pub fn any(self, warp: Warp, mut test: impl FnMut(T) -> bool) -> bool
            where
                for<'gate> Target: Sm70,
            {
                let mut found = false;
                each!(line in Ratio<COUNT, 1, $share> => found |= test(self.own(line)));
                warp.any(found)
            }

            /// Combines the values of the lanes whose numbers differ only in these bits.
            #[inline(always)]
            fn among<const BITS: usize>(mut self, warp: Warp, bits: [u32; BITS], operator: impl Operator<T>) -> Self
            where
                T: Shuffle,
                for<'gate> Target: Sm70,
            {
                crate::unroll!(for step in 0..BITS {
                    self = self.map(#[inline(always)] |own| operator.combine(own, warp.shuffle_xor(own, bits[step])));
                });
                self
            }
        }

        impl<T: Copy + fmt::Debug, const COUNT: usize> fmt::Debug for $name<T, COUNT> {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.debug_map().entries((0..COUNT / $share).map(|line| ($number(Own::lane(), line), self.own(line)))).finish()
            }
        }
    };
}

lines! {
    /// A value for each of the `COUNT` rows of an [`Accumulator`], held by the lanes that hold that row.
    ///
    /// ```
    /// use ptxkit::math::fast;
    /// use ptxkit::matrix::Accumulator;
    /// use ptxkit::prelude::*;
    ///
    /// #[kernel]
    /// fn causal_softmax(block: Block<32>) {
    ///     let warp = block.warp();
    ///     let scores = Accumulator::<f32, 16, 64>::from_fn(|[row, _]| row as f32);
    ///     let scores = scores.mask(f32::NEG_INFINITY, |[row, column]| column <= row);
    ///     let powers = scores.map_rows(scores.reduce_rows(warp, Max), |score, max| fast::exp(score - max));
    ///     let totals = powers.reduce_rows(warp, Sum);
    ///     totals.for_each(|row, total| assert_eq!(total, row as f32 + 1.0));
    /// }
    ///
    /// ptxkit_examples::simulate(causal_softmax, 1, ());
    /// ```
    PerRow, "row", every 8, Own::row, lane::id().is_multiple_of(4)
}

lines! {
    /// A value for each of the `COUNT` columns of an [`Accumulator`], held by the lanes that hold that column.
    ///
    /// ```
    /// use ptxkit::matrix::{Accumulator, PerColumn};
    /// use ptxkit::prelude::*;
    ///
    /// #[kernel]
    /// fn biased_columns(block: Block<32>) {
    ///     let bias = PerColumn::from_fn(|column| column as i32);
    ///     let sums = Accumulator::<i32, 32, 24>::zeroed().map_columns(bias, |sum, bias| sum + bias);
    ///     let totals = sums.reduce_columns(block.warp(), Sum);
    ///     totals.for_each(|column, total| assert_eq!(total, 32 * column as i32));
    /// }
    ///
    /// ptxkit_examples::simulate(biased_columns, 1, ());
    /// ```
    PerColumn, "column", every 4, own_column, lane::id() < 4
}

#[inline(always)]
fn own_column(own: Own, line: usize) -> u32 {
    own.column(line, 2)
}

/// A reduction of rows whose lanes have not yet combined their shares. A loop can keep one, and pay for
/// the shuffles only once.
///
/// ```
/// use ptxkit::matrix::{Accumulator, PartialRows};
/// use ptxkit::prelude::*;
///
/// #[kernel]
/// fn running_totals(block: Block<32>) {
///     let mut totals = PartialRows::starting_at(0.0);
///     for step in 1..=3 {
///         let tile = Accumulator::<f32, 16, 8>::from_fn(|_| step as f32);
///         totals = totals.fold(tile, Sum);
///     }
///     totals.reduce(block.warp(), Sum).for_each(|_, total| assert_eq!(total, 48.0));
/// }
///
/// ptxkit_examples::simulate(running_totals, 1, ());
/// ```
#[derive(Clone, Copy, Debug)]
pub struct PartialRows<T: Copy, const ROWS: usize>(PerRow<T, ROWS>);

impl<T: Copy, const ROWS: usize> PartialRows<T, ROWS> {
    /// Starts each share at `identity`, which the operator must leave any value unchanged by.
    #[inline(always)]
    pub fn starting_at(identity: T) -> Self {
        Self(PerRow::splat(identity))
    }

    /// Takes in the rows of `tile`. It involves no other lane.
    #[inline(always)]
    #[must_use]
    pub fn fold<const N: usize>(
        self,
        tile: Accumulator<T, ROWS, N>,
        operator: impl Operator<T>,
    ) -> Self
    where
        T: SumItem<ROWS, N>,
    {
        Self(self.0.zip(
            tile.shares_of_rows(operator),
            #[inline(always)]
            |earlier, later| operator.combine(earlier, later),
        ))
    }

    /// Changes each share by its row's value. The change must distribute over the operator, as a product
    /// does over a sum.
    #[inline(always)]
    #[must_use]
    pub fn map_rows<V: Copy>(self, values: PerRow<V, ROWS>, change: impl FnMut(T, V) -> T) -> Self {
        Self(self.0.zip(values, change))
    }

    /// Each row's result: two shuffles for each. All lanes make this call.
    #[inline(always)]
    pub fn reduce(self, warp: Warp, operator: impl Operator<T>) -> PerRow<T, ROWS>
    where
        T: Shuffle,
        for<'gate> Target: Sm70,
    {
        self.0.among(warp, [1, 2], operator)
    }
}

impl<T: SumItem<ROWS, N>, const ROWS: usize, const N: usize> Accumulator<T, ROWS, N> {
    #[inline(always)]
    fn item_at(&self, lines: [usize; 2]) -> T {
        self.item(Self::GRID.index(lines))
    }

    #[inline(always)]
    fn shares_of_rows(self, operator: impl Operator<T>) -> PerRow<T, ROWS> {
        PerRow::by_line(
            #[inline(always)]
            |row| {
                // A long row needs two chains, so that neither waits for its own last result. In a small tile they
                // make ptxas finish all of a softmax's maxima before its first power, which costs more.
                let chains = if ROWS * N > 16 * 64 { 2 } else { 1 };
                let mut pair = [self.item_at([row, 0]), self.item_at([row, 1])];
                each!(column in Ratio<N, 1, 4> => if column >= chains {
                    pair[column % chains] = operator.combine(pair[column % chains], self.item_at([row, column]));
                });
                if chains == 1 { pair[0] } else { operator.combine(pair[0], pair[1]) }
            },
        )
    }

    /// Combines the items of each row, in a fixed order that is not from left to right. So the operator
    /// must be commutative as well as associative. All lanes make this call.
    #[inline(always)]
    pub fn reduce_rows(self, warp: Warp, operator: impl Operator<T>) -> PerRow<T, ROWS>
    where
        T: Shuffle,
        for<'gate> Target: Sm70,
    {
        PartialRows(self.shares_of_rows(operator)).reduce(warp, operator)
    }

    /// [`reduce_rows`](Self::reduce_rows) for each column.
    #[inline(always)]
    pub fn reduce_columns(self, warp: Warp, operator: impl Operator<T>) -> PerColumn<T, N>
    where
        T: Shuffle,
        for<'gate> Target: Sm70,
    {
        let shares = PerColumn::by_line(
            #[inline(always)]
            |column| {
                let mut share = self.item_at([0, column]);
                each!(row in Ratio<ROWS, 1, 8> => if row > 0 {
                    share = operator.combine(share, self.item_at([row, column]));
                });
                share
            },
        );
        shares.among(warp, [4, 8, 16], operator)
    }

    /// What `change` makes of each item and of its row's value.
    #[inline(always)]
    #[must_use]
    pub fn map_rows<V: Copy, U: SumItem<ROWS, N>>(
        self,
        values: PerRow<V, ROWS>,
        mut change: impl FnMut(T, V) -> U,
    ) -> Accumulator<U, ROWS, N> {
        Accumulator::by_index(
            #[inline(always)]
            |index| change(self.item(index), values.own(Self::GRID.lines(index)[0])),
        )
    }

    /// What `change` makes of each item and of its column's value.
    #[inline(always)]
    #[must_use]
    pub fn map_columns<V: Copy, U: SumItem<ROWS, N>>(
        self,
        values: PerColumn<V, N>,
        mut change: impl FnMut(T, V) -> U,
    ) -> Accumulator<U, ROWS, N> {
        Accumulator::by_index(
            #[inline(always)]
            |index| change(self.item(index), values.own(Self::GRID.lines(index)[1])),
        )
    }
}
