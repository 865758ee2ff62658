//! What every suite of cases uses.

use std::cell::RefCell;
use std::ffi::c_void;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use cust::context::Context;
use cust::stream::{Stream, StreamFlags};
use libloading::Library;
use ptxkit_host::Device;
use ptxkit_test_tools::bench::{Options, Suite};
use ptxkit_test_tools::{bundle, kernels};

use crate::clock::{Clock, Contender, Timing, on_host};
use crate::table::{Row, Table};

pub struct Bench {
    clock: Clock,
    pub device: Device,
    folder: PathBuf,
    filter: String,
    table: RefCell<Table>,
}

impl Bench {
    /// Works in the primary context, which is also the one that the peers use.
    pub fn open(options: Options) -> Result<Self> {
        cust::init(cust::CudaFlags::empty())?;
        let context = Context::new(cust::device::Device::get_device(0)?)?;
        let stream = Stream::new(StreamFlags::NON_BLOCKING, None)?;
        let device = Device::from_cust(context, stream)?;
        let clock = Clock::new(&device)?;

        const BYTES: usize = 1 << 30;
        let mut memory = device.alloc::<u8>(2 * BYTES)?;
        let (mut from, mut to) = memory.as_view_mut().split_at_mut(BYTES);
        from.fill_bytes(0x5a)?;
        let copy = clock.race(&mut [&mut || Ok(to.copy_from(from.as_view())?)])?[0];
        let table = Table::start(
            device.name(),
            2.0 * BYTES as f64 / copy.median / 1e6,
            options.tsv.as_deref(),
        )?;

        let folder = std::env::current_exe()?.with_file_name("");
        let filter = options.filter.unwrap_or_default();
        Ok(Self { clock, device, folder, filter, table: table.into() })
    }

    /// A file of the bundle.
    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// The build of a suite's kernels for this architecture.
    pub fn ptx_for(&self, package: &str, arch: &str) -> Result<String> {
        let file = self.folder.join(kernels::file_name(package, arch));
        fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))
    }

    /// The build that suits the card.
    pub fn ptx(&self, suite: Suite) -> Result<String> {
        self.ptx_for(suite.module.name, bundle::own_arch(self.device.sm()))
    }

    /// Whether the bundle holds this suite.
    pub fn has(&self, suite: Suite) -> bool {
        self.folder.join(kernels::file_name(suite.module.name, bundle::ARCHS[0])).exists()
    }

    pub fn has_rows(&self) -> bool {
        self.table.borrow().rows > 0
    }

    /// Whether the user asked for this case.
    pub fn wants(&self, case: &str) -> bool {
        case.contains(&self.filter)
    }

    /// Whether the filter starts with this.
    pub fn is_asked_for(&self, stem: &str) -> bool {
        self.filter.starts_with(stem)
    }

    /// What follows `stem/`, if the filter starts with that.
    pub fn filter_after(&self, stem: &str) -> Option<&str> {
        self.filter.strip_prefix(stem)?.strip_prefix('/')
    }

    /// The `CUstream` that everything runs on.
    pub fn stream(&self) -> *mut c_void {
        self.device.main_stream().as_raw().expect("the device is a card")
    }

    /// The library made from `peers/NAME.cu`. It stays loaded, as the CUDA runtime in it expects.
    pub fn peers(&self, name: &str) -> Result<&'static Library> {
        // SAFETY: loading it only registers its kernels.
        Ok(Box::leak(Box::new(unsafe { Library::new(self.folder.join(format!("{name}.so"))) }?)))
    }

    /// Times each contender. Compare their results first.
    pub fn race(&self, contenders: &mut [Contender<'_>]) -> Result<Vec<Timing>> {
        self.clock.race(contenders)
    }

    /// [`race`](Self::race) in few rounds.
    pub fn race_briefly(&self, contenders: &mut [Contender<'_>]) -> Result<Vec<Timing>> {
        self.clock.race_for(contenders, 2, 5..=5)
    }

    /// [`race`](Self::race) by the host's time to queue the work.
    pub fn race_on_host(&self, contenders: &mut [Contender<'_>]) -> Result<Vec<Timing>> {
        let mut samples = vec![Vec::new(); contenders.len()];
        for _ in 0..31 {
            for (contender, samples) in contenders.iter_mut().zip(&mut samples) {
                samples.push(on_host(&self.device, contender)?);
            }
        }
        Ok(samples.into_iter().map(Timing::of).collect())
    }

    pub fn report(&self, row: Row<'_>) -> Result<()> {
        self.table.borrow_mut().add(row)
    }
}

/// Calls a function of a peer's library that returns a CUDA status: `peer!(library, name(x => u32))`.
macro_rules! peer {
    ($library:expr, $name:ident($($argument:expr => $ty:ty),* $(,)?)) => {{
        let function = $library.get::<unsafe extern "C" fn($($ty),*) -> i32>(stringify!($name).as_bytes());
        match function.map(|function| function($($argument),*)) {
            Ok(0) => Ok(()),
            Ok(status) => Err(anyhow::anyhow!("{} failed with status {status}", stringify!($name))),
            Err(error) => Err(error.into()),
        }
    }};
}

pub(crate) use peer;
