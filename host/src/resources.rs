//! What a kernel takes of a card.

use std::fmt;

/// What a launch takes of a card, as [`Module::resources`](crate::Module::resources) gives it.
///
/// ```
/// use ptxkit_host::{Device, Launch};
///
/// let device = Device::new()?;
/// let module = device.load(".version 7.0\n.target sm_80\n.entry idle() .reqntid 128 { ret; }")?;
/// match module.resources("idle", Launch::blocks(1))? {
///     Some(resources) => println!("{resources}"),
///     None => assert!(!device.is_gpu()),
/// }
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Resources {
    /// The registers of each thread.
    pub registers: u32,
    /// The local memory of each thread: its stack, with the registers that it spills.
    pub local_bytes: u32,
    /// The bytes that the kernel's code stores to spill registers. This is unknown if the driver took the
    /// kernel from its cache of compiled PTX, which `CUDA_CACHE_DISABLE=1` turns off.
    pub spill_bytes: Option<u32>,
    /// The shared memory of each block, static and dynamic.
    pub shared_bytes: u32,
    /// The blocks that one multiprocessor can run at once.
    pub resident_blocks: u32,
    /// The share of a multiprocessor's warps that those blocks fill, from 0 to 1.
    pub occupancy: f32,
    /// The clusters that the whole card can run at once, if the launch has clusters. A cluster's multiprocessors
    /// are neighbours, so large ones leave some idle.
    pub resident_clusters: Option<u32>,
}

impl fmt::Display for Resources {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { registers, local_bytes, shared_bytes, resident_blocks, .. } = self;
        let spills = self
            .spill_bytes
            .map_or("unknown spills".to_owned(), |it| format!("{it} bytes of spills"));
        write!(
            formatter,
            "{registers} registers, {local_bytes} bytes of local memory, {spills}, {shared_bytes} bytes of \
             shared memory, {resident_blocks} blocks on each multiprocessor ({:.0}% occupancy)",
            100.0 * self.occupancy
        )
    }
}
