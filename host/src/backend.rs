//! What the simulator and a GPU have in common.

use std::time::Duration;

use ptxkit_ptx::LaunchShape;

use crate::Error;

/// Memory is named by device address. Only `read`, `write` and `synchronize` wait for kernels.
pub trait Backend: Send + Sync {
    fn name(&self) -> &str;

    /// The compute capability, such as 90.
    fn sm(&self) -> u32;

    fn multiprocessors(&self) -> u32;

    fn is_gpu(&self) -> bool;

    /// The address is aligned to 256 bytes and not null, even for 0 bytes.
    fn alloc(&self, bytes: usize) -> Result<u64, Error>;

    /// No queued work uses the memory.
    fn free(&self, address: u64);

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error>;

    fn fill(&self, address: u64, len: usize, byte: u8) -> Result<(), Error>;

    fn copy(&self, to: u64, from: u64, len: usize) -> Result<(), Error>;

    /// `is_data` tells the offsets that must be defined from padding.
    fn read(
        &self,
        address: u64,
        bytes: &mut [u8],
        is_data: &dyn Fn(usize) -> bool,
    ) -> Result<(), Error>;

    fn encode_tensor_map(&self, fields: &crate::tensor::Fields) -> Result<[u8; 128], Error>;

    fn load(self: std::sync::Arc<Self>, ptx: &str) -> Result<Box<dyn Loaded>, Error>;

    fn synchronize(&self) -> Result<(), Error>;

    fn reserve_stack(&self, _bytes: usize) -> Result<(), Error> {
        Ok(())
    }

    fn set_time_limit(&self, limit: Option<Duration>);

    /// Whether the last wait gave up at the time limit.
    fn is_overdue(&self) -> bool;
}

/// A module, which is unloaded when this is dropped. No queued work may use it then.
pub trait Loaded: Send + Sync {
    /// # Safety
    /// The module must have a kernel of this name, whose `Signature::check` has accepted `launch`
    /// and `arguments`. The safety conditions of `Module::launch` must hold.
    unsafe fn launch(
        &self,
        kernel: &str,
        launch: &LaunchShape,
        arguments: &[&[u8]],
    ) -> Result<(), Error>;
}
