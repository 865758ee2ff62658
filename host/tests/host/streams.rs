//! What is refused, and what the simulator reports. The group `streams` of the checks has the rest.

use ptxkit::prelude::*;
use ptxkit_host::sim::{FindingKind, Settings};
use ptxkit_host::{Device, Error, Launch, Stream};

use crate::refusal;

#[kernel]
fn add(_: Block<4>, _input: &[u32], _amount: u32, _output: Global<[u32]>) {}

#[kernel]
fn shape(_: Block, _output: Global<[Atomic<u32, Gpu>; 2]>) {}

fn two_streams() -> Result<(Device, Stream, Stream), Error> {
    let device = Device::simulator(Settings::default());
    let streams = (device.new_stream()?, device.new_stream()?);
    Ok((device, streams.0, streams.1))
}

#[track_caller]
fn assert_race(outcome: Result<(), Error>) {
    let error = outcome.expect_err("it should be reported");
    assert_eq!(
        error.findings().first().map(|it| it.kind),
        Some(FindingKind::StreamRace),
        "{error}"
    );
}

#[test]
fn a_report_names_both_calls() -> Result<(), Error> {
    let (device, first, second) = two_streams()?;
    let module = device.load(include_str!("../add.ptx"))?;
    let mut input = device.alloc::<u32>(4)?;
    let mut output = device.alloc(4)?;
    let line = line!();
    first.fill_bytes(input.slice_mut(3..), 0)?;
    // SAFETY: it is refused.
    let outcome =
        unsafe { second.launch(&module, add, Launch::blocks(1), (&input, 1, &mut output)) };
    let error = outcome.unwrap_err();
    let lines = error.findings()[0].sites.iter().map(|site| site.user_frame().unwrap().line);
    assert_eq!(Vec::from_iter(lines), [line + 4, line + 1]);
    let text = error.to_string();
    for part in
        ["offset 12 of a 16-byte", "a kernel on stream 2 reads it", "a fill on stream 1 writes it"]
    {
        assert!(text.contains(part), "{text}");
    }
    Ok(())
}

#[test]
fn any_wait_of_the_host_orders_streams() -> Result<(), Error> {
    type Wait = fn(&Stream) -> Result<(), Error>;
    let waits: [Wait; 4] = [
        Stream::synchronize,
        |stream| stream.device().synchronize(),
        |stream| stream.record()?.synchronize(),
        |stream| stream.record()?.is_done().map(drop),
    ];
    for wait in waits {
        let (device, first, second) = two_streams()?;
        let mut buffer = device.alloc::<u8>(1)?;
        first.fill_bytes(&mut buffer, 1)?;
        wait(&first)?;
        second.fill_bytes(&mut buffer, 2)?;
        assert_race(first.fill_bytes(&mut buffer, 3));
        assert_eq!(buffer.to_vec()?, [2]);
    }
    Ok(())
}

#[test]
fn an_event_covers_only_the_work_before_it_and_outlives_its_stream() -> Result<(), Error> {
    let (device, first, second) = two_streams()?;
    let mut buffer = device.alloc::<u8>(2)?;
    first.fill_bytes(buffer.slice_mut(..1), 1)?;
    let event = first.record()?;
    first.fill_bytes(buffer.slice_mut(1..), 1)?;
    drop(first);
    assert_race(device.new_stream()?.fill_bytes(&mut buffer, 2));
    second.wait(&event)?;
    second.fill_bytes(buffer.slice_mut(..1), 2)?;
    assert_race(second.fill_bytes(buffer.slice_mut(1..), 2));
    Ok(())
}

#[test]
fn a_new_stream_follows_the_main_one_and_an_allocation_is_work() -> Result<(), Error> {
    let (device, first, _) = two_streams()?;
    let mut zeros = device.zeroed::<u8>(1)?;
    assert_race(first.fill_bytes(&mut zeros, 1));
    device.new_stream()?.fill_bytes(&mut zeros, 1)?;
    assert_race(first.alloc::<u8>(1)?.as_view_mut().fill_bytes(0));
    Ok(())
}

#[test]
fn raw_addresses_are_followed_and_atomics_may_meet() -> Result<(), Error> {
    let (device, first, second) = two_streams()?;
    let module = device.load(include_str!("../add.ptx"))?;
    let mut most = device.upload(&[[0_u32; 2]])?;
    let items = device.upload(&[0_u32; 12])?;
    let add_to = |stream: &Stream, start: u64| {
        let [from, len, to] =
            [items.address(), 4, items.address() + 4 * start].map(u64::to_le_bytes);
        // SAFETY: both ranges are in the buffer, and only the simulator runs this.
        unsafe {
            stream.launch_raw(&module, "add", Launch::blocks(1), &[&from, &len, &[0; 4], &to, &len])
        }
    };
    for stream in [&first, &second] {
        // SAFETY: the kernel makes only atomic updates.
        unsafe { stream.launch(&module, shape, Launch::blocks(1).block(1), (&mut most,))? };
    }
    add_to(&first, 4)?;
    add_to(&second, 8)?;
    assert_race(add_to(&second, 7));
    Ok(())
}

