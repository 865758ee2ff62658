//! The jobs of `ptxkit-algorithms`, over a whole device.

mod generic;
mod huge;
mod refusals;
mod scan;
mod sort;
mod streams;
mod sum;
mod top_k;

use anyhow::{Result, ensure};
use ptxkit::mem::Plain;
use ptxkit_algorithms::Algorithms;
use ptxkit_host::sim::Settings;
use ptxkit_host::{Buffer, Device, View, ViewMut};

use crate::{Check, Rig};

pub fn all() -> Vec<Check> {
    [
        sum::CHECKS,
        scan::CHECKS,
        sort::CHECKS,
        top_k::CHECKS,
        streams::CHECKS,
        refusals::CHECKS,
        huge::CHECKS,
        &generic::all(),
    ]
    .concat()
}

fn load_on(rig: &Rig, device: &Device) -> Result<Algorithms> {
    // SAFETY: that is the crate which has this kernel.
    Ok(unsafe { Algorithms::from_ptx(device, rig.ptx("exclusive_scan")?) }?)
}

fn load(rig: &Rig) -> Result<Algorithms> {
    load_on(rig, &rig.device)
}

/// The card; or simulators that start two blocks at a time, in reverse and in a scattered order, and
/// give a warp's lanes their turns at an atomic out of order.
fn on_hard_schedules(rig: &Rig) -> Result<Vec<Algorithms>> {
    if !rig.is_simulated() {
        return Ok(vec![load(rig)?]);
    }
    let simulator = |seed| Device::simulator(Settings::default().seed(seed).resident_blocks(2));
    [1, 2].into_iter().map(|seed| load_on(rig, &simulator(seed))).collect()
}

/// 0, 1, and the lengths around each of these multiples of `tile`.
fn lengths(tile: usize, multiples: &[usize]) -> Vec<usize> {
    let around = |multiple: &usize| [multiple * tile - 1, multiple * tile, multiple * tile + 1];
    [0, 1].into_iter().chain(multiples.iter().flat_map(around)).collect()
}

/// Memory that starts `offset` items after an aligned address, with a pattern in and around it.
struct Guarded<T: Plain> {
    buffer: Buffer<T>,
    offset: usize,
    len: usize,
}

impl<T: Plain> Guarded<T> {
    const PATTERN: u8 = 0xa5;
    const MARGIN: usize = 64;

    fn new(device: &Device, offset: usize, len: usize) -> Result<Self> {
        let mut buffer = device.alloc(offset + len + Self::MARGIN)?;
        buffer.as_view_mut().fill_bytes(Self::PATTERN)?;
        Ok(Self { buffer, offset, len })
    }

    fn holding(device: &Device, offset: usize, items: &[T]) -> Result<Self> {
        let mut guarded = Self::new(device, offset, items.len())?;
        guarded.view_mut().copy_from_host(items)?;
        Ok(guarded)
    }

    fn view(&self) -> View<'_, T> {
        self.buffer.slice(self.offset..self.offset + self.len)
    }

    fn view_mut(&mut self) -> ViewMut<'_, T> {
        self.buffer.slice_mut(self.offset..self.offset + self.len)
    }

    /// Fails if anything around the items has changed.
    fn check(&self) -> Result<()> {
        for margin in
            [self.buffer.slice(..self.offset), self.buffer.slice(self.offset + self.len..)]
        {
            // SAFETY: they are the same bytes, which the pattern has filled.
            let bytes = unsafe {
                View::<u8>::from_raw(
                    margin.device(),
                    margin.address(),
                    margin.len() * size_of::<T>(),
                )
            };
            let is_intact = bytes.to_vec()?.iter().all(|&byte| byte == Self::PATTERN);
            ensure!(is_intact, "memory outside a slice of {} items was written", self.len);
        }
        Ok(())
    }

    /// The items, if nothing around them has changed.
    fn read(&self) -> Result<Vec<T>> {
        self.check()?;
        Ok(self.view().to_vec()?)
    }
}
