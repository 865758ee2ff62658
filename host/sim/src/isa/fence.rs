//! `fence` and `membar`.

use super::{Family, Operation};
use crate::decode::{AddressSpace, Decoded, Decoder};
use crate::lanes::Mask;
use crate::machine::{Executor, Flow, Step};
use crate::race::{Ordering, Proxy, Scope};

pub const OPCODES: Family = &[
    ("fence", decode_fence),
    ("fence.proxy", decode_proxy),
    ("fence.mbarrier_init.release.cluster", decode_barrier_inits),
    ("membar", decode_membar),
    ("membar.proxy", decode_proxy),
];

/// These order less than a whole fence, but count as one here.
const RESTRICTIONS: [&str; 2] = ["sync_restrict::shared::cta", "sync_restrict::shared::cluster"];

struct Fence {
    ordering: Ordering,
    is_sequential: bool,
}

fn decode_fence(decoder: &mut Decoder) -> Decoded {
    let word = decoder.take_any(&["sc", "acq_rel", "acquire", "release"]);
    decoder.take_any(&RESTRICTIONS);
    let scope = decoder.take_scope().ok_or_else(|| decoder.unsupported())?;
    decoder.operands::<0>()?;
    let ordering =
        Ordering { scope, acquires: word != Some("release"), releases: word != Some("acquire") };
    decoder.emit(Fence { ordering, is_sequential: word == Some("sc") })
}

fn decode_membar(decoder: &mut Decoder) -> Decoded {
    let scope = decoder.require_choice(&[
        ("cta", Scope::Block),
        ("gl", Scope::Device),
        ("sys", Scope::Device),
    ])?;
    decoder.operands::<0>()?;
    decoder.emit(Fence {
        ordering: Ordering { scope, acquires: true, releases: true },
        is_sequential: true,
    })
}

impl Operation for Fence {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        let ordering = self.ordering;
        executor.offer_switch();
        if executor.grid.checks {
            let epoch = executor.epoch(lanes);
            if self.is_sequential && executor.grid.hunt.is_some() {
                executor.warp.order.fence(epoch, Ordering { releases: false, ..ordering });
                executor.sequence(lanes, ordering.scope);
            }
            executor.warp.order.fence(epoch, ordering);
            if ordering.acquires {
                executor.acquire_relaxed_waits(lanes);
            }
            if ordering.releases {
                executor.timeline.tick(ordering.scope);
            }
        }
        Ok(Flow::Next)
    }
}

struct ProxyFence {
    proxies: &'static [Proxy],
    /// What it also is among ordinary accesses.
    fence: Option<Fence>,
}

fn decode_proxy(decoder: &mut Decoder) -> Decoded {
    let kind = decoder.require_any(&["alias", "async", "async::generic", "tensormap::generic"])?;
    let mut fence = None;
    let proxies: &[Proxy] = match kind {
        // No two addresses name the same memory here.
        "alias" => &[],
        "async" => match decoder.take_space() {
            AddressSpace::Generic => &[Proxy::AsyncShared, Proxy::AsyncGlobal],
            AddressSpace::Global => &[Proxy::AsyncGlobal],
            AddressSpace::SharedBlock | AddressSpace::SharedCluster => &[Proxy::AsyncShared],
            _ => return Err(decoder.unsupported()),
        },
        _ => {
            let acquires = decoder.require_any(&["acquire", "release"])? == "acquire";
            let scope = decoder.take_scope().ok_or_else(|| decoder.unsupported())?;
            if kind == "async::generic" {
                decoder.require_any(&RESTRICTIONS)?;
                fence = Some(Fence {
                    ordering: Ordering { scope, acquires, releases: !acquires },
                    is_sequential: false,
                });
                &[Proxy::AsyncShared]
            } else if acquires {
                &[Proxy::TensorMapAcquire]
            } else {
                &[Proxy::TensorMapRelease]
            }
        }
    };
    if proxies == [Proxy::TensorMapAcquire] {
        let [map, size] = decoder.operands()?;
        decoder.address(map, AddressSpace::Generic)?;
        decoder.immediate(size)?;
    } else {
        decoder.operands::<0>()?;
    }
    decoder.emit(ProxyFence { proxies, fence })
}

impl Operation for ProxyFence {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        // The proxy's part comes after an acquire, and before a release.
        let fence =
            |acquires: bool| self.fence.as_ref().filter(|it| it.ordering.acquires == acquires);
        fence(true).map(|it| it.execute(executor, lanes)).transpose()?;
        self.proxies.iter().for_each(|&proxy| executor.proxy_fence(proxy, lanes));
        fence(false).map_or(Ok(Flow::Next), |it| it.execute(executor, lanes))
    }
}

struct BarrierInits;

fn decode_barrier_inits(decoder: &mut Decoder) -> Decoded {
    decoder.operands::<0>()?;
    decoder.emit(BarrierInits)
}

impl Operation for BarrierInits {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        executor.fence_barrier_inits(lanes);
        Ok(Flow::Next)
    }
}
