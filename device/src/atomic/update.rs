//! Atomic read-modify-write operations.

use core::sync::atomic::Ordering;

use super::{Atomic, fence_if_seq_cst};
use crate::arch::{Sm70, Target};
use crate::mem::Ref;
use crate::operator::{And, Dec, Inc, Max, Min, Or, Sum, Xor};
use crate::order::{LoadOrder, StoreOrder, UpdateOrder};
use crate::raw::{self, Atom, AtomCas, AtomExch, AtomSpace, Scalar};
use crate::scope::Scope;

macro_rules! operations {
    ($($operation:ident $fetch:ident $store:ident $cuda:literal $mnemonic:literal $what:literal;)*) => {$(
        #[doc = concat!($what, ", and gives the old value: `atom.", $mnemonic, "`. Needs sm_70.")]
        ///
        /// [`Atom`] lists the types that have it.
        #[doc(alias = $cuda)]
        #[inline(always)]
        pub fn $fetch<O: UpdateOrder>(self, value: T, order: O) -> T
        where
            T: Atom<$operation, A>,
            for<'gate> Target: Sm70,
        {
            fence_if_seq_cst::<S>(order.into());
            // SAFETY: a `Ref` is valid, and the other accesses to an `Atomic` are atomic too.
            unsafe { raw::atom::<$operation, O::Semantics, S, A, T>(self.as_ptr().cast(), value) }
        }

        #[doc = concat!($what, ": `red.", $mnemonic, "`. Needs sm_70.")]
        #[inline(always)]
        pub fn $store<O: StoreOrder>(self, value: T, order: O)
        where
            T: Atom<$operation, A>,
            for<'gate> Target: Sm70,
        {
            fence_if_seq_cst::<S>(order.into());
            // SAFETY: as above.
            unsafe { raw::red::<$operation, O::Semantics, S, A, T>(self.as_ptr().cast(), value) }
        }
    )*};
}

/// A number that can be subtracted atomically, by adding its negation.
pub trait Negate: Scalar {
    fn negated(self) -> Self;
}

macro_rules! negations {
    ($($($ty:ty)*: $negate:expr;)*) => {$($(
        impl Negate for $ty {
            #[inline(always)]
            fn negated(self) -> Self {
                $negate(self)
            }
        }
    )*)*};
}

negations! {
    u32 i32 u64 i64 usize isize: Self::wrapping_neg;
    f32 f64 crate::math::F16 crate::math::Bf16 crate::math::F16x2 crate::math::Bf16x2: core::ops::Neg::neg;
}

/// Whether two values have the same bits, which is what `atom.cas` asks.
#[inline(always)]
fn same_bits<T: Scalar>(a: T, b: T) -> bool {
    #[inline(always)]
    fn equal_as<Bits: PartialEq, T>(a: T, b: T) -> bool {
        // SAFETY: `Bits` is the integer of this size, and a scalar has no padding.
        unsafe {
            core::mem::transmute_copy::<T, Bits>(&a) == core::mem::transmute_copy::<T, Bits>(&b)
        }
    }
    match size_of::<T>() {
        2 => equal_as::<u16, T>(a, b),
        4 => equal_as::<u32, T>(a, b),
        8 => equal_as::<u64, T>(a, b),
        _ => equal_as::<u128, T>(a, b),
    }
}

