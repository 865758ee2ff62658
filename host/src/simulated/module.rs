//! Loading and launching on the simulator.

use std::sync::Arc;

use ptxkit_ptx::panic::{PanicTable, Records, check_slot};
use ptxkit_ptx::{LaunchShape, Signature};
use ptxkit_sim::{FindingKind, ModuleId, Simulator};

use super::Simulated;
use crate::Error;
use crate::backend::{Backend, Handle, Home, Loaded};

/// A module's panics, and the address of their record.
type Panics = Option<Arc<(PanicTable, u64)>>;

pub struct SimulatedModule {
    device: Arc<Simulated>,
    module: ModuleId,
    names: Vec<String>,
    panics: Panics,
}

impl SimulatedModule {
    pub fn load(device: Arc<Simulated>, ptx: &str) -> Result<(Self, Vec<Signature>), Error> {
        // The simulator goes first, since its error is the fuller one.
        let module = device.lock().simulator.load(ptx)?;
        let mut loaded = Self { device, module, names: Vec::new(), panics: None };
        if let Some(table) = PanicTable::of(ptx) {
            loaded.connect_panic_slots(table)?;
        }
        let signatures = ptxkit_ptx::signatures(ptx)?;
        loaded.names = signatures.iter().map(|signature| signature.name.clone()).collect();
        Ok((loaded, signatures))
    }

    fn connect_panic_slots(&mut self, table: PanicTable) -> Result<(), Error> {
        let slots = table.slots();
        let records = self.device.alloc(size_of::<Records>(), Home::Pinned)?;
        self.panics = Some(Arc::new((table, records)));
        let simulator = &mut self.device.lock().simulator;
        for (name, offset) in slots {
            if let Some((slot, bytes)) = simulator.global(&self.module, name) {
                check_slot(name, bytes).map_err(Error::Load)?;
                simulator.write(slot, &(records + offset).to_le_bytes())?;
            }
        }
        Ok(())
    }
}

/// A failed launch's error, which is its panic if that was the cause.
fn explain(
    simulator: &mut Simulator,
    panics: &Panics,
    error: ptxkit_sim::Error,
) -> Result<(), Error> {
    if let Some((table, address)) = panics.as_deref() {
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

impl Loaded for SimulatedModule {
    fn variable(&self, name: &str) -> Option<(u64, usize)> {
        self.device.lock().simulator.global(&self.module, name)
    }

    unsafe fn launch(
        &self,
        stream: Handle,
        kernel: usize,
        &launch: &LaunchShape,
        arguments: &[&[u8]],
    ) -> Result<(), Error> {
        let module = self.module.clone();
        let name = self.names[kernel].clone();
        let panics = self.panics.clone();
        let arguments: Vec<Vec<u8>> = arguments.iter().map(|bytes| bytes.to_vec()).collect();
        self.device.run(
            stream,
            Box::new(move |simulator, chain| {
                let arguments: Vec<&[u8]> = arguments.iter().map(Vec::as_slice).collect();
                let outcome = simulator.launch_after(chain, &module, &name, &launch, &arguments);
                print!("{}", simulator.take_output());
                outcome.map(drop).or_else(|error| explain(simulator, &panics, error))
            }),
        )
    }
}

impl Drop for SimulatedModule {
    fn drop(&mut self) {
        self.device.lock().simulator.unload(&self.module);
        if let Some((_, records)) = self.panics.as_deref() {
            self.device.free(*records, Home::Pinned);
        }
    }
}
