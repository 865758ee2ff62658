//! Loading on a card.

use std::collections::HashMap;
use std::ffi::{CStr, CString, c_void};
use std::ptr;
use std::sync::Arc;

use cust::sys::{self, CUjit_option, CUmodule};
use ptxkit_ptx::LaunchShape;
use ptxkit_ptx::panic::{PanicTable, check_slot};

use super::kernel::Kernel;
use super::panic_slot::PanicSlot;
use super::status::Status;
use super::{Gpu, within};
use crate::Error;
use crate::backend::Loaded;

unsafe extern "C" {
    // `cust` has it, but see `Status`.
    fn cuModuleLoadDataEx(
        module: *mut CUmodule,
        image: *const c_void,
        option_count: u32,
        options: *mut CUjit_option,
        values: *mut *mut c_void,
    ) -> Status;
}

pub struct GpuModule {
    gpu: Arc<Gpu>,
    module: CUmodule,
    kernels: HashMap<String, Kernel>,
    /// The device address of its slot in `gpu`, if it can panic.
    panic_slot: Option<u64>,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for GpuModule {}
// SAFETY: as above.
unsafe impl Sync for GpuModule {}

fn c_string(text: &str) -> Result<CString, Error> {
    CString::new(text).map_err(|nul| {
        let at = nul.nul_position();
        Error::Load(format!("byte {at} is a NUL, and PTX is text; is this a cubin?"))
    })
}

impl GpuModule {
    pub fn load(gpu: Arc<Gpu>, ptx: &str) -> Result<Self, Error> {
        // The driver does not take a last line without its end.
        let mut text = c_string(ptx)?.into_bytes();
        text.extend(b"\n\0");
        // The driver guesses the format from the first bytes, and would read a binary past its end.
        let signatures = ptxkit_ptx::signatures(ptx)?;
        let mut log = vec![0_u8; 16 * 1024];
        let mut options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len() - 1)];
        let mut module = ptr::null_mut();
        // SAFETY: the text ends with a NUL, and the options describe the log.
        let status = within(gpu.context, || unsafe {
            cuModuleLoadDataEx(
                &mut module,
                text.as_ptr().cast(),
                2,
                options.as_mut_ptr(),
                values.as_mut_ptr(),
            )
        })?;
        gpu.check(status).map_err(|error| match error {
            Error::Driver(status) => {
                let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
                Error::Load(format!("{status}. The driver's log:\n{log}"))
            }
            other => other,
        })?;
        let mut loaded = Self { gpu, module, kernels: HashMap::new(), panic_slot: None };
        let stacks = ptxkit_ptx::stack::requests(ptx);
        // The driver loads a kernel when it is first asked for, and may then wait for other work.
        for signature in signatures {
            let name = c_string(&signature.name)?;
            let mut function = ptr::null_mut();
            // SAFETY: the module is loaded, and the pointer is to a local.
            let find = || unsafe { sys::cuModuleGetFunction(&mut function, module, name.as_ptr()) };
            loaded.gpu.call(find)?;
            let stack_bytes = stacks.get(signature.name.as_str()).copied();
            loaded
                .kernels
                .insert(signature.name.clone(), Kernel::new(function, signature, stack_bytes));
        }
        if let Some(table) = PanicTable::of(ptx) {
            loaded.connect_panic_slot(table)?;
        }
        Ok(loaded)
    }

    fn connect_panic_slot(&mut self, table: PanicTable) -> Result<(), Error> {
        let gpu = &self.gpu;
        let slots = table.slots();
        let slot = within(gpu.context, || PanicSlot::new(table))??;
        let records = *self.panic_slot.insert(slot.device_address());
        gpu.panic_slots().push(slot);
        for (name, offset) in slots {
            let symbol = c_string(name)?;
            let record = records + offset;
            let mut global = 0;
            let mut bytes = 0;
            // SAFETY: the module is loaded, and the pointers are to locals.
            gpu.call(|| unsafe {
                sys::cuModuleGetGlobal_v2(&mut global, &mut bytes, self.module, symbol.as_ptr())
            })?;
            check_slot(name, bytes).map_err(Error::Load)?;
            // SAFETY: the two words are inside the global.
            unsafe {
                // Unlike a copy from the host, these do not wait for the stream.
                gpu.call(|| sys::cuMemsetD32Async(global, record as u32, 1, gpu.stream))?;
                gpu.call(|| {
                    sys::cuMemsetD32Async(global + 4, (record >> 32) as u32, 1, gpu.stream)
                })?;
            }
        }
        Ok(())
    }
}

impl Loaded for GpuModule {
    unsafe fn launch(
        &self,
        kernel: &str,
        launch: &LaunchShape,
        arguments: &[&[u8]],
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise, by which the module also has this kernel.
        unsafe { self.kernels[kernel].launch(&self.gpu, launch, arguments) }
    }
}

impl Drop for GpuModule {
    fn drop(&mut self) {
        // SAFETY: the module is loaded, and is unloaded once.
        let _ = self.gpu.call(|| unsafe { sys::cuModuleUnload(self.module) });
        // A slot that holds a panic stays, so that later calls still report it.
        let is_spent = |slot: &mut PanicSlot| {
            Some(slot.device_address()) == self.panic_slot && slot.panic().is_none()
        };
        let slot = self.gpu.panic_slots().extract_if(.., is_spent).next();
        if let Some(slot) = slot {
            // SAFETY: the module that used it is gone.
            let _ = self.gpu.call(|| unsafe { slot.free() });
        }
    }
}
