//! Memory orderings as types, so that a releasing load or an acquiring store does not compile.
//!
//! They mean what [`core::sync::atomic::Ordering`] does, within a [scope](crate::scope).
//!
//! ```
//! # use ptxkit::prelude::*;
//! # #[kernel] fn order_example(block: Block<32>) {
//! // In a kernel with `block: Block<32>`:
//! let flag = shared!(Atomic<u32, Cta>);
//! flag.store(1, Release); // `Acquire` would not compile here,
//! assert_eq!(flag.load(Acquire), 1); // and `Release` would not compile here.
//! # }
//! # ptxkit_examples::simulate(order_example, 1, ());
//! ```

use core::sync::atomic::Ordering;

use super::{LoadSemantics, Modifier, StoreSemantics, UpdateSemantics, tags};

tags! {
    /// Atomic, but orders nothing else.
    #[doc(alias = "memory_order_relaxed")]
    Relaxed = [".relaxed"];
    /// Later accesses stay after this one. It also serves for C++'s consume.
    #[doc(alias("memory_order_acquire", "memory_order_consume"))]
    Acquire = [".acquire"];
    /// Earlier accesses stay before this one.
    #[doc(alias = "memory_order_release")]
    Release = [".release"];
    /// Both [`Acquire`] and [`Release`].
    #[doc(alias = "memory_order_acq_rel")]
    AcqRel = [".acq_rel"];
    /// [`AcqRel`], and all such operations in the scope happen in one order.
    #[doc(alias = "memory_order_seq_cst")]
    SeqCst = [".sc"];
}

macro_rules! into_ordering {
    ($($order:ident)*) => {$(
        impl From<$order> for Ordering {
            #[inline(always)]
            fn from(_: $order) -> Self {
                Self::$order
            }
        }
    )*};
}

into_ordering!(Relaxed Acquire Release AcqRel SeqCst);

/// An ordering that a load can have.
#[diagnostic::on_unimplemented(
    message = "a load is `Relaxed`, `Acquire` or `SeqCst`, not `{Self}`"
)]
pub trait LoadOrder: Modifier + Into<Ordering> {
    /// The modifier of the instruction. [`SeqCst`] puts `fence.sc` before it.
    type Semantics: LoadSemantics;
}

/// An ordering that a store can have.
#[diagnostic::on_unimplemented(
    message = "a store is `Relaxed`, `Release` or `SeqCst`, not `{Self}`"
)]
pub trait StoreOrder: Modifier + Into<Ordering> {
    /// The modifier of the instruction. [`SeqCst`] puts `fence.sc` before it.
    type Semantics: StoreSemantics;
}

macro_rules! semantics {
    ($kind:ident: $($order:ident => $semantics:ident),*) => {$(
        impl $kind for $order {
            type Semantics = $semantics;
        }
    )*};
}

// The SeqCst rows follow NVIDIA's atomics ABI, so they compose with CUDA C++.
semantics!(LoadOrder: Relaxed => Relaxed, Acquire => Acquire, SeqCst => Acquire);
semantics!(StoreOrder: Relaxed => Relaxed, Release => Release, SeqCst => Relaxed);

/// An ordering that an atomic update can have: any of the five.
pub trait UpdateOrder: Modifier + Into<Ordering> {
    /// The modifier of the instruction. [`SeqCst`] puts `fence.sc` before it.
    type Semantics: UpdateSemantics;
    /// The modifier that also acquires.
    type Acquiring: UpdateSemantics;
}

macro_rules! updates {
    ($($order:ident => $semantics:ident or $acquiring:ident),*) => {$(
        impl UpdateOrder for $order {
            type Semantics = $semantics;
            type Acquiring = $acquiring;
        }
    )*};
}

updates! {
    Relaxed => Relaxed or Acquire,
    Acquire => Acquire or Acquire,
    Release => Release or AcqRel,
    AcqRel => AcqRel or AcqRel,
    SeqCst => Acquire or Acquire
}
