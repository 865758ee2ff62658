//! A job is a few steps, and each step is one kernel whose only parameter is a struct.

use core::any::TypeId;

use ptxkit::launch::{Kernel, Parameter};
use ptxkit::prelude::*;
use ptxkit::safe::Fields;
pub use ptxkit::{block::Block, kernel};

/// A kernel's parameters, and its body.
pub trait Step: Parameter + 'static {
    const THREADS: u32;
    const MIN_BLOCKS: u32 = 1;
    /// A thread holds this many runs of items.
    const RUNS: usize = 1;
    /// The items in one run.
    const RUN: usize = 1;

    /// The constants come back as parameters, since only those can be the lengths of arrays.
    ///
    /// # Safety
    /// The grid and the block are one-dimensional, the block has `THREADS` threads, the parameters are
    /// `RUNS` and `RUN` unless the step allows others, and the step's own `# Safety` section holds.
    unsafe fn run<const N: usize, const RUN: usize>(self);
}

/// Items to read, of which one field is empty. The host's streams must know which memory is only read,
/// and a `ReadOnly` must not be what this job writes.
#[derive(Clone, Copy, Fields)]
pub struct Source<T: Plain> {
    pub constant: ReadOnly<[T]>,
    pub changing: Global<[T]>,
}

impl<T: Plain> Source<T> {
    #[inline(always)]
    pub fn constant(items: ReadOnly<[T]>) -> Self {
        Self::changing(to_read(items))
    }

    #[inline(always)]
    pub fn changing(items: Global<[T]>) -> Self {
        Self { constant: no_constants(), changing: items }
    }

    #[inline(always)]
    pub(crate) fn items(self) -> Global<[T]> {
        if self.constant.is_empty() { self.changing } else { to_read(self.constant) }
    }
}

#[inline(always)]
pub(crate) fn no_constants<T: Plain>() -> ReadOnly<[T]> {
    // SAFETY: it has no items.
    unsafe { ReadOnly::new(&[]) }
}

#[inline(always)]
pub fn no_items<T: Plain>() -> Global<[T]> {
    to_read(no_constants())
}

/// The same items, which the caller does not write.
#[inline(always)]
pub(crate) fn to_read<T: Plain>(items: ReadOnly<[T]>) -> Global<[T]> {
    // SAFETY: they are in global memory.
    unsafe { Global::from_raw_parts(items.as_ptr(), items.len()) }
}

/// The kernel of one step.
#[derive(Clone, Copy, Debug)]
pub struct Instance {
    step: TypeId,
    name: &'static str,
}

impl Instance {
    pub const fn of<S: Step>(kernel: Kernel<(S,)>) -> Self {
        Self { step: TypeId::of::<S>(), name: kernel.name() }
    }
}

