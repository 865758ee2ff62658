//! The old names of things. They keep compiling, and each leads to what has taken its place.
//!
//! A module here is re-exported by the public module of the same name.

#![allow(deprecated)]

use core::ops::Range;

use crate::arch::{Sm90, Target};
use crate::cache::{CacheHint, Hints};
use crate::mem::{Index, Plain, ReadOnly, Ref, Sequence, Shared};
use crate::raw::V4;
use crate::space::Space;
use crate::tensor::{Map, Rank, Shape, Swizzle, Tile};
use crate::warp::{SubWarp, Warp};

pub mod raw {
    #[doc(hidden)]
    pub use crate::types::{And, Dec, Inc, Max, Min, Or, Xor};

    #[doc(hidden)]
    #[deprecated(note = "use `operator::Sum`")]
    pub type Add = crate::types::Sum;

    #[doc(hidden)]
    #[deprecated(note = "use `operator::Sum`")]
    #[allow(non_upper_case_globals)]
    pub const Add: crate::types::Sum = crate::types::Sum;
}

pub mod space {
    #[doc(hidden)]
    #[deprecated(note = "use `GlobalMemory`")]
    pub type Global = crate::space::GlobalMemory;

    #[doc(hidden)]
    #[deprecated(note = "use `GlobalMemory`")]
    #[allow(non_upper_case_globals)]
    pub const Global: crate::space::GlobalMemory = crate::space::GlobalMemory;
}

pub mod scope {
    #[doc(hidden)]
    #[deprecated(note = "use `ClusterScope`")]
    pub type Cluster = crate::scope::ClusterScope;

    #[doc(hidden)]
    #[deprecated(note = "use `ClusterScope`")]
    #[allow(non_upper_case_globals)]
    pub const Cluster: crate::scope::ClusterScope = crate::scope::ClusterScope;
}

pub mod block {
    #[doc(hidden)]
    pub use crate::warp::Scan;
}

pub mod warp {
    #[doc(hidden)]
    #[deprecated(note = "use `SubWarp`")]
    pub type Tile<const W: u32> = crate::warp::SubWarp<W>;
}

pub mod tensor {
    #[doc(hidden)]
    #[deprecated(note = "use `Readable`")]
    pub type ReadOnly = crate::tensor::Readable;
}

pub mod copy {
    use crate::arch::{Sm80, Target};
    use crate::cache::{CacheHint, Hints, NoPolicy, Prefetch64, Prefetch128, Prefetch256};
    use crate::mem::Shared;
    use crate::pipeline::{Source, copy};

    #[doc(hidden)]
    #[deprecated(note = "pass `Hints` to `start_with` and its like")]
    #[derive(Clone, Copy, Debug)]
    pub struct Hinted<const PREFETCH: u32, H = NoPolicy>(pub H);

    macro_rules! with_hints {
        ($hinted:ident, $function:ident($to:ident, $from:ident)) => {{
            const {
                assert!(
                    matches!(PREFETCH, 0 | 64 | 128 | 256),
                    "L2 prefetches 0, 64, 128 or 256 bytes"
                )
            }
            let hints = Hints::with_policy($hinted.0);
            match PREFETCH {
                0 => copy::$function($to, $from, hints),
                64 => copy::$function($to, $from, hints.prefetch(Prefetch64)),
                128 => copy::$function($to, $from, hints.prefetch(Prefetch128)),
                _ => copy::$function($to, $from, hints.prefetch(Prefetch256)),
            }
        }};
    }

    #[ptxkit_macros::gate_methods]
    impl<const PREFETCH: u32, H: CacheHint> Hinted<PREFETCH, H>
    where
        for<'gate> Target: Sm80,
    {
        /// # Safety
        /// As for `start_with`.
        #[inline(always)]
        #[track_caller]
        pub unsafe fn start<T>(self, to: Shared<T>, from: impl Source<T>) {
            // SAFETY: the caller's promise.
            unsafe { with_hints!(self, start_with(to, from)) }
        }

        /// # Safety
        /// As for `start_or_zero_with`.
        #[inline(always)]
        #[track_caller]
        pub unsafe fn start_or_zero<T>(self, to: Shared<T>, from: Option<impl Source<T>>) {
            // SAFETY: the caller's promise.
            unsafe { with_hints!(self, start_or_zero_with(to, from)) }
        }

        /// # Safety
        /// As for `start_partial_with`.
        #[inline(always)]
        #[track_caller]
        pub unsafe fn start_partial<T, Item>(self, to: Shared<T>, from: impl Source<[Item]>) {
            // SAFETY: the caller's promise.
            unsafe { with_hints!(self, start_partial_with(to, from)) }
        }
    }

