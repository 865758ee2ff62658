//! Between the blocks of a cluster.

use anyhow::Result;
use ptxkit_check_kernels::load::cluster::{at_a_peers_mbarrier, at_the_cluster_barrier, sends};
use ptxkit_check_kernels::load::{HASTY, RIGHT, WEAK};

use crate::check::checks;
use crate::{Rig, Verdict};

checks![barrier @ 90, peers_mbarrier @ 90, asynchronous_stores @ 90];

fn barrier(rig: &Rig) -> Result<Verdict> {
    judge!(rig, ();
        "write, sync, read" => at_the_cluster_barrier::<RIGHT>(),
        control "relaxed arrival" => at_the_cluster_barrier::<WEAK>(), DataRace)
}

fn peers_mbarrier(rig: &Rig) -> Result<Verdict> {
    judge!(rig, ();
        "arrival at cluster scope" => at_a_peers_mbarrier::<RIGHT>(),
        control "at block scope" => at_a_peers_mbarrier::<WEAK>(), DataRace)
}

fn asynchronous_stores(rig: &Rig) -> Result<Verdict> {
    judge!(rig, ();
        "wait, read" => sends::<RIGHT>(),
        control "read, wait" => sends::<HASTY>(), InFlight)
}