/// The kernels that one line of [`instances!`](crate::instances) has built.
#[derive(Clone, Copy, Debug)]
pub struct Instances(#[doc(hidden)] pub &'static [&'static [Instance]]);

impl Instances {
    /// Those that do this step.
    #[doc(hidden)]
    pub fn kernels<S: Step>(self) -> impl Iterator<Item = Kernel<(S,)>> {
        let all = self.0.iter().copied().flatten();
        all.filter(|it| it.step == TypeId::of::<S>())
            .map(|it| ptxkit::__private::handle(it.name, None))
    }
}

/// Builds jobs into the crate's PTX, and makes a constant of the type [`Instances`] that lists them.
///
/// | entry | methods of `Algorithms` | needs |
/// |---|---|---|
/// | `Reduce<T, Op>` | `reduce` | `Op:` [`Fold<T>`](crate::Fold) |
/// | `Scan<T, Op>` | `scan`, `scan_in_place` | the same |
/// | `Sort<K>` | `sort_keys` | `K:` [`SortKey`](crate::SortKey) |
/// | `SortPairs<K, u32>` | `argsort`, and `sort_by_key` with any values | the same |
/// | `SortPairs<K, V>` | a faster `sort_by_key` for these values | `V: Plain`, of up to 16 bytes |
/// | `Select<T, P>` | `select`, `partition` | `P:` [`Predicate<T>`](crate::Predicate) |
/// | `SelectFlagged<T>` | the same, by flags | |
/// | `Unique<T>` | `unique`, `run_lengths` | `T: PartialEq` |
/// | `Histogram<T, B>` | `histogram` | `B:` [`Binning<T>`](crate::Binning) |
/// | `TopK<T>` | `top_k_by`; a `k` above 1024 also needs `SortPairs<u32, u32>` | `T:` [`Ranked`](crate::Ranked) |
///
/// A sort's instance serves all keys of the same width. An entry can have a `#[cfg]`, and must not stand
/// twice in a crate. The [crate's page](crate) has an example.
#[macro_export]
macro_rules! instances {
    ($(#[$doc:meta])* $vis:vis $name:ident:
        $($(#[$when:meta])* $job:ident<$($argument:ty),*>),* $(,)?) => {
        /// The jobs that this crate has kernels for.
        $(#[$doc])*
        $vis const $name: $crate::Instances =
            $crate::Instances(&[$($(#[$when])* $crate::__steps!($job $($argument),*)),*]);
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __steps {
    (Reduce $t:ty, $op:ty) => {
        $crate::__steps!(@ ($t, $op) job_reduce: $crate::reduce::Reduce<$t, $op>)
    };
    (Scan $t:ty, $op:ty) => {
        $crate::__steps!(@ ($t, $op)
            job_scan: $crate::scan::Scan<$t, $op, 0>,
            job_scan_segments: $crate::scan::Scan<$t, $op, 1>)
    };
    (Sort $k:ty) => {
        $crate::__steps!(@sort ($k,) <$k as $crate::SortKey>::Bits, $crate::sort::NoValue)
    };
    (SortPairs $k:ty, $v:ty) => {
        $crate::__steps!(@sort ($k, $v) <$k as $crate::SortKey>::Bits, $v)
    };
    (Select $t:ty, $p:ty) => {
        $crate::__steps!(@ ($t, $p) job_select: $crate::select::Select<$t, $crate::select::ByPredicate<$p>, 0>)
    };
    (SelectFlagged $t:ty) => {
        $crate::__steps!(@ ($t,) job_select_flagged: $crate::select::Select<$t, $crate::select::ByFlags, 0>)
    };
    (Unique $t:ty) => {
        $crate::__steps!(@ ($t,) job_unique: $crate::select::Select<$t, $crate::select::ByChange, 1>)
    };
    (Histogram $t:ty, $b:ty) => {
        $crate::__steps!(@ ($t, $b) job_histogram: $crate::histogram::Histogram<$t, $b>)
    };
    (TopK $t:ty) => {
        $crate::__steps!(@ ($t,)
            job_top_k_sift: $crate::top_k::Sift<$t>,
            job_top_k_pick: $crate::top_k::Pick<$t>,
            job_top_k_keys: $crate::top_k::Keys<$t>,
            job_top_k_take: $crate::top_k::Take<$t>)
    };
    // What `ptxkit-algorithms-device` always has.
    (Basics) => {
        $crate::__steps!(@ ()
            job_survey: $crate::segments::Survey,
            job_classify: $crate::sort::Classify,
            job_gather: $crate::sort::Gather,
            job_top_k_pick: $crate::top_k::Pick<f32>)
    };
    (@sort $name:tt $bits:ty, $v:ty) => {
        $crate::__steps!(@ $name
            job_sort_count: $crate::sort::Count<$bits>,
            job_sort_pass: $crate::sort::Pass<$bits, $v>,
            job_sort_short: $crate::sort::Short<$bits, $v>)
    };
    // The type parameter only gives the entry point its name.
    (@ $name:tt $($kernel:ident: $step:ty),*) => {
        &[$({
            use $crate::step::Step as __Step;

            #[$crate::step::kernel(instances(<$name>), min_blocks = <$step as __Step>::MIN_BLOCKS)]
            unsafe fn $kernel<__Name>(_: $crate::step::Block<{ <$step as __Step>::THREADS }>, step: $step) {
                // SAFETY: the launch's promise.
                unsafe { __Step::run::<{ <$step as __Step>::RUNS }, { <$step as __Step>::RUN }>(step) }
            }

            $crate::step::Instance::of($kernel::<$name>())
        }),*]
    };
    ($job:ident $($argument:ty),*) => {
        ::core::compile_error!(::core::concat!(
            "there is no job `", ::core::stringify!($job<$($argument),*>), "`: see the table of `instances!`"
        ))
    };
}
