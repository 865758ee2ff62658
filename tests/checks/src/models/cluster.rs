//! The cluster's registers, `mapa`, `getctarank` and `barrier.cluster`.

use std::array;

use anyhow::{Context, Result};
use ptxkit_check_kernels::cluster::{self as kernels, Peer, Place, Survey};
use ptxkit_host::Launch;

use crate::Rig;
use crate::check::checks;
use crate::compare::same_per_thread;
use crate::inputs::{dawdle, position};

checks![registers @ 90, ranks_and_remote_reads @ 90, shape_from_the_kernel @ 90, every_barrier_form @ 90];

const GRID: [u32; 3] = [8, 4, 6];

fn place(number: u32, shape: [u32; 3], is_explicit: bool) -> Place {
    let in_grid = position(number, GRID);
    let block: [u32; 3] = array::from_fn(|axis| in_grid[axis] % shape[axis]);
    Place {
        rank: (block[2] * shape[1] + block[1]) * shape[0] + block[0],
        size: shape.iter().product(),
        block,
        shape,
        cluster: array::from_fn(|axis| in_grid[axis] / shape[axis]),
        grid_shape: array::from_fn(|axis| GRID[axis] / shape[axis]),
        is_explicit: is_explicit.into(),
    }
}

fn survey(thread: u32, size: u32, delay: u32) -> Survey {
    let first_block = thread / 64 / size * size;
    let own = thread / 64 % size;
    let peer = |rank: u32| {
        let value = dawdle((first_block + rank) * 64 + 63 - thread % 64, delay * rank);
        if rank < size { Peer { owners: [rank; 3], values: [value; 3] } } else { Peer::default() }
    };
    Survey {
        own: [own; 2],
        global_has_no_owner: 1,
        peers: array::from_fn(|rank| peer(rank as u32)),
    }
}

fn registers(rig: &Rig) -> Result<()> {
    for shape in
        [None, Some([2, 1, 1]), Some([8, 1, 1]), Some([1, 4, 2]), Some([2, 2, 2]), Some([1, 2, 3])]
    {
        let launch = Launch::blocks(GRID);
        let mut out = rig.output(192)?;
        rig.launch(
            kernels::cluster_places,
            shape.map_or(launch, |shape| launch.cluster(shape)),
            (&mut out,),
        )?;
        same_per_thread(&out.to_vec()?, |block| {
            place(block, shape.unwrap_or([1; 3]), shape.is_some())
        })
        .with_context(|| format!("in clusters of {shape:?}"))?;
    }
    Ok(())
}

fn ranks_and_remote_reads(rig: &Rig) -> Result<()> {
    let delay = rig.scaled(300, 2);
    for size in [1, 2, 4, 8] {
        let mut out = rig.output(16 * 64)?;
        rig.launch(kernels::survey_cluster, Launch::blocks(16).cluster(size), (delay, &mut out))?;
        same_per_thread(&out.to_vec()?, |thread| survey(thread, size, delay))
            .with_context(|| format!("in clusters of {size}"))?;
    }
    Ok(())
}

fn shape_from_the_kernel(rig: &Rig) -> Result<()> {
    let mut places = rig.output(192)?;
    rig.launch(kernels::cluster_places_2x1x3, Launch::blocks(GRID), (&mut places,))?;
    same_per_thread(&places.to_vec()?, |block| place(block, [2, 1, 3], true))?;
    // 300 threads round up to two clusters.
    let mut surveys = rig.output(8 * 64)?;
    rig.launch(kernels::survey_cluster_of_4, Launch::threads(300), (3, &mut surveys))?;
    same_per_thread(&surveys.to_vec()?, |thread| survey(thread, 4, 3))
}

fn every_barrier_form(rig: &Rig) -> Result<()> {
    let delay = rig.scaled(2000, 3);
    let mut out = rig.output(8 * 64)?;
    rig.launch(kernels::cluster_ring, Launch::blocks(8), (delay, &mut out))?;
    // After four steps a value is back where it began.
    same_per_thread(&out.to_vec()?, |thread| {
        (0..4).fold(thread, |value, step| dawdle(value, delay * ((thread / 64 + step) % 4)))
    })
}
