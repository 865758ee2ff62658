//! Each deprecated name of the device crate, beside what has taken its place. A test compares the PTX of
//! the two, and nothing launches them.

#![allow(deprecated)]
#![allow(unused_imports, unused_macros, reason = "the kernels need sm_90")]

use ptxkit::cache::{
    EvictFirst, EvictNormal, Hints, NoPolicy, Policy, Prefetch64, Prefetch128, Prefetch256,
};
use ptxkit::pipeline::{Mbarrier, bulk, copy};
use ptxkit::prelude::*;
use ptxkit::raw::{self, V4};
use ptxkit::tensor::{self, TensorMap, Tile};
use ptxkit::{block, operator, space, warp};

type Row = [u32; 4];
type Square = Tile<[[u32; 32]; 8]>;

macro_rules! pairs {
    ($($old_name:ident $new_name:ident $parameters:tt { $($old:expr => $new:expr;)* })*) => {$(
        pairs!(@kernel $old_name $parameters $($old;)*);
        pairs!(@kernel $new_name $parameters $($new;)*);
    )*};
    (@kernel $name:ident $parameters:tt $($body:tt)*) => {
        /// # Safety
        /// It must not be launched.
        #[kernel(min_sm = 90)]
        pub unsafe fn $name $parameters {
            // SAFETY: it never runs.
            unsafe { $($body)* }
        }
    };
}

fn policy() -> Policy {
    ptxkit::if_sm!(80 { Policy::uniform(EvictFirst) } else { raw::trap() })
}

fn hints() -> Hints<EvictNormal, Policy> {
    Hints::new().l2(policy())
}

fn signal(block: Block<32>) -> ptxkit::pipeline::Signal {
    // SAFETY: it never runs.
    ptxkit::if_sm!(90 { unsafe { shared!(Mbarrier).init(block, 1).arrive_expecting(shared!(Row)) } } else { raw::trap() })
}

pairs! {
    old_collectives new_collectives (block: Block<32>, value: u32, out: Global<[u32; 5]>) {
        out.at(0).write(block.warp().inclusive_scan(value, Sum))
            => out.at(0).write(block.warp().scan(value, Sum).inclusive);
        out.at(1).write(block.warp().exclusive_scan(value, 7, Max))
            => out.at(1).write(block.warp().scan(value, Max).exclusive.map_or(7, |lower| lower.max(7)));
        out.at(2).write(<warp::Tile<8>>::reduce(block.warp().tile::<8>(), value, Min))
            => out.at(2).write(block.warp().sub_warp::<8>().reduce(value, Min));
        out.at(3).write({ let scan: block::Scan<u32> = block.warp().scan(!value, Sum); scan.inclusive })
            => out.at(3).write(block.warp().scan(!value, Sum).inclusive);
        out.at(4).write(raw::redux_sync::<raw::Add, _>(value, !0) + raw::redux_sync::<raw::Xor, _>(value, !0))
            => out.at(4).write(raw::redux_sync::<Sum, _>(value, !0) + raw::redux_sync::<operator::Xor, _>(value, !0));
    }

    old_memory new_memory (input: ReadOnly<[u32]>, out: Global<[u32]>, start: usize, len: usize) {
        out.slice(start, len).at(1).write(input.slice(len, 3).at(2))
            => out.subslice(start..start.wrapping_add(len)).at(1).write(input.subslice(len..len.wrapping_add(3)).at(2));
        out.at(0).write(out.get_slice(5, 2).map_or(0, |it| it.at(1).read()) + input.get_slice(4, 2).map_or(0, |it| it.at(1)))
            => out.at(0).write(out.get_subslice(5..7).map_or(0, |it| it.at(1).read()) + input.get_subslice(4..6).map_or(0, |it| it.at(1)));
        space::Ptr::<space::Global, u32>::cast::<u32>(out.as_ptr().cast())
            => space::Ptr::<space::GlobalMemory, u32>::cast::<u32>(out.as_ptr().cast());
        fence(AcqRel, scope::Cluster) => fence(AcqRel, scope::ClusterScope);
    }

    old_copies new_copies (from: Global<V4>, words: &[u32], place: [u32; 2]) {
        copy::Hinted::<0, _>(policy()).start(shared!(V4), from)
            => copy::start_with(shared!(V4), from, hints());
        copy::Hinted::<64>(NoPolicy).start_or_zero(shared!(V4), Some(from))
            => copy::start_or_zero_with(shared!(V4), Some(from), Hints::new().prefetch(Prefetch64));
        copy::Hinted::<128>(NoPolicy).start_partial(shared!(V4), words)
            => copy::start_partial_with(shared!(V4), words, Hints::new().prefetch(Prefetch128));
        copy::Hinted::<256>(NoPolicy).start(shared!(Square).chunk(place), from)
            => copy::start_with(Shared::<V4>::from_ptr(shared!(Square).packed_at(place).as_ptr().cast()), from, Hints::new().prefetch(Prefetch256));
        copy::start(shared!(Square).chunk_unchecked(place), from)
            => copy::start(Shared::<V4>::from_ptr(shared!(Square).packed_at_unchecked(place).as_ptr().cast()), from);
        copy::wait::<2>() => copy::wait_for_all_but::<2>();
    }

    old_bulk new_bulk (block: Block<32>, far: Global<Row>, map: TensorMap<Square>) {
        bulk::Hinted(policy()).load(shared!(Row), far, signal(block))
            => bulk::load_with(shared!(Row), far, signal(block), hints());
        bulk::Hinted(policy()).multicast(shared!(Row), far, signal(block), 3)
            => bulk::multicast_with(shared!(Row), far, signal(block), 3, hints());
        bulk::Hinted(policy()).store(far, shared!(Row)) => bulk::store_with(far, shared!(Row), hints());
        bulk::Hinted(policy()).reduce(far, shared!(Row), raw::Add)
            => bulk::reduce_with(far, shared!(Row), Sum, hints());
        bulk::Hinted(policy()).prefetch(far) => bulk::prefetch_with(far, hints());
        <tensor::Map<Square, tensor::ReadOnly>>::with_hint(map, policy()).prefetch([0, 0])
            => map.with_hints(hints()).prefetch([0, 0]);
        bulk::wait::<1>() => bulk::wait_for_all_but::<1>();
        bulk::wait_read::<2>() => bulk::wait_read_for_all_but::<2>();
    }
}
