//! Loading on a card.

use std::collections::HashMap;
use std::ffi::{CStr, CString, c_void};
use std::sync::{Arc, Mutex, OnceLock};
use std::{env, ptr};

use ptxkit_ptx::panic::{PanicTable, Records, check_slot};
use ptxkit_ptx::{LaunchShape, Signature};

use super::kernel::Kernel;
use super::panic_slot::PanicSlot;
use super::{Gpu, status};
use crate::backend::{Backend, Handle, Home, Loaded, lock};
use crate::kernels::Embedded;
use crate::{Error, Resources};

// From `CUjit_option`.
const INFO_LOG: u32 = 3;
const INFO_LOG_BYTES: u32 = 4;
const ERROR_LOG: u32 = 5;
const ERROR_LOG_BYTES: u32 = 6;
const LOG_VERBOSE: u32 = 12;
const GENERATE_LINE_INFO: u32 = 13;

/// A profiler needs the source lines, which make the machine code larger and slower to load.
fn wants_lines() -> bool {
    env::var_os("PTXKIT_LINE_INFO").is_some_and(|value| value == "1")
}

/// One module of the driver's.
struct Image {
    module: Handle,
    /// By the name of the kernel.
    spills: HashMap<String, u32>,
}

struct Entry {
    signature: Signature,
    /// The stack that it asks for, where the driver cannot tell what it needs.
    stack_bytes: Option<usize>,
    /// The key of its image.
    part: usize,
    kernel: OnceLock<Kernel>,
}

pub struct GpuModule {
    gpu: Arc<Gpu>,
    entries: Vec<Entry>,
    images: Mutex<HashMap<usize, Image>>,
    /// Present if parts are compiled when they are first needed.
    lazy: Option<Embedded>,
    /// The names of the globals that lead to its panic records, each with the address to hold.
    panic_slots: Vec<(&'static str, u64)>,
    panic_records: Option<u64>,
}

fn c_string(text: &str) -> Result<CString, Error> {
    CString::new(text).map_err(|nul| {
        let at = nul.nul_position();
        Error::Load(format!("byte {at} is a NUL, and PTX is text; is this a cubin?"))
    })
}

impl GpuModule {
    pub fn load(
        gpu: Arc<Gpu>,
        ptx: &str,
        embedded: Option<Embedded>,
    ) -> Result<(Self, Vec<Signature>), Error> {
        let headers = embedded.map_or(ptx, |embedded| embedded.build.headers);
        c_string(headers)?;
        // The driver guesses the format from the first bytes, and would read a binary past its end.
        let signatures = ptxkit_ptx::signatures(headers)?;
        let stacks = ptxkit_ptx::stack::requests(headers);
        let entry = |signature: &Signature| Entry {
            stack_bytes: stacks.get(signature.name.as_str()).copied(),
            signature: signature.clone(),
            part: 0,
            kernel: OnceLock::new(),
        };
        let mut loaded = Self {
            gpu,
            entries: signatures.iter().map(entry).collect(),
            images: Mutex::default(),
            lazy: None,
            panic_slots: Vec::new(),
            panic_records: None,
        };
        if let Some(table) = PanicTable::of(headers) {
            let address = loaded.gpu.alloc(size_of::<Records>(), Home::Pinned)?;
            loaded.panic_slots =
                table.slots().into_iter().map(|(name, at)| (name, address + at)).collect();
            loaded.panic_records = Some(address);
            lock(&loaded.gpu.panic_slots).push(PanicSlot { table, address });
        }
        match embedded {
            Some(embedded) => loaded.load_embedded(embedded)?,
            None => {
                let image = loaded.compile(ptx)?;
                lock(&loaded.images).insert(0, image);
                // The driver loads a kernel when it is first asked for, and may then wait for other work.
                (0..signatures.len()).try_for_each(|index| loaded.kernel(index).map(drop))?;
            }
        }
        Ok((loaded, signatures))
    }

    fn load_embedded(&mut self, embedded: Embedded) -> Result<(), Error> {
        let build = embedded.build;
        if !build.cubin.is_empty() && !wants_lines() {
            let mut aligned = vec![0_u64; build.cubin.len().div_ceil(8)];
            bytemuck::cast_slice_mut(&mut aligned)[..build.cubin.len()]
                .copy_from_slice(build.cubin);
            let mut module = Handle::default();
            // SAFETY: ptxas wrote these bytes, and there are no options.
            let status = self.gpu.relaxed(|driver| unsafe {
                driver.cuModuleLoadDataEx(
                    &mut module,
                    aligned.as_ptr().cast(),
                    0,
                    ptr::null_mut(),
                    ptr::null_mut(),
                )
            });
            // It fails on a card of another family, and with a driver that is older than the assembler.
            if status == 0 {
                let names = self.entries.iter().map(|entry| entry.signature.name.clone());
                let spills =
                    names.zip(build.entries).filter_map(|(name, it)| Some((name, it.spill_bytes?)));
                let image = self.connect(Image { module, spills: spills.collect() })?;
                lock(&self.images).insert(0, image);
                return Ok(());
            }
        }
        self.entries
            .iter_mut()
            .zip(build.entries)
            .for_each(|(entry, built)| entry.part = built.part);
        self.lazy = Some(embedded);
        Ok(())
    }

