//! Scoped atomics and fences.
//!
//! The methods are those of [`core::sync::atomic`], on a [`Ref`] to an [`Atomic`]. Each `fetch_`
//! method has a `store_` twin with no result, which the thread need not wait for.
//!
//! ```
//! # use ptxkit_examples::simulate;
//! use ptxkit::prelude::*;
//!
//! /// Counts the inputs by their lowest two bits.
//! #[kernel]
//! fn histogram(block: Block<64>, input: &[u32], counts: Global<[Atomic<u32, Gpu>]>) {
//!     for index in block.grid_stride(input.len()) {
//!         counts.at(input[index] % 4).store_add(1, Relaxed);
//!     }
//! }
//!
//! let mut counts = [0; 4];
//! simulate(histogram, 2, (&[0, 1, 5, 9, 3], &mut counts));
//! assert_eq!(counts, [1, 3, 0, 1]);
//! ```

mod update;

use core::cell::UnsafeCell;
use core::marker::PhantomData;
use core::sync::atomic::Ordering;

use crate::arch::{Sm70, Target};
use crate::mem::Ref;
use crate::order::{LoadOrder, SeqCst, StoreOrder};
use crate::raw::{self, Scalar};
use crate::scope::Scope;
use crate::space::Space;

/// Orders the caller's memory accesses, as seen from `scope`.
///
/// `order` is one of the [ordering types](crate::order), or an [`Ordering`] known at run time.
///
/// | ordering | from sm_70 | before |
/// |---|---|---|
/// | `SeqCst` | `fence.sc` | `membar` |
/// | `Acquire`, `Release`, `AcqRel` | `fence.acq_rel` | `membar` |
/// | `Relaxed` | nothing | nothing |
///
/// ```
/// # use ptxkit_examples::simulate;
/// use ptxkit::prelude::*;
///
/// /// Each block writes one part, and the block that finishes last adds them all up.
/// #[kernel]
/// fn last_block_adds(block: Block<1>, parts: Global<[u32]>, finished: Global<Atomic<u32, Gpu>>) {
///     // SAFETY: no other block reads this part until it has seen the count below.
///     unsafe { parts.at(block.index().x).write(10) };
///     fence(Release, Gpu);
///     if finished.fetch_add(1, Relaxed) + 1 == block.grid_shape().x {
///         fence(Acquire, Gpu);
///         // SAFETY: the two fences order every block's write before these reads.
///         let read = |index| unsafe { parts.at(index).read() };
///         assert_eq!((0..parts.len()).map(read).sum::<u32>(), 40);
///     }
/// }
///
/// simulate(last_block_adds, 4, (&mut [0; 4], &mut 0));
/// ```
#[doc(alias(
    "atomic_thread_fence",
    "__threadfence",
    "__threadfence_block",
    "__threadfence_system"
))]
#[inline(always)]
pub fn fence<S: Scope>(order: impl Into<Ordering>, scope: S) {
    let _ = scope;
    crate::if_sm!(70 {
        match order.into() {
            Ordering::Relaxed => {}
            Ordering::Acquire | Ordering::Release | Ordering::AcqRel => {
                raw::fence::<crate::order::AcqRel, S>();
            }
            _ => raw::fence::<SeqCst, S>(),
        }
    } else {
        if order.into() != Ordering::Relaxed {
            raw::membar::<S::Level>();
        }
    });
}

/// A `T` that the threads of one scope `S` may access at the same time.
///
/// The operations are on [`Ref`], which adds the state space: `Global<Atomic<u32, Gpu>>`,
/// `Shared<[Atomic<u32, Cta>; 256]>`. It has the layout of `T`, and the host passes a buffer of `T`.
///
/// Accesses from threads that are outside each other's scope race, as ordinary ones do: the launch
/// promises that there are none, and the simulator reports them.
///
/// ```
/// # use ptxkit::prelude::*;
/// # #[kernel] fn atomic_example(block: Block<1>) {
/// // In a kernel with `block: Block<1>`:
/// let cell = shared!(Atomic<u32, Cta>);
/// cell.store(5, Relaxed);
/// assert_eq!(cell.fetch_add(2, Relaxed), 5);
/// assert_eq!(cell.fetch_max(9, Relaxed), 7);
/// assert_eq!(cell.fetch_inc(9, Relaxed), 9); // It has reached the limit, and goes back to 0.
/// assert_eq!(cell.swap(3, Relaxed), 0);
/// # }
/// # ptxkit_examples::simulate(atomic_example, 1, ());
/// ```
#[doc(alias("atomic_ref", "cuda::atomic"))]
#[repr(transparent)]
pub struct Atomic<T, S>(UnsafeCell<T>, PhantomData<S>);

/// The fence that comes before a sequentially consistent access.
#[inline(always)]
fn fence_if_seq_cst<S: Scope>(order: Ordering)
where
    for<'gate> Target: Sm70,
{
    if order == Ordering::SeqCst {
        raw::fence::<SeqCst, S>();
    }
}

#[ptxkit_macros::gate_methods]
impl<A: Space, T: Scalar, S: Scope> Ref<A, Atomic<T, S>>
where
    for<'gate> Target: Sm70,
{
    /// Reads the value: `ld.relaxed` or `ld.acquire`. Needs sm_70.
    #[inline(always)]
    pub fn load<O: LoadOrder>(self, order: O) -> T {
        fence_if_seq_cst::<S>(order.into());
        // SAFETY: a `Ref` is valid, and the other accesses to an `Atomic` are atomic too.
        unsafe { raw::ld_strong::<O::Semantics, S, A, T>(self.as_ptr().cast()) }
    }

    /// Writes the value: `st.relaxed` or `st.release`. Needs sm_70.
    #[inline(always)]
    pub fn store<O: StoreOrder>(self, value: T, order: O) {
        fence_if_seq_cst::<S>(order.into());
        // SAFETY: as in `load`.
        unsafe { raw::st_strong::<O::Semantics, S, A, T>(self.as_ptr().cast(), value) }
    }
}
