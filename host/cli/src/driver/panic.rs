//! Gives the trap of a Rust panic the panic's own line and message.

use ptxkit_host::Panic;
use ptxkit_host::sim::{Error, Finding, FindingKind, ModuleId};
use ptxkit_ptx::panic::{PanicTable, Records, check_slot};

use super::call::Call;
use super::process::Handle;
use super::status::Done;

impl Call<'_> {
    /// Gives the module's panics a record. A program on ptxkit-host then puts its own in that place.
    pub fn connect_panics(&mut self, module: &ModuleId, table: &PanicTable) -> Done {
        let simulator = &mut self.process.simulator;
        let records = simulator.alloc(size_of::<Records>())?;
        simulator.fill(records, size_of::<Records>(), 0)?;
        for (name, offset) in table.slots() {
            if let Some((slot, _)) =
                simulator.global(module, name).filter(|it| check_slot(name, it.1).is_ok())
            {
                simulator.write(slot, &(records + offset).to_le_bytes())?;
            }
        }
        Ok(())
    }

    fn panic_in(&mut self, function: Handle) -> Option<Panic> {
        let module = &self.process.modules.0[&self.process.functions.0.get(&function)?.module];
        let table = module.panics.as_ref()?;
        let &(name, offset) = table.slots().first()?;
        let (slot, _) = self.process.simulator.global(&module.id, name)?;
        let (mut address, mut records) = ([0; 8], [0; size_of::<Records>()]);
        self.process.simulator.read(slot, &mut address, &|_| false).ok()?;
        let start = u64::from_le_bytes(address).wrapping_sub(offset);
        match self.process.is_on_device(start) {
            true => self.process.simulator.read(start, &mut records, &|_| false).ok()?,
            false => records.copy_from_slice(&self.client.list(start, size_of::<Records>()).ok()?),
        }
        table.read(&records)
    }

    pub fn explain_trap(&mut self, function: Handle, error: &mut Error) {
        if let Error::Findings(findings) = error
            && let Some(Finding { kind: FindingKind::Trap, message, sites, .. }) =
                findings.last_mut()
            && let Some(panic) = self.panic_in(function)
        {
            *message = format!("the kernel panicked: {}", panic.message);
            for site in sites {
                site.frames.truncate(1);
                for frame in &mut site.frames {
                    (frame.file, frame.line, frame.column, frame.is_library) =
                        (panic.file.clone(), panic.line, 0, false);
                }
            }
        }
    }
}
