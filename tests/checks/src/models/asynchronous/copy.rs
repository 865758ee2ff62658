//! `cp.async`.

use anyhow::Result;
use ptxkit_check_kernels::asynchronous::copy::{self as kernels, BLANK, FORMS};
use ptxkit_host::Launch;

use super::{to_bytes, to_chunks};
use crate::Rig;
use crate::check::checks;
use crate::compare::{same_items, same_per_thread};
use crate::inputs::words;

checks![every_form @ 80, groups_and_ragged_ends @ 80, at_a_barrier @ 80];

fn bytes(rig: &Rig, len: usize) -> Vec<u8> {
    words(rig, len).into_iter().map(|word| word as u8 | 1).collect()
}

fn every_form(rig: &Rig) -> Result<()> {
    let input = bytes(rig, 17 * 16);
    let mut source = rig.upload(to_chunks(&input).as_chunks().0)?;
    let mut out = rig.output(1)?;
    rig.launch(kernels::every_small_copy, Launch::blocks(1), (&mut source, &mut out))?;
    let slot = |index: usize| {
        let (thread, form) = (index / FORMS, index % FORMS);
        let size = [4, 8, 16, 16][form / 24];
        let read = [size, thread.min(size), if thread % 2 == 1 { 0 } else { size }][form % 3];
        let mut slot = [BLANK as u8; 16];
        slot[..size].fill(0);
        slot[..read].copy_from_slice(&input[16 * thread..][..read]);
        to_chunks(&slot)[0]
    };
    same_items(out.to_vec()?[0].as_flattened(), (0..17 * FORMS).map(slot), |index| {
        format!("form {} in thread {}", index % FORMS, index / FORMS)
    })
}

fn groups_and_ragged_ends(rig: &Rig) -> Result<()> {
    for len in [0, 1, 15, 16, 17, 511, 512, 7 * 512 + 100] {
        let mut input = bytes(rig, len);
        let mut out = rig.output(8 * 32)?;
        rig.launch(kernels::three_buffers, Launch::blocks(1), (&rig.upload(&input)?, &mut out))?;
        input.resize(8 * 512, 0);
        let model = input.chunks(512).flat_map(|run| run.rchunks(16)).flatten().copied();
        same_items(&to_bytes(&out.to_vec()?), model, |byte| format!("byte {byte} from {len}"))?;
    }
    Ok(())
}

fn at_a_barrier(rig: &Rig) -> Result<()> {
    let input: Vec<u64> = words(rig, 230).into_iter().map(|word| u64::from(word) << 17).collect();
    let mut out = rig.output(1)?;
    rig.launch(kernels::copies_at_a_barrier, Launch::blocks(1), (&rig.upload(&input)?, &mut out))?;
    same_per_thread(out.to_vec()?[0].as_flattened(), |index| {
        input.get((index / 64 * 64 + (index + 33) % 64) as usize).copied().unwrap_or(0)
    })
}
