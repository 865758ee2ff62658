//! Launches the `cuda_std` kernels with plain `cust`.

use std::ffi::{c_int, c_void};

use cust::error::CudaError;
use cust::memory::DeviceCopy;
use cust::prelude::*;

use crate::{Check, Result, compare, run_checks, values};

static PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

const THREADS: usize = 128;
const BLOCKS: usize = 8;
const LEN: usize = BLOCKS * THREADS;

struct Gpu {
    module: Module,
    stream: Stream,
    values: Vec<u32>,
    input: DeviceBuffer<u32>,
}

/// Launches a kernel on the input, and gives the `$items` items of its output.
///
/// The caller answers for the kernel's `# Safety` section.
macro_rules! run {
    ($gpu:ident, $kernel:ident<<<$grid:tt, $block:tt, $shared:tt>>>($($rest:expr),*)
        -> [$item:ty; $items:expr]) => {{
        let stream = &$gpu.stream;
        let out = zeroed::<$item>($items)?;
        launch!($kernel<<<$grid as u32, $block as u32, $shared as u32, stream>>>(
            $gpu.input.as_device_ptr(), out.as_device_ptr(), $($rest),*
        ))?;
        stream.synchronize()?;
        out.as_host_vec()?
    }};
}

fn zeroed<T: DeviceCopy + Default>(len: usize) -> Result<DeviceBuffer<T>> {
    Ok(DeviceBuffer::from_slice(&vec![T::default(); len])?)
}

fn shuffles(gpu: &Gpu) -> Result {
    let kernel = gpu.module.get_function("warp_statistics")?;
    // SAFETY: both buffers have an item for each thread.
    let found = unsafe { run!(gpu, kernel<<<BLOCKS, THREADS, 0>>>(LEN) -> [[u64; 2]; LEN]) };
    let expected = (0..LEN).map(|i| {
        let first = i / 32 * 32;
        let largest = (first..first + 32).max_by_key(|&j| gpu.values[j]).unwrap_or(first);
        [largest as u64, gpu.values[first..=i].iter().copied().map(u64::from).sum()]
    });
    compare(&found, expected)
}

fn lanes(gpu: &Gpu) -> Result {
    let kernel = gpu.module.get_function("keep_odd")?;
    // SAFETY: both buffers have an item for each thread.
    let found = unsafe { run!(gpu, kernel<<<BLOCKS, THREADS, 0>>>(LEN) -> [u32; LEN]) };
    let expected = gpu.values.chunks(32).flat_map(|warp| {
        warp.iter().copied().filter(|value| value % 2 == 1).chain([0; 32]).take(32)
    });
    compare(&found, expected)
}

fn bit_fields(gpu: &Gpu) -> Result {
    let kernel = gpu.module.get_function("swap_red_and_blue")?;
    // SAFETY: both buffers have an item for each thread.
    let found = unsafe { run!(gpu, kernel<<<BLOCKS, THREADS, 0>>>(LEN) -> [u32; LEN]) };
    let swap = |pixel: &u32| (pixel & !0xf81f) | ((pixel >> 11) & 31) | ((pixel & 31) << 11);
    compare(&found, gpu.values.iter().map(swap))
}

fn block_barrier(gpu: &Gpu) -> Result {
    let kernel = gpu.module.get_function("reverse_blocks")?;
    // The input ends in the middle of a warp.
    let len = LEN - 45;
    let bytes = THREADS * size_of::<u32>();
    // SAFETY: both buffers have `len` items.
    let found = unsafe { run!(gpu, kernel<<<BLOCKS, THREADS, bytes>>>(len) -> [u32; len]) };
    compare(&found, gpu.values[..len].chunks(THREADS).flat_map(|run| run.iter().rev().copied()))
}

fn named_barriers(gpu: &Gpu) -> Result {
    let kernel = gpu.module.get_function("column_sums")?;
    // SAFETY: there is one block, and the output has 64 items.
    let found = unsafe { run!(gpu, kernel<<<1, THREADS, 0>>>(LEN) -> [u32; 64]) };
    compare(&found, (0..64).map(|column| wrapping_sum(&gpu.values[column..], 64)))
}

fn fences(gpu: &Gpu) -> Result {
    let kernel = gpu.module.get_function("relay")?;
    let flags = zeroed::<u32>(BLOCKS)?;
    let done = flags.as_device_ptr();
    // SAFETY: both buffers have an item for each thread, and each block has a zeroed flag.
    let found = unsafe { run!(gpu, kernel<<<BLOCKS, THREADS, 0>>>(LEN, done) -> [u32; LEN]) };
    compare(&found, (0..LEN).map(|i| wrapping_sum(&gpu.values[i % THREADS..=i], THREADS)))
}

