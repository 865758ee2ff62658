//! From a warp's addresses to the regions that they are in.

use super::executor::Executor;
use super::flow::Checked;
use crate::decode::{Address, AddressSpace};
use crate::finding::Coordinates;
use crate::lanes::{self, Lanes, Mask};
use crate::memory::{self, LOCAL_WINDOW, Region, SHARED_WINDOW, SharedAddress, Spread};
use crate::race::Effect;
use crate::{Finding, FindingKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Global {
        slot: usize,
    },
    /// Constants and parameters, which have no history since nothing can write them.
    ReadOnly {
        slot: usize,
    },
    Shared {
        rank: usize,
        variable: usize,
    },
    Local,
}

/// Lanes whose accesses are all valid, and all in one region.
pub struct Batch {
    pub home: Home,
    pub lanes: Mask,
    pub(super) offsets: [u32; 32],
}

impl Batch {
    /// Each lane, with the offset of its access in the region.
    #[inline]
    pub fn each(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        self.among(self.lanes)
    }

    /// The same for some of its lanes.
    #[inline]
    pub fn among(&self, lanes: Mask) -> impl Iterator<Item = (usize, usize)> + Clone {
        lanes::each(lanes).map(|lane| (lane, self.offsets[lane] as usize))
    }

    pub fn only(&self, lane: usize) -> Self {
        Self { lanes: 1 << lane, ..*self }
    }

    /// The `size` bytes that lie `skip` bytes into each lane's access.
    #[inline]
    pub fn spread(&self, skip: usize, size: usize) -> Spread<'_> {
        Spread { lanes: self.lanes, offsets: &self.offsets, skip, size }
    }

    /// The offset that all lanes use, if they use one.
    #[inline]
    pub fn common_offset(&self) -> Option<usize> {
        let first = self.offsets[lanes::first(self.lanes)];
        let mut differences = 0;
        lanes::for_each(self.lanes, |lane| differences |= self.offsets[lane] ^ first);
        (differences == 0).then_some(first as usize)
    }

    pub fn is_shared(&self) -> bool {
        matches!(self.home, Home::Shared { .. })
    }

    pub fn is_global(&self) -> bool {
        matches!(self.home, Home::Global { .. })
    }
}

/// What each lane does at its address.
#[derive(Clone, Copy)]
pub struct Footprint {
    /// A power of two, which the address must be a multiple of.
    pub bytes: u32,
    pub effect: Effect,
}

/// One lane's access.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub space: AddressSpace,
    pub address: u64,
    pub lane: usize,
    pub footprint: Footprint,
}

/// The region that an address is in or near.
pub(super) struct Place {
    pub home: Home,
    /// Wraps if the address is below the region.
    pub offset: u64,
    len: u64,
}

/// The kind of memory that an address names, with the address there.
enum Window {
    Global(u64),
    Shared(SharedAddress),
    Local(u64),
}

impl Window {
    fn of(space: AddressSpace, address: u64) -> Self {
        let shared = |address: u64| Self::Shared(SharedAddress::split(address as u32));
        match space {
            AddressSpace::SharedBlock | AddressSpace::SharedCluster => shared(address),
            AddressSpace::Generic if memory::is_in_window(address, SHARED_WINDOW) => {
                shared(address)
            }
            AddressSpace::Generic if memory::is_in_window(address, LOCAL_WINDOW) => {
                Self::Local(address.wrapping_sub(LOCAL_WINDOW))
            }
            AddressSpace::Local => Self::Local(address),
            // A function's own parameters are on its stack.
            AddressSpace::Param if memory::is_in_window(address, 0) => Self::Local(address),
            _ => Self::Global(address),
        }
    }
}

