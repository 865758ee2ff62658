//! Launching on a card.

use std::ffi::c_void;
use std::ptr;
use std::sync::OnceLock;

use ptxkit_ptx::{LaunchShape, Signature, volume};
use smallvec::SmallVec;

use super::status::Status;
use super::{Gpu, driver};
use crate::backend::{Backend, Handle};
use crate::{Error, Resources};

// From `CUfunction_attribute`.
const SHARED_SIZE_BYTES: u32 = 1;
const LOCAL_SIZE_BYTES: u32 = 3;
const REGISTERS: u32 = 4;
const MAX_DYNAMIC_SHARED_SIZE_BYTES: u32 = 8;
const NON_PORTABLE_CLUSTER_SIZE_ALLOWED: u32 = 14;
// From `CUlaunchAttributeID`.
const COOPERATIVE: u32 = 2;
const CLUSTER_DIMENSION: u32 = 4;
const PROGRAMMATIC_STREAM_SERIALIZATION: u32 = 6;

/// A larger cluster must be asked for, since not every card has room for it.
const PORTABLE_CLUSTER_BLOCKS: u32 = 8;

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
pub struct LaunchConfig {
    grid: [u32; 3],
    block: [u32; 3],
    dynamic_shared: u32,
    stream: Handle,
    attributes: *const Attribute,
    attribute_count: u32,
}

pub type LaunchKernelEx = unsafe extern "system" fn(
    *const LaunchConfig,
    Handle,
    *mut *mut c_void,
    *mut *mut c_void,
) -> Status;

pub type MaxActiveClusters =
    unsafe extern "system" fn(*mut i32, Handle, *const LaunchConfig) -> Status;

/// A kernel of a module, which outlives it.
pub struct Kernel {
    function: Handle,
    signature: Signature,
    /// The stack that it asks for, where the driver cannot tell what it needs.
    stack_bytes: Option<usize>,
    spill_bytes: Option<u32>,
    /// The most dynamic shared memory that it can have, once the driver has been told to allow that.
    dynamic_room: OnceLock<u32>,
}

impl Kernel {
    pub fn new(
        function: Handle,
        signature: Signature,
        stack_bytes: Option<usize>,
        spill_bytes: Option<u32>,
    ) -> Self {
        Self { function, signature, stack_bytes, spill_bytes, dynamic_room: OnceLock::new() }
    }

    fn get(&self, gpu: &Gpu, attribute: u32) -> Result<u32, Error> {
        let mut value = 0;
        // SAFETY: the module is loaded, and the pointer is to a local.
        gpu.call(|driver| unsafe {
            driver.cuFuncGetAttribute(&mut value, attribute, self.function)
        })?;
        Ok(value as u32)
    }

    fn set(&self, gpu: &Gpu, attribute: u32, value: u32) -> Result<(), Error> {
        // SAFETY: the module is loaded.
        gpu.call(|driver| unsafe {
            driver.cuFuncSetAttribute(self.function, attribute, value as i32)
        })
    }

    fn allow_dynamic_shared(&self, gpu: &Gpu, bytes: u32) -> Result<(), Error> {
        let room = match self.dynamic_room.get() {
            Some(&room) => room,
            None => {
                let room = gpu.max_shared.saturating_sub(self.get(gpu, SHARED_SIZE_BYTES)?);
                self.set(gpu, MAX_DYNAMIC_SHARED_SIZE_BYTES, room)?;
                *self.dynamic_room.get_or_init(|| room)
            }
        };
        if bytes > room {
            return Err(Error::Launch(format!(
                "`{}` can have {room} bytes of dynamic shared memory on {}, not {bytes}",
                self.signature.name,
                gpu.name()
            )));
        }
        Ok(())
    }

    /// Lifts the driver's default limits where this launch is above them.
    #[inline]
    pub fn prepare(&self, gpu: &Gpu, launch: &LaunchShape) -> Result<(), Error> {
        if let Some(bytes) = self.stack_bytes {
            gpu.reserve_stack(bytes)?;
        }
        if launch.dynamic_shared > 0 {
            self.allow_dynamic_shared(gpu, launch.dynamic_shared)?;
        }
        match launch.cluster.or(self.signature.cluster) {
            Some(_) if gpu.sm() < 90 => Err(Error::Launch(format!(
                "clusters need sm_90, and {} is sm_{}",
                gpu.name(),
                gpu.sm()
            ))),
            Some([x, y, z]) if x * y * z > PORTABLE_CLUSTER_BLOCKS => {
                self.set(gpu, NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1)
            }
            _ => Ok(()),
        }
    }

