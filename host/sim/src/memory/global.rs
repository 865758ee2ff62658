//! Global memory. Each allocation has a slot of the address space to itself, and slots are never
//! used again, so an address alone tells which allocation was meant.

use std::collections::BTreeMap;
use std::ops::{Deref, Range};
use std::sync::Arc;

use super::mapping::{HostMemory, Pages};
use super::{Region, describe_variable};
use crate::limits;

const SLOT_BITS: u32 = 36;
const FIRST_SLOT: u64 = 4;
/// These are skipped, since a process has its own memory there.
const HOSTS_SLOTS: Range<u64> = 1 << 10..1 << 12;
const SLOTS: usize = (1 << (64 - SLOT_BITS)) - HOSTS_SLOTS.end as usize;
/// What `cudaMalloc` promises. Addresses have no more than this, so that no kernel relies on luck.
const ALIGNMENT: u64 = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Owner {
    Host,
    /// It stands for the host's own memory at the same address.
    Mapping,
    Variable(String),
    Constant(String),
    Parameters,
    /// The counter behind the grid barrier of a cooperative launch.
    Workspace,
}

#[derive(Clone)]
pub struct Allocation {
    pub address: u64,
    pub owner: Owner,
    pub region: Region,
    pages: Pages,
}

#[derive(Clone)]
enum Slot {
    Own(Box<Allocation>),
    /// With the runs of other seeds, until one writes to it.
    Shared(Arc<Allocation>),
}

impl Deref for Slot {
    type Target = Allocation;

    #[inline]
    fn deref(&self) -> &Allocation {
        match self {
            Self::Own(allocation) => allocation,
            Self::Shared(allocation) => allocation,
        }
    }
}

impl Slot {
    fn new(address: u64, owner: Owner, region: Region) -> Option<Self> {
        Some(Self::Own(Box::new(Allocation { address, owner, region, pages: Pages::default() })))
    }
}

impl Allocation {
    pub fn is_read_only(&self) -> bool {
        matches!(self.owner, Owner::Constant(_) | Owner::Parameters)
    }

    pub fn describe(&self) -> String {
        let size = self.region.len();
        match &self.owner {
            Owner::Host => format!("a {size}-byte allocation"),
            Owner::Mapping => format!("{size} bytes of the host's memory"),
            Owner::Variable(name) => describe_variable("global", name, size),
            Owner::Constant(name) => describe_variable("constant", name, size),
            Owner::Parameters => format!("the kernel's {size} bytes of parameters"),
            Owner::Workspace => "the workspace of a cooperative launch".to_owned(),
        }
    }
}

#[derive(Clone)]
pub struct GlobalMemory {
    /// `None` once freed.
    slots: Vec<Option<Slot>>,
    bytes_in_use: u64,
    /// The slot of each mapping, by its address.
    mappings: BTreeMap<u64, usize>,
    pub host: Option<Arc<dyn HostMemory>>,
}

/// In the middle of the slot, so that a negative index stays in it.
const fn slot_address(slot: usize, align: u64) -> u64 {
    let number = FIRST_SLOT + slot as u64;
    let skipped = if number < HOSTS_SLOTS.start { 0 } else { HOSTS_SLOTS.end - HOSTS_SLOTS.start };
    ((number + skipped) << SLOT_BITS) + (1 << (SLOT_BITS - 1)) + align
}

impl Default for GlobalMemory {
    fn default() -> Self {
        let slots = vec![
            Slot::new(Self::PARAMETERS, Owner::Parameters, Region::default()),
            Slot::new(Self::WORKSPACE, Owner::Workspace, Region::default()),
        ];
        Self { slots, bytes_in_use: 0, mappings: BTreeMap::new(), host: None }
    }
}

impl GlobalMemory {
    pub const PARAMETERS: u64 = slot_address(0, 0);
    pub const WORKSPACE: u64 = slot_address(1, 0);

    pub fn start_launch(&mut self, parameters: Vec<u8>) {
        *self.region_mut(0) = Region::from_bytes(parameters);
        *self.region_mut(1) = Region::from_bytes(vec![0; 8]);
    }

    /// The host's allocations start undefined, and variables as zeros.
    pub fn allocate(&mut self, size: u64, align: u64, owner: Owner) -> Result<u64, String> {
        let refusal = |why: String| format!("cannot allocate {size} bytes: {why}");
        let single = limits::ALLOCATION_BYTES;
        let total = limits::GLOBAL_BYTES;
        if size > single {
            return Err(refusal(format!("the simulator's limit for one allocation is {single}")));
        }
        if self.bytes_in_use + size > total {
            let used = self.bytes_in_use;
            return Err(refusal(format!(
                "{used} of the simulator's {total} are in use; free some"
            )));
        }
        if self.slots.len() == SLOTS {
            return Err(refusal("the addresses are used up; make a new simulator".to_owned()));
        }
        let region = Region::try_new(size as usize, owner != Owner::Host)
            .ok_or_else(|| refusal("the host is out of memory".to_owned()))?;
        let address = slot_address(self.slots.len(), align.max(ALIGNMENT));
        self.slots.push(Slot::new(address, owner, region));
        self.bytes_in_use += size;
        Ok(address)
    }

