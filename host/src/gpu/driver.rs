//! The NVIDIA driver, which is loaded when it is first needed.
//!
//! Statuses and enumerations are plain integers, since a newer driver may give values that no list here
//! would have.

#![allow(non_snake_case, clippy::too_many_arguments, reason = "these are the driver's functions")]

use std::ffi::{CStr, c_char, c_void};
use std::sync::OnceLock;

use libloading::Library;

use super::status::{self, Status};
use crate::Error;
use crate::backend::Handle;
use crate::driver::Card;

const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
/// CUDA 11.4, which came with r470, has all the functions that are not optional.
const OLDEST: (u32, u32) = (11, 4);

// From `CUdevice_attribute`.
pub const MULTIPROCESSORS: u32 = 16;
pub const THREADS_PER_MULTIPROCESSOR: u32 = 39;
const CAPABILITY_MAJOR: u32 = 75;
const CAPABILITY_MINOR: u32 = 76;
pub const MOST_SHARED_BYTES: u32 = 97;
pub const HAS_POOLS: u32 = 115;

/// `CUdevice`
pub type CardId = i32;

macro_rules! functions {
    ($(fn $name:ident($($parameter:ident: $ty:ty),*);)*) => {
        struct Functions {
            $($name: unsafe extern "system" fn($($ty),*) -> Status,)*
        }

        impl Functions {
            fn find(library: &Library) -> Result<Self, String> {
                // SAFETY: each has the type that the driver's documentation gives.
                unsafe { Ok(Self { $($name: symbol(library, stringify!($name))?,)* }) }
            }
        }

        impl Driver {$(
            /// # Safety
            /// As in the driver's documentation.
            #[inline]
            pub unsafe fn $name(&self, $($parameter: $ty),*) -> Status {
                // SAFETY: the caller's promise.
                unsafe { (self.functions.$name)($($parameter),*) }
            }
        )*}
    };
}

