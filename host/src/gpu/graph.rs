//! Capturing a graph on a card.

use super::{Gpu, RELAXED_CAPTURE};
use crate::Error;
use crate::backend::{Backend, Handle};

/// A `CUgraph`, which only describes work.
pub struct Description<'a> {
    gpu: &'a Gpu,
    graph: Handle,
}

impl Gpu {
    fn order(&self, earlier: Handle, later: Handle) -> Result<(), Error> {
        let event = self.record(earlier, false)?;
        let outcome = self.wait(later, event);
        self.destroy_event(event);
        outcome
    }

    /// Begins a capture on the first stream, and draws the others into it. It is relaxed, so that the
    /// program may allocate and load meanwhile.
    pub(super) fn fork(&self, streams: &[Handle]) -> Result<(), Error> {
        // SAFETY: the stream is alive.
        self.enqueue(|driver| unsafe {
            driver.cuStreamBeginCapture_v2(streams[0], RELAXED_CAPTURE)
        })?;
        streams[1..].iter().try_for_each(|&other| self.order(streams[0], other))
    }

    pub(super) fn join(&self, streams: &[Handle]) -> Result<Description<'_>, Error> {
        let joined = streams[1..].iter().try_for_each(|&other| self.order(other, streams[0]));
        let mut graph = Handle::default();
        // SAFETY: the stream is alive, and the pointer is to a local.
        self.enqueue(|driver| unsafe { driver.cuStreamEndCapture(streams[0], &mut graph) })?;
        let description = Description { gpu: self, graph };
        joined.map(|()| description)
    }
}

impl Description<'_> {
    /// Gives a `CUgraphExec`: `old` if the driver can change that into this graph, and else a new one.
    pub fn instantiate(&self, old: Option<Handle>) -> Result<Handle, Error> {
        let &Self { gpu, graph } = self;
        let mut node = Handle::default();
        let mut result = 0;
        let mut executable = Handle::default();
        // SAFETY: the graphs are alive, and the pointers are to locals.
        unsafe {
            if let Some(old) = old
                && gpu
                    .relaxed(|driver| driver.cuGraphExecUpdate(old, graph, &mut node, &mut result))
                    == 0
            {
                return Ok(old);
            }
            gpu.call(|driver| driver.cuGraphInstantiateWithFlags(&mut executable, graph, 0))?;
        }
        Ok(executable)
    }
}

impl Drop for Description<'_> {
    fn drop(&mut self) {
        // SAFETY: the graph is alive, and what was made from it does not need it.
        let _ = self.gpu.call(|driver| unsafe { driver.cuGraphDestroy(self.graph) });
    }
}
