//! Streams, events, and the capture of graphs.

use super::call::{Call, Functions};
use super::process::{Capture, Event, Graph, Handle, LEGACY_STREAM, Stream, Work};
use super::status::*;

pub const FUNCTIONS: Functions = &[
    ("cuStreamCreate", |call| create(call, 0)),
    ("cuStreamCreateWithPriority", |call| create(call, (call.words[2] as i32).clamp(-5, 0))),
    ("cuStreamDestroy cuStreamDestroy_v2", |call| {
        let stream = call
            .process
            .streams
            .remove(Some(call.words[0]).filter(|&it| it != LEGACY_STREAM).unwrap_or(0))?;
        if stream.is_blocking() {
            let clock = call.process.order.clock(stream.lane).clone();
            call.process.order.follow(call.process.streams.get(LEGACY_STREAM)?.lane, &clock);
        }
        call.process.spare_lanes.extend(stream.side_lanes.into_iter().chain([stream.lane]));
        Ok(())
    }),
    ("cuStreamSynchronize cuStreamQuery", |call| {
        call.stream(call.words[0]).and_then(|it| call.synchronize(it))
    }),
    ("cuStreamGetFlags", |call| describe(call, |it| it.flags)),
    ("cuStreamGetPriority", |call| describe(call, |it| it.priority)),
    ("cuStreamGetDevice", |call| describe(call, |_| 0_u32)),
    ("cuStreamGetId", |call| {
        call.stream(call.words[0]).and_then(|it| call.client.put(call.words[1], it))
    }),
    ("cuStreamGetCtx cuStreamGetCtx_v2", |call| {
        let context = match named(call)?.context {
            0 => call.context()?,
            context => context,
        };
        call.client.put(call.words[1], context)?;
        if call.symbol.form.ends_with("_v2") {
            call.client.offer(call.words[2], 0_u64)
        } else {
            Ok(())
        }
    }),
    // It only advises a card.
    ("cuStreamSetAttribute", |call| named(call).map(drop)),
    ("cuLaunchHostFunc", |call| queue_callback(call, [call.words[1], call.words[2], 0, 0])),
    ("cuStreamAddCallback", |call| {
        queue_callback(call, [call.words[1], call.words[0], 0, call.words[2]])
    }),
    ("cuStreamWaitEvent", wait),
    ("cuEventCreate", |call| {
        call.context()?;
        let event = call.process.new_handle();
        call.process
            .events
            .0
            .insert(event, Event { flags: call.words[1] as u32, ..Event::default() });
        call.answer(event)
    }),
    ("cuEventDestroy cuEventDestroy_v2", |call| {
        call.process.events.remove(call.words[0]).map(drop)
    }),
    ("cuEventRecord cuEventRecordWithFlags", record),
    ("cuEventSynchronize cuEventQuery", |call| {
        let Event { recorded, capture, .. } = call.process.events.get(call.words[0])?;
        if capture.is_some() {
            return refuse(CAPTURED_EVENT, "the event was last recorded during a capture");
        }
        recorded.clone().into_iter().for_each(|(clock, _)| call.process.finish(&clock));
        call.require_health()
    }),
    ("cuEventElapsedTime cuEventElapsedTime_v2", |call| {
        const UNTIMED: u32 = 2;
        let [start, end] = [1, 2].map(|index| {
            let event = call.process.events.get(call.words[index])?;
            let steps = event
                .recorded
                .as_ref()
                .filter(|_| event.flags & UNTIMED == 0)
                .map(|it| it.1 as f64);
            steps.map_or(refuse(INVALID_HANDLE, "an event has not been recorded with its time"), Ok)
        });
        call.answer(((end? - start?) / 1e6) as f32)
    }),
    ("cuStreamBeginCapture cuStreamBeginCapture_v2", begin_capture),
    ("cuStreamEndCapture", end_capture),
    (
        "cuStreamIsCapturing cuStreamGetCaptureInfo cuStreamGetCaptureInfo_v2 cuStreamGetCaptureInfo_v3",
        describe_capture,
    ),
    ("cuThreadExchangeStreamCaptureMode", |call| {
        let new = call.client.get(call.words[0])?;
        let old = std::mem::replace(&mut call.thread().capture_mode, new);
        call.answer(old)
    }),
];

fn create(call: &mut Call, priority: i32) -> Done {
    let stream = call.add_stream(call.words[1] as u32, priority)?;
    call.answer(stream)
}

/// The first argument.
fn named<'a>(call: &'a mut Call) -> Done<&'a mut Stream> {
    let stream = call.stream(call.words[0])?;
    call.process.streams.get(stream)
}

fn describe<T: bytemuck::NoUninit>(call: &mut Call, property: fn(&Stream) -> T) -> Done {
    let value = property(named(call)?);
    call.client.put(call.words[1], value)
}