functions! {
    fn cuInit(flags: u32);
    fn cuGetErrorName(status: Status, text: *mut *const c_char);
    fn cuGetErrorString(status: Status, text: *mut *const c_char);
    fn cuDeviceGetCount(count: *mut i32);
    fn cuDeviceGet(card: *mut CardId, ordinal: i32);
    fn cuDeviceGetName(name: *mut c_char, room: i32, card: CardId);
    fn cuDeviceGetAttribute(value: *mut i32, attribute: u32, card: CardId);

    fn cuDevicePrimaryCtxRetain(context: *mut Handle, card: CardId);
    fn cuDevicePrimaryCtxRelease_v2(card: CardId);
    fn cuCtxGetCurrent(context: *mut Handle);
    fn cuCtxGetDevice(card: *mut CardId);
    fn cuCtxPushCurrent_v2(context: Handle);
    fn cuCtxPopCurrent_v2(context: *mut Handle);
    fn cuCtxGetLimit(value: *mut usize, limit: u32);
    fn cuCtxSetLimit(limit: u32, value: usize);

    fn cuMemAlloc_v2(address: *mut u64, bytes: usize);
    fn cuMemFree_v2(address: u64);
    fn cuMemHostAlloc(start: *mut *mut c_void, bytes: usize, flags: u32);
    fn cuMemFreeHost(start: *mut c_void);
    fn cuMemPoolCreate(pool: *mut Handle, properties: *const c_void);
    fn cuMemPoolSetAttribute(pool: Handle, attribute: u32, value: *mut c_void);
    fn cuMemPoolTrimTo(pool: Handle, kept_bytes: usize);
    fn cuMemPoolDestroy(pool: Handle);
    fn cuMemAllocFromPoolAsync(address: *mut u64, bytes: usize, pool: Handle, stream: Handle);
    fn cuMemFreeAsync(address: u64, stream: Handle);
    fn cuMemcpyAsync(to: u64, from: u64, bytes: usize, stream: Handle);
    fn cuMemsetD8Async(address: u64, byte: u8, len: usize, stream: Handle);

    fn cuStreamCreate(stream: *mut Handle, flags: u32);
    fn cuStreamDestroy_v2(stream: Handle);
    fn cuStreamGetCtx(stream: Handle, context: *mut Handle);
    fn cuStreamQuery(stream: Handle);
    fn cuStreamSynchronize(stream: Handle);
    fn cuStreamWaitEvent(stream: Handle, event: Handle, flags: u32);
    fn cuEventCreate(event: *mut Handle, flags: u32);
    fn cuEventDestroy_v2(event: Handle);
    fn cuEventRecord(event: Handle, stream: Handle);
    fn cuEventQuery(event: Handle);
    fn cuEventSynchronize(event: Handle);
    fn cuEventElapsedTime(milliseconds: *mut f32, start: Handle, end: Handle);

    fn cuThreadExchangeStreamCaptureMode(mode: *mut u32);
    fn cuStreamIsCapturing(stream: Handle, status: *mut u32);
    fn cuStreamBeginCapture_v2(stream: Handle, mode: u32);
    fn cuStreamEndCapture(stream: Handle, graph: *mut Handle);
    fn cuGraphDestroy(graph: Handle);
    fn cuGraphInstantiateWithFlags(executable: *mut Handle, graph: Handle, flags: u64);
    fn cuGraphExecUpdate(executable: Handle, graph: Handle, node: *mut Handle, result: *mut u32);
    fn cuGraphExecDestroy(executable: Handle);
    fn cuGraphLaunch(executable: Handle, stream: Handle);

    fn cuModuleLoadDataEx(module: *mut Handle, image: *const c_void, count: u32, options: *mut u32, values: *mut *mut c_void);
    fn cuModuleUnload(module: Handle);
    fn cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char);
    fn cuModuleGetGlobal_v2(address: *mut u64, bytes: *mut usize, module: Handle, name: *const c_char);
    fn cuFuncGetAttribute(value: *mut i32, attribute: u32, function: Handle);
    fn cuFuncSetAttribute(function: Handle, attribute: u32, value: i32);
    fn cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: *mut i32, function: Handle, threads: i32, dynamic_shared: usize);
    fn cuLaunchKernel(
        function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32,
        dynamic_shared: u32, stream: Handle, parameters: *mut *mut c_void, extra: *mut *mut c_void
    );
}

pub struct Driver {
    functions: Functions,
    pub version: (u32, u32),
    /// From CUDA 11.8.
    pub launch_extended: Option<super::kernel::LaunchKernelEx>,
    /// From CUDA 11.8.
    pub count_clusters: Option<super::kernel::MaxActiveClusters>,
    /// From CUDA 12.0.
    pub encode_tensor_map: Option<super::tensor_map::Encode>,
}

/// # Safety
/// `T` is the function's type, and the library is never unloaded.
unsafe fn symbol<T: Copy>(library: &Library, name: &str) -> Result<T, String> {
    // SAFETY: the caller's promise.
    let found = unsafe { library.get::<T>(name.as_bytes()) };
    found
        .map(|symbol| *symbol)
        .map_err(|_| format!("the NVIDIA driver has no `{name}`: install r470 or later"))
}