impl Executor<'_> {
    /// A phrase for a place in global or shared memory.
    pub fn describe(&self, home: Home, offset: usize) -> String {
        match home {
            Home::Shared { variable, .. } => {
                let shared = &self.grid.shared;
                shared.describe(shared.variables[variable].address as i32 + offset as i32)
            }
            Home::Global { slot } | Home::ReadOnly { slot } => {
                self.device.memory.describe(self.device.memory.address(slot) + offset as u64)
            }
            Home::Local => format!("offset {offset} of the thread's local memory"),
        }
    }

    #[inline]
    pub fn addresses(&mut self, address: &Address, lanes: Mask) -> Lanes {
        self.require_defined(address.base, lanes, "forms an address");
        let frame = if address.is_in_frame { self.frame.local_base } else { 0 };
        let offset = (address.offset as u64).wrapping_add(frame.into());
        let bases = self.value(address.base);
        std::array::from_fn(|lane| bases[lane].wrapping_add(offset))
    }

    /// Checks the access of each lane, and calls `act` for each region that they reach.
    #[inline]
    pub fn access(
        &mut self,
        space: AddressSpace,
        addresses: &Lanes,
        footprint: Footprint,
        mut lanes: Mask,
        mut act: impl FnMut(&mut Self, &Batch) -> Checked,
    ) -> Checked {
        while lanes != 0 {
            let batch = self.next_batch(space, addresses, footprint, lanes)?;
            if self.device.memory.has_mappings()
                && let Home::Global { slot } = batch.home
            {
                let bytes = footprint.bytes as usize;
                batch
                    .each()
                    .for_each(|(_, start)| self.device.memory.fetch(slot, start..start + bytes));
            }
            act(self, &batch)?;
            lanes &= !batch.lanes;
        }
        Ok(())
    }

    #[inline]
    pub fn region(&self, home: Home) -> &Region {
        match home {
            Home::Global { slot } | Home::ReadOnly { slot } => self.device.memory.region(slot),
            Home::Shared { rank, variable } => &self.blocks[rank].shared[variable],
            Home::Local => &self.warp.stack,
        }
    }

    #[inline]
    pub fn region_mut(&mut self, home: Home) -> &mut Region {
        match home {
            Home::Global { slot } | Home::ReadOnly { slot } => self.device.memory.region_mut(slot),
            Home::Shared { rank, variable } => &mut self.blocks[rank].shared[variable],
            Home::Local => &mut self.warp.stack,
        }
    }

    /// The first of `lanes`, and all others that are valid in the same region.
    #[inline]
    fn next_batch(
        &self,
        space: AddressSpace,
        addresses: &Lanes,
        footprint: Footprint,
        mut lanes: Mask,
    ) -> Checked<Batch> {
        let lane = lanes::first(lanes);
        let request = Request { space, address: addresses[lane], lane, footprint };
        let place = self.check(request, footprint.bytes)?;
        let start = request.address.wrapping_sub(place.offset);
        let last = place.len - u64::from(footprint.bytes);
        let misalignment = u64::from(footprint.bytes - 1);
        // The sign of an offset, or of the room after it, shows a lane that is outside.
        let mut offsets = [0; 32];
        let mut signs = 0;
        let mut low_bits = 0;
        lanes::for_each(lanes, |lane| {
            let offset = addresses[lane].wrapping_sub(start);
            offsets[lane] = offset as u32;
            signs |= offset | last.wrapping_sub(offset);
            low_bits |= addresses[lane];
        });
        if signs >> 63 != 0 || low_bits & misalignment != 0 {
            let is_valid = |it: u64| it.wrapping_sub(start) <= last && it & misalignment == 0;
            lanes &= lanes::select(addresses, is_valid);
        }
        if place.home == Home::Local {
            lanes::each(lanes)
                .for_each(|lane| offsets[lane] = memory::local_offset(offsets[lane], lane) as u32);
        }
        Ok(Batch { home: place.home, lanes, offsets })
    }

    pub(super) fn check(&self, request: Request, align: u32) -> Checked<Place> {
        let Request { space, address, footprint: Footprint { bytes, effect }, .. } = request;
        let fits = |place: &Place| {
            place.len.checked_sub(bytes.into()).is_some_and(|last| place.offset <= last)
        };
        let Some(place) = self.place(Window::of(space, address)).filter(fits) else {
            return Err(self.out_of_bounds(request).into());
        };
        if address & u64::from(align - 1) != 0 {
            let finding = self.bad_access(FindingKind::Misaligned, "misaligned", request);
            return Err(finding.help(format!("the address must be a multiple of {align}")).into());
        }
        let rule = match place.home {
            Home::ReadOnly { .. } if effect.writes() => "a kernel can only read this memory",
            Home::Local if matches!(effect, Effect::Update | Effect::Reduce) => {
                "atomics work only on global and shared memory"
            }
            Home::Shared { rank, .. } if rank != self.warp.rank => {
                if space != AddressSpace::SharedBlock {
                    return self.check_presence(rank, request.lane).map(|()| place);
                }
                "another block's memory needs `.shared::cluster`, or a generic address"
            }
            _ => return Ok(place),
        };
        Err(self.bad_access(FindingKind::InvalidAccess, "invalid", request).help(rule).into())
    }

    fn place(&self, window: Window) -> Option<Place> {
        match window {
            Window::Global(address) => {
                let (slot, allocation) = self.device.memory.nearest(address)?;
                let home = if allocation.is_read_only() {
                    Home::ReadOnly { slot }
                } else {
                    Home::Global { slot }
                };
                let (offset, len) =
                    (address.wrapping_sub(allocation.address), allocation.region.len());
                Some(Place { home, offset, len: len as u64 })
            }
            Window::Shared(SharedAddress { rank, offset }) => {
                let rank = rank.map_or(self.warp.rank, |rank| rank as usize);
                let variable =
                    self.grid.shared.nearest(offset).filter(|_| rank < self.blocks.len())?;
                let found = &self.grid.shared.variables[variable];
                let offset = (i64::from(offset) - i64::from(found.address)) as u64;
                Some(Place {
                    home: Home::Shared { rank, variable },
                    offset,
                    len: found.size.into(),
                })
            }
            Window::Local(offset) => {
                Some(Place { home: Home::Local, offset, len: self.frame.local_top.into() })
            }
        }
    }

    fn check_presence(&self, rank: usize, lane: usize) -> Checked {
        let block = &self.blocks[rank];
        let thread = self.warp.id.thread(lane);
        if block.live_warps == 0 {
            return Err(block.exited_too_soon(self.grid, thread, self.point).into());
        }
        let owner = self.block_of_rank(rank);
        if !self.grid.checks
            || self.warp.cluster_waits > 0
            || self.warp.order.view(lane).knows_of(owner)
        {
            return Ok(());
        }
        let owner = Coordinates(self.grid.shape.block_index(owner));
        let message = format!("block {owner} may not have started when its shared memory is used");
        let finding =
            self.finding(FindingKind::AbsentBlock, message, lane, "uses that memory here");
        Err(finding.help("pass a cluster barrier before the first access to another block").into())
    }

    /// The serial number of a block of this cluster.
    pub fn block_of_rank(&self, rank: usize) -> u32 {
        self.warp.id.block() - self.warp.rank as u32 + rank as u32
    }

    #[cold]
    fn out_of_bounds(&self, request: Request) -> Finding {
        let finding = self.bad_access(FindingKind::OutOfBounds, "out-of-bounds", request);
        let is_generic = |window| memory::is_in_window(request.address, window);
        match Window::of(request.space, request.address) {
            Window::Global(0) => finding.help("the pointer is null"),
            Window::Global(1..=0xffff_ffff) => {
                finding.help("a shared or local address needs `cvta` to become a generic one")
            }
            Window::Global(_) if is_generic(SHARED_WINDOW) || is_generic(LOCAL_WINDOW) => finding
                .help("this is a generic address of shared or local memory, not a global one"),
            _ => finding,
        }
    }

    #[cold]
    fn bad_access(&self, kind: FindingKind, adjective: &str, request: Request) -> Finding {
        let Request { space, address, lane, footprint: Footprint { bytes, effect } } = request;
        let place = match Window::of(space, address) {
            Window::Global(address) => self.device.memory.describe(address),
            Window::Shared(SharedAddress { rank: Some(rank), .. })
                if rank as usize >= self.blocks.len() =>
            {
                let address = address as u32;
                let blocks = self.blocks.len();
                format!(
                    "shared address {address:#x}, which names rank {rank} in a cluster of {blocks}"
                )
            }
            Window::Shared(address) => self.grid.shared.describe(address.offset),
            Window::Local(address) => {
                format!(
                    "offset {} of the thread's {} bytes of local memory",
                    address as i64, self.frame.local_top
                )
            }
        };
        let noun = effect.noun();
        self.finding(
            kind,
            format!("{adjective} {noun} of {bytes} bytes at {place}"),
            lane,
            &format!("{noun}s here"),
        )
    }
}
