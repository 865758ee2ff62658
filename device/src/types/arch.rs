//! Which instructions the target architecture has.
//!
//! A function that needs sm_90 has the bound `for<'gate> Target: Sm90`. Calling it in a build for
//! an older architecture is an error at the call, in `cargo check` too. The host passes every gate.
//! To use a newer instruction only where it exists, see [`if_sm!`](crate::if_sm) and the `min_sm`
//! option of [`kernel`](macro@crate::kernel).

use super::sealed::Sealed;

/// Stands for the architecture that this crate is being compiled for.
///
/// ```
/// # use ptxkit_examples::simulate;
/// use ptxkit::arch::{Sm90, Target};
/// use ptxkit::prelude::*;
///
/// /// With this bound, a helper compiles for every architecture, and only a call of it needs sm_90.
/// fn rank_in_cluster() -> u32
/// where
///     for<'gate> Target: Sm90,
/// {
///     Cluster::current().rank()
/// }
///
/// #[kernel(min_sm = 90)]
/// fn first_in_cluster(_: Block<1>) {
///     assert_eq!(rank_in_cluster(), 0);
/// }
///
/// simulate(first_in_cluster, 1, ());
/// ```
#[derive(Debug)]
pub enum Target {}

impl Sealed for Target {}

// Stock rustc sets `sm_*` and Rust-CUDA sets `compute_*`. Both are cumulative.
macro_rules! gates {
    ($($gate:ident: $older:ident $select:ident $sm:literal $compute:literal $message:literal;)*) => {$(
        #[doc = concat!("Holds when the target has the instructions of ", $sm, ".")]
        #[diagnostic::on_unimplemented(
            message = $message,
            label = "the target architecture is too old for this",
            note = "build for a newer one, or guard this with `ptxkit::if_sm!` or `#[kernel(min_sm = ..)]`"
        )]
        pub trait $gate: $older {}

        #[cfg(any(target_feature = $sm, target_feature = $compute, not(target_arch = "nvptx64")))]
        impl $gate for Target {}

        #[cfg(any(target_feature = $sm, target_feature = $compute, not(target_arch = "nvptx64")))]
        #[doc(hidden)]
        pub use crate::__first_branch as $select;

        #[cfg(not(any(target_feature = $sm, target_feature = $compute, not(target_arch = "nvptx64"))))]
        #[doc(hidden)]
        pub use crate::__second_branch as $select;
    )*};
}

gates! {
    Sm70: Sealed __if_sm70 "sm_70" "compute_70" "this instruction needs sm_70 or later";
    Sm75: Sm70 __if_sm75 "sm_75" "compute_75" "this instruction needs sm_75 or later";
    Sm80: Sm75 __if_sm80 "sm_80" "compute_80" "this instruction needs sm_80 or later";
    Sm89: Sm80 __if_sm89 "sm_89" "compute_89" "this instruction needs sm_89 or later";
    Sm90: Sm89 __if_sm90 "sm_90" "compute_90" "this instruction needs sm_90 or later";
    Sm90a: Sm90 __if_sm90a "sm_90a" "compute_90a" "this instruction needs sm_90a, and no other architecture has it";
}

#[doc(hidden)]
#[macro_export]
macro_rules! __first_branch {
    ({ $($first:tt)* } $(else { $($second:tt)* })?) => { $($first)* };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __second_branch {
    ({ $($first:tt)* } $(else { $($second:tt)* })?) => { $($($second)*)? };
}

/// Keeps one branch, by whether the target has the instructions of an architecture: 70, 75, 80, 89,
/// 90 or 90a.
///
/// A branch holds items, statements or one expression. The other branch is not compiled, so it may
/// use instructions that the target lacks. The host takes the first branch.
///
/// ```
/// # use ptxkit::prelude::*;
/// # #[kernel] fn if_sm_example(block: Block<32>) {
/// // In a kernel with `block: Block<32>`:
/// let blocks_in_cluster = ptxkit::if_sm!(90 { Cluster::current().size() } else { 1 });
/// assert_eq!(blocks_in_cluster, 1);
/// # }
/// # ptxkit_examples::simulate(if_sm_example, 1, ());
/// ```
#[doc(alias("__CUDA_ARCH__", "NV_IF_TARGET"))]
#[macro_export]
macro_rules! if_sm {
    (70 $($branches:tt)*) => { $crate::arch::__if_sm70! { $($branches)* } };
    (75 $($branches:tt)*) => { $crate::arch::__if_sm75! { $($branches)* } };
    (80 $($branches:tt)*) => { $crate::arch::__if_sm80! { $($branches)* } };
    (89 $($branches:tt)*) => { $crate::arch::__if_sm89! { $($branches)* } };
    (90a $($branches:tt)*) => { $crate::arch::__if_sm90a! { $($branches)* } };
    (90 $($branches:tt)*) => { $crate::arch::__if_sm90! { $($branches)* } };
    ($($other:tt)*) => { compile_error! { "the architecture must be 70, 75, 80, 89, 90 or 90a" } };
}
