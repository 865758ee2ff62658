//! One launch on many schedules, side by side.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZero;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use ptxkit_ptx::LaunchShape;

use crate::decode::Program;
use crate::machine::{self, Device};
use crate::memory::Owner;
use crate::{Chain, Error, Run, Settings};

/// What one schedule with no finding has left in memory.
///
/// ```
/// use ptxkit_sim::{LaunchShape, Settings, Simulator};
///
/// let mut simulator = Simulator::new(Settings::default().seeds(16));
/// let module = simulator.load(
///     ".version 8.0 .global .u32 last; .entry sign() {
///         .reg .b32 block; mov.u32 block, %ctaid.x; st.relaxed.gpu.u32 [last], block;
///     }",
/// )?;
/// simulator.launch(&module, "sign", &LaunchShape::new([2, 1, 1], [1; 3]), &[])?;
/// let winners = Vec::from_iter(simulator.outcomes().iter().map(|it| it.written[0].start[0]));
/// assert!(winners.contains(&0) && winners.contains(&1));
/// # Ok::<(), ptxkit_sim::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// The schedule.
    pub seed: u64,
    /// The allocations and variables that it wrote to, in the order in which they were made.
    pub written: Vec<Written>,
}

/// One allocation of an [`Outcome`], which has an example.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Written {
    /// Where it is.
    pub address: u64,
    /// Its first bytes, at most 64.
    pub start: Vec<u8>,
    /// A hash of all its bytes.
    pub digest: u64,
}

impl Outcome {
    fn of(seed: u64, device: &Device) -> Self {
        let written =
            device.memory.written().filter(|it| it.owner != Owner::Workspace).map(|allocation| {
                let bytes = allocation.region.bytes(0..allocation.region.len());
                let mut hasher = DefaultHasher::new();
                bytes.hash(&mut hasher);
                Written {
                    address: allocation.address,
                    start: bytes[..bytes.len().min(64)].to_vec(),
                    digest: hasher.finish(),
                }
            });
        Self { seed, written: written.collect() }
    }
}

type Ending = Result<(Run, Outcome), Error>;

#[derive(Default)]
struct Gathered {
    results: Vec<(u32, Ending)>,
    /// The state after the first run that failed, or else after the first. The key says which it is.
    kept: Option<((bool, u32), Device, Chain)>,
}

pub fn run(
    program: &Arc<Program>,
    device: &mut Device,
    settings: &Settings,
    launch: &LaunchShape,
    chain: &mut Chain,
    outcomes: &mut Vec<Outcome>,
) -> Result<Run, Error> {
    device.memory.share();
    let (next, end) = (AtomicU32::new(0), AtomicU32::new(settings.seeds));
    let gathered = Mutex::new(Gathered::default());
    let work = || {
        while let Ok(index) =
            next.fetch_update(Relaxed, Relaxed, |it| (it < end.load(Relaxed)).then(|| it + 1))
        {
            let seed = settings.seed.wrapping_add(index.into());
            let (mut device, mut chain) = (device.clone(), chain.clone());
            let result = machine::run(
                program,
                &mut device,
                &settings.clone().seed(seed).hunt(true),
                launch,
                &mut chain,
            );
            let is_enough = |error: &Error| {
                !(1..settings.max_findings as usize).contains(&error.findings().len())
            };
            if result.as_ref().is_err_and(is_enough) {
                end.fetch_min(index + 1, Relaxed);
            }
            let result = result.map(|run| (run, Outcome::of(seed, &device)));
            let key = (result.is_ok(), index);
            let mut gathered = gathered.lock().unwrap_or_else(PoisonError::into_inner);
            gathered.results.push((index, result));
            if gathered.kept.as_ref().is_none_or(|(kept, ..)| key < *kept) {
                gathered.kept = Some((key, device, chain));
            }
        }
    };
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    thread::scope(|scope| {
        for _ in 1..cores.min(settings.seeds as usize) {
            // With fewer threads it only takes longer.
            let _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });

    let Gathered { mut results, kept } =
        gathered.into_inner().unwrap_or_else(PoisonError::into_inner);
    (_, *device, *chain) = kept.expect("the first seed has run");
    // How many of the later ones have run is a matter of luck.
    results.retain(|(index, _)| *index < end.load(Relaxed));
    results.sort_by_key(|(index, _)| *index);
    let mut first = None;
    let mut findings = Vec::new();
    let mut identities = HashSet::new();
    for (_, result) in results {
        match result {
            Ok((run, outcome)) => {
                first.get_or_insert(run);
                outcomes.push(outcome);
            }
            Err(Error::Findings(found))
                if findings.len() < settings.max_findings.max(1) as usize =>
            {
                findings.extend(found.into_iter().filter(|it| identities.insert(it.identity())));
            }
            Err(Error::Findings(_)) => {}
            Err(other) => return Err(other),
        }
    }
    first.filter(|_| findings.is_empty()).ok_or(Error::Findings(findings))
}
