//! Between ordinary accesses and those of bulk copies, tensor copies and `wgmma`.

use anyhow::Result;
use ptxkit_check_kernels::load::matrix::{products_from_a_ring, products_of_writes};
use ptxkit_check_kernels::load::ring::{
    bulk_ring, overwritten_ring, refills_after_a_barrier, tensor_ring,
};
use ptxkit_check_kernels::load::store::{
    DEPTH, bulk_loads_of_own_writes, bulk_stores, tensor_stores,
};
use ptxkit_check_kernels::load::stress::{Stage, WORDS};
use ptxkit_check_kernels::load::{HASTY, LATE_FENCE, RIGHT, UNFENCED};
use ptxkit_host::{Buffer, Tensor, TensorMut, ViewMut};

use super::trial::{blocks, stages};
use crate::check::checks;
use crate::{Rig, Verdict};

checks![
    bulk_load_over_reads @ 90,
    bulk_load_over_reads_after_a_barrier @ 90,
    bulk_load_over_writes @ 90,
    tensor_load_over_ldmatrix @ 90,
    bulk_load_of_own_writes @ 90,
    bulk_store_of_writes @ 90,
    writes_after_a_bulk_store @ 90,
    tensor_store_of_writes @ 90,
    wgmma_of_writes @ 90a,
    bulk_load_over_wgmma @ 90a,
];

fn scratch(rig: &Rig) -> Result<Buffer<Stage>> {
    Ok(rig.output(blocks(rig) * DEPTH as usize)?)
}

fn bulk_load_over_reads(rig: &Rig) -> Result<Verdict> {
    let stages = rig.upload(&stages())?;
    judge!(rig, (&stages);
        "release" => bulk_ring::<RIGHT>(),
        "fence in the producer" => bulk_ring::<LATE_FENCE>(),
        control "no proxy fence" => bulk_ring::<UNFENCED>(), ProxyFence)
}

fn bulk_load_over_reads_after_a_barrier(rig: &Rig) -> Result<Verdict> {
    let stages = rig.upload(&stages())?;
    judge!(rig, (&stages);
        "fence, barrier, copy" => refills_after_a_barrier::<RIGHT>(),
        control "no proxy fence" => refills_after_a_barrier::<UNFENCED>(), ProxyFence)
}

fn bulk_load_over_writes(rig: &Rig) -> Result<Verdict> {
    let stages = rig.upload(&stages())?;
    judge!(rig, (&stages);
        "release" => overwritten_ring::<RIGHT>(),
        "fence in the producer" => overwritten_ring::<LATE_FENCE>(),
        control "no proxy fence" => overwritten_ring::<UNFENCED>(), ProxyFence)
}

fn tensor_load_over_ldmatrix(rig: &Rig) -> Result<Verdict> {
    let words = rig.upload(stages().as_flattened())?;
    let stages = Tensor::new(words.as_view(), [words.len() / 32, 32])?;
    judge!(rig, (&stages);
        "release" => tensor_ring::<RIGHT>(),
        control "no proxy fence" => tensor_ring::<UNFENCED>(), ProxyFence)
}

fn bulk_load_of_own_writes(rig: &Rig) -> Result<Verdict> {
    let mut scratch = scratch(rig)?;
    judge!(rig, (&mut scratch);
        "fence, barrier, copy" => bulk_loads_of_own_writes::<RIGHT>(),
        "barrier, fence, copy" => bulk_loads_of_own_writes::<LATE_FENCE>(),
        control "no proxy fence" => bulk_loads_of_own_writes::<UNFENCED>(), ProxyFence)
}

fn bulk_store_of_writes(rig: &Rig) -> Result<Verdict> {
    let mut scratch = scratch(rig)?;
    judge!(rig, (&mut scratch);
        "fence, barrier, copy" => bulk_stores::<RIGHT>(),
        "barrier, fence, copy" => bulk_stores::<LATE_FENCE>(),
        control "no proxy fence" => bulk_stores::<UNFENCED>(), ProxyFence)
}

fn writes_after_a_bulk_store(rig: &Rig) -> Result<Verdict> {
    let mut scratch = scratch(rig)?;
    judge!(rig, (&mut scratch);
        "wait_read, barrier, write" => bulk_stores::<RIGHT>(),
        control "no wait_read" => bulk_stores::<HASTY>(), InFlight)
}

fn tensor_store_of_writes(rig: &Rig) -> Result<Verdict> {
    let mut scratch = scratch(rig)?;
    let len = scratch.len() * WORDS;
    // SAFETY: only kernels use the two views, and they order their accesses.
    let words = unsafe { ViewMut::from_raw(&rig.device, scratch.address(), len) };
    let mut map = TensorMut::new(words, [len / 32, 32])?;
    judge!(rig, (&mut scratch, &mut map);
        "fence, barrier, copy" => tensor_stores::<RIGHT>(),
        control "no proxy fence" => tensor_stores::<UNFENCED>(), ProxyFence)
}

fn wgmma_of_writes(rig: &Rig) -> Result<Verdict> {
    judge!(rig, ();
        "fence, barrier, wgmma" => products_of_writes::<RIGHT>(),
        "barrier, fence, wgmma" => products_of_writes::<LATE_FENCE>(),
        control "no proxy fence" => products_of_writes::<UNFENCED>(), ProxyFence)
}

fn bulk_load_over_wgmma(rig: &Rig) -> Result<Verdict> {
    let stages = rig.upload(&stages())?;
    judge!(rig, (&stages);
        "wait, release_unfenced" => products_from_a_ring::<RIGHT>(),
        control "release before wgmma" => products_from_a_ring::<HASTY>(), InFlight)
}
