//! Host memory in which a kernel leaves its panic, since the GPU's cannot be read after a trap.

use std::ptr;

use ptxkit_ptx::panic::{PanicTable, Records};

use crate::Panic;

pub struct PanicSlot {
    pub table: PanicTable,
    /// Of pinned `Records`, which are freed only after the slot is dropped.
    pub address: u64,
}

impl PanicSlot {
    /// The panic that a kernel recorded, if any.
    pub fn panic(&self) -> Option<Panic> {
        let records = ptr::with_exposed_provenance::<Records>(self.address as usize);
        // SAFETY: the records are allocated, and any bytes are valid in them.
        self.table.read(&unsafe { records.read_volatile() })
    }
}
