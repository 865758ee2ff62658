//! Barriers and `cp.async`, which sm_80 has too.

use anyhow::Result;
use ptxkit::mem::Packed;
use ptxkit_check_kernels::load::barrier::{at_a_named_barrier, at_an_mbarrier, small_copy_groups};
use ptxkit_check_kernels::load::ring::{small_copy_ring, written_ring};
use ptxkit_check_kernels::load::stress::WORDS;
use ptxkit_check_kernels::load::{HASTY, RIGHT};
use ptxkit_host::Buffer;

use super::trial::stages;
use crate::check::checks;
use crate::{Rig, Verdict};

checks![named_barrier, mbarrier, groups_of_small_copies, ring_of_small_copies, ring_of_writes];

fn packed_stages(rig: &Rig) -> Result<Buffer<[Packed<u32>; WORDS / 4]>> {
    let packed = stages().into_iter().map(|stage| [Packed::splat(stage[0]); WORDS / 4]);
    Ok(rig.upload(&Vec::from_iter(packed))?)
}

fn named_barrier(rig: &Rig) -> Result<Verdict> {
    judge!(rig, ();
        "write, barrier, read" => at_a_named_barrier::<RIGHT>(),
        control "write after the barrier" => at_a_named_barrier::<HASTY>(), DataRace)
}

fn mbarrier(rig: &Rig) -> Result<Verdict> {
    judge!(rig, ();
        "write, barrier, read" => at_an_mbarrier::<RIGHT>(),
        control "write after the barrier" => at_an_mbarrier::<HASTY>(), DataRace)
}

fn groups_of_small_copies(rig: &Rig) -> Result<Verdict> {
    let stages = packed_stages(rig)?;
    judge!(rig, (&stages);
        "wait, barrier, read" => small_copy_groups::<RIGHT>(),
        control "one group too few" => small_copy_groups::<HASTY>(), InFlight)
}

fn ring_of_small_copies(rig: &Rig) -> Result<Verdict> {
    let stages = packed_stages(rig)?;
    judge!(rig, (&stages);
        "commit_with_copies" => small_copy_ring::<RIGHT>(),
        control "plain commit" => small_copy_ring::<HASTY>(), InFlight)
}

fn ring_of_writes(rig: &Rig) -> Result<Verdict> {
    judge!(rig, ();
        "read, release" => written_ring::<RIGHT>(),
        control "release, read" => written_ring::<HASTY>(), DataRace)
}
