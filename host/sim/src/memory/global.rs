//! Global memory. Each allocation has a slot of the address space to itself, and slots are never
//! used again, so an address alone tells which allocation was meant.

use std::ops::Range;

use super::{Region, describe_variable};
use crate::limits;

const SLOT_BITS: u32 = 36;
const FIRST_SLOT: u64 = 4;
const SLOTS: usize = (1 << (64 - SLOT_BITS)) - FIRST_SLOT as usize;
/// What `cudaMalloc` promises. Addresses have no more than this, so that no kernel relies on luck.
const ALIGNMENT: u64 = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Owner {
    Host,
    Variable(String),
    Constant(String),
    Parameters,
    /// The counter behind the grid barrier of a cooperative launch.
    Workspace,
}

pub struct Allocation {
    pub address: u64,
    pub owner: Owner,
    pub region: Region,
}

impl Allocation {
    pub fn is_read_only(&self) -> bool {
        matches!(self.owner, Owner::Constant(_) | Owner::Parameters)
    }

    pub fn describe(&self) -> String {
        let size = self.region.len();
        match &self.owner {
            Owner::Host => format!("a {size}-byte allocation"),
            Owner::Variable(name) => describe_variable("global", name, size),
            Owner::Constant(name) => describe_variable("constant", name, size),
            Owner::Parameters => format!("the kernel's {size} bytes of parameters"),
            Owner::Workspace => "the workspace of a cooperative launch".to_owned(),
        }
    }
}

pub struct GlobalMemory {
    /// `None` once freed.
    slots: Vec<Option<Box<Allocation>>>,
    bytes_in_use: u64,
}

/// In the middle of the slot, so that a negative index stays in it.
const fn slot_address(slot: usize, align: u64) -> u64 {
    ((FIRST_SLOT + slot as u64) << SLOT_BITS) + (1 << (SLOT_BITS - 1)) + align
}

impl Default for GlobalMemory {
    fn default() -> Self {
        let reserve = |address, owner| {
            Some(Box::new(Allocation { address, owner, region: Region::default() }))
        };
        let slots = vec![
            reserve(Self::PARAMETERS, Owner::Parameters),
            reserve(Self::WORKSPACE, Owner::Workspace),
        ];
        Self { slots, bytes_in_use: 0 }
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
        self.slots.push(Some(Box::new(Allocation { address, owner, region })));
        self.bytes_in_use += size;
        Ok(address)
    }

    pub fn free(&mut self, address: u64) {
        if let Some(allocation) = self.slot(address).and_then(|slot| self.slots[slot].take()) {
            self.bytes_in_use -= allocation.region.len() as u64;
        }
    }

    /// The live allocation that `address` is in or near, and its slot.
    pub fn nearest(&self, address: u64) -> Option<(usize, &Allocation)> {
        let slot = self.slot(address)?;
        Some((slot, self.slots[slot].as_deref()?))
    }

    pub fn address(&self, slot: usize) -> u64 {
        self.slots[slot].as_ref().expect("the slot was just looked up").address
    }

    pub fn region(&self, slot: usize) -> &Region {
        &self.slots[slot].as_ref().expect("the slot was just looked up").region
    }

    pub fn region_mut(&mut self, slot: usize) -> &mut Region {
        &mut self.slots[slot].as_mut().expect("the slot was just looked up").region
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
            None if self.slot(address).is_some() => {
                format!("address {address:#x}, whose allocation was freed")
            }
            None => format!("address {address:#x}, which is in no allocation"),
        }
    }

    fn slot(&self, address: u64) -> Option<usize> {
        let slot = (address >> SLOT_BITS).checked_sub(FIRST_SLOT)? as usize;
        (slot < self.slots.len()).then_some(slot)
    }
}
