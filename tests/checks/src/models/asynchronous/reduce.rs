//! `cp.reduce.async.bulk` and `red.async`.

use anyhow::Result;
use ptxkit_check_kernels::asynchronous::reduce::{self as kernels, IN_CLUSTER, IN_GLOBAL, Items};
use ptxkit_host::{Buffer, Error, Launch};

use super::{model, to_bytes, to_chunks};
use crate::Rig;
use crate::check::checks;
use crate::compare::same_items;

checks![into_global @ 90, into_cluster @ 90];

/// `launch` combines the operands into the targets `times` times.
fn check<const N: usize>(
    rig: &Rig,
    pairs: &[(&str, &str)],
    times: usize,
    launch: impl FnOnce(&mut Buffer<[Items; N]>, &mut Buffer<[Items; N]>) -> Result<(), Error>,
) -> Result<()> {
    let mut rng = rig.rng();
    let len = size_of::<Items>();
    let mut items =
        || pairs.iter().flat_map(|(_, name)| model::items(&mut rng, name, len)).collect();
    let operands: Vec<u8> = items();
    let mut targets: Vec<u8> = items();
    let upload = |bytes| rig.upload(to_chunks(bytes).as_chunks().0.as_chunks().0.as_chunks().0);
    let mut results = upload(&targets)?;
    launch(&mut upload(&operands)?, &mut results)?;
    for ((operation, name), (targets, operands)) in
        pairs.iter().zip(targets.chunks_mut(len).zip(operands.chunks(len)))
    {
        (0..times).for_each(|_| model::reduce(operation, name, targets, operands));
    }
    let results = to_bytes(results.to_vec()?[0].as_flattened().as_flattened());
    same_items(&results, targets, |byte| format!("byte {} of {:?}", byte % len, pairs[byte / len]))
}

fn into_global(rig: &Rig) -> Result<()> {
    // All blocks have the same operands, so their order does not matter. A lost update would.
    let blocks = rig.scaled(265, 3);
    check(rig, IN_GLOBAL, blocks as usize, |operands, targets| {
        rig.launch(kernels::reduce_into_global, Launch::blocks(blocks), (operands, targets))
    })
}

fn into_cluster(rig: &Rig) -> Result<()> {
    check(rig, IN_CLUSTER, 1, |operands, targets| {
        rig.launch(kernels::reduce_into_cluster, Launch::blocks(2), (operands, targets))
    })
}
