//! `cp.async.bulk` and `st.async`.

use anyhow::Result;
use ptxkit_check_kernels::asynchronous::bulk::{self as kernels, Run};
use ptxkit_host::Launch;

use crate::Rig;
use crate::check::checks;
use crate::compare::same_items;
use crate::inputs::words;

checks![every_route @ 90, every_remote_store @ 90];

fn every_route(rig: &Rig) -> Result<()> {
    let words = words(rig, 2 * 7 * 12);
    let blocks: &[[Run; 7]] = words.as_chunks().0.as_chunks().0;
    let mut input = rig.upload(blocks.as_chunks().0)?;
    let mut out = rig.output(1)?;
    rig.launch(kernels::every_bulk_copy, Launch::blocks(2), (&mut input, &mut out))?;
    let model = (0..2).flat_map(|own| {
        let senders = [own, own, 1 - own, own, 1, 1 - own, 1 - own];
        let mut runs: [Run; 7] = std::array::from_fn(|slot| blocks[senders[slot]][slot]);
        runs[0][0] = !runs[0][0];
        runs
    });
    same_items(out.to_vec()?[0].as_flattened(), model, |index| {
        format!("slot {} of block {}", index % 7, index / 7)
    })
}

fn every_remote_store(rig: &Rig) -> Result<()> {
    let words = words(rig, 2 * 32 * 16);
    let mut values = rig.upload(words.as_chunks().0.as_chunks().0.as_chunks().0)?;
    rig.launch(kernels::every_remote_store, Launch::blocks(2), (&mut values,))?;
    let swapped = words.rchunks(32 * 16).flatten().copied();
    same_items(values.to_vec()?[0].as_flattened().as_flattened(), swapped, |index| {
        format!("word {} of thread {}", index % 16, index / 16)
    })
}
