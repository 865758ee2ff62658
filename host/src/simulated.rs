//! The simulator as a back end. A launch runs to its end before it returns.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ptxkit_ptx::LaunchShape;
use ptxkit_ptx::panic::{PanicTable, Records, check_slot};
use ptxkit_sim::{FindingKind, Settings, Simulator};

use crate::backend::{Backend, Loaded};
use crate::{Error, Panic};

pub struct Simulated {
    simulator: Mutex<Simulator>,
    resident_blocks: u32,
}

impl Simulated {
    pub fn new(settings: Settings) -> Self {
        let resident_blocks = settings.resident_blocks;
        Self { simulator: Mutex::new(Simulator::new(settings)), resident_blocks }
    }

    fn lock(&self) -> MutexGuard<'_, Simulator> {
        self.simulator.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Backend for Simulated {
    fn name(&self) -> &str {
        "the ptxkit simulator"
    }

    fn sm(&self) -> u32 {
        90
    }

    fn multiprocessors(&self) -> u32 {
        self.resident_blocks.max(1)
    }

    fn is_gpu(&self) -> bool {
        false
    }

    fn alloc(&self, bytes: usize) -> Result<u64, Error> {
        Ok(self.lock().alloc(bytes)?)
    }

    fn free(&self, address: u64) {
        let _ = self.lock().free(address);
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        Ok(self.lock().write(address, bytes)?)
    }

    fn fill(&self, address: u64, len: usize, byte: u8) -> Result<(), Error> {
        Ok(self.lock().fill(address, len, byte)?)
    }

    fn copy(&self, to: u64, from: u64, len: usize) -> Result<(), Error> {
        Ok(self.lock().copy(to, from, len)?)
    }

    fn read(
        &self,
        address: u64,
        bytes: &mut [u8],
        is_data: &dyn Fn(usize) -> bool,
    ) -> Result<(), Error> {
        Ok(self.lock().read(address, bytes, is_data)?)
    }

    fn encode_tensor_map(&self, fields: &crate::tensor::Fields) -> Result<[u8; 128], Error> {
        Ok(fields.map.encode())
    }

    fn load(self: Arc<Self>, ptx: &str) -> Result<Box<dyn Loaded>, Error> {
        let mut simulator = self.lock();
        let module = simulator.load(ptx)?;
        drop(simulator);
        let mut loaded = SimulatedModule { device: self, module, panics: None };
        if let Some(table) = PanicTable::of(ptx) {
            loaded.connect_panic_slots(table)?;
        }
        Ok(Box::new(loaded))
    }

    fn synchronize(&self) -> Result<(), Error> {
        Ok(())
    }

    fn set_time_limit(&self, _: Option<Duration>) {}

    fn is_overdue(&self) -> bool {
        false
    }
}

struct SimulatedModule {
    device: Arc<Simulated>,
    module: ptxkit_sim::ModuleId,
    /// The module's panics, and the address of their record.
    panics: Option<(PanicTable, u64)>,
}

impl SimulatedModule {
    fn connect_panic_slots(&mut self, table: PanicTable) -> Result<(), Error> {
        let mut simulator = self.device.lock();
        let slots = table.slots();
        let records = simulator.alloc(size_of::<Records>())?;
        self.panics = Some((table, records));
        simulator.fill(records, size_of::<Records>(), 0)?;
        for (name, offset) in slots {
            if let Some((slot, bytes)) = simulator.global(&self.module, name) {
                check_slot(name, bytes).map_err(Error::Load)?;
                simulator.write(slot, &(records + offset).to_le_bytes())?;
            }
        }
        Ok(())
    }
}

impl Loaded for SimulatedModule {
    unsafe fn launch(
        &self,
        kernel: &str,
        launch: &LaunchShape,
        arguments: &[&[u8]],
    ) -> Result<(), Error> {
        let mut simulator = self.device.lock();
        let outcome = simulator.launch(&self.module, kernel, launch, arguments);
        print!("{}", simulator.take_output());
        let Err(error) = outcome else { return Ok(()) };
        if let Some((table, address)) = &self.panics {
            let mut bytes = [0; size_of::<Records>()];
            simulator.read(*address, &mut bytes, &|_| false)?;
            // Unlike a card, the simulator outlives a panic.
            simulator.fill(*address, bytes.len(), 0)?;
            // An earlier finding, such as a race, is likelier to be the cause.
            if error.findings().first().is_some_and(|finding| finding.kind == FindingKind::Trap)
                && let Some(panic) = table.read(&bytes)
            {
                return Err(Error::Panic(panic));
            }
        }
        Err(error.into())
    }
}

impl Drop for SimulatedModule {
    fn drop(&mut self) {
        self.device.lock().unload(&self.module);
        if let Some((_, record)) = self.panics {
            self.device.free(record);
        }
    }
}

impl From<ptxkit_sim::Error> for Error {
    fn from(error: ptxkit_sim::Error) -> Self {
        use ptxkit_sim::Error as Sim;
        match error {
            Sim::Ptx { line, column, message } => {
                Self::Load(format!("line {line}, column {column}: {message}"))
            }
            Sim::Launch(message) => Self::Launch(message),
            Sim::Memory(message) => Self::Memory(message),
            Sim::Findings(findings) => match findings.first().and_then(|f| f.assertion.clone()) {
                Some(ptxkit_sim::Assertion { message, file, line, block, thread, .. }) => {
                    Self::Panic(Panic::new(message, file, line, block, thread))
                }
                None => Self::Findings(findings),
            },
            other => Self::Unsupported(other.to_string()),
        }
    }
}
