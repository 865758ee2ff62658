//! The jobs of `ptxkit-algorithms`, beside CUB and PyTorch.

mod cub;
mod data;
mod generic;
mod rows;
mod top_k;

use std::ffi::c_void;

use anyhow::{Result, ensure};
use libloading::Library;
use ptxkit::mem::Plain;
use ptxkit_algorithms::Algorithms;
use ptxkit_check_kernels::jobs::JOBS;
use ptxkit_host::Buffer;
use ptxkit_test_tools::{bundle, kernels};

use crate::Bench;
use crate::bench::peer;

type Stream = *mut c_void;

/// What the cases share.
struct Suite<'a> {
    bench: &'a Bench,
    ours: Algorithms,
    peers: &'static Library,
}

impl Suite<'_> {
    /// Each word is the `and` of `draws` random ones.
    fn random_words(&self, len: usize, draws: u32) -> Result<Buffer<u32>> {
        let words = self.bench.device.alloc(len)?;
        let stream = self.bench.stream();
        // SAFETY: the buffer has this length.
        unsafe {
            peer!(self.peers, random_words(words.address() => u64, len as u32 => u32, draws => u32, stream => Stream))
        }?;
        Ok(words)
    }

    /// Normal values, or if `ascending_run` is not 0, runs of that length that count up.
    fn floats(&self, len: usize, ascending_run: usize) -> Result<Buffer<f32>> {
        let items = self.bench.device.alloc(len)?;
        let stream = self.bench.stream();
        let run = ascending_run as u32;
        // SAFETY: the buffer has this length.
        unsafe {
            peer!(self.peers, floats(items.address() => u64, len as u32 => u32, run => u32, stream => Stream))
        }?;
        Ok(items)
    }

    fn compare<T: Plain>(&self, case: &str, ours: &Buffer<T>, theirs: &Buffer<T>) -> Result<()> {
        let count = self.bench.device.zeroed::<u32>(1)?;
        let len = (ours.len().min(theirs.len()) * size_of::<T>() / 4) as u32;
        let a = ours.address();
        let b = theirs.address();
        let stream = self.bench.stream();
        // SAFETY: both buffers have this many words.
        unsafe {
            peer!(self.peers, differences(a => u64, b => u64, len => u32, count.address() => u64, stream => Stream))
        }?;
        let count = count.to_vec()?[0];
        ensure!(count == 0, "{case}: {count} results differ from the peer's");
        Ok(())
    }
}

pub fn run(bench: &Bench, ptx: &str) -> Result<()> {
    let device = &bench.device;
    let instances =
        device.load(&bench.ptx_for(kernels::JOBS.name, bundle::own_arch(device.sm()))?)?;
    // SAFETY: both are the suite's own PTX.
    let ours = unsafe { Algorithms::from_ptx(device, ptx)?.with_instances(&instances, JOBS) };
    let suite = Suite { bench, ours, peers: bench.peers("algorithms")? };
    cub::run(&suite)?;
    generic::run(&suite)?;
    rows::run(&suite)?;
    top_k::run(&suite)
}