fn wrapping_sum(values: &[u32], step: usize) -> u32 {
    values.iter().step_by(step).fold(0, |sum, &value| sum.wrapping_add(value))
}

fn discard(gpu: &Gpu) -> Result {
    let kernel = gpu.module.get_function("copy_and_discard")?;
    let (start, end) = (37_u32, 1001_u32);
    // SAFETY: there is one block, and both buffers have `LEN` items.
    let mut found = unsafe { run!(gpu, kernel<<<1, THREADS, 0>>>(LEN, start, end) -> [u32; LEN]) };
    // A line is 32 items, and only the whole lines of the range may have changed.
    let lines = start.next_multiple_of(32) as usize..end as usize / 32 * 32;
    found[lines.clone()].copy_from_slice(&gpu.values[lines]);
    compare(&found, gpu.values.iter().copied())
}

fn clusters(gpu: &Gpu) -> Result {
    let kernel = gpu.module.get_function("read_neighbour")?;
    set_cluster_shape(&kernel, [4, 1, 1])?;
    // SAFETY: both buffers have an item for each thread.
    let found = unsafe { run!(gpu, kernel<<<BLOCKS, THREADS, 0>>>(LEN) -> [[u32; 2]; LEN]) };
    let expected = (0..LEN).map(|i| {
        let (block, thread) = (i / THREADS, i % THREADS);
        let rank = (block + 1) % 4;
        [gpu.values[(block / 4 * 4 + rank) * THREADS + thread], rank as u32]
    });
    compare(&found, expected)
}

/// What stands in for a `Cluster<X, Y, Z>` parameter: every later launch has this cluster shape.
fn set_cluster_shape(kernel: &Function, shape: [c_int; 3]) -> Result {
    // `cust` links the driver, but has no wrapper for this.
    unsafe extern "C" {
        fn cuFuncSetAttribute(function: *mut c_void, attribute: c_int, value: c_int) -> c_int;
    }
    /// `CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH`, `_HEIGHT` and `_DEPTH`.
    const ATTRIBUTES: [c_int; 3] = [11, 12, 13];
    for (attribute, blocks) in ATTRIBUTES.into_iter().zip(shape) {
        // SAFETY: the function's module is loaded.
        let status = unsafe { cuFuncSetAttribute(kernel.to_raw().cast(), attribute, blocks) };
        if status != 0 {
            return Err(format!("the driver refused the cluster shape, with error {status}").into());
        }
    }
    Ok(())
}

/// The trap leaves the context unusable, so this runs last.
fn wrong_block_shape(gpu: &Gpu) -> Result {
    // An earlier fault must not pass for this one.
    gpu.stream.synchronize()?;
    let kernel = gpu.module.get_function("keep_odd")?;
    // SAFETY: both buffers have an item for each thread.
    let launch = || Ok(unsafe { run!(gpu, kernel<<<1, 64, 0>>>(LEN) -> [u32; LEN]) });
    let outcome: Result<_> = launch();
    match outcome {
        Ok(_) => Err("a block of 64 threads passed for `Block<128>`".into()),
        Err(error) if error.downcast_ref() == Some(&CudaError::LaunchFailed) => Ok(()),
        Err(error) => Err(error),
    }
}

pub fn check_all() -> Result<bool> {
    let _context = cust::quick_init().map_err(|error| format!("there is no GPU: {error:?}"))?;
    let module = Module::from_ptx(PTX, &[]).map_err(|error| {
        format!("the kernels did not load ({error:?}): they need compute capability 9.0")
    })?;
    let values = values(LEN);
    let input = DeviceBuffer::from_slice(&values)?;
    let gpu = Gpu { module, stream: Stream::new(StreamFlags::DEFAULT, None)?, values, input };

    let checks: &[Check<Gpu>] = &[
        ("shuffles", shuffles),
        ("lanes", lanes),
        ("bit fields", bit_fields),
        ("block barrier", block_barrier),
        ("named barriers", named_barriers),
        ("fences", fences),
        ("discard", discard),
        ("clusters", clusters),
        ("a wrong block shape traps", wrong_block_shape),
    ];
    Ok(run_checks(&gpu, checks))
}
