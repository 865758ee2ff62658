//! The streams and buffers of `cust` and `cudarc`.

use std::sync::Arc;

use anyhow::{Result, ensure};
use cudarc::driver::CudaContext;
use cust::memory::DeviceBuffer;
use cust::stream::StreamFlags;
use ptxkit_check_kernels::streams::slow_step;
use ptxkit_host::{Buffer, Device, Launch, Parameters, RawSlice, Stream};

use super::{LEN, queue_step, same_steps, words};
use crate::Rig;
use crate::check::checks;

checks![cust, cudarc, another_host_launches];

fn cust(rig: &Rig) -> Result<()> {
    let input = words(rig, LEN);
    let theirs = Arc::new(cust::stream::Stream::new(StreamFlags::DEFAULT, None)?);
    let stream = Stream::from_cust(&rig.device, theirs.clone())?;
    let mut first = Buffer::from_cust(&rig.device, DeviceBuffer::from_slice(&input)?)?;
    let mut second = DeviceBuffer::from_slice(&[0; LEN])?;
    let third = DeviceBuffer::from_slice(&[0; 2 * LEN])?;
    queue_step(rig, &stream, 1, &mut first, &mut second)?;
    queue_step(rig, &stream, 2, &mut second, &mut third.index(LEN..2 * LEN))?;
    drop(stream);
    theirs.synchronize()?;
    same_steps(&third.as_host_vec()?[LEN..], &input, &[1, 2])
}

/// Only cudarc's own events order its two streams here.
fn cudarc(rig: &Rig) -> Result<()> {
    let input = words(rig, LEN);
    let context = CudaContext::new(0)?;
    let [ours, theirs] = [context.new_stream()?, context.new_stream()?];
    // SAFETY: nothing captures the stream.
    let device = unsafe { Device::from_cudarc(&ours)? };
    let rig = &Rig::new(device.clone(), vec![rig.ptx(slow_step().name())?.to_owned()], &rig.arch);
    let mut first = theirs.clone_htod(&input)?;
    let mut second = theirs.alloc_zeros::<u32>(2 * LEN)?;

    let refused = queue_step(rig, &device.new_stream()?, 0, &mut first, &mut second);
    ensure!(refused.is_err_and(|error| error.to_string().contains("from_cudarc")));
    queue_step(rig, &device.main_stream(), 1, &mut first, &mut second.slice_mut(LEN..))?;
    // SAFETY: as above.
    let third = unsafe { Stream::from_cudarc(&device, &context.new_stream()?)? };
    queue_step(rig, &third, 2, &mut second.slice_mut(LEN..), &mut first)?;
    drop(second);
    same_steps(&theirs.clone_dtoh(&first)?, &input, &[1, 2])
}

fn another_host_launches(rig: &Rig) -> Result<()> {
    let input = words(rig, LEN);
    let [from, to] = [DeviceBuffer::from_slice(&input)?, DeviceBuffer::from_slice(&[0_u32; LEN])?];
    let items = |buffer: &DeviceBuffer<u32>| RawSlice::new(buffer.as_device_ptr().as_raw(), LEN);
    let parameters = Parameters::new(slow_step, (1, 7, items(&from), items(&to)))?;
    let name = slow_step().name();
    rig.module(name)?.check_raw(name, Launch::blocks(4), &Vec::from_iter(parameters.iter()))?;

    let module = cust::module::Module::from_ptx(rig.ptx(name)?, &[])?;
    let stream = cust::stream::Stream::new(StreamFlags::DEFAULT, None)?;
    // SAFETY: the grid has one dimension, and the buffers outlive the wait.
    unsafe { stream.launch(&module.get_function(name)?, 4, 256, 0, &parameters.pointers())? };
    stream.synchronize()?;
    same_steps(&to.as_host_vec()?, &input, &[7])
}
