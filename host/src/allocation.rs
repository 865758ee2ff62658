//! Memory that a buffer owns, and that a graph may keep alive after the buffer is gone.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, Weak};

use crate::backend::{Home, lock};
use crate::stream::Owner;
use crate::{Device, Error};

/// A device's allocations, by their first addresses.
pub type Allocations = Mutex<BTreeMap<u64, Weak<Allocation>>>;

enum Source {
    Own(Home),
    Pool,
    /// It is taken only when this is dropped.
    Foreign(Option<Owner>),
}

pub struct Allocation {
    // A foreign owner is dropped first, while the device still has its context.
    source: Source,
    pub device: Device,
    /// Never empty.
    pub addresses: Range<u64>,
}

impl Allocation {
    pub fn new(device: &Device, bytes: usize, home: Home) -> Result<Arc<Self>, Error> {
        Ok(Self::register(device, device.backend().alloc(bytes, home)?, bytes, Source::Own(home)))
    }

    pub fn pooled(device: &Device, address: u64, bytes: usize) -> Arc<Self> {
        Self::register(device, address, bytes, Source::Pool)
    }

    pub fn foreign(device: &Device, address: u64, bytes: usize, owner: Owner) -> Arc<Self> {
        Self::register(device, address, bytes, Source::Foreign(Some(owner)))
    }

    fn register(device: &Device, address: u64, bytes: usize, source: Source) -> Arc<Self> {
        let addresses = address..address + bytes.max(1) as u64;
        let allocation = Arc::new(Self { device: device.clone(), addresses, source });
        lock(&device.0.allocations).insert(address, Arc::downgrade(&allocation));
        allocation
    }

    /// The allocation that holds this address, if it is one of the device's.
    pub fn at(device: &Device, address: u64) -> Option<Arc<Self>> {
        let nearest = lock(&device.0.allocations).range(..=address).next_back()?.1.clone();
        nearest.upgrade().filter(|allocation| allocation.addresses.contains(&address))
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let Self { device, addresses, source } = self;
        lock(&device.0.allocations).remove(&addresses.start);
        match source {
            // If this fails the memory is leaked, which is safe.
            Source::Pool => drop(device.queue().free(addresses.clone())),
            Source::Own(home) if device.settle() => {
                device.queue().forget(addresses.clone());
                device.backend().free(addresses.start, *home);
            }
            Source::Foreign(_) if device.settle() => device.queue().forget(addresses.clone()),
            Source::Foreign(owner) => std::mem::forget(owner.take()),
            Source::Own(_) => {}
        }
    }
}
