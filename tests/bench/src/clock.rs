//! Times work on one stream, with CUDA events, or on the host's clock.

use std::ops::RangeInclusive;
use std::time::Instant;

use anyhow::Result;
use ptxkit_host::{Device, Launch, Module};

/// Keeps the card busy for 0.2 ms, so that the work behind it is queued before its timing starts.
const WAIT: &str = "
.version 7.0
.target sm_80
.address_size 64
.entry wait() {
    .reg .u64 %end, %now;
    .reg .pred %is_early;
    mov.u64 %end, %globaltimer;
    add.u64 %end, %end, 200000;
again:
    mov.u64 %now, %globaltimer;
    setp.lt.u64 %is_early, %now, %end;
    @%is_early bra again;
}";

const WARM_UP_ROUNDS: usize = 3;
const MIN_ROUNDS: usize = 15;
const MAX_ROUNDS: usize = 201;
/// Past the fewest rounds, a case stops when it has taken this many milliseconds.
const BUDGET: f64 = 150.0;

/// Queues one run of something on the stream.
pub type Contender<'a> = &'a mut dyn FnMut() -> Result<()>;

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// In milliseconds.
    pub median: f64,
    /// The distance between the quartiles, as a share of the median.
    pub spread: f64,
}

impl Timing {
    pub fn of(mut samples: Vec<f64>) -> Self {
        samples.sort_by(f64::total_cmp);
        let quartile = |which: usize| samples[(samples.len() - 1) * which / 4];
        Self { median: quartile(2), spread: (quartile(3) - quartile(1)) / quartile(2) }
    }
}

/// The host's own milliseconds for 1000 calls.
pub fn on_host(device: &Device, contender: Contender<'_>) -> Result<f64> {
    /// Few enough that the driver's queue never fills.
    const BATCH: u32 = 200;

    let start = Instant::now();
    (0..BATCH).try_for_each(|_| contender())?;
    let milliseconds = start.elapsed().as_secs_f64() * 1e3 * 1000.0 / f64::from(BATCH);
    device.synchronize()?;
    Ok(milliseconds)
}

pub struct Clock {
    wait: Module,
}

impl Clock {
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self { wait: device.load(WAIT)? })
    }

    fn once(&self, contender: Contender<'_>) -> Result<f64> {
        // SAFETY: the kernel touches no memory.
        unsafe { self.wait.launch_raw("wait", Launch::blocks(1).block(1), &[]) }?;
        let stream = self.wait.device().main_stream();
        let start = stream.record_timed()?;
        contender()?;
        Ok(stream.record_timed()?.since(&start)?.as_secs_f64() * 1e3)
    }

    /// The contenders take turns, so that they see the same clocks and temperature.
    pub fn race(&self, contenders: &mut [Contender<'_>]) -> Result<Vec<Timing>> {
        self.race_for(contenders, WARM_UP_ROUNDS, MIN_ROUNDS..=MAX_ROUNDS)
    }

    pub fn race_for(
        &self,
        contenders: &mut [Contender<'_>],
        warm_up: usize,
        rounds: RangeInclusive<usize>,
    ) -> Result<Vec<Timing>> {
        let mut samples = vec![Vec::new(); contenders.len()];
        let mut spent = 0.0;
        for round in 0..warm_up + rounds.end() {
            for (contender, samples) in contenders.iter_mut().zip(&mut samples) {
                let time = self.once(contender)?;
                samples.extend((round >= warm_up).then_some(time));
                spent += time + 0.2;
            }
            if round + 1 >= warm_up + rounds.start() && spent > BUDGET {
                break;
            }
        }
        Ok(samples.into_iter().map(Timing::of).collect())
    }
}
