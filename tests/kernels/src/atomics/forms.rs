//! Every ordering and scope of every update. A kernel's name ends in its operation, type and space.

use ptxkit::math::{Bf16, Bf16x2, F16, F16x2};
use ptxkit::mem::Ref;
use ptxkit::operator::{And, Dec, Inc, Or, Xor};
use ptxkit::order::{StoreOrder, UpdateOrder};
use ptxkit::prelude::*;
use ptxkit::raw::{Atom, AtomCas, AtomExch, AtomSpace, Scalar};
use ptxkit::scope::Scope;
use ptxkit::space::{GlobalMemory as InGlobal, SharedCluster as InCluster, SharedCta as InShared};

/// For each of the scopes cta, gpu, sys and cluster: `atom` as relaxed, acquire, release and
/// acq_rel, and then `red` as relaxed and release.
pub const FORMS: usize = 24;

/// An operation, with the methods that do it.
pub trait Update<T, A: AtomSpace> {
    fn fetch<S: Scope>(cell: Ref<A, Atomic<T, S>>, operands: [T; 2], order: impl UpdateOrder) -> T;

    #[inline(always)]
    fn store<S: Scope>(_cell: Ref<A, Atomic<T, S>>, _value: T, _order: impl StoreOrder) {}
}

macro_rules! updates {
    ($($operation:ident $fetch:ident $store:ident;)*) => {$(
        impl<A: AtomSpace, T: Atom<$operation, A>> Update<T, A> for $operation {
            #[inline(always)]
            fn fetch<S: Scope>(cell: Ref<A, Atomic<T, S>>, [value, _]: [T; 2], order: impl UpdateOrder) -> T {
                cell.$fetch(value, order)
            }

            #[inline(always)]
            fn store<S: Scope>(cell: Ref<A, Atomic<T, S>>, value: T, order: impl StoreOrder) {
                cell.$store(value, order);
            }
        }
    )*};
}

updates! {
    Sum fetch_add store_add;
    Min fetch_min store_min;
    Max fetch_max store_max;
    And fetch_and store_and;
    Or fetch_or store_or;
    Xor fetch_xor store_xor;
    Inc fetch_inc store_inc;
    Dec fetch_dec store_dec;
}

pub struct Exch;

impl<A: AtomSpace, T: AtomExch> Update<T, A> for Exch {
    #[inline(always)]
    fn fetch<S: Scope>(
        cell: Ref<A, Atomic<T, S>>,
        [value, _]: [T; 2],
        order: impl UpdateOrder,
    ) -> T {
        cell.swap(value, order)
    }
}

pub struct Cas;

impl<A: AtomSpace, T: AtomCas> Update<T, A> for Cas {
    #[inline(always)]
    fn fetch<S: Scope>(
        cell: Ref<A, Atomic<T, S>>,
        [new, current]: [T; 2],
        order: impl UpdateOrder,
    ) -> T {
        let (Ok(old) | Err(old)) = cell.compare_exchange(current, new, order, Relaxed);
        old
    }
}

/// A space to put the cells in.
pub trait Home: AtomSpace {
    fn cells<T>(in_global: Global<[T; FORMS]>) -> Ref<Self, [T; FORMS]>;
}

impl Home for InGlobal {
    #[inline(always)]
    fn cells<T>(in_global: Global<[T; FORMS]>) -> Global<[T; FORMS]> {
        in_global
    }
}

impl Home for InShared {
    #[inline(always)]
    fn cells<T>(_: Global<[T; FORMS]>) -> Shared<[T; FORMS]> {
        shared!([T; FORMS])
    }
}

ptxkit::if_sm!(90 {
    impl Home for InCluster {
        #[inline(always)]
        fn cells<T>(in_global: Global<[T; FORMS]>) -> ClusterShared<[T; FORMS]> {
            InShared::cells(in_global).in_cluster()
        }
    }
});

/// Gives each form a cell that holds `start`, and reports what it returned and what it left.
#[inline(always)]
fn run<Op: Update<T, A>, T: Scalar, A: Home>(
    [start, value, other]: [T; 3],
    out: Global<[[T; FORMS]; 2]>,
) {
    let returned = out.at(0);
    let left = out.at(1);
    let cells = A::cells(left);
    macro_rules! in_scope {
        ($scope:ty, $first:literal) => {{
            let cell = |form: usize| {
                Ref::<A, Atomic<T, $scope>>::from_ptr(cells.at($first + form).as_ptr().cast())
            };
            returned.at($first).write(Op::fetch(cell(0), [value, other], Relaxed));
            returned.at($first + 1).write(Op::fetch(cell(1), [value, other], Acquire));
            returned.at($first + 2).write(Op::fetch(cell(2), [value, other], Release));
            returned.at($first + 3).write(Op::fetch(cell(3), [value, other], AcqRel));
            Op::store(cell(4), value, Relaxed);
            Op::store(cell(5), value, Release);
        }};
    }
    // A count that the compiler does not know keeps these loops small.
    let forms = || Block::current().stride(FORMS);
    // SAFETY: the block has one thread, and its own cells.
    unsafe {
        forms().for_each(|form| cells.at(form).write(start));
        in_scope!(Cta, 0);
        in_scope!(Gpu, 6);
        in_scope!(Sys, 12);
        ptxkit::if_sm!(90 { in_scope!(scope::ClusterScope, 18) });
        forms().for_each(|form| left.at(form).write(cells.at(form).read()));
    }
}

