//! What a reduction or a scan computes.

use ptxkit::math::{Bf16, F16, Float};
use ptxkit::operator::{And, Operator, Or, Xor};
use ptxkit::prelude::*;

/// An [`Operator`] with a value that changes nothing that it is combined with. That makes it a [`Fold`].
/// The [crate's page](crate) has an example.
pub trait Identity<T>: Operator<T> + Default {
    /// The result for no items.
    const IDENTITY: T;
}

/// A reduction or a scan whose running state need not be an item.
///
/// `Sum`, `Min`, `Max`, [`ArgMin`] and [`ArgMax`] have it for all numbers, and `And`, `Or` and `Xor` for
/// integers. If your state is just an item, implement [`Identity`] instead.
///
/// ```
/// use ptxkit_jobs::Fold;
///
/// /// The Euclidean length.
/// #[derive(Clone, Copy)]
/// pub struct Norm;
///
/// impl Fold<f32> for Norm {
///     type State = f64;
///     type Output = f32;
///     const IS_COMMUTATIVE: bool = true;
///     const START: f64 = 0.0;
///
///     fn lift(item: f32, _index: usize) -> f64 {
///         f64::from(item) * f64::from(item)
///     }
///
///     fn join(earlier: f64, later: f64) -> f64 {
///         earlier + later
///     }
///
///     fn finish(squares: f64) -> f32 {
///         ptxkit::math::sqrt(squares) as f32
///     }
/// }
///
/// ptxkit_jobs::instances!(pub JOBS: Reduce<f32, Norm>);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot reduce or scan `{T}`",
    note = "use `Sum`, `Min`, `Max`, `ArgMin` or `ArgMax`, or a type that has `Operator`, `Default` and `Identity`"
)]
pub trait Fold<T>: Copy + 'static {
    /// What is known about a run of items.
    type State: Plain + Shuffle;
    /// One result.
    type Output: Plain;
    /// Whether the operands of `join` may change places, which makes a reduction faster.
    const IS_COMMUTATIVE: bool = false;
    /// The state of no items.
    const START: Self::State;

    /// The state of one item, which has this index in its row or segment.
    fn lift(item: T, index: usize) -> Self::State;

    /// The state of two neighbouring runs together. It must be associative.
    fn join(earlier: Self::State, later: Self::State) -> Self::State;

    /// The result for a state.
    fn finish(state: Self::State) -> Self::Output;
}

impl<T: Plain + Shuffle, Op: Identity<T> + 'static> Fold<T> for Op {
    type State = T;
    type Output = T;
    const IS_COMMUTATIVE: bool = <Op as Operator<T>>::IS_COMMUTATIVE;
    const START: T = Op::IDENTITY;

    #[inline(always)]
    fn lift(item: T, _: usize) -> T {
        item
    }

    #[inline(always)]
    fn join(earlier: T, later: T) -> T {
        Op::default().combine(earlier, later)
    }

    #[inline(always)]
    fn finish(state: T) -> T {
        state
    }
}

/// Finds the greatest item, and where it is. NaN is greater than infinity. All NaNs tie, and so do the two
/// zeros. Of items that tie, the first wins.
#[derive(Clone, Copy, Debug, Default)]
pub struct ArgMax;

/// Finds the least item, and where it is. NaN is greater than infinity here too, and ties are as in
/// [`ArgMax`].
#[derive(Clone, Copy, Debug, Default)]
pub struct ArgMin;

/// What [`ArgMax`] and [`ArgMin`] give.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Plain, Shuffle)]
#[repr(C)]
pub struct Best<T> {
    /// The item's index in its row or segment, or `usize::MAX` if there were no items.
    pub index: usize,
    /// The item.
    pub value: T,
}

#[inline(always)]
fn is_less<T: PartialOrd>(a: T, b: T) -> bool {
    let is_nan = |value: &T| value.partial_cmp(value).is_none();
    (a < b) | (is_nan(&b) & !is_nan(&a))
}

macro_rules! best {
    ($name:ident for $ty:ty = $worst:expr, |$a:ident, $b:ident| $is_worse:expr) => {
        impl Fold<$ty> for $name {
            type State = Best<$ty>;
            type Output = Best<$ty>;
            const IS_COMMUTATIVE: bool = true;
            const START: Best<$ty> = Best { index: usize::MAX, value: $worst };

            #[inline(always)]
            fn lift(value: $ty, index: usize) -> Best<$ty> {
                Best { index, value }
            }

            #[inline(always)]
            fn join(a: Best<$ty>, b: Best<$ty>) -> Best<$ty> {
                let is_worse = |$a: $ty, $b: $ty| $is_worse;
                let wins_tie = !is_worse(b.value, a.value) & (b.index < a.index);
                if is_worse(a.value, b.value) | wins_tie { b } else { a }
            }

            #[inline(always)]
            fn finish(best: Best<$ty>) -> Best<$ty> {
                best
            }
        }
    };
}

macro_rules! identities {
    ($ty:ty: $($name:ident = $value:expr),*) => {$(
        impl Identity<$ty> for $name {
            const IDENTITY: $ty = $value;
        }
    )*};
}

macro_rules! integers {
    ($($ty:ident)*) => {$(
        identities!($ty: Sum = 0, Min = $ty::MAX, Max = $ty::MIN, And = !0, Or = 0, Xor = 0);
        best!(ArgMax for $ty = $ty::MIN, |a, b| a < b);
        best!(ArgMin for $ty = $ty::MAX, |a, b| b < a);
    )*};
}

integers!(u8 i8 u16 i16 u32 i32 u64 i64 u128 i128 usize isize);

macro_rules! floats {
    ($($ty:ident)*) => {$(
        identities!($ty: Min = $ty::INFINITY, Max = $ty::NEG_INFINITY);
        best!(ArgMax for $ty = $ty::NEG_INFINITY, |a, b| is_less(a, b));
        best!(ArgMin for $ty = $ty::NAN, |a, b| is_less(b, a));
    )*};
}

floats!(f32 f64 F16 Bf16);
identities!(f32: Sum = 0.0);
identities!(f64: Sum = 0.0);

macro_rules! sums_in_f32 {
    ($($ty:ident)*) => {$(
        /// It adds in `f32`, and rounds each result once.
        impl Fold<$ty> for Sum {
            type State = f32;
            type Output = $ty;
            const IS_COMMUTATIVE: bool = true;
            const START: f32 = 0.0;

            #[inline(always)]
            fn lift(item: $ty, _: usize) -> f32 {
                Float::to_f32(item)
            }

            #[inline(always)]
            fn join(earlier: f32, later: f32) -> f32 {
                earlier + later
            }

            #[inline(always)]
            fn finish(sum: f32) -> $ty {
                Float::from_f32(sum)
            }
        }
    )*};
}

sums_in_f32!(F16 Bf16);
