//! ptxkit-host as a guest in a program that uses plain `cust`. It needs a card.
//!
//! This is a program of its own, since other tests would wait for the stream that it blocks.

#![cfg(feature = "cust")]

use std::sync::mpsc;
use std::time::Duration;

use cust::context::ContextHandle;
use cust::context::legacy::{Context, ContextFlags, ContextStack, CurrentContext};
use cust::memory::{AsyncCopyDestination, DeviceBuffer};
use cust::stream::{Stream, StreamFlags};
use ptxkit::prelude::*;
use ptxkit_host::{Device, Launch, View, ViewMut};

#[kernel]
fn add(_: Block<4>, _input: &[u32], _amount: u32, _output: Global<[u32]>) {}

/// A plain copy would use the default stream, which waits for all the streams that `cust` makes.
fn contents(buffer: &DeviceBuffer<u32>, side_stream: &Stream) -> [u32; 4] {
    let mut items = [0; 4];
    // SAFETY: the copy has ended before the items are used.
    unsafe { buffer.async_copy_to(&mut items[..], side_stream) }.unwrap();
    side_stream.synchronize().unwrap();
    items
}

#[test]
fn it_uses_the_callers_context_stream_and_memory_and_waits_only_when_asked() {
    cust::init(cust::CudaFlags::empty()).unwrap();
    let card = cust::device::Device::get_device(0).unwrap();
    // Not the primary context, which `Device::gpu` would use.
    let context = Context::create_and_push(ContextFlags::SCHED_AUTO, card).unwrap();
    let [stream, side_stream] = [(); 2].map(|()| Stream::new(StreamFlags::DEFAULT, None).unwrap());
    let contents = |buffer: &DeviceBuffer<u32>| contents(buffer, &side_stream);
    let [input, sums, copy] =
        [[1_u32, 2, 3, 4], [0; 4], [0; 4]].map(|items| DeviceBuffer::from_slice(&items).unwrap());
    CurrentContext::synchronize().unwrap();

    // SAFETY: the stream is this context's, and both outlive the device.
    let device = unsafe { Device::from_current_context(stream.as_inner().cast()) }.unwrap();
    let module = device.load(include_str!("add.ptx")).unwrap();
    let address = |buffer: &DeviceBuffer<u32>| buffer.as_device_ptr().as_raw();
    // SAFETY: these are three buffers of four items, which outlive the work.
    let (input_view, mut sums_view, mut copy_view) = unsafe {
        (
            View::from_raw(&device, address(&input), 4),
            ViewMut::from_raw(&device, address(&sums), 4),
            ViewMut::from_raw(&device, address(&copy), 4),
        )
    };

    // The stream stands still until `true` is sent, or for 3 s if some call below waits for it.
    let (open, gate) = mpsc::channel();
    let hold = move || while gate.recv_timeout(Duration::from_secs(3)) == Ok(false) {};
    stream.add_callback(Box::new(hold)).unwrap();
    let launch = Launch::threads(4).dynamic_shared(64 << 10);
    let has_not_waited = |call: &str| assert!(open.send(false).is_ok(), "{call} waited");
    // SAFETY: as above.
    unsafe { module.launch(add, launch, (input_view, 10, sums_view.slice_mut(..))) }.unwrap();
    has_not_waited("launch");
    copy_view.copy_from(sums_view.as_view()).unwrap();
    has_not_waited("copy_from");
    copy_view.slice_mut(3..).fill_bytes(0xff).unwrap();
    has_not_waited("fill_bytes");
    let meanwhile = [contents(&sums), contents(&copy)];
    open.send(true).expect("the stream should still be held");
    assert_eq!(meanwhile, [[0; 4]; 2], "the work should be queued on the caller's stream");

    stream.synchronize().unwrap();
    assert_eq!([contents(&sums), contents(&copy)], [[11, 12, 13, 14], [11, 12, 13, u32::MAX]]);

    // It also works where no context is current, and leaves each thread's as it was.
    let elsewhere = std::thread::scope(|scope| scope.spawn(|| sums_view.as_view().to_vec()).join());
    assert_eq!(elsewhere.unwrap().unwrap(), [11, 12, 13, 14]);
    drop(module);
    drop(device);
    stream.synchronize().expect("the stream is still the caller's");
    assert_eq!(contents(&input), [1, 2, 3, 4]);
    drop((stream, side_stream, input, sums, copy));
    assert_eq!(ContextStack::pop().unwrap().get_inner(), context.get_inner());
    assert!(ContextStack::pop().is_err(), "no other context should have been left pushed");
}