impl Driver {
    pub fn get() -> Result<&'static Self, Error> {
        static DRIVER: OnceLock<Result<Driver, String>> = OnceLock::new();
        DRIVER.get_or_init(Self::load).as_ref().map_err(|why| Error::NoGpu(why.clone()))
    }

    fn load() -> Result<Self, String> {
        // SAFETY: loading the driver has no effect until it is called.
        let library = unsafe { Library::new(LIBRARY) }
            .map_err(|why| format!("no NVIDIA driver is installed ({why})"))?;
        // The driver starts threads, so it must stay loaded.
        let library = Box::leak(Box::new(library));
        let mut number = 0;
        // SAFETY: that is the function's type, and the pointer is to a local.
        let status = unsafe {
            symbol::<unsafe extern "system" fn(*mut i32) -> Status>(library, "cuDriverGetVersion")?(
                &mut number,
            )
        };
        if status == status::STUB_LIBRARY {
            return Err(format!(
                "{LIBRARY} is only the toolkit's stub (CUDA_ERROR_STUB_LIBRARY): install the NVIDIA driver, \
                 or take the toolkit's `stubs` folder off the library path"
            ));
        }
        let version @ (major, minor) = (number as u32 / 1000, number as u32 % 1000 / 10);
        if version < OLDEST {
            return Err(format!(
                "the NVIDIA driver is too old: it is for CUDA {major}.{minor}, and ptxkit needs r470 \
                 (CUDA 11.4) or later"
            ));
        }
        // SAFETY: each has the type that the driver's documentation gives.
        let (launch_extended, count_clusters, encode_tensor_map) = unsafe {
            (
                symbol(library, "cuLaunchKernelEx").ok(),
                symbol(library, "cuOccupancyMaxActiveClusters").ok(),
                symbol(library, "cuTensorMapEncodeTiled").ok(),
            )
        };
        Ok(Self {
            functions: Functions::find(library)?,
            version,
            launch_extended,
            count_clusters,
            encode_tensor_map,
        })
    }

    /// Starts the driver.
    pub fn count_cards(&self) -> Result<u32, Error> {
        let mut count = 0;
        // SAFETY: the pointer is to a local.
        unsafe {
            self.at_start(self.cuInit(0))?;
            self.at_start(self.cuDeviceGetCount(&mut count))?;
        }
        self.at_start(if count == 0 { status::NO_DEVICE } else { 0 })?;
        Ok(count as u32)
    }

    pub fn card(&self, ordinal: u32) -> Result<CardId, Error> {
        let count = self.count_cards()?;
        if ordinal >= count {
            return Err(Error::NoGpu(format!(
                "there is no card {ordinal}: the driver finds {count}"
            )));
        }
        let mut card = 0;
        // SAFETY: the pointer is to a local.
        self.at_start(unsafe { self.cuDeviceGet(&mut card, ordinal as i32) })?;
        Ok(card)
    }

    pub fn attribute(&self, card: CardId, attribute: u32) -> Result<u32, Error> {
        let mut value = 0;
        // SAFETY: the pointer is to a local.
        self.at_start(unsafe { self.cuDeviceGetAttribute(&mut value, attribute, card) })?;
        Ok(value as u32)
    }

    pub fn describe(&self, card: CardId) -> Result<Card, Error> {
        let mut name = [0_u8; 256];
        // SAFETY: the array has room for that many bytes, and for a NUL after them.
        self.at_start(unsafe { self.cuDeviceGetName(name.as_mut_ptr().cast(), 255, card) })?;
        Ok(Card {
            name: CStr::from_bytes_until_nul(&name)
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            sm: 10 * self.attribute(card, CAPABILITY_MAJOR)?
                + self.attribute(card, CAPABILITY_MINOR)?,
        })
    }

    /// Runs driver calls with `context` current, and leaves the thread's own as it was.
    ///
    /// # Safety
    /// The context is alive.
    #[inline]
    pub unsafe fn within(&self, context: Handle, calls: impl FnOnce(&Self) -> Status) -> Status {
        let mut current = Handle::default();
        // SAFETY: the caller's promise; the pointers are to a local, and the push has its pop.
        unsafe {
            self.cuCtxGetCurrent(&mut current);
            if current == context {
                return calls(self);
            }
            match self.cuCtxPushCurrent_v2(context) {
                0 => {
                    let status = calls(self);
                    self.cuCtxPopCurrent_v2(&mut current);
                    status
                }
                failure => failure,
            }
        }
    }
}
