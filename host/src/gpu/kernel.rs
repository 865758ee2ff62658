//! Launching on a card.

use std::ffi::c_void;
use std::ptr;

use cust::sys::{self, CUfunction, CUfunction_attribute, CUstream};
use ptxkit_ptx::{LaunchShape, Signature};

use super::status::Status;
use super::{Gpu, within};
use crate::Error;
use crate::backend::Backend;

// From `CUfunction_attribute`.
const MAX_DYNAMIC_SHARED_SIZE_BYTES: u32 = 8;
const NON_PORTABLE_CLUSTER_SIZE_ALLOWED: u32 = 14;
// From `CUlaunchAttributeID`.
const COOPERATIVE: u32 = 2;
const CLUSTER_DIMENSION: u32 = 4;
const PROGRAMMATIC_STREAM_SERIALIZATION: u32 = 6;

/// A larger cluster must be asked for, since not every card has room for it.
const PORTABLE_CLUSTER_BLOCKS: u32 = 8;

unsafe extern "C" {
    // `cust` has both, but without the newer attributes and statuses.
    fn cuFuncSetAttribute(function: CUfunction, attribute: u32, value: i32) -> Status;

    fn cuLaunchKernel(
        function: CUfunction,
        grid_x: u32,
        grid_y: u32,
        grid_z: u32,
        block_x: u32,
        block_y: u32,
        block_z: u32,
        dynamic_shared: u32,
        stream: CUstream,
        parameters: *mut *mut c_void,
        extra: *mut *mut c_void,
    ) -> Status;
}

/// `CUlaunchAttribute`, with a value of up to three words.
#[repr(C, align(8))]
struct Attribute {
    id: u32,
    before_value: u32,
    value: [u32; 3],
    rest_of_value: [u8; 52],
}

impl Attribute {
    fn new(id: u32, value: [u32; 3]) -> Self {
        Self { id, before_value: 0, value, rest_of_value: [0; 52] }
    }
}

/// `CUlaunchConfig`.
#[repr(C)]
struct LaunchConfig {
    grid: [u32; 3],
    block: [u32; 3],
    dynamic_shared: u32,
    stream: CUstream,
    attributes: *const Attribute,
    attribute_count: u32,
}

type LaunchKernelEx = unsafe extern "C" fn(
    *const LaunchConfig,
    CUfunction,
    *mut *mut c_void,
    *mut *mut c_void,
) -> Status;

/// `cuLaunchKernelEx`, looked up when needed so that older drivers can still start the program.
fn extended_launcher(gpu: &Gpu) -> Result<LaunchKernelEx, Error> {
    let name = c"cuLaunchKernelEx";
    let mut pointer = ptr::null_mut();
    // SAFETY: the function has had this type since CUDA 11.8.
    unsafe {
        gpu.call(|| sys::cuGetProcAddress(name.as_ptr(), &mut pointer, 11080, 0))?;
        std::mem::transmute::<*mut c_void, Option<LaunchKernelEx>>(pointer)
            .ok_or_else(|| Error::Driver("it has no cuLaunchKernelEx: update it".to_owned()))
    }
}

/// A kernel of a module, which outlives it.
pub struct Kernel {
    function: CUfunction,
    signature: Signature,
    /// The stack that it asks for, where the driver cannot tell what it needs.
    stack_bytes: Option<usize>,
}

impl Kernel {
    pub fn new(function: CUfunction, signature: Signature, stack_bytes: Option<usize>) -> Self {
        Self { function, signature, stack_bytes }
    }

    fn set(&self, gpu: &Gpu, attribute: u32, value: u32) -> Result<(), Error> {
        // SAFETY: the module is loaded.
        let set = || unsafe { cuFuncSetAttribute(self.function, attribute, value as i32) };
        gpu.check(within(gpu.context, set)?)
    }

    fn allow_dynamic_shared(&self, gpu: &Gpu, bytes: u32) -> Result<(), Error> {
        let attribute = CUfunction_attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES;
        let mut fixed = 0;
        // SAFETY: the module is loaded, and the pointer is to a local.
        gpu.call(|| unsafe { sys::cuFuncGetAttribute(&mut fixed, attribute, self.function) })?;
        let room = gpu.max_shared.saturating_sub(fixed as u32);
        if bytes > room {
            return Err(Error::Launch(format!(
                "`{}` can have {room} bytes of dynamic shared memory on {}, not {bytes}",
                self.signature.name, gpu.name
            )));
        }
        self.set(gpu, MAX_DYNAMIC_SHARED_SIZE_BYTES, room)
    }

    /// Lifts the driver's default limits where this launch is above them.
    fn prepare(&self, gpu: &Gpu, launch: &LaunchShape) -> Result<(), Error> {
        if let Some(bytes) = self.stack_bytes {
            gpu.reserve_stack(bytes)?;
        }
        if launch.dynamic_shared > 0 {
            self.allow_dynamic_shared(gpu, launch.dynamic_shared)?;
        }
        match launch.cluster.or(self.signature.cluster) {
            Some(_) if gpu.sm < 90 => {
                let Gpu { name, sm, .. } = gpu;
                Err(Error::Launch(format!("clusters need sm_90, and {name} is sm_{sm}")))
            }
            Some([x, y, z]) if x * y * z > PORTABLE_CLUSTER_BLOCKS => {
                self.set(gpu, NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1)
            }
            _ => Ok(()),
        }
    }

    /// # Safety
    /// As for `Loaded::launch`.
    pub unsafe fn launch(
        &self,
        gpu: &Gpu,
        launch: &LaunchShape,
        arguments: &[&[u8]],
    ) -> Result<(), Error> {
        self.prepare(gpu, launch)?;
        let &LaunchShape { grid, block, cluster, dynamic_shared, cooperative, .. } = launch;
        let mut pointers: Vec<*mut c_void> =
            arguments.iter().map(|bytes| bytes.as_ptr().cast_mut().cast()).collect();
        let function = self.function;
        let parameters = pointers.as_mut_ptr();
        let stream = gpu.stream;
        let attributes = [
            cluster.map(|shape| Attribute::new(CLUSTER_DIMENSION, shape)),
            cooperative.then(|| Attribute::new(COOPERATIVE, [1, 0, 0])),
            launch.dependent.then(|| Attribute::new(PROGRAMMATIC_STREAM_SERIALIZATION, [1, 0, 0])),
        ];
        let attributes: Vec<Attribute> = attributes.into_iter().flatten().collect();

        let status = if attributes.is_empty() {
            let [gx, gy, gz] = grid;
            let [bx, by, bz] = block;
            let bytes = dynamic_shared;
            let extra = ptr::null_mut();
            // SAFETY: the arguments have the parameters' sizes; the rest is the caller's promise.
            within(gpu.context, || unsafe {
                cuLaunchKernel(function, gx, gy, gz, bx, by, bz, bytes, stream, parameters, extra)
            })?
        } else {
            let launcher = extended_launcher(gpu)?;
            let attribute_count = attributes.len() as u32;
            let attributes = attributes.as_ptr();
            let config =
                LaunchConfig { grid, block, dynamic_shared, stream, attributes, attribute_count };
            // SAFETY: as above.
            within(gpu.context, || unsafe {
                launcher(&config, function, parameters, ptr::null_mut())
            })?
        };
        gpu.check(status).map_err(|error| match error {
            Error::Driver(status) => {
                Error::Launch(format!("the driver refuses `{}`: {status}", self.signature.name))
            }
            other => other,
        })
    }
}
