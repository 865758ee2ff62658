//! The asynchronous accesses to one region that a later access must be ordered after.

use std::ops::Range;
use std::rc::Rc;

use smallvec::SmallVec;

use super::paged::Paged;
use super::{Access, Completion, Effect, Hazard, Kind, Observer, SiteId, ThreadId};

/// Nearly every asynchronous access takes whole pieces of this many bytes.
const PIECE: usize = 16;

#[derive(Clone)]
pub struct Flight {
    pub effect: Effect,
    pub thread: ThreadId,
    pub site: SiteId,
    pub completion: Completion,
}

/// Each access to a piece, with one bit for each byte that it takes. Neighbours share one list.
type Piece = Option<Rc<SmallVec<[(u16, Flight); 2]>>>;

#[derive(Default)]
pub struct Flights(Paged<Piece>);

/// Each piece that a range touches, with the bytes that it takes there.
fn pieces(range: Range<usize>) -> impl Iterator<Item = (usize, u16)> {
    (range.start / PIECE..range.end.div_ceil(PIECE)).map(move |piece| {
        let first = range.start.saturating_sub(piece * PIECE);
        let end = (range.end - piece * PIECE).min(PIECE);
        (piece, ((1_u32 << end) - (1 << first)) as u16)
    })
}

impl Flight {
    /// A reduction is atomic, and so gets along with any strong access.
    fn conflicts(&self, kind: Kind) -> bool {
        let are_atomic = self.effect == Effect::Reduce && kind.scope.is_some();
        (self.effect.writes() || kind.effect.writes()) && !are_atomic
    }
}

impl Flights {
    /// An access that conflicts with a new one and may not be over, with an offset that both take.
    pub fn find(
        &self,
        range: Range<usize>,
        access: &Access,
        observer: &Observer,
    ) -> Option<(Hazard, Flight, usize)> {
        let topology = observer.topology;
        let mut passed = None;
        for (piece, bytes) in pieces(range) {
            let Some(Some(flights)) = self.0.get(piece) else { continue };
            if passed.replace((Rc::as_ptr(flights), bytes)) == Some((Rc::as_ptr(flights), bytes)) {
                continue;
            }
            for (taken, flight) in flights.iter() {
                if taken & bytes == 0
                    || !flight.conflicts(access.kind)
                    || flight.completion.is_known(flight.effect, observer)
                {
                    continue;
                }
                // Every lane of a warp has started the same copy.
                let is_twin = access.is_unchanged
                    && (flight.site, flight.effect) == (access.site, Effect::Write)
                    && flight.thread.warp() == observer.thread.warp()
                    && flight.thread != observer.thread;
                let hazard = if is_twin { Hazard::SameValue } else { Hazard::InFlight };
                if (topology.reports_same_value || !is_twin)
                    && !topology.settled.contains(&(hazard, access.site, flight.site))
                {
                    let offset = piece * PIECE + (taken & bytes).trailing_zeros() as usize;
                    return Some((hazard, flight.clone(), offset));
                }
            }
        }
        None
    }

    /// Adds an access that [`find`](Self::find) has passed. A piece keeps its writes, and its latest
    /// `most` other accesses.
    pub fn add(&mut self, ranges: impl Iterator<Item = Range<usize>>, new: &Flight, most: usize) {
        let mut last: Option<(Piece, u16, Piece)> = None;
        let address = |piece: &Piece| piece.as_ref().map(Rc::as_ptr);
        for (piece, bytes) in ranges.flat_map(pieces) {
            let piece = self.0.get_mut(piece);
            if let Some((before, taken, after)) = &last
                && (address(before), *taken) == (address(piece), bytes)
            {
                piece.clone_from(after);
                continue;
            }
            let mut flights = piece.as_deref().cloned().unwrap_or_default();
            let is_kept = |(_, flight): &(u16, Flight)| flight.effect == Effect::Write;
            if new.effect == Effect::Write {
                // Whatever is ordered after this write is ordered after them too.
                flights.iter_mut().for_each(|(taken, _)| *taken &= !bytes);
                flights.retain(|(taken, _)| *taken != 0);
            } else if flights.iter().filter(|it| !is_kept(it)).count() >= most
                && let Some(oldest) = flights.iter().position(|it| !is_kept(it))
            {
                flights.remove(oldest);
            }
            flights.push((bytes, new.clone()));
            let after = Some(Rc::new(flights));
            last = Some((std::mem::replace(piece, after.clone()), bytes, after));
        }
    }
}
