//! Host memory in which a kernel leaves its panic, since the GPU's cannot be read after a trap.

use std::ptr;

use cust::sys;
use ptxkit_ptx::panic::{PanicTable, Records};

use super::status::{self, Status};
use crate::{Error, Panic};

pub struct PanicSlot {
    table: PanicTable,
    record: *mut Records,
    device_address: u64,
}

impl PanicSlot {
    /// Allocates it in the current context.
    pub fn new(table: PanicTable) -> Result<Self, Error> {
        let mut host = ptr::null_mut();
        let mut device_address = 0;
        let size = size_of::<Records>();
        // SAFETY: the pointers are to locals, and the allocation has room for a record.
        unsafe {
            status::to_result(
                sys::cuMemHostAlloc(&mut host, size, sys::CU_MEMHOSTALLOC_DEVICEMAP) as Status,
            )?;
            host.cast::<u8>().write_bytes(0, size);
            status::to_result(
                sys::cuMemHostGetDevicePointer_v2(&mut device_address, host, 0) as Status
            )?;
        }
        Ok(Self { table, record: host.cast(), device_address })
    }

    pub fn device_address(&self) -> u64 {
        self.device_address
    }

    /// The panic that a kernel recorded, if any.
    pub fn panic(&self) -> Option<Panic> {
        // SAFETY: the record is allocated, and any bytes are valid in it.
        self.table.read(&unsafe { self.record.read_volatile() })
    }

    /// # Safety
    /// The context in which the slot was allocated must be current. No kernel that can write the
    /// slot may be running or be launched later, and the caller must not use the slot again.
    pub unsafe fn free(&self) -> sys::CUresult {
        // SAFETY: the caller's promise.
        unsafe { sys::cuMemFreeHost(self.record.cast()) }
    }
}