    fn compile(&self, ptx: &str) -> Result<Image, Error> {
        // The driver does not take a last line without its end.
        let text = c_string(&format!("{ptx}\n"))?;
        let mut errors = vec![0_u8; 16 * 1024];
        let mut info = vec![0_u8; 16 * 1024 + 1024 * self.entries.len()];
        let number = ptr::without_provenance_mut::<c_void>;
        let (mut options, mut values): (Vec<u32>, Vec<*mut c_void>) = [
            (ERROR_LOG, errors.as_mut_ptr().cast()),
            (ERROR_LOG_BYTES, number(errors.len() - 1)),
            (INFO_LOG, info.as_mut_ptr().cast()),
            (INFO_LOG_BYTES, number(info.len() - 1)),
            (LOG_VERBOSE, number(1)),
            (GENERATE_LINE_INFO, number(wants_lines().into())),
        ]
        .into_iter()
        .unzip();
        let mut module = Handle::default();
        // SAFETY: the text ends with a NUL, and the options describe the logs.
        let status = self.gpu.relaxed(|driver| unsafe {
            let count = options.len() as u32;
            driver.cuModuleLoadDataEx(
                &mut module,
                text.as_ptr().cast(),
                count,
                options.as_mut_ptr(),
                values.as_mut_ptr(),
            )
        });
        let [errors, info] = [&errors, &info]
            .map(|log| CStr::from_bytes_until_nul(log).unwrap_or_default().to_string_lossy());
        self.gpu.check(status).map_err(|error| match error {
            Error::Driver(name) if status == status::UNSUPPORTED_PTX_VERSION => {
                let (major, minor) = self.gpu.driver.version;
                Error::Load(format!(
                    "{name}. The NVIDIA driver is for CUDA {major}.{minor}, and too old for these kernels: \
                     update it. The driver's log:\n{errors}"
                ))
            }
            Error::Driver(name) => Error::Load(format!("{name}. The driver's log:\n{errors}")),
            other => other,
        })?;
        let spills =
            ptxkit_ptx::spills(&info).into_iter().map(|(name, bytes)| (name.to_owned(), bytes));
        self.connect(Image { module, spills: spills.collect() })
    }

    fn global(&self, image: &Image, name: &str) -> Result<(u64, usize), Error> {
        let symbol = c_string(name)?;
        let (mut address, mut bytes) = (0, 0);
        // SAFETY: the module is loaded, and the pointers are to locals.
        self.gpu.call(|driver| unsafe {
            driver.cuModuleGetGlobal_v2(&mut address, &mut bytes, image.module, symbol.as_ptr())
        })?;
        Ok((address, bytes))
    }

    /// Tells a new image where its panics go, or else unloads it.
    fn connect(&self, image: Image) -> Result<Image, Error> {
        let connect_slot = |&(name, record): &(&str, u64)| {
            let (global, bytes) = self.global(&image, name)?;
            check_slot(name, bytes).map_err(Error::Load)?;
            self.gpu.write(global, &record.to_le_bytes())
        };
        self.panic_slots.iter().try_for_each(connect_slot).inspect_err(|_| self.unload(&image))?;
        Ok(image)
    }

    fn unload(&self, image: &Image) {
        // SAFETY: the module is loaded, and is unloaded once.
        let _ = self.gpu.call(|driver| unsafe { driver.cuModuleUnload(image.module) });
    }

    #[inline]
    fn kernel(&self, index: usize) -> Result<&Kernel, Error> {
        let entry = &self.entries[index];
        entry.kernel.get().map_or_else(|| self.load_kernel(entry), Ok)
    }

    #[cold]
    fn load_kernel<'a>(&self, entry: &'a Entry) -> Result<&'a Kernel, Error> {
        let mut images = lock(&self.images);
        if let Some(embedded) = self.lazy.filter(|_| !images.contains_key(&entry.part)) {
            images.insert(entry.part, self.compile(&embedded.part(entry.part))?);
        }
        let Image { module, spills } = &images[&entry.part];
        let name = c_string(&entry.signature.name)?;
        let mut function = Handle::default();
        // SAFETY: the module is loaded, and the pointer is to a local.
        self.gpu.call(|driver| unsafe {
            driver.cuModuleGetFunction(&mut function, *module, name.as_ptr())
        })?;
        let spill_bytes = spills.get(&entry.signature.name).copied();
        Ok(entry.kernel.get_or_init(|| {
            Kernel::new(function, entry.signature.clone(), entry.stack_bytes, spill_bytes)
        }))
    }
}

impl Loaded for GpuModule {
    fn variable(&self, name: &str) -> Option<(u64, usize)> {
        self.global(lock(&self.images).get(&0).filter(|_| self.lazy.is_none())?, name).ok()
    }

    fn prepare(&self, kernel: usize, launch: &LaunchShape) -> Result<(), Error> {
        self.kernel(kernel)?.prepare(&self.gpu, launch)
    }

    unsafe fn launch(
        &self,
        stream: Handle,
        kernel: usize,
        launch: &LaunchShape,
        arguments: &[&[u8]],
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { self.kernel(kernel)?.launch(&self.gpu, stream, launch, arguments) }
    }

    fn resources(&self, kernel: usize, launch: &LaunchShape) -> Result<Option<Resources>, Error> {
        self.kernel(kernel)?.resources(&self.gpu, launch).map(Some)
    }
}

impl Drop for GpuModule {
    fn drop(&mut self) {
        lock(&self.images).values().for_each(|image| self.unload(image));
        // A slot that holds a panic stays, so that later calls still report it.
        let is_spent = |slot: &mut PanicSlot| {
            Some(slot.address) == self.panic_records && slot.panic().is_none()
        };
        let slot = lock(&self.gpu.panic_slots).extract_if(.., is_spent).next();
        if let Some(PanicSlot { address, .. }) = slot {
            self.gpu.free(address, Home::Pinned);
        }
    }
}
