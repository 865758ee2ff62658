use std::ptr;
use std::time::Duration;

use ptxkit_host::{Device, Error, Launch, Stream};

use crate::{expect, say};

/// Fills a buffer, launches a kernel that was built for `arch`, and drops both at once.
fn launch_and_drop(arch: &str) -> Result<(), Error> {
    let device = Device::gpu(0)?;
    device.set_time_limit(Some(Duration::ZERO));
    let module = device.load(&format!(".version 8.0\n.target {arch}\n.entry k() {{}}"))?;
    let buffer = device.zeroed::<u32>(1)?;
    // SAFETY: nothing runs.
    unsafe { module.launch_raw("k", Launch::blocks(1).block(1).dependent(), &[])? };
    drop(buffer);
    drop(module);
    say("end");
    Ok(())
}

#[test]
fn nothing_is_freed_under_queued_work() {
    let expected =
        "cuLaunchKernelEx cuStreamSynchronize cuMemFree_v2 cuStreamSynchronize cuModuleUnload end";
    expect(expected, &[], || launch_and_drop("sm_90a"));
}

#[test]
fn a_stuck_kernel_keeps_what_it_may_use() {
    expect("cuLaunchKernelEx end", &[("FAKE_cuStreamQuery", "600")], || launch_and_drop("sm_90"));
}

#[test]
fn only_a_build_that_can_wait_starts_early() {
    expect("cuLaunchKernel cuStreamSynchronize", &[], || launch_and_drop("sm_80"));
}

#[test]
fn a_buffer_outlives_the_work_of_a_stream_that_is_gone() {
    expect("dropped cuEventSynchronize cuStreamSynchronize cuMemFree_v2", &[], || {
        let device = Device::gpu(0)?;
        let mut buffer = device.alloc::<u8>(4)?;
        device.new_stream()?.fill_bytes(&mut buffer, 0)?;
        say("dropped");
        Ok(())
    });
}

#[test]
fn a_card_waits_where_an_event_is_missing_and_nowhere_else() {
    let expected = "write cuMemsetD8Async apart cuMemsetD8Async missing cuStreamWaitEvent cuMemcpyAsync \
                    reads cuMemcpyAsync given cuStreamWaitEvent cuMemsetD8Async end";
    expect(expected, &[], || {
        let device = Device::gpu(0)?;
        let [first, second] = [device.new_stream()?, device.new_stream()?];
        let mut items = device.alloc::<u8>(4)?;
        let [mut one, mut other] = [device.alloc(2)?, device.alloc(2)?];
        say("write");
        first.fill_bytes(items.slice_mut(..2), 0)?;
        say("apart");
        second.fill_bytes(items.slice_mut(2..), 0)?;
        say("missing");
        second.copy(&mut one, items.slice(1..3))?;
        say("reads");
        first.copy(&mut other, items.slice(..2))?;
        say("given");
        first.wait(&second.record()?)?;
        first.fill_bytes(&mut items, 0)?;
        say("end");
        Ok(())
    });
}

#[test]
fn the_host_waits_for_pinned_items_only_while_they_are_in_use() {
    let expected = "other read write cuEventSynchronize again end";
    expect(expected, &[], || {
        let device = Device::gpu(0)?;
        let mut pinned = device.pinned::<u8>(4)?;
        let mut buffer = device.alloc(2)?;
        device.main_stream().copy(&mut buffer, pinned.slice(..2))?;
        say("other");
        pinned.write(2..)?.fill(1);
        say("read");
        assert_eq!(*pinned.read(..)?, [0, 0, 1, 1]);
        say("write");
        pinned.write(1..)?.fill(2);
        say("again");
        pinned.write(..)?.fill(3);
        say("end");
        Ok(())
    });
}

#[test]
fn pooled_memory_is_freed_after_all_its_readers_and_the_host_does_not_wait() {
    expect("drop cuStreamWaitEvent cuMemFreeAsync end", &[], || {
        let device = Device::gpu(0)?;
        let [first, second] = [device.new_stream()?, device.new_stream()?];
        let [mut one, mut other] = [device.alloc::<u8>(2)?, device.alloc(2)?];
        let pooled = first.alloc(2)?;
        second.wait(&first.record()?)?;
        first.copy(&mut one, &pooled)?;
        second.copy(&mut other, &pooled)?;
        say("drop");
        drop(pooled);
        say("end");
        Ok(())
    });
}

#[test]
fn a_graph_keeps_its_buffers_and_is_made_anew_only_if_it_must_be() {
    let run = || {
        let device = Device::gpu(0)?;
        let mut graph =
            device.capture(|[stream]| stream.fill_bytes(&mut stream.alloc::<u8>(1)?, 0))?;
        say("kept");
        graph.update(|[_]| Ok(()))
    };
    let start = "cuMemsetD8Async cuGraphInstantiateWithFlags kept cuGraphExecUpdate";
    expect(&format!("{start} cuStreamSynchronize cuMemFree_v2"), &[], run);
    expect(
        &format!("{start} cuGraphInstantiateWithFlags"),
        &[("FAKE_cuGraphExecUpdate", "910")],
        run,
    );
}

/// Makes the stream `0xca9` one that another library captures.
fn set_capture(is_on: bool) {
    // SAFETY: the child has one thread at work.
    unsafe {
        if is_on {
            std::env::set_var("FAKE_capture", "")
        } else {
            std::env::remove_var("FAKE_capture")
        }
    }
}

fn lent(device: &Device) -> Result<Stream, Error> {
    // SAFETY: to the stand-in, that is a stream.
    unsafe { device.borrow_stream(ptr::without_provenance_mut(0xca9)) }
}

#[test]
fn another_librarys_capture_is_not_disturbed_and_orders_nothing() {
    let expected = "begin cuMemsetD8Async cuMemsetD8Async cuStreamSynchronize end cuStreamSynchronize read cuEventSynchronize";
    expect(expected, &[], || {
        let device = Device::gpu(0)?;
        let stream = lent(&device)?;
        let mut pinned = device.pinned::<u8>(1)?;
        let mut buffer = device.alloc(1)?;
        device.main_stream().copy(&mut pinned, &buffer)?;
        say("begin");
        set_capture(true);
        stream.fill_bytes(&mut buffer, 1)?;
        stream.fill_bytes(&mut stream.alloc::<u8>(1)?, 1)?;
        drop(lent(&device)?);
        set_capture(false);
        say("end");
        stream.synchronize()?;
        say("read");
        pinned.read(..)?;
        device.synchronize()
    });
    expect("belongs to another CUDA context", &[("FAKE_context", "2")], || {
        lent(&Device::gpu(0)?).map(drop)
    });
}

#[test]
fn memory_is_leaked_if_its_stream_cannot_be_waited_for() {
    expect("lost cuStreamSynchronize end cuStreamSynchronize cannot wait", &[], || {
        let device = Device::gpu(0)?;
        let stream = lent(&device)?;
        let mut pinned = device.pinned::<u8>(1)?;
        stream.fill_bytes(&mut pinned, 1)?;
        set_capture(true);
        drop(stream);
        set_capture(false);
        say("lost");
        drop(pinned);
        say("end");
        device.synchronize()
    });
}