#[test]
fn with_checks_off_nothing_is_reported() -> Result<(), Error> {
    let device = Device::simulator(Settings::default().checks(false));
    let stream = device.new_stream()?;
    stream.fill_bytes(&mut device.zeroed::<u8>(1)?, 1)
}

#[test]
fn a_graph_is_one_piece_of_work_that_follows_its_own_last_replay() -> Result<(), Error> {
    let (device, first, second) = two_streams()?;
    let mut buffer = device.alloc::<u8>(2)?;
    let graph = device.capture(|[stream]| stream.fill_bytes(buffer.slice_mut(1..), 1))?;
    // SAFETY: nothing has borrowed the buffer.
    unsafe { graph.replay(&first).and_then(|()| graph.replay(&second))? };
    first.fill_bytes(buffer.slice_mut(..1), 0)?;
    assert_race(first.fill_bytes(&mut buffer, 0));
    Ok(())
}

#[test]
fn a_capture_refuses_what_would_be_missing_from_its_graph() -> Result<(), Error> {
    let device = Device::new()?;
    let outside = device.main_stream().record()?;
    let mut buffer = device.upload(&[0_u8])?;
    let mut graph = device.capture(|[stream]| stream.fill_bytes(&mut buffer, 1))?;
    let mut escaped = None;
    let text = refusal(graph.update(|[stream]| {
        let inside = stream.record()?;
        assert!(refusal(stream.synchronize()).contains("outside `Device::capture`"));
        assert!(refusal(stream.wait(&outside)).contains("into or out of a capture"));
        assert!(refusal(inside.synchronize()).contains("into or out of a capture"));
        escaped = Some(stream.clone());
        stream.fill_bytes(&mut buffer, 2)?;
        buffer.as_view_mut().fill_bytes(3)
    }));
    assert!(text.contains("a fill inside `Device::capture` would run now"), "{text}");
    assert!(refusal(escaped.unwrap().fill_bytes(&mut buffer, 4)).contains("has ended"));

    let panics = || device.capture(|[_, _]| panic!("on purpose")).map(drop);
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(panics)).is_err());
    // SAFETY: nothing has borrowed the buffer.
    unsafe { graph.replay(&device.main_stream())? };
    assert_eq!(buffer.to_vec()?, [1], "the failed update should have changed nothing");
    Ok(())
}

#[test]
fn nothing_passes_between_devices() -> Result<(), Error> {
    let (device, stream, _) = two_streams()?;
    let other = Device::new()?;
    let module = other.load(include_str!("../add.ptx"))?;
    let graph = other.capture(|[_]| Ok(()))?;
    // SAFETY: each is refused.
    let outcomes = unsafe {
        [
            stream.fill_bytes(&mut other.alloc::<u8>(1)?, 0),
            stream.copy(&mut other.alloc::<u8>(1)?, &other.pinned(1)?),
            stream.wait(&other.main_stream().record()?),
            stream.launch_raw(&module, "shape", Launch::blocks(1).block(1), &[&[0; 8]]),
            graph.replay(&stream),
        ]
    };
    outcomes.into_iter().for_each(|outcome| assert!(refusal(outcome).contains("another `Device`")));
    assert!(refusal(stream.record()?.since(&stream.record()?)).contains("record_timed"));
    assert!(
        refusal(stream.copy(&mut device.alloc::<u8>(1)?, &device.pinned(2)?))
            .contains("2 items over 1")
    );
    Ok(())
}

#[test]
fn threads_share_a_device() -> Result<(), Error> {
    let device = Device::new()?;
    let work = |byte: u8| {
        let mut pinned = device.pinned::<u8>(100)?;
        for _ in 0..50 {
            let stream = device.new_stream()?;
            let mut buffer = stream.alloc(100)?;
            pinned.write(..)?.fill(0);
            stream.fill_bytes(&mut buffer, byte)?;
            stream.copy(&mut pinned, &buffer)?;
            drop((buffer, stream));
            assert_eq!(*pinned.read(..)?, [byte; 100]);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads = [1, 2, 3, 4].map(|byte| scope.spawn(move || work(byte)));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}
