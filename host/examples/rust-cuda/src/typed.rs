//! Launches the ptxkit kernels with their types checked, on the context, stream and memory of `cust`.

use cust::prelude::{DeviceBuffer, Stream, StreamFlags};
use ptxkit_host::{Buffer, Device, Error, Kernels, Launch, Module, Tensor};
use typed_kernels::{BLOCKS, THREADS, block_sums, crop, rotate};

use crate::{Check, Result, compare, run_checks, values};

const KERNELS: Kernels = ptxkit_host::include_kernels!("typed-kernels");

const GRID: u32 = 2 * BLOCKS;
const RUN: usize = THREADS as usize;
const LEN: usize = GRID as usize * RUN;

struct Gpu {
    module: Module,
    values: Vec<u32>,
    input: Buffer<u32>,
}

fn collectives(Gpu { module, values, input }: &Gpu) -> Result {
    let mut sums = DeviceBuffer::from_slice(&[0_u32; GRID as usize])?;
    // SAFETY: the module holds this kernel, and nothing uses `sums` before the wait.
    unsafe { module.launch(block_sums, Launch::blocks(GRID), (input, &mut sums))? };
    module.device().synchronize()?;
    let sum = |run: &[u32]| run.iter().copied().fold(0, u32::wrapping_add);
    compare(&sums.as_host_vec()?, values.chunks(RUN).map(sum))
}

fn clusters(Gpu { module, values, input }: &Gpu) -> Result {
    let mut out = module.device().zeroed(LEN)?;
    // SAFETY: the module holds this kernel.
    unsafe { module.launch(rotate, Launch::blocks(GRID), (input, &mut out))? };
    let rings = values.chunks(BLOCKS as usize * RUN);
    compare(&out.to_vec()?, rings.flat_map(|ring| [&ring[RUN..], &ring[..RUN]].concat()))
}

fn tensor_maps(Gpu { module, values, input }: &Gpu) -> Result {
    let image = Tensor::new(input.as_view(), [LEN / 64, 64])?;
    let mut out = module.device().zeroed(RUN)?;
    // SAFETY: the module holds this kernel, and there is one block.
    unsafe { module.launch(crop, Launch::blocks(1), (&image, [5, 12], &mut out))? };
    compare(&out.to_vec()?, (0..RUN).map(|i| values[(5 + i / 32) * 64 + 12 + i % 32]))
}

/// The panic leaves the context unusable, so this runs last.
fn panics(Gpu { module, input, .. }: &Gpu) -> Result {
    let mut sums = module.device().zeroed(GRID as usize + 1)?;
    // SAFETY: the module holds this kernel. Its last block has no input.
    let launched =
        unsafe { module.launch(block_sums, Launch::blocks(GRID + 1), (input, &mut sums)) };
    match launched.and_then(|()| module.device().synchronize()) {
        Err(Error::Panic(panic)) if panic.file.ends_with("lib.rs") && panic.block[0] == GRID => {
            println!("        {panic}");
            Ok(())
        }
        other => Err(format!("the launch gave {other:?}").into()),
    }
}

pub fn check_all() -> Result<bool> {
    let context = cust::quick_init().map_err(|error| format!("there is no GPU: {error:?}"))?;
    let device = Device::from_cust(context, Stream::new(StreamFlags::DEFAULT, None)?)?;
    let values = values(LEN);
    let input = Buffer::from_cust(&device, DeviceBuffer::from_slice(&values)?)?;
    let gpu = Gpu { module: device.load(&KERNELS)?, values, input };

    let checks: &[Check<Gpu>] = &[
        ("block collectives", collectives),
        ("clusters", clusters),
        ("tensor maps", tensor_maps),
        ("a panic names its place", panics),
    ];
    Ok(run_checks(&gpu, checks))
}
