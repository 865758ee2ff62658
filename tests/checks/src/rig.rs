use std::cell::OnceCell;
use std::collections::HashMap;

use fastrand::Rng;
use ptxkit::launch::Kernel;
use ptxkit::mem::Plain;
use ptxkit::safe::SafeKernel;
use ptxkit_host::{Arguments, Buffer, Device, Error, Launch, Module};
use ptxkit_ptx::safe;

/// One PTX module's kernels, which are loaded when first needed.
#[derive(Debug)]
struct Kernels {
    ptx: String,
    module: OnceCell<Module>,
}

/// A device, and the check kernels for it.
#[derive(Debug)]
pub struct Rig {
    pub(crate) device: Device,
    kernels: Vec<Kernels>,
    /// Which of those holds each kernel.
    holders: HashMap<String, usize>,
    /// The architecture that the kernels were built for, such as `sm_80`.
    pub(crate) arch: String,
    /// Changes the delays of the checks under load.
    pub(crate) seed: u64,
}

impl Rig {
    /// Takes the PTX of each module of kernels, built for `arch`.
    pub fn new(device: Device, texts: Vec<String>, arch: &str) -> Self {
        let mut holders = HashMap::new();
        for (index, ptx) in texts.iter().enumerate() {
            let headers = ptx.split(".entry ").skip(1).filter_map(|rest| rest.split_once('('));
            for (name, _) in headers {
                let earlier = holders.insert(name.to_owned(), index);
                assert!(earlier.is_none(), "two modules have a kernel `{name}`: rename one");
            }
        }
        let kernels =
            texts.into_iter().map(|ptx| Kernels { ptx, module: OnceCell::new() }).collect();
        Self { device, kernels, holders, arch: arch.to_owned(), seed: 0 }
    }

    fn holder(&self, kernel: &str) -> Result<&Kernels, Error> {
        self.holders.get(kernel).map(|&index| &self.kernels[index]).ok_or_else(|| {
            Error::Launch(format!(
                "no PTX for {} has `{kernel}`: make the bundle with no filter",
                self.arch
            ))
        })
    }

    /// The PTX that holds the kernel with this name.
    pub(crate) fn ptx(&self, kernel: &str) -> Result<&str, Error> {
        Ok(&self.holder(kernel)?.ptx)
    }

    pub(crate) fn is_by_rust_cuda(&self) -> bool {
        self.kernels.iter().any(|it| it.ptx.trim_end().ends_with(safe::BY_RUST_CUDA))
    }

    /// The module of the kernel with this name, with the comments that Rust-CUDA's would have.
    pub(crate) fn as_if_by_rust_cuda(&self, kernel: &str) -> Result<Module, Error> {
        let ptx = self.ptx(kernel)?.replace(safe::MARKER, "// ") + safe::BY_RUST_CUDA;
        // SAFETY: only comments differ from what the build step made.
        unsafe { self.device.load_trusted(&ptx) }
    }

    /// The module that holds the kernel with this name.
    pub(crate) fn module(&self, kernel: &str) -> Result<&Module, Error> {
        let Kernels { ptx, module } = self.holder(kernel)?;
        if let Some(loaded) = module.get() {
            return Ok(loaded);
        }
        // SAFETY: the build step made it.
        let loaded = unsafe { self.device.load_trusted(ptx) }?;
        // SAFETY: every other run of the checks proves the same kernels with stock rustc.
        unsafe { loaded.assume_proved() };
        Ok(module.get_or_init(|| loaded))
    }

    /// Whether the build has the instructions of an architecture, such as `90` or `90a`.
    pub(crate) fn has(&self, sm: &str) -> bool {
        let number = |name: &str| {
            name.trim_matches(|letter: char| !letter.is_ascii_digit()).parse::<u32>().ok()
        };
        if sm.ends_with('a') { self.arch.ends_with(sm) } else { number(&self.arch) >= number(sm) }
    }

    /// Runs a check kernel to its end.
    pub(crate) fn launch<P>(
        &self,
        kernel: impl FnOnce() -> Kernel<P>,
        launch: Launch,
        arguments: impl Arguments<P>,
    ) -> Result<(), Error> {
        let kernel = kernel();
        let module = self.module(kernel.name())?;
        // SAFETY: the module holds the check kernels. The simulator runs each launch in this crate,
        // and so tests that it keeps the promises.
        unsafe { module.launch(|| kernel, launch, arguments) }?;
        self.device.synchronize()
    }

    /// Runs a safe kernel that has an `Out` to its end.
    pub(crate) fn run<P>(
        &self,
        kernel: fn() -> SafeKernel<P>,
        arguments: impl Arguments<P>,
    ) -> Result<(), Error> {
        self.module(kernel().name())?.run(kernel, arguments)?;
        self.device.synchronize()
    }

    /// The same for one that has none.
    pub(crate) fn run_blocks<P>(
        &self,
        kernel: fn() -> SafeKernel<P>,
        blocks: usize,
        arguments: impl Arguments<P>,
    ) -> Result<(), Error> {
        self.module(kernel().name())?.run_blocks(kernel, blocks as u32, arguments)?;
        self.device.synchronize()
    }

    /// On a card, the memory is `cust`'s.
    fn alloc<T: Plain>(&self, len: usize) -> Result<Buffer<T>, Error> {
        #[cfg(feature = "gpu")]
        if self.device.is_gpu() {
            // SAFETY: nothing reads the bytes through `cust`.
            let bytes =
                unsafe { cust::memory::DeviceBuffer::<u8>::uninitialized(len * size_of::<T>()) }
                    .map_err(|error| {
                        Error::Memory(format!("`cust` cannot allocate {len} items: {error:?}"))
                    })?;
            // SAFETY: the driver aligns its allocations to 256 bytes, and the buffer owns this one.
            return Ok(unsafe {
                Buffer::from_raw(&self.device, bytes.as_device_ptr().as_raw(), len, bytes)
            });
        }
        self.device.alloc(len)
    }

    pub(crate) fn upload<T: Plain>(&self, items: &[T]) -> Result<Buffer<T>, Error> {
        let mut buffer = self.alloc(items.len())?;
        buffer.as_view_mut().copy_from_host(items)?;
        Ok(buffer)
    }

    fn filled<T: Plain>(&self, len: usize, byte: u8) -> Result<Buffer<T>, Error> {
        let mut buffer = self.alloc(len)?;
        buffer.as_view_mut().fill_bytes(byte)?;
        Ok(buffer)
    }

    pub(crate) fn zeroed<T: Plain>(&self, len: usize) -> Result<Buffer<T>, Error> {
        self.filled(len, 0)
    }

    /// A buffer for results. No model expects its bytes, so a missing write shows.
    pub(crate) fn output<T: Plain>(&self, len: usize) -> Result<Buffer<T>, Error> {
        self.filled(len, 0xa5)
    }

    /// Under `ptxkit run`, even a GPU is.
    pub(crate) fn is_simulated(&self) -> bool {
        self.device.name().contains("simulator")
    }

    /// The first size on a card, and the second on the simulator.
    pub(crate) fn scaled<T>(&self, on_gpu: T, on_simulator: T) -> T {
        if self.is_simulated() { on_simulator } else { on_gpu }
    }

    /// The same numbers on every run.
    pub(crate) fn rng(&self) -> Rng {
        Rng::with_seed(0x7074_786b)
    }
}