    #[doc(hidden)]
    #[deprecated(note = "use `wait_for_all_but`")]
    #[inline(always)]
    pub fn wait<const PENDING: u32>()
    where
        for<'gate> Target: Sm80,
    {
        copy::wait_for_all_but::<PENDING>();
    }
}

pub mod bulk {
    use crate::arch::{Sm90, Target};
    use crate::cache::{CacheHint, Hints};
    use crate::mem::{Global, Ref, Sequence, Shared};
    use crate::pipeline::{Run, Signal, Source, bulk};
    use crate::raw::{BulkReduction, SharedSpace};
    use crate::types::Modifier;

    #[doc(hidden)]
    #[deprecated(note = "pass `Hints` to `load_with` and its like")]
    #[derive(Clone, Copy, Debug)]
    pub struct Hinted<H>(pub H);

    #[ptxkit_macros::gate_methods]
    impl<H: CacheHint> Hinted<H>
    where
        for<'gate> Target: Sm90,
    {
        /// # Safety
        /// As for `load_with`.
        #[inline(always)]
        #[track_caller]
        pub unsafe fn load<A: SharedSpace, T: Run + ?Sized>(
            self,
            to: Ref<A, T>,
            from: impl Source<T>,
            signal: Signal<A>,
        ) {
            // SAFETY: the caller's promise.
            unsafe { bulk::load_with(to, from, signal, Hints::with_policy(self.0)) }
        }

        /// # Safety
        /// As for `multicast_with`.
        #[inline(always)]
        #[track_caller]
        pub unsafe fn multicast<T: Run + ?Sized>(
            self,
            to: Shared<T>,
            from: impl Source<T>,
            signal: Signal,
            blocks: u16,
        ) {
            // SAFETY: the caller's promise.
            unsafe { bulk::multicast_with(to, from, signal, blocks, Hints::with_policy(self.0)) }
        }

        /// # Safety
        /// As for `store_with`.
        #[inline(always)]
        #[track_caller]
        pub unsafe fn store<T: Run + ?Sized>(self, to: Global<T>, from: Shared<T>) {
            // SAFETY: the caller's promise.
            unsafe { bulk::store_with(to, from, Hints::with_policy(self.0)) }
        }

        /// # Safety
        /// As for `reduce_with`.
        #[inline(always)]
        #[track_caller]
        pub unsafe fn reduce<T, Op>(self, to: Global<T>, from: Shared<T>, operation: Op)
        where
            T: Run + Sequence<Item: Modifier> + ?Sized,
            Op: BulkReduction<T::Item>,
        {
            // SAFETY: the caller's promise.
            unsafe { bulk::reduce_with(to, from, operation, Hints::with_policy(self.0)) }
        }

        /// # Safety
        /// As for `prefetch_with`.
        #[inline(always)]
        #[track_caller]
        pub unsafe fn prefetch<T: Run + ?Sized>(self, from: impl Source<T>) {
            // SAFETY: the caller's promise.
            unsafe { bulk::prefetch_with(from, Hints::with_policy(self.0)) }
        }
    }

    #[doc(hidden)]
    #[deprecated(note = "use `wait_for_all_but`")]
    #[inline(always)]
    pub fn wait<const PENDING: u32>()
    where
        for<'gate> Target: Sm90,
    {
        bulk::wait_for_all_but::<PENDING>();
    }

    #[doc(hidden)]
    #[deprecated(note = "use `wait_read_for_all_but`")]
    #[inline(always)]
    pub fn wait_read<const PENDING: u32>()
    where
        for<'gate> Target: Sm90,
    {
        bulk::wait_read_for_all_but::<PENDING>();
    }
}

