//! Loops with no loop left in them.

use core::mem::MaybeUninit;

/// Repeats a body for each index below a constant, of at most 256, and gives the array of its values.
///
/// The index is a constant in each copy, so arrays that it indexes stay in registers. The body is a
/// closure: it cannot `break`, and `return` ends one round.
///
/// ```
/// let mut sum = 0;
/// let sums = ptxkit::unroll!(for index in 0..4 {
///     sum += index;
///     sum
/// });
/// assert_eq!(sums, [0, 1, 3, 6]);
/// ```
#[doc(alias("pragma_unroll", "#pragma unroll"))]
#[macro_export]
macro_rules! unroll {
    (for $index:pat in 0.. $($count_and_body:tt)+) => {
        $crate::unroll!(@split $index, () $($count_and_body)+)
    };
    (@split $index:pat, ($($count:tt)+) $body:block) => {
        $crate::__private::unrolled::<_, { $($count)+ }>(#[inline(always)] |$index: usize| $body)
    };
    (@split $index:pat, ($($count:tt)*) $next:tt $($rest:tt)+) => {
        $crate::unroll!(@split $index, ($($count)* $next) $($rest)+)
    };
}

macro_rules! sixteen_times {
    ($digit:ident => $body:block) => {
        sixteen_times!($digit $body 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    ($digit:ident $body:block $($value:literal)*) => {
        $({
            const $digit: usize = $value;
            $body
        })*
    };
}

/// What [`unroll!`] calls.
#[inline(always)]
pub fn unrolled<T, const N: usize>(mut body: impl FnMut(usize) -> T) -> [T; N] {
    #[inline(always)]
    fn sixteen<T, const N: usize, const HIGH: usize>(
        items: &mut [MaybeUninit<T>; N],
        body: &mut impl FnMut(usize) -> T,
    ) {
        sixteen_times!(LOW => {
            if const { 16 * HIGH + LOW < N } {
                items[16 * HIGH + LOW].write(body(16 * HIGH + LOW));
            }
        });
    }

    const { assert!(N <= 256, "`unroll!` makes at most 256 copies: nest two") }
    let mut items = [const { MaybeUninit::<T>::uninit() }; N];
    sixteen_times!(HIGH => {
        if const { 16 * HIGH < N } {
            sixteen::<T, N, HIGH>(&mut items, &mut body);
        }
    });
    // SAFETY: every item has been written.
    unsafe { (&raw const items).cast::<[T; N]>().read() }
}

/// A count of at most 256 that is computed from generic parameters, which no const argument can be.
pub trait Count {
    const VALUE: usize;
}

/// `A` × `B` / `DIVISOR`.
pub struct Ratio<const A: usize, const B: usize, const DIVISOR: usize>;

impl<const A: usize, const B: usize, const DIVISOR: usize> Count for Ratio<A, B, DIVISOR> {
    const VALUE: usize = A * B / DIVISOR;
}

/// [`unroll!`] for a [`Count`], and for a body with no value.
#[inline(always)]
pub fn repeat<C: Count>(mut body: impl FnMut(usize)) {
    #[inline(always)]
    fn sixteen<C: Count, const HIGH: usize>(body: &mut impl FnMut(usize)) {
        sixteen_times!(LOW => {
            if const { 16 * HIGH + LOW < C::VALUE } {
                body(16 * HIGH + LOW);
            }
        });
    }

    const { assert!(C::VALUE <= 256, "a lane holds at most 256 items of one matrix: split it") }
    if const { C::VALUE >= 64 } {
        ptxkit_long_repeat::<C>();
    }
    sixteen_times!(HIGH => {
        if const { 16 * HIGH < C::VALUE } {
            sixteen::<C, HIGH>(&mut body);
        }
    });
}

/// ptxkit-build looks for this name, and then orders LLVM's passes so that long repeats build sooner.
#[inline(never)]
#[allow(clippy::extra_unused_type_parameters, reason = "it must exist only where it is used")]
fn ptxkit_long_repeat<C>() {}
