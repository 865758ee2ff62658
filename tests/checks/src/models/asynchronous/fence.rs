//! Data passes through each fence and each spelling of the cluster's barrier.

use anyhow::Result;
use ptxkit::raw::V4;
use ptxkit_check_kernels::asynchronous::fence as kernels;
use ptxkit_host::Launch;

use crate::Rig;
use crate::check::checks;
use crate::compare::{same_items, same_per_thread};

checks![one_way @ 90, proxies @ 90, alias @ 80, implied_cluster_barriers @ 90];

fn one_way(rig: &Rig) -> Result<()> {
    let mut out = rig.output(1)?;
    rig.launch(kernels::one_way_fences, Launch::blocks(1), (&mut out,))?;
    same_items(&out.to_vec()?[0], 100..106, |turn| format!("pair {turn}"))
}

fn proxies(rig: &Rig) -> Result<()> {
    let mut out = rig.output(1)?;
    rig.launch(kernels::proxy_fences, Launch::blocks(1), (&mut rig.output(1)?, &mut out))?;
    same_per_thread(out.to_vec()?[0].as_flattened(), |index| {
        let (turn, rank) = (index / 64, index % 64);
        V4([turn, rank, !turn, !rank])
    })
}

/// Nothing here has two addresses, so this shows only that it runs and changes nothing.
fn alias(rig: &Rig) -> Result<()> {
    let mut word = rig.upload(&[20])?;
    rig.launch(kernels::alias_fence, Launch::blocks(1), (&mut word,))?;
    same_items(&word.to_vec()?, [42], |_| "the word".into())
}

fn implied_cluster_barriers(rig: &Rig) -> Result<()> {
    let mut out = rig.output(1)?;
    rig.launch(kernels::implied_cluster_barriers, Launch::blocks(2), (&mut out,))?;
    same_per_thread(&out.to_vec()?[0], |thread| [0, 1].map(|turn| 2 * (thread ^ 64) + turn))
}
