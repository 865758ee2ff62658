//! The public face: a device with memory, modules and launches.

use std::collections::HashMap;
use std::io::Write;
use std::ops::Range;
use std::panic::{Location, RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ptxkit_ptx::syntax::{Function, Symbol};
use ptxkit_ptx::{LaunchShape, Signature};

use crate::decode::{self, Program};
use crate::machine::{self, Device};
use crate::memory::Owner;
use crate::module::Image;
use crate::{
    Chain, Error, Finding, FindingKind, HostMemory, Line, Outcome, Run, Settings, Site, limits,
    seeds,
};

/// Names a module that one [`Simulator`] has loaded.
///
/// ```
/// # let mut simulator = ptxkit_sim::Simulator::default();
/// let module = simulator.load(".version 8.0 .global .u32 count;")?;
/// assert!(simulator.global(&module, "count").is_some());
/// simulator.unload(&module);
/// assert!(simulator.global(&module, "count").is_none());
/// # Ok::<(), ptxkit_sim::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ModuleId(u64);

struct Loaded {
    image: Arc<Image>,
    /// The kernels that have been launched, by the index of their function.
    programs: HashMap<usize, Arc<Program>>,
}

/// One simulated GPU. Launches run to their end, one after another, on the calling thread.
///
/// ```
/// use ptxkit_sim::{LaunchShape, Settings, Simulator};
///
/// let mut simulator = Simulator::new(Settings::default());
/// let module = simulator.load(
///     ".version 8.0 .entry count(.param .u64 total) {
///         .reg .b64 %total;
///         ld.param.u64 %total, [total];
///         red.global.add.u32 [%total], 1;
///     }",
/// )?;
/// let total = simulator.alloc(4)?;
/// simulator.fill(total, 4, 0)?;
/// let shape = LaunchShape::new([3, 1, 1], [32, 1, 1]);
/// simulator.launch(&module, "count", &shape, &[&total.to_le_bytes()])?;
///
/// let mut bytes = [0; 4];
/// simulator.read(total, &mut bytes, &|_| true)?;
/// assert_eq!(u32::from_le_bytes(bytes), 96);
/// # Ok::<(), ptxkit_sim::Error>(())
/// ```
#[derive(Default)]
pub struct Simulator {
    settings: Settings,
    device: Device,
    modules: HashMap<ModuleId, Loaded>,
    outcomes: Vec<Outcome>,
    printer: Option<Box<dyn Write + Send + Sync + UnwindSafe + RefUnwindSafe>>,
}

impl std::fmt::Debug for Simulator {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Simulator")
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}

impl Simulator {
    /// A device with no allocations and no modules.
    pub fn new(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }

    /// The settings of the next launch.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Changes the settings of later launches.
    pub fn settings_mut(&mut self) -> &mut Settings {
        &mut self.settings
    }

    /// Allocates undefined bytes of global memory, at a multiple of 256.
    ///
    /// # Errors
    /// [`Error::Memory`] above 4 GiB, or above 16 GiB in all.
    pub fn alloc(&mut self, bytes: usize) -> Result<u64, Error> {
        self.device.memory.allocate(bytes as u64, 1, Owner::Host).map_err(Error::Memory)
    }

    /// Frees an allocation. Its addresses are never used again.
    ///
    /// # Errors
    /// [`Error::Memory`] unless `address` came from [`Self::alloc`] and is not yet freed.
    pub fn free(&mut self, address: u64) -> Result<(), Error> {
        let memory = &mut self.device.memory;
        match memory.nearest(address) {
            Some((_, found))
                if found.address == address
                    && matches!(found.owner, Owner::Host | Owner::Mapping) =>
            {
                memory.free(address);
                Ok(())
            }
            _ => Err(Error::Memory(format!(
                "cannot free {}: pass an address from `alloc`, once",
                memory.describe(address)
            ))),
        }
    }

    /// Copies bytes to the device.
    ///
    /// # Errors
    /// [`Error::Memory`] unless one allocation or variable holds the whole range.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        let (slot, range) = self.locate("write", address, bytes.len())?;
        self.device.memory.region_mut(slot).define(range).copy_from_slice(bytes);
        Ok(())
    }

    /// Sets `len` bytes to one value.
    ///
    /// # Errors
    /// As for [`Self::write`].
    pub fn fill(&mut self, address: u64, len: usize, byte: u8) -> Result<(), Error> {
        let (slot, range) = self.locate("fill", address, len)?;
        self.device.memory.region_mut(slot).define(range).fill(byte);
        Ok(())
    }

    /// Copies within the device. Undefined bytes stay undefined, and the ranges may overlap.
    ///
    /// # Errors
    /// As for [`Self::write`].
    pub fn copy(&mut self, destination: u64, source: u64, len: usize) -> Result<(), Error> {
        let (from, source) = self.locate("copy", source, len)?;
        let (to, destination) = self.locate("overwrite", destination, len)?;
        let bytes = self.device.memory.region(from).extract(source);
        self.device.memory.region_mut(to).insert(destination.start, &bytes);
        Ok(())
    }

    /// Copies bytes to the host. `is_data` tells data from padding, by its offset in `bytes`.
    ///
    /// ```
    /// # let mut simulator = ptxkit_sim::Simulator::default();
    /// let address = simulator.alloc(4)?;
    /// simulator.write(address, &[1, 2, 3])?;
    /// let mut bytes = [0; 4];
    /// assert!(simulator.read(address, &mut bytes, &|_| true).is_err());
    /// // The byte that nothing has written does no harm if it is padding.
    /// simulator.read(address, &mut bytes, &|offset| offset < 3)?;
    /// assert_eq!(bytes[..3], [1, 2, 3]);
    /// # Ok::<(), ptxkit_sim::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Self::write`]; or, with checks on, [`FindingKind::UndefinedValue`] if a byte of data
    /// is undefined. `bytes` is filled even then.
    pub fn read(
        &self,
        address: u64,
        bytes: &mut [u8],
        is_data: &dyn Fn(usize) -> bool,
    ) -> Result<(), Error> {
        let (slot, range) = self.locate("read", address, bytes.len())?;
        let region = self.device.memory.region(slot);
        bytes.copy_from_slice(region.bytes(range.clone()));
        if !self.settings.checks {
            return Ok(());
        }
        let mut undefined = region.undefined_bytes(range).filter(|&(offset, _)| is_data(offset));
        let Some((offset, poison)) = undefined.next() else { return Ok(()) };
        let count = undefined.count() + 1;
        let place = self.device.memory.describe(address + offset as u64);
        let message = format!("the host reads {count} undefined bytes, the first at {place}");
        let finding = Finding::new(FindingKind::UndefinedValue, message);
        let finding = match self.device.origins.site(poison.origin) {
            Some(origin) => finding.at(origin.clone()),
            None => {
                finding.help("nothing has written there; write every element, or fill it first")
            }
        };
        if self.settings.allows(&finding) {
            Ok(())
        } else {
            Err(Error::Findings(vec![finding.with_allowance()]))
        }
    }

    /// Parses a module and initialises its variables. A kernel is decoded at its first launch.
    ///
    /// # Errors
    /// [`Error::Ptx`] if the text is malformed or beyond a limit.
    pub fn load(&mut self, ptx: &str) -> Result<ModuleId, Error> {
        // Unique in the process, so that no simulator mistakes another's module for its own.
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let image = Arc::new(Image::load(ptx, &mut self.device.memory)?);
        let module = ModuleId(NEXT.fetch_add(1, Ordering::Relaxed));
        self.modules.insert(module.clone(), Loaded { image, programs: HashMap::new() });
        Ok(module)
    }

    /// Frees a module and its variables, if it is still loaded.
    pub fn unload(&mut self, module: &ModuleId) {
        if let Some(loaded) = self.modules.remove(module) {
            loaded.image.free(&mut self.device.memory);
        }
    }

    /// The address and size of a module's `.global` or `.const` variable.
    ///
    /// ```
    /// # let mut simulator = ptxkit_sim::Simulator::default();
    /// let module = simulator.load(".version 8.0 .const .u8 primes[3] = {2, 3, 5};")?;
    /// let (address, size) = simulator.global(&module, "primes").unwrap();
    /// let mut primes = vec![0; size];
    /// simulator.read(address, &mut primes, &|_| true)?;
    /// assert_eq!(primes, [2, 3, 5]);
    /// # Ok::<(), ptxkit_sim::Error>(())
    /// ```
    pub fn global(&self, module: &ModuleId, name: &str) -> Option<(u64, usize)> {
        let image = &self.modules.get(module)?.image;
        let &Symbol::Variable(index) = image.unit.symbols.get(name)? else { return None };
        Some((*image.addresses.get(&index)?, image.unit.variables[index].size as usize))
    }

    /// Runs a kernel to its end or its first fault, with one slice of bytes for each `.param`.
    ///
    /// # Errors
    /// [`Error::Findings`] if the kernel is at fault; memory is then as the kernel left it. Any
    /// other error is about the launch or the PTX.
    pub fn launch(
        &mut self,
        module: &ModuleId,
        kernel: &str,
        launch: &LaunchShape,
        arguments: &[&[u8]],
    ) -> Result<Run, Error> {
        self.launch_after(&mut Chain::default(), module, kernel, launch, arguments)
    }

    /// As [`launch`](Self::launch), in a stream that may still be running the launches of `chain`. If
    /// this one is dependent, it must wait for those. It then joins the chain.
    ///
    /// # Errors
    /// As for `launch`.
    pub fn launch_after(
        &mut self,
        chain: &mut Chain,
        module: &ModuleId,
        kernel: &str,
        launch: &LaunchShape,
        arguments: &[&[u8]],
    ) -> Result<Run, Error> {
        let image = &self.loaded(module)?.image;
        let (_, function) = find_kernel(image, kernel)?;
        let parameters = function.parameters.iter().map(|&index| &image.unit.variables[index]);
        let signature = Signature::new(kernel, parameters, &function.bounds);
        signature.check(launch, arguments)?;
        let program = self.program(module, kernel)?;

        let mut bytes = Vec::new();
        for (&offset, argument) in program.parameter_offsets.iter().zip(arguments) {
            bytes.resize(offset as usize, 0);
            bytes.extend_from_slice(argument);
        }
        self.device.memory.start_launch(bytes);
        let mut launch = *launch;
        launch.cluster = launch.cluster.or(signature.cluster);
        let Self { device, settings, outcomes, printer, .. } = self;
        outcomes.clear();
        let result = match settings.seeds {
            0 => machine::run(&program, device, settings, &launch, chain),
            _ => seeds::run(&program, device, settings, &launch, chain, outcomes),
        };
        device.memory.end_launch();
        if let dropped @ 1.. = std::mem::take(&mut device.dropped_prints) {
            let limit = limits::OUTPUT_BYTES >> 20;
            let warning = format!(
                "warning: `{kernel}` printed over {limit} MiB, so {dropped} of its messages are dropped"
            );
            let _ = writeln!(std::io::stderr(), "{warning}");
        }
        let printed = printer.as_mut().map_or(Ok(()), |printer| {
            printer
                .write_all(std::mem::take(&mut device.output).as_bytes())
                .and_then(|()| printer.flush())
        });
        result.and_then(|run| printed.map(|()| run).map_err(|why| Error::Output(why.to_string())))
    }

    /// What each of the latest launch's [seeds](field@Settings::seeds) left in memory, but for those with a
    /// finding.
    pub fn outcomes(&self) -> &[Outcome] {
        &self.outcomes
    }

    /// The counts of the [profiled](field@Settings::profile) launches since the last call.
    pub fn take_profile(&mut self) -> Vec<Line> {
        std::mem::take(&mut self.device.profile)
    }

    /// Has what kernels print written there after each launch, and not kept for
    /// [`take_output`](Self::take_output).
    pub fn print_to(
        &mut self,
        printer: impl Write + Send + Sync + UnwindSafe + RefUnwindSafe + 'static,
    ) {
        self.printer = Some(Box::new(printer));
    }

    /// The steps of all launches so far.
    pub fn steps(&self) -> u64 {
        self.device.steps
    }

    /// The finding that two pieces of the host's work use `address` in no fixed order, unless that passes.
    /// Each comes with what it does and the call that queued it, the later one first.
    #[doc(hidden)]
    pub fn stream_race(
        &self,
        address: u64,
        calls: [(String, Option<&Location<'_>>); 2],
    ) -> Option<Finding> {
        let place = self.device.memory.describe(address);
        let message = format!("two streams use {place}, with no event between them");
        let mut finding = Finding::new(FindingKind::StreamRace, message)
            .help("record an event after the earlier work, and make the later stream wait for it");
        finding.sites.extend(calls.map(|(label, call)| Site::on_host(label, call)));
        (self.settings.checks && !self.settings.allows(&finding)).then(|| finding.with_allowance())
    }

    /// Lets kernels reach these addresses of the memory that [`set_host`](Self::set_host) names.
    #[doc(hidden)]
    pub fn map(&mut self, address: u64, bytes: usize) -> Result<(), Error> {
        self.device.memory.map(address, bytes as u64).map_err(Error::Memory)
    }

    #[doc(hidden)]
    pub fn set_host(&mut self, host: Arc<dyn HostMemory>) {
        self.device.memory.host = Some(host);
    }

    /// The addresses of the allocation that this one is in or near. They are empty if it has been freed.
    #[doc(hidden)]
    pub fn extent(&self, address: u64) -> Option<Range<u64>> {
        let memory = &self.device.memory;
        let live =
            memory.nearest(address).map(|(_, it)| it.address..it.address + it.region.len() as u64);
        live.or(memory.was_freed(address).then_some(address..address))
    }

    /// A kernel's static shared memory and its stack, in bytes.
    #[doc(hidden)]
    pub fn footprint(&mut self, module: &ModuleId, kernel: &str) -> Result<(u32, u32), Error> {
        let program = self.program(module, kernel)?;
        Ok((program.shared.static_bytes, program.routines[&program.kernel].frame_bytes))
    }

    fn loaded(&mut self, module: &ModuleId) -> Result<&mut Loaded, Error> {
        self.modules.get_mut(module).ok_or_else(|| {
            Error::Launch("the module was unloaded, or belongs to another simulator".to_owned())
        })
    }

    fn program(&mut self, module: &ModuleId, kernel: &str) -> Result<Arc<Program>, Error> {
        let Loaded { image, programs } = self.loaded(module)?;
        let (index, _) = find_kernel(image, kernel)?;
        if let Some(program) = programs.get(&index) {
            return Ok(Arc::clone(program));
        }
        Ok(Arc::clone(programs.entry(index).or_insert(decode::link(image, index)?.into())))
    }

    /// The text that kernels have given to `vprintf` since the last call, failed launches included.
    pub fn take_output(&mut self) -> String {
        std::mem::take(&mut self.device.output)
    }

    fn locate(&self, verb: &str, address: u64, len: usize) -> Result<(usize, Range<usize>), Error> {
        let memory = &self.device.memory;
        memory.locate(address, len).ok_or_else(|| {
            Error::Memory(format!("cannot {verb} {len} bytes at {}", memory.describe(address)))
        })
    }
}

fn find_kernel<'a>(image: &'a Image, name: &str) -> Result<(usize, &'a Function), Error> {
    const LISTED: usize = 12;
    let functions = &image.unit.functions;
    let is_kernel = |function: &Function| function.is_kernel && function.body.is_some();
    if let Some(&Symbol::Function(index)) = image.unit.symbols.get(name)
        && is_kernel(&functions[index])
    {
        return Ok((index, &functions[index]));
    }
    let kernels = functions.iter().filter(|function| is_kernel(function));
    let names: Vec<_> = kernels.map(|kernel| format!("`{}`", kernel.name)).collect();
    let known = match names.len() {
        0 => "none".to_owned(),
        1..=LISTED => names.join(", "),
        count => format!("{} and {} more", names[..LISTED].join(", "), count - LISTED),
    };
    Err(Error::Launch(format!("the module has no kernel `{name}`; it has {known}")))
}