/// The old methods of `Collectives`, which must stand in that trait.
macro_rules! scans {
    () => {
        #[doc(hidden)]
        #[deprecated(note = "use `scan(value, operator).inclusive`")]
        #[inline(always)]
        fn inclusive_scan<T: Shuffle>(self, value: T, operator: impl Operator<T>) -> T {
            scan::inclusive(self, value, operator)
        }

        #[doc(hidden)]
        #[deprecated(note = "use `scan(value, operator).exclusive`")]
        #[inline(always)]
        fn exclusive_scan<T: Shuffle>(self, value: T, initial: T, operator: impl Operator<T>) -> T {
            let lower = self.scan(value, operator).exclusive;
            lower.map_or(initial, |lower| operator.combine(initial, lower))
        }
    };
}

pub(crate) use scans;

impl Warp {
    #[doc(hidden)]
    #[deprecated(note = "use `sub_warp`")]
    #[inline(always)]
    pub fn tile<const W: u32>(self) -> SubWarp<W> {
        self.sub_warp()
    }
}

/// If the end wraps, it comes before the start, so no slice has the range.
#[inline(always)]
fn range(start: impl Index, len: impl Index) -> Range<usize> {
    start.widen()..start.widen().wrapping_add(len.widen())
}

impl<A: Space, T: Sequence + ?Sized> Ref<A, T> {
    #[doc(hidden)]
    #[deprecated(note = "use `subslice(start..start + len)`")]
    #[inline(always)]
    #[track_caller]
    pub fn slice(self, start: impl Index, len: impl Index) -> Ref<A, [T::Item]> {
        self.subslice(range(start, len))
    }

    #[doc(hidden)]
    #[deprecated(note = "use `get_subslice(start..start + len)`")]
    #[inline(always)]
    pub fn get_slice(self, start: impl Index, len: impl Index) -> Option<Ref<A, [T::Item]>> {
        self.get_subslice(range(start, len))
    }
}

impl<T: Plain> ReadOnly<[T]> {
    #[doc(hidden)]
    #[deprecated(note = "use `subslice(start..start + len)`")]
    #[inline(always)]
    #[track_caller]
    pub fn slice(self, start: impl Index, len: impl Index) -> Self {
        self.subslice(range(start, len))
    }

    #[doc(hidden)]
    #[deprecated(note = "use `get_subslice(start..start + len)`")]
    #[inline(always)]
    pub fn get_slice(self, start: impl Index, len: impl Index) -> Option<Self> {
        self.get_subslice(range(start, len))
    }
}

impl<A: Shape, S: Swizzle> Shared<Tile<A, S>> {
    #[doc(hidden)]
    #[deprecated(note = "use `packed_at`")]
    #[inline(always)]
    #[track_caller]
    pub fn chunk<const R: usize>(self, position: [u32; R]) -> Shared<V4>
    where
        A: Rank<R>,
    {
        // SAFETY: both types are 16 bytes, and aligned to that.
        unsafe { Shared::from_ptr(self.packed_at(position).as_ptr().cast()) }
    }

    /// # Safety
    /// As for `packed_at_unchecked`.
    #[doc(hidden)]
    #[deprecated(note = "use `packed_at_unchecked`")]
    #[inline(always)]
    pub unsafe fn chunk_unchecked<const R: usize>(self, position: [u32; R]) -> Shared<V4>
    where
        A: Rank<R>,
    {
        // SAFETY: the caller's promise, and as in `chunk`.
        unsafe { Shared::from_ptr(self.packed_at_unchecked(position).as_ptr().cast()) }
    }
}

#[ptxkit_macros::gate_methods]
impl<A: Shape, S: Swizzle, Access, H: CacheHint> Map<Tile<A, S>, Access, H>
where
    for<'gate> Target: Sm90,
{
    #[doc(hidden)]
    #[deprecated(note = "use `with_hints(Hints::new().l2(policy))`")]
    #[inline(always)]
    pub fn with_hint<New: CacheHint>(self, hint: New) -> Map<Tile<A, S>, Access, New> {
        self.with_hints(Hints::with_policy(hint))
    }
}
