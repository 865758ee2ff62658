//! Allocating on a card. With unified addressing, pinned memory has one address on both sides.

use std::ptr;

use super::Gpu;
use crate::Error;
use crate::backend::{Backend, Handle, Home, lock};

/// `CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP`
const MAPPED: u32 = 3;
const POOL_RELEASE_THRESHOLD: u32 = 4;

/// `CUmemPoolProps`
#[repr(C)]
struct PoolProperties {
    allocation_type: u32,
    handle_types: u32,
    location_type: u32,
    card: i32,
    rest: [u64; 9],
}

impl Gpu {
    /// A pool of our own, since the card's default one gives its memory up at each wait, and is not ours to
    /// set.
    fn pool(&self) -> Result<Handle, Error> {
        let mut made = lock(&self.pool);
        if let Some(pool) = *made {
            return Ok(pool);
        }
        let properties = PoolProperties {
            allocation_type: 1,
            handle_types: 0,
            location_type: 1,
            card: self.id,
            rest: [0; 9],
        };
        let mut pool = Handle::default();
        let mut kept_bytes = u64::MAX;
        // SAFETY: the pointers are to locals of the right types.
        unsafe {
            self.call(|driver| driver.cuMemPoolCreate(&mut pool, (&raw const properties).cast()))?;
            *made = Some(pool);
            let value = (&raw mut kept_bytes).cast();
            self.call(|driver| driver.cuMemPoolSetAttribute(pool, POOL_RELEASE_THRESHOLD, value))?;
        }
        Ok(pool)
    }

    fn try_allocate(&self, bytes: usize, home: Home) -> Result<u64, Error> {
        let mut address = 0;
        // SAFETY: the pointers are to locals, and the zeros go into the new allocation.
        unsafe {
            match home {
                Home::Device => self.call(|driver| driver.cuMemAlloc_v2(&mut address, bytes))?,
                Home::Pool(stream) => {
                    let pool = self.pool()?;
                    self.call(|driver| {
                        driver.cuMemAllocFromPoolAsync(&mut address, bytes, pool, stream)
                    })?;
                }
                Home::Pinned => {
                    let mut start = ptr::null_mut();
                    self.call(|driver| driver.cuMemHostAlloc(&mut start, bytes, MAPPED))?;
                    start.cast::<u8>().write_bytes(0, bytes);
                    address = start.expose_provenance() as u64;
                }
            }
        }
        Ok(address)
    }

    pub(super) fn allocate(&self, bytes: usize, home: Home) -> Result<u64, Error> {
        let mut outcome = self.try_allocate(bytes.max(1), home);
        if let (Err(Error::Memory(_)), Home::Device) = (&outcome, home)
            && let Some(pool) = *lock(&self.pool)
        {
            // SAFETY: the pool is alive.
            self.call(|driver| unsafe { driver.cuMemPoolTrimTo(pool, 0) })?;
            outcome = self.try_allocate(bytes.max(1), home);
        }
        outcome.map_err(|error| match error {
            Error::Memory(_) => Error::Memory(format!(
                "{} has no room for {bytes} more bytes: free some buffers, or use smaller ones",
                if home == Home::Pinned { "the host's pinned memory" } else { self.name() }
            )),
            other => other,
        })
    }

    pub(super) fn release(&self, address: u64, home: Home) {
        // SAFETY: the address came from `allocate`, and is freed once.
        let _ = self.call(|driver| unsafe {
            match home {
                Home::Device => driver.cuMemFree_v2(address),
                Home::Pool(stream) => driver.cuMemFreeAsync(address, stream),
                Home::Pinned => {
                    driver.cuMemFreeHost(ptr::with_exposed_provenance_mut(address as usize))
                }
            }
        });
    }

    /// Copies between any two kinds of memory, beside all queued work, and waits for the end.
    ///
    /// # Safety
    /// Both addresses are valid for `len` bytes.
    pub(super) unsafe fn copy_now(&self, to: u64, from: u64, len: usize) -> Result<(), Error> {
        let stream = match &mut *lock(&self.copy_stream) {
            Some(stream) => *stream,
            none => *none.insert(self.create_stream()?),
        };
        // SAFETY: the caller's promise, and the copy has ended before this returns.
        unsafe {
            self.call(|driver| driver.cuMemcpyAsync(to, from, len, stream))?;
            self.call(|driver| driver.cuStreamSynchronize(stream))
        }
    }
}