#[ptxkit_macros::gate_methods]
impl<A: AtomSpace, T: Scalar, S: Scope> Ref<A, Atomic<T, S>>
where
    for<'gate> Target: Sm70,
{
    operations! {
        Sum fetch_add store_add "atomicAdd" "add" "Adds `value`, wrapping an integer";
        Min fetch_min store_min "atomicMin" "min" "Keeps the lesser of it and `value`";
        Max fetch_max store_max "atomicMax" "max" "Keeps the greater of it and `value`";
        And fetch_and store_and "atomicAnd" "and" "Clears the bits that `value` lacks";
        Or fetch_or store_or "atomicOr" "or" "Sets the bits of `value`";
        Xor fetch_xor store_xor "atomicXor" "xor" "Flips the bits of `value`";
        Inc fetch_inc store_inc "atomicInc" "inc" "Counts up by 1, and from `value` or above back to 0";
        Dec fetch_dec store_dec "atomicDec" "dec" "Counts down by 1, and from 0 or above `value` back to `value`";
    }

    /// Subtracts `value`, wrapping an integer, and gives the old value: `atom.add`. Needs sm_70.
    #[doc(alias = "atomicSub")]
    #[inline(always)]
    pub fn fetch_sub(self, value: T, order: impl UpdateOrder) -> T
    where
        T: Atom<Sum, A> + Negate,
    {
        self.fetch_add(value.negated(), order)
    }

    /// Subtracts `value`, wrapping an integer: `red.add`. Needs sm_70.
    #[inline(always)]
    pub fn store_sub(self, value: T, order: impl StoreOrder)
    where
        T: Atom<Sum, A> + Negate,
    {
        self.store_add(value.negated(), order);
    }

    /// Writes `value`, and gives the old one: `atom.exch`. Needs sm_70, and sm_90 for 128 bits.
    #[doc(alias("atomicExch", "exchange"))]
    #[inline(always)]
    pub fn swap<O: UpdateOrder>(self, value: T, order: O) -> T
    where
        T: AtomExch,
    {
        fence_if_seq_cst::<S>(order.into());
        // SAFETY: as in `fetch_add`.
        unsafe { raw::atom_exch::<O::Semantics, S, A, T>(self.as_ptr().cast(), value) }
    }

    /// Writes `new` if the value has the bits of `current`: `atom.cas`. Needs sm_70, and sm_90 for
    /// 128 bits.
    ///
    /// It gives the old value, as `Ok` if it wrote. The instruction has one ordering, which covers
    /// both `success` and `failure`.
    ///
    /// ```
    /// # use ptxkit::prelude::*;
    /// # #[kernel] fn compare_exchange_example(block: Block<1>) {
    /// // In a kernel with `block: Block<1>`:
    /// let cell = shared!(Atomic<u32, Cta>);
    /// cell.store(5, Relaxed);
    /// assert_eq!(cell.compare_exchange(4, 8, AcqRel, Acquire), Err(5));
    /// assert_eq!(cell.compare_exchange(5, 8, AcqRel, Acquire), Ok(5));
    /// assert_eq!(cell.load(Relaxed), 8);
    /// # }
    /// # ptxkit_examples::simulate(compare_exchange_example, 1, ());
    /// ```
    #[doc(alias("atomicCAS", "compare_exchange_strong", "compare_exchange_weak"))]
    #[inline(always)]
    pub fn compare_exchange<O: UpdateOrder>(
        self,
        current: T,
        new: T,
        success: O,
        failure: impl LoadOrder,
    ) -> Result<T, T>
    where
        T: AtomCas,
    {
        let address = self.as_ptr().cast();
        let failure = failure.into();
        fence_if_seq_cst::<S>(if failure == Ordering::SeqCst { failure } else { success.into() });
        // SAFETY: as in `fetch_add`.
        let old = unsafe {
            match failure {
                Ordering::Relaxed => raw::atom_cas::<O::Semantics, S, A, T>(address, current, new),
                _ => raw::atom_cas::<O::Acquiring, S, A, T>(address, current, new),
            }
        };
        if same_bits(old, current) { Ok(old) } else { Err(old) }
    }

    /// Replaces the value with what `change` makes of it, unless that is `None`, by a loop of
    /// [`compare_exchange`](Self::compare_exchange). It gives the old value, as `Ok` if it wrote.
    ///
    /// ```
    /// # use ptxkit::prelude::*;
    /// # #[kernel] fn try_update_example(block: Block<1>) {
    /// // In a kernel with `block: Block<1>`:
    /// let cell = shared!(Atomic<u32, Cta>);
    /// cell.store(5, Relaxed);
    /// let take_three = |left: u32| left.checked_sub(3);
    /// assert_eq!(cell.try_update(Relaxed, Relaxed, take_three), Ok(5));
    /// assert_eq!(cell.try_update(Relaxed, Relaxed, take_three), Err(2));
    /// # }
    /// # ptxkit_examples::simulate(try_update_example, 1, ());
    /// ```
    #[doc(alias = "fetch_update")]
    #[inline(always)]
    pub fn try_update(
        self,
        set_order: impl UpdateOrder,
        fetch_order: impl LoadOrder,
        mut change: impl FnMut(T) -> Option<T>,
    ) -> Result<T, T>
    where
        T: AtomCas,
    {
        let mut seen = self.load(fetch_order);
        while let Some(new) = change(seen) {
            match self.compare_exchange(seen, new, set_order, fetch_order) {
                Err(other) => seen = other,
                written => return written,
            }
        }
        Err(seen)
    }

    /// [`try_update`](Self::try_update) with a change that always applies. It gives the old value.
    ///
    /// ```
    /// # use ptxkit::prelude::*;
    /// # #[kernel] fn update_example(block: Block<32>) {
    /// // In a kernel with `block: Block<32>`:
    /// let largest = shared!(Atomic<f32, Cta>);
    /// largest.store(0.0, Relaxed);
    /// block.sync();
    /// // PTX has no atomic maximum of floats.
    /// largest.update(Relaxed, Relaxed, |seen| seen.max(lane::id() as f32));
    /// block.sync();
    /// assert_eq!(largest.load(Relaxed), 31.0);
    /// # }
    /// # ptxkit_examples::simulate(update_example, 1, ());
    /// ```
    #[inline(always)]
    pub fn update(
        self,
        set_order: impl UpdateOrder,
        fetch_order: impl LoadOrder,
        mut change: impl FnMut(T) -> T,
    ) -> T
    where
        T: AtomCas,
    {
        let (Ok(old) | Err(old)) =
            self.try_update(set_order, fetch_order, |seen| Some(change(seen)));
        old
    }
}