macro_rules! kernels {
    ($($name:ident $sm:tt $([$($operation:ident $ty:ident),*] in $space:ident)*;)*) => {$(
        #[kernel(min_sm = $sm, instances($($(<$operation, $ty, $space>),*),*))]
        pub fn $name<Op: Update<T, A>, T: Scalar, A: Home>(block: Block<1>, inputs: &[[T; 3]], out: Global<[[[T; FORMS]; 2]]>) {
            if let (Some(&inputs), Some(out)) = (inputs.get(block.global_index()), out.get(block.global_index())) {
                run::<Op, T, A>(inputs, out);
            }
        }
    )*};
}

macro_rules! in_each_space {
    ($everywhere:tt $from_sm_90:tt $vectors:tt) => {
        kernels! {
            forms 75 $everywhere in InGlobal $everywhere in InShared;
            forms_90 90 $everywhere in InCluster $from_sm_90 in InGlobal $from_sm_90 in InShared
                $from_sm_90 in InCluster $vectors in InGlobal;
        }
    };
}

type V2F32 = Packed<f32, u64>;
type V4F32 = Packed<f32>;
type V2F16 = Packed<F16, u32>;
type V4F16 = Packed<F16, u64>;
type V8F16 = Packed<F16>;
type V2F16x2 = Packed<F16x2, u64>;
type V4F16x2 = Packed<F16x2>;
type V2Bf16 = Packed<Bf16, u32>;
type V4Bf16 = Packed<Bf16, u64>;
type V8Bf16 = Packed<Bf16>;
type V2Bf16x2 = Packed<Bf16x2, u64>;
type V4Bf16x2 = Packed<Bf16x2>;

in_each_space! {
    [
        Sum u32, Sum i32, Sum i64, Sum f32, Sum f64, Sum F16, Sum F16x2, Inc u32, Dec u32,
        Min u32, Min i32, Min u64, Min i64, Max u32, Max i32, Max u64, Max i64,
        And u32, And u64, Or u32, Or u64, Xor u32, Xor u64, Exch u32, Exch u64, Cas u16, Cas u32, Cas u64
    ]
    [Sum Bf16, Sum Bf16x2, Exch u128, Cas u128]
    [
        Sum V2F32, Sum V4F32,
        Sum V2F16, Sum V4F16, Sum V8F16, Sum V2F16x2, Sum V4F16x2,
        Min V2F16, Min V4F16, Min V8F16, Min V2F16x2, Min V4F16x2,
        Max V2F16, Max V4F16, Max V8F16, Max V2F16x2, Max V4F16x2,
        Sum V2Bf16, Sum V4Bf16, Sum V8Bf16, Sum V2Bf16x2, Sum V4Bf16x2,
        Min V2Bf16, Min V4Bf16, Min V8Bf16, Min V2Bf16x2, Min V4Bf16x2,
        Max V2Bf16, Max V4Bf16, Max V8Bf16, Max V2Bf16x2, Max V4Bf16x2
    ]
}

/// Adds 1 to each half of a 128-bit cell in each space, with each form of load and store in turn.
#[kernel(min_sm = 75)]
pub fn wide_accesses(_block: Block<1>, cell: Global<u128>, out: Global<[u128; 4]>) {
    use ptxkit::raw;
    use ptxkit::space::{Generic, Ptr, Space};

    const ONES: u128 = 1 << 64 | 1;

    #[inline(always)]
    fn strong<A: Space, S: Scope>(cell: Ptr<A, u128>) {
        // SAFETY: there is one thread.
        let cell = unsafe { Ref::<A, Atomic<u128, S>>::from_ptr(cell.cast()) };
        cell.store(cell.load(Relaxed) + ONES, Relaxed);
        cell.store(cell.load(Acquire) + ONES, Release);
    }

    #[inline(always)]
    fn each_form<A: Space>(cell: Ptr<A, u128>) -> u128 {
        // SAFETY: as above.
        unsafe { raw::st(cell, 100 << 64) };
        strong::<A, Cta>(cell);
        strong::<A, Gpu>(cell);
        strong::<A, Sys>(cell);
        ptxkit::if_sm!(90 { strong::<A, scope::ClusterScope>(cell) });
        // SAFETY: as above.
        unsafe { raw::ld(cell) }
    }

    let shared = shared!(u128);
    let results = [
        each_form(Ptr::<Generic, _>::new(shared.as_ptr().to_generic())),
        each_form(cell.as_ptr()),
        each_form(shared.as_ptr()),
        each_form(ptxkit::if_sm!(90 { shared.in_cluster().as_ptr() } else { shared.as_ptr() })),
    ];
    // SAFETY: as above.
    unsafe { out.write(results) };
}

/// The orderings that take a fence, or that join two.
#[kernel(min_sm = 75)]
pub fn joined_orderings(_block: Block<1>, word: Global<Atomic<u32, Gpu>>, out: Global<[u32; 5]>) {
    let code = |outcome: Result<u32, u32>| outcome.unwrap_or_else(|seen| 1000 + seen);
    word.store_sub(2, SeqCst);
    let results = [
        word.fetch_add(5, SeqCst),
        word.swap(7, SeqCst),
        code(word.compare_exchange(7, 8, Release, Acquire)),
        code(word.compare_exchange(7, 9, Relaxed, Acquire)),
        code(word.compare_exchange(8, 9, Relaxed, SeqCst)),
    ];
    // SAFETY: there is one thread.
    unsafe { out.write(results) };
}