    /// # Safety
    /// As for `Loaded::launch`.
    #[inline]
    pub unsafe fn launch(
        &self,
        gpu: &Gpu,
        stream: Handle,
        launch: &LaunchShape,
        arguments: &[&[u8]],
    ) -> Result<(), Error> {
        let &LaunchShape { grid, block, cluster, dynamic_shared, cooperative, dependent, .. } =
            launch;
        let mut pointers = SmallVec::<[*mut c_void; 24]>::new();
        pointers.extend(arguments.iter().map(|bytes| bytes.as_ptr().cast_mut().cast()));
        let function = self.function;
        let parameters = pointers.as_mut_ptr();
        let extra = ptr::null_mut();

        let launched = if cluster.is_none() && !cooperative && !dependent {
            let [gx, gy, gz] = grid;
            let [bx, by, bz] = block;
            // SAFETY: the arguments have the parameters' sizes; the rest is the caller's promise.
            gpu.enqueue(|driver| unsafe {
                driver.cuLaunchKernel(
                    function,
                    gx,
                    gy,
                    gz,
                    bx,
                    by,
                    bz,
                    dynamic_shared,
                    stream,
                    parameters,
                    extra,
                )
            })
        } else {
            let too_old = || {
                Error::Launch(
                    "this kind of launch needs a driver for CUDA 11.8 (r520) or later".to_owned(),
                )
            };
            let launcher = gpu.driver.launch_extended.ok_or_else(too_old)?;
            let mut attributes = SmallVec::<[Attribute; 3]>::new();
            attributes.extend(cluster.map(|shape| Attribute::new(CLUSTER_DIMENSION, shape)));
            attributes.extend(cooperative.then(|| Attribute::new(COOPERATIVE, [1, 0, 0])));
            attributes.extend(
                dependent.then(|| Attribute::new(PROGRAMMATIC_STREAM_SERIALIZATION, [1, 0, 0])),
            );
            let attribute_count = attributes.len() as u32;
            let attributes = attributes.as_ptr();
            let config =
                LaunchConfig { grid, block, dynamic_shared, stream, attributes, attribute_count };
            // SAFETY: as above.
            gpu.enqueue(|_| unsafe { launcher(&config, function, parameters, extra) })
        };
        launched.map_err(|error| match error {
            Error::Driver(status) => {
                Error::Launch(format!("the driver refuses `{}`: {status}", self.signature.name))
            }
            other => other,
        })
    }

    fn resident_clusters(&self, gpu: &Gpu, launch: &LaunchShape) -> Result<Option<u32>, Error> {
        let &LaunchShape { grid, block, dynamic_shared, .. } = launch;
        let cluster = launch.cluster.or(self.signature.cluster);
        let Some((cluster, count)) = cluster.zip(gpu.driver.count_clusters) else {
            return Ok(None);
        };
        let attributes = &Attribute::new(CLUSTER_DIMENSION, cluster);
        let stream = Handle::default();
        let config =
            LaunchConfig { grid, block, dynamic_shared, stream, attributes, attribute_count: 1 };
        let mut clusters = 0;
        // SAFETY: the module is loaded, and the pointers are to locals.
        gpu.call(|_| unsafe { count(&mut clusters, self.function, &config) })?;
        Ok(Some(clusters as u32))
    }

    pub fn resources(&self, gpu: &Gpu, launch: &LaunchShape) -> Result<Resources, Error> {
        let threads = volume(launch.block) as u32;
        let mut blocks = 0;
        // SAFETY: the module is loaded, and the pointer is to a local.
        gpu.call(|driver| unsafe {
            let bytes = launch.dynamic_shared as usize;
            driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &mut blocks,
                self.function,
                threads as i32,
                bytes,
            )
        })?;
        let resident_blocks = blocks as u32;
        let most_warps = gpu.driver.attribute(gpu.id, driver::THREADS_PER_MULTIPROCESSOR)? / 32;
        let local_bytes = self.get(gpu, LOCAL_SIZE_BYTES)?;
        Ok(Resources {
            registers: self.get(gpu, REGISTERS)?,
            local_bytes,
            spill_bytes: self.spill_bytes.or((local_bytes == 0).then_some(0)),
            shared_bytes: self.get(gpu, SHARED_SIZE_BYTES)? + launch.dynamic_shared,
            resident_blocks,
            occupancy: (resident_blocks * threads.div_ceil(32)) as f32 / most_warps as f32,
            resident_clusters: self.resident_clusters(gpu, launch)?,
        })
    }
}