fn queue_callback(call: &mut Call, words: [u64; 4]) -> Done {
    let stream = call.stream(call.words[0])?;
    if words[0] == 0 {
        Err(INVALID_VALUE.into())
    } else {
        call.submit(stream, Work::Callback(words))
    }
}

fn record(call: &mut Call) -> Done {
    let stream = call.stream(call.words[1])?;
    let capture = call.process.streams.get(stream)?.capture.clone();
    let lane = capture.is_none().then(|| call.enter(stream)).transpose()?;
    let recorded =
        lane.map(|lane| (call.process.order.clock(lane).clone(), call.process.simulator.steps()));
    let event = call.process.events.get(call.words[0])?;
    (event.recorded, event.capture) = (recorded, capture);
    Ok(())
}

fn wait(call: &mut Call) -> Done {
    let stream = call.stream(call.words[0])?;
    let process = &mut *call.process;
    let (event, stream) = (process.events.get(call.words[1])?, process.streams.get(stream)?);
    let is_open = |capture: &&Capture| {
        process.graphs.0.get(&capture.graph).is_some_and(|it| it.origin.is_some())
    };
    match (event.capture.as_ref().filter(is_open), &mut stream.capture, &event.recorded) {
        (Some(theirs), Some(ours), _) if theirs.graph != ours.graph => {
            return refuse(STREAM_CAPTURE_MERGE, "the event belongs to another capture");
        }
        (Some(theirs), Some(ours), _) => {
            ours.tips.extend(&theirs.tips);
            ours.tips.sort_unstable();
            ours.tips.dedup();
        }
        (Some(theirs), ours, _) => *ours = Some(theirs.clone()),
        (None, Some(_), Some(_)) => {
            return refuse(
                STREAM_CAPTURE_ISOLATION,
                "a captured stream cannot wait for work outside its capture",
            );
        }
        (None, None, Some((clock, _))) => process.order.follow(stream.lane, clock),
        (None, _, None) => {}
    }
    Ok(())
}

fn begin_capture(call: &mut Call) -> Done {
    let (stream, graph) = (call.stream(call.words[0])?, call.process.new_handle());
    match &mut call.process.streams.get(stream)?.capture {
        _ if stream == LEGACY_STREAM => {
            return refuse(STREAM_CAPTURE_UNSUPPORTED, "the default stream cannot be captured");
        }
        Some(_) => return refuse(ILLEGAL_STATE, "the stream is already being captured"),
        capture => *capture = Some(Capture { graph, tips: Vec::new() }),
    }
    call.process.graphs.0.insert(graph, Graph { origin: Some(stream), ..Graph::default() });
    Ok(())
}

fn end_capture(call: &mut Call) -> Done {
    let stream = call.stream(call.words[0])?;
    let process = &mut *call.process;
    let Capture { graph: handle, mut tips } =
        process.streams.get(stream)?.capture.clone().ok_or(ILLEGAL_STATE)?;
    let graph = process.graphs.get(handle)?;
    if graph.origin.take_if(|origin| *origin == stream).is_none() {
        return refuse(STREAM_CAPTURE_UNMATCHED, "another stream began this capture");
    }
    process
        .streams
        .0
        .values_mut()
        .for_each(|it| drop(it.capture.take_if(|capture| capture.graph == handle)));
    let mut is_joined = vec![false; graph.nodes.len()];
    while let Some(node) = tips.pop() {
        if !std::mem::replace(&mut is_joined[node], true) {
            tips.extend(&graph.nodes[node].after);
        }
    }
    let outcome: Done<Handle> = match graph.is_invalidated {
        true => Err(STREAM_CAPTURE_INVALIDATED.into()),
        false if is_joined.contains(&false) => {
            refuse(STREAM_CAPTURE_UNJOINED, "the stream has not waited for all the captured work")
        }
        false => Ok(handle),
    };
    call.client.offer(call.words[1], *outcome.as_ref().unwrap_or(&0)).and(outcome.map(drop))
}

fn describe_capture(call: &mut Call) -> Done {
    let capture = named(call)?.capture.clone();
    let graph = capture.as_ref().map(|it| call.process.graphs.get(it.graph)).transpose()?;
    call.client.put(call.words[1], graph.map_or(0, |graph| 1 + u32::from(graph.is_invalidated)))?;
    let (Some(capture), Some((_, version))) = (capture, call.symbol.form.split_once("Info")) else {
        return Ok(());
    };
    call.client.offer(call.words[2], capture.graph)?;
    if !version.is_empty() {
        call.client.offer(call.words[3], capture.graph)?;
        if call.words[4] != 0 {
            return refuse(
                NOT_SUPPORTED,
                "the simulator does not list the last nodes of a capture",
            );
        }
        call.client.offer(call.words[if version == "_v2" { 5 } else { 6 }], capture.tips.len())?;
    }
    Ok(())
}