    /// Lets kernels reach these addresses of the [host](Self::host).
    pub fn map(&mut self, address: u64, size: u64) -> Result<(), String> {
        self.allocate(size, 1, Owner::Mapping)?;
        let slot = self.slots.len() - 1;
        self.allocation_mut(slot).address = address;
        self.mappings.insert(address, slot);
        Ok(())
    }

    pub fn free(&mut self, address: u64) {
        if let Some(allocation) = self.slot(address).and_then(|slot| self.slots[slot].take()) {
            self.bytes_in_use -= allocation.region.len() as u64;
            self.mappings.remove(&allocation.address);
        }
    }

    #[inline]
    pub fn has_mappings(&self) -> bool {
        !self.mappings.is_empty()
    }

    /// Brings these bytes up to date, if they are the host's.
    pub fn fetch(&mut self, slot: usize, range: Range<usize>) {
        let is_mapping = self.allocation(slot).owner == Owner::Mapping;
        if is_mapping && let Some(host) = self.host.clone() {
            let Allocation { address, region, pages, .. } = self.allocation_mut(slot);
            pages.fetch(range, region, *address, &*host);
        }
    }

    /// Gives the host what the launch has written to its memory.
    pub fn end_launch(&mut self) {
        let Some(host) = &self.host else { return };
        for &slot in self.mappings.values() {
            if let Some(Slot::Own(allocation)) = &mut self.slots[slot] {
                allocation.pages.give_back(&allocation.region, allocation.address, &**host);
            }
        }
    }

    /// Makes clones cheap: each copies an allocation only when it writes to it.
    pub fn share(&mut self) {
        for slot in &mut self.slots {
            *slot = slot.take().map(|slot| match slot {
                Slot::Own(allocation) => Slot::Shared(allocation.into()),
                shared => shared,
            });
        }
    }

    /// The allocations that may have changed since they were [shared](Self::share).
    pub fn written(&self) -> impl Iterator<Item = &Allocation> {
        self.slots.iter().flatten().filter(|slot| matches!(slot, Slot::Own(_))).map(Slot::deref)
    }

    /// The live allocation that `address` is in or near, and its slot.
    pub fn nearest(&self, address: u64) -> Option<(usize, &Allocation)> {
        let slot = self.slot(address)?;
        Some((slot, self.slots[slot].as_deref()?))
    }

    #[inline]
    fn allocation(&self, slot: usize) -> &Allocation {
        self.slots[slot].as_ref().expect("the slot was just looked up")
    }

    #[inline]
    fn allocation_mut(&mut self, slot: usize) -> &mut Allocation {
        let slot = &mut self.slots[slot];
        if let Some(Slot::Shared(shared)) = slot.take_if(|slot| matches!(slot, Slot::Shared(_))) {
            *slot = Some(Slot::Own(Arc::unwrap_or_clone(shared).into()));
        }
        let Some(Slot::Own(allocation)) = slot else { panic!("the slot was just looked up") };
        allocation
    }

    pub fn address(&self, slot: usize) -> u64 {
        self.allocation(slot).address
    }

    #[inline]
    pub fn region(&self, slot: usize) -> &Region {
        &self.allocation(slot).region
    }

    #[inline]
    pub fn region_mut(&mut self, slot: usize) -> &mut Region {
        &mut self.allocation_mut(slot).region
    }

    /// The slot and offsets of `len` bytes, if one allocation holds them all.
    pub fn locate(&self, address: u64, len: usize) -> Option<(usize, Range<usize>)> {
        let (slot, allocation) = self.nearest(address)?;
        let start = address.checked_sub(allocation.address)? as usize;
        let end = start.checked_add(len).filter(|&end| end <= allocation.region.len())?;
        Some((slot, start..end))
    }

    /// A phrase such as "offset 16 of a 64-byte allocation (0x…)".
    pub fn describe(&self, address: u64) -> String {
        match self.nearest(address) {
            Some((_, allocation)) => {
                let offset = address.wrapping_sub(allocation.address) as i64;
                format!("offset {offset} of {} (address {address:#x})", allocation.describe())
            }
            None if self.was_freed(address) => {
                format!("address {address:#x}, whose allocation was freed")
            }
            None => format!("address {address:#x}, which is in no allocation"),
        }
    }

    /// Whether the address is in or near an allocation that has been freed.
    pub fn was_freed(&self, address: u64) -> bool {
        self.slot(address).is_some_and(|slot| self.slots[slot].is_none())
    }

    fn slot(&self, address: u64) -> Option<usize> {
        /// How far past its end an address still counts as that of a mapping.
        const REACH: u64 = 4096;
        if self.has_mappings()
            && let Some((start, &slot)) = self.mappings.range(..=address).next_back()
            && address - start < self.region(slot).len() as u64 + REACH
        {
            return Some(slot);
        }
        let number = match address >> SLOT_BITS {
            number if number < HOSTS_SLOTS.start => number,
            number => number.checked_sub(HOSTS_SLOTS.end)? + HOSTS_SLOTS.start,
        };
        let slot = number.checked_sub(FIRST_SLOT)? as usize;
        (slot < self.slots.len()).then_some(slot)
    }
}
