//! Runs work as soon as it is queued, which is one of the orders that its streams allow, and finds the
//! conflicts that another order would have.

use std::sync::Arc;

use ptxkit_host::sim::Chain;
use ptxkit_ptx::order::Access;
use ptxkit_ptx::{LaunchShape, Usage, volume};

use super::call::Call;
use super::process::{Graph, Handle, LEGACY_STREAM, Node, Rows, Stream, Work};
use super::protocol;
use super::status::*;
use crate::names;

/// The most bytes that move at a time.
const PIECE: u64 = 16 << 20;

impl Call<'_> {
    /// The stream that a handle means on this thread.
    pub fn stream(&mut self, handle: Handle) -> Done<Handle> {
        const PER_THREAD: Handle = 2;
        if handle > PER_THREAD {
            self.require_health()?;
            return self.process.streams.get(handle).map(|_| handle);
        }
        self.context()?;
        let is_legacy = handle == LEGACY_STREAM || handle == 0 && self.symbol.suffix.is_empty();
        match self.thread().default_stream {
            _ if is_legacy => Ok(LEGACY_STREAM),
            Some(own) => Ok(own),
            None => {
                let own = self.add_stream(0, 0)?;
                Ok(*self.thread().default_stream.insert(own))
            }
        }
    }

    pub fn add_stream(&mut self, flags: u32, priority: i32) -> Done<Handle> {
        let (context, lane, handle) =
            (self.context()?, self.process.new_lane(), self.process.new_handle());
        self.process
            .streams
            .0
            .insert(handle, Stream { lane, flags, priority, context, ..Stream::default() });
        Ok(handle)
    }

    /// Makes the stream's next work come after what it has to wait for unasked, and gives its lane.
    pub fn enter(&mut self, handle: Handle) -> Done<usize> {
        let process = &mut *self.process;
        let stream = process.streams.get(handle)?;
        let (lane, is_blocking) = (stream.lane, stream.is_blocking());
        let is_awaited = |&(&other, stream): &(&Handle, &Stream)| {
            is_blocking
                && stream.is_blocking()
                && (handle == LEGACY_STREAM) != (other == LEGACY_STREAM)
        };
        for (_, other) in process.streams.0.iter().filter(is_awaited) {
            if other.capture.is_some() {
                return refuse(
                    STREAM_CAPTURE_IMPLICIT,
                    "the default stream would wait for one that is being captured",
                );
            }
            let clock = process.order.clock(other.lane).clone();
            process.order.follow(lane, &clock);
        }
        Ok(lane)
    }

    pub fn synchronize(&mut self, stream: Handle) -> Done {
        if let Some(capture) = &self.process.streams.get(stream)?.capture {
            self.process.graphs.get(capture.graph)?.is_invalidated = true;
            return refuse(STREAM_CAPTURE_UNSUPPORTED, "the stream is being captured");
        }
        let lane = self.enter(stream)?;
        self.process.finish(&self.process.order.clock(lane).clone());
        self.require_health()
    }

    pub fn add_node(
        &mut self,
        graph: Handle,
        work: Work,
        after: Vec<usize>,
    ) -> Done<(Handle, usize)> {
        let handle = self.process.new_handle();
        let nodes = &mut self.process.graphs.get(graph)?.nodes;
        nodes.push(Node { handle, work, after });
        self.process.nodes.0.insert(handle, (graph, nodes.len() - 1));
        Ok((handle, nodes.len() - 1))
    }

    pub fn submit(&mut self, stream: Handle, work: Work) -> Done {
        let Some(mut capture) = self.process.streams.get(stream)?.capture.clone() else {
            let lane = self.enter(stream)?;
            return self.run(stream, lane, &work, 0).map(drop);
        };
        capture.tips = vec![self.add_node(capture.graph, work, capture.tips)?.1];
        self.process.streams.get(stream)?.capture = Some(capture);
        Ok(())
    }

    /// Queues what counts as a write, but moves no bytes.
    pub fn submit_claim(&mut self, stream: Handle, address: u64, bytes: u64) -> Done {
        if self.process.streams.get(stream)?.capture.is_some() {
            return self.submit(stream, Work::Nothing);
        }
        let lane = self.enter(stream)?;
        self.account(lane, 0, &[Access::new(address, bytes as usize, Usage::Write)]);
        Ok(())
    }

    /// A graph may take the stream's side lanes from `spare` on. This gives the first that is still free.
    fn run(&mut self, stream: Handle, lane: usize, work: &Work, spare: usize) -> Done<usize> {
        if !matches!(work, Work::Launch { .. }) {
            self.process.chains[lane] = Chain::default();
        }
        let mut accesses = Vec::new();
        match work {
            _ if self.process.fault.is_some() => {}
            Work::Nothing => {}
            Work::Launch { function, shape, arguments } => {
                return self.launch(lane, *function, shape, arguments).map(|()| spare);
            }
            Work::Copy { to, from, extents } => {
                self.for_pieces(*extents, |call, row, offset, len| {
                    let [to, from] = [to, from].map(|side| side.row(row).wrapping_add(offset));
                    accesses.extend([
                        Access::new(from, len, Usage::Read),
                        Access::new(to, len, Usage::Write),
                    ]);
                    call.copy(to, from, len)
                })?
            }
            Work::Fill { to, pattern, extents } => {
                self.fill(to, pattern, *extents, &mut accesses)?
            }
            Work::Callback(words) => {
                // The program may tell its other threads that the stream has come this far.
                self.process.finish(&self.process.order.clock(lane).clone());
                self.client.ask(&[&[protocol::CALL], &words[..]].concat())?;
            }
            Work::Graph(graph) => return self.run_graph(stream, lane, graph, spare),
        }
        accesses.retain(|access| self.process.simulator.extent(access.addresses.start).is_some());
        self.account(lane, 0, &accesses);
        Ok(spare)
    }

    /// `act` gets the row, the offset in it and the length of each piece.
    fn for_pieces(
        &mut self,
        [width, height, depth]: [u64; 3],
        mut act: impl FnMut(&mut Self, [u64; 2], u64, usize) -> Done,
    ) -> Done {
        let rows = (0..if width == 0 || height == 0 { 0 } else { depth })
            .flat_map(|z| (0..height).map(move |y| [y, z]));
        let mut pieces = rows
            .flat_map(|row| (0..width).step_by(PIECE as usize).map(move |offset| (row, offset)));
        pieces.try_for_each(|(row, offset)| {
            act(self, row, offset, PIECE.min(width - offset) as usize)
        })
    }

    fn store(&mut self, to: u64, bytes: &[u8]) -> Done {
        match self.process.is_on_device(to) {
            true => Ok(self.process.simulator.write(to, bytes)?),
            false => self.client.write_from(to, bytes),
        }
    }

    fn fill(
        &mut self,
        to: &Rows,
        pattern: &[u8],
        extents: [u64; 3],
        accesses: &mut Vec<Access>,
    ) -> Done {
        self.for_pieces(extents, |call, row, offset, len| {
            let access = Access::new(to.row(row).wrapping_add(offset), len, Usage::Write);
            let start = access.addresses.start;
            if call
                .process
                .simulator
                .extent(start)
                .is_none_or(|it| start < it.start || access.addresses.end > it.end)
            {
                return refuse(
                    INVALID_VALUE,
                    format!("no allocation holds the {len} bytes at {start:#x}"),
                );
            }
            accesses.push(access);
            call.store(start, &pattern.repeat(len / pattern.len()))
        })
    }

    fn copy(&mut self, to: u64, from: u64, len: usize) -> Done {
        if !self.process.is_on_device(from) {
            return self.store(to, &self.client.list(from, len)?);
        } else if self.process.is_on_device(to) {
            return Ok(self.process.simulator.copy(to, from, len)?);
        }
        let mut bytes = vec![0; len];
        let is_checked = !self.rules.checking.allow_undefined_output;
        let mut outcome = self.process.simulator.read(from, &mut bytes, &|_| is_checked);
        if let Err(ptxkit_host::sim::Error::Findings(findings)) = &mut outcome {
            findings[0].help.push(
                "if the bytes are padding or scratch, pass `--allow-undefined-output`".to_owned(),
            );
        }
        self.survive(outcome)?;
        self.client.write_from(to, &bytes)
    }

    fn launch(
        &mut self,
        lane: usize,
        handle: Handle,
        shape: &LaunchShape,
        arguments: &[Vec<u8>],
    ) -> Done {
        let resident =
            self.resident_blocks(handle, volume(shape.block) as u32, shape.dynamic_shared.into())?;
        let process = &mut *self.process;
        let function = process.functions.get(handle)?;
        let (module, name) = (&process.modules.get(function.module)?.id, &function.signature.name);
        let simulator = &mut process.simulator;
        simulator.settings_mut().resident_blocks =
            self.rules.checking.resident_blocks.unwrap_or(resident);
        simulator.set_host(Arc::new(self.client.clone()));
        let arguments = Vec::from_iter(arguments.iter().map(Vec::as_slice));
        let mut outcome =
            simulator.launch_after(&mut process.chains[lane], module, name, shape, &arguments);
        self.rules.report.add_launch(simulator);
        if let seeds @ [_, _, ..] = &crate::outcomes::distinct_seeds(simulator.outcomes())[..] {
            self.rules.report.note_once(
                name,
                format!(
                    "`{}` gives different results with the seeds {seeds:?}",
                    names::plain(name)
                ),
            );
        }
        self.client.print(&simulator.take_output())?;
        let accesses = Vec::from_iter(
            process.chains[lane].touched().map(|(addresses, usage)| Access { addresses, usage }),
        );
        if let Err(error) = &mut outcome {
            self.explain_trap(handle, error);
        }
        self.survive(outcome)?;
        self.account(lane, handle, &accesses);
        Ok(())
    }

    /// Notes one piece of work, and reports a conflict with work that it is not ordered after.
    fn account(&mut self, lane: usize, function: Handle, accesses: &[Access]) {
        let process = &mut *self.process;
        let this = (function, self.symbol.function);
        let race = accesses.iter().find_map(|access| {
            let (address, rival) = process.order.rival(Some(lane), access)?;
            let label = |(function, call): (Handle, &str), usage: Usage, when: &str| {
                let kernel =
                    process.functions.0.get(&function).map(|it| names::plain(&it.signature.name));
                (format!("`{}` {} it{when}", kernel.as_deref().unwrap_or(call), usage.verb()), None)
            };
            let labels = [
                label(this, access.usage, ""),
                label(rival.call, rival.usage, " on another stream, and was queued earlier"),
            ];
            process.simulator.stream_race(address, labels)
        });
        process.order.advance(lane);
        accesses.iter().for_each(|access| process.order.note(lane, access, this));
        self.find(race.as_slice(), true);
    }

    /// A node goes on in the lane of one that it comes after, or else takes a new lane.
    fn run_graph(
        &mut self,
        stream: Handle,
        lane: usize,
        graph: &Graph,
        mut spare: usize,
    ) -> Done<usize> {
        let start = self.process.order.clock(lane).clone();
        let mut ends = vec![None; graph.nodes.len()];
        let mut lasts = vec![(lane, None)];
        for index in graph.in_order()? {
            let Node { work, after, .. } = &graph.nodes[index];
            let follows =
                |(_, last): &(usize, Option<usize>)| last.is_none_or(|last| after.contains(&last));
            let place = match lasts.iter().position(follows) {
                Some(place) => place,
                None => {
                    if self.process.streams.get(stream)?.side_lanes.len() == spare {
                        let new = self.process.new_lane();
                        self.process.streams.get(stream)?.side_lanes.push(new);
                    }
                    let new = self.process.streams.get(stream)?.side_lanes[spare];
                    self.process.chains[new] = Chain::default();
                    lasts.push((new, None));
                    spare += 1;
                    lasts.len() - 1
                }
            };
            lasts[place].1 = Some(index);
            let own = lasts[place].0;
            let earlier = after.iter().flat_map(|&node| &ends[node]).chain([&start]);
            earlier.for_each(|clock| self.process.order.follow(own, clock));
            spare = self.run(stream, own, work, spare)?;
            ends[index] = Some(self.process.order.clock(own).clone());
        }
        ends.iter().flatten().for_each(|clock| self.process.order.follow(lane, clock));
        self.process.chains[lane] = Chain::default();
        Ok(spare)
    }
}

impl Graph {
    /// The nodes, each after those that it depends on.
    pub fn in_order(&self) -> Done<Vec<usize>> {
        let mut followers = vec![Vec::new(); self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate() {
            node.after.iter().for_each(|&earlier| followers[earlier].push(index));
        }
        let mut missing = Vec::from_iter(self.nodes.iter().map(|node| node.after.len()));
        let mut order = Vec::from_iter((0..missing.len()).filter(|&index| missing[index] == 0));
        for done in 0..self.nodes.len() {
            let Some(&node) = order.get(done) else {
                return refuse(INVALID_VALUE, "the graph has a cycle");
            };
            for &follower in &followers[node] {
                missing[follower] -= 1;
                order.extend((missing[follower] == 0).then_some(follower));
            }
        }
        Ok(order)
    }
}
