//! Counts what each access would cost a card.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::access::{Batch, Footprint, Home};
use super::executor::Executor;
use super::grid::Grid;
use super::point::Point;
use crate::decode::{AddressSpace, Program};
use crate::finding::PTX_FILE;
use crate::lanes::{self, Lanes, Mask};
use crate::race::Effect;
use crate::{Counts, Line};

const SECTOR: u64 = 32;
const BANKS: u64 = 32;
/// What the banks deliver in one pass.
const PASS_BYTES: u32 = 128;

/// The different pieces of `size` bytes in which the lanes' accesses start.
fn pieces(addresses: &Lanes, lanes: Mask, size: u64) -> SmallVec<[u64; 32]> {
    let mut pieces: SmallVec<[u64; 32]> =
        lanes::each(lanes).map(|lane| addresses[lane] / size).collect();
    pieces.sort_unstable();
    pieces.dedup();
    pieces
}

/// The passes beyond one that each `group` neighbouring lanes take. Lanes that use one word share it.
fn conflicts(addresses: &Lanes, lanes: Mask, bytes: u32, group: u32) -> u64 {
    let size = u64::from(bytes.max(4));
    let of_group = |first: u32| {
        let mut takers = [0_u64; BANKS as usize];
        let pieces = pieces(addresses, lanes & (lanes::low_bits(group) as Mask) << first, size);
        pieces.iter().for_each(|piece| takers[(piece * size / 4 % BANKS) as usize] += 1);
        let fewest = (pieces.len() as u64 * size).div_ceil(PASS_BYTES.into());
        takers.into_iter().max().unwrap_or(0) - fewest
    };
    (0..32).step_by(group as usize).map(of_group).sum()
}

/// Whether each lane reads what the one at this distance does, so that the two count as one.
fn are_paired(addresses: &Lanes, lanes: Mask, distance: usize) -> bool {
    lanes::each(lanes).all(|lane| {
        !lanes::contains(lanes, lane ^ distance) || addresses[lane] == addresses[lane ^ distance]
    })
}

impl Executor<'_> {
    /// Counts one request, if the launch is profiled.
    #[inline]
    pub fn count(
        &mut self,
        space: AddressSpace,
        batch: &Batch,
        addresses: &Lanes,
        footprint: Footprint,
    ) {
        if let Some(counts) = self.grid.counts.get_mut(self.point.pc as usize)
            && space != AddressSpace::Param
        {
            match batch.home {
                Home::Shared { .. } => count_shared(counts, batch.lanes, addresses, footprint),
                Home::Global { .. } => {
                    count_global(counts, batch.lanes, addresses, footprint.bytes)
                }
                Home::Local => {
                    counts.local_bytes += u64::from(footprint.bytes * batch.lanes.count_ones())
                }
                Home::ReadOnly { .. } => {}
            }
        }
    }

    /// The same for both sides of a copy from global to shared memory.
    pub fn count_copy(&mut self, from: (&Lanes, Mask), to: (&Lanes, Mask), bytes: u32) {
        if let Some(counts) = self.grid.counts.get_mut(self.point.pc as usize) {
            count_global(counts, from.1, from.0, bytes);
            count_shared(counts, to.1, to.0, Footprint { bytes, effect: Effect::Write });
        }
    }

    /// The same for rows of matrices in shared memory, of which each 8 take a pass.
    pub fn count_rows(&mut self, addresses: &Lanes, lanes: Mask) {
        if let Some(counts) = self.grid.counts.get_mut(self.point.pc as usize) {
            counts.shared_requests += 1;
            counts.bank_conflicts += conflicts(addresses, lanes, 16, 8);
        }
    }
}

#[cold]
fn count_shared(
    counts: &mut Counts,
    lanes: Mask,
    addresses: &Lanes,
    Footprint { bytes, effect }: Footprint,
) {
    let is_paired =
        effect == Effect::Read && [1, 2].iter().any(|&it| are_paired(addresses, lanes, it));
    let group = ((PASS_BYTES / bytes) << u32::from(is_paired)).min(32);
    counts.shared_requests += 1;
    counts.bank_conflicts += conflicts(addresses, lanes, bytes, group);
}

#[cold]
fn count_global(counts: &mut Counts, lanes: Mask, addresses: &Lanes, bytes: u32) {
    let bytes = u64::from(bytes);
    counts.global_requests += 1;
    counts.sectors_fetched += pieces(addresses, lanes, SECTOR).len() as u64;
    counts.sectors_used += (pieces(addresses, lanes, bytes).len() as u64 * bytes).div_ceil(SECTOR);
}

pub fn by_line(program: &Program, grid: &Grid) -> impl Iterator<Item = Line> {
    let mut lines = BTreeMap::<(String, u32), Counts>::new();
    for (pc, &counts) in (0..).zip(&grid.counts).filter(|(_, counts)| **counts != Counts::default())
    {
        let site = grid.place(Point { pc, frame: 0 }, String::new());
        let frame = site.user_frame().or(site.frames.first());
        let place =
            frame.map_or((PTX_FILE.to_owned(), site.ptx_line), |it| (it.file.clone(), it.line));
        *lines.entry(place).or_default() += counts;
    }
    let kernel = &program.image.unit.functions[program.kernel].name;
    lines.into_iter().map(|((file, line), counts)| Line {
        kernel: kernel.clone(),
        file,
        line,
        counts,
    })
}
