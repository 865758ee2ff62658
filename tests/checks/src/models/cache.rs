//! Hints may change only speed. So these show that each runs, and that the data arrives intact.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use ptxkit::raw::V4;
use ptxkit_check_kernels::cache::{self as kernels, POLICIES, Padded, SIZES, SLOTS};
use ptxkit_host::Launch;

use crate::check::checks;
use crate::compare::same_items;
use crate::{Rig, Verdict};

checks![in "numbers::cache" => every_hinted_access @ 80, every_policy @ 80, prefetches @ 80, multimem @ 90];

/// Results cannot show a hint, so this compares a kernel's opcodes that start with one of `starts`.
fn same_opcodes(rig: &Rig, kernel: &str, starts: &[&str], model: Vec<String>) -> Result<()> {
    let (_, text) = rig.ptx(kernel)?.split_once(&format!(".entry {kernel}(")).unwrap_or_default();
    let words = text.split("\n}\n").next().unwrap_or_default().split_whitespace();
    let found = words.filter(|word| starts.iter().any(|start| word.starts_with(start)));
    same_items(&found.map(str::to_owned).collect::<Vec<_>>(), model, |at| format!("opcode {at}"))
}

fn hinted_opcodes() -> Vec<String> {
    let mut opcodes = Vec::new();
    for l1 in ["", ".L1::evict_first", ".L1::evict_last", ".L1::no_allocate"] {
        for prefetch in ["", ".L2::64B", ".L2::128B", ".L2::256B"] {
            for l2 in ["", ".L2::cache_hint"] {
                for ty in [".b8", ".b16", ".b32", ".b64", ".b128", ".v4.b32"] {
                    for path in ["", ".nc"] {
                        opcodes.push(format!("ld.global{path}{l1}{l2}{prefetch}{ty}"));
                        opcodes.push(format!("st.global{l1}{l2}{ty}"));
                    }
                }
            }
        }
    }
    opcodes
}

fn every_hinted_access(rig: &Rig) -> Result<()> {
    same_opcodes(rig, "hinted_copies", &["ld.global", "st.global"], hinted_opcodes())?;
    let mut rng = rig.rng();
    let from = [(); SLOTS].map(|()| V4([(); 4].map(|()| rng.u32(..))));
    let mut to = rig.output(1)?;
    rig.launch(kernels::hinted_copies, Launch::blocks(1), (&mut rig.upload(&[from])?, &mut to))?;
    let model = from.iter().zip(SIZES.iter().cycle()).map(|(slot, &size)| {
        let mut bytes: [u8; 16] = bytemuck::cast(slot.0);
        bytes[size..].fill(0xa5);
        V4(bytemuck::cast(bytes))
    });
    same_items(&to.to_vec()?[0], model, |slot| format!("slot {slot}"))
}

fn every_policy(rig: &Rig) -> Result<()> {
    /// The bits of `cuda::access_property::persisting`.
    const PERSISTING: u64 = 0x14f0_0000_0000_0000;
    let mut rng = rig.rng();
    let from: Vec<u32> = (0..POLICIES * 256).map(|_| rng.u32(..)).collect();
    let mut to = rig.output(from.len())?;
    let mut made = rig.output(1)?;
    let arguments = (0.5, PERSISTING, &mut rig.upload(&from)?, &mut to, &mut made);
    rig.launch(kernels::policies, Launch::blocks(1), arguments)?;
    same_items(&to.to_vec()?, from, |word| format!("policy {}", word / 256))?;

    // The bits are opaque, but a card can tell policies apart only if they differ.
    let made = &made.to_vec()?[0][..POLICIES - 1];
    let distinct = BTreeSet::from_iter(made).len();
    ensure!(rig.is_simulated() || distinct == made.len(), "some policies are the same: {made:x?}");
    Ok(())
}

fn prefetches(rig: &Rig) -> Result<()> {
    let mut rng = rig.rng();
    let from: Vec<Padded> =
        (0..rig.scaled(1 << 14, 512)).map(|_| Padded(rng.u8(..), rng.u64(..))).collect();
    let mut to = rig.output(from.len())?;
    let arguments = (&mut rig.upload(&from)?, &rig.upload(&from)?, &mut to);
    rig.launch(kernels::prefetched_copy, Launch::threads(from.len()), arguments)?;
    let next = from[1..].iter().chain(&[Padded(0, 0)]);
    let model = from.iter().zip(next).map(|(&item, &next)| [item, item, item, next]);
    same_items(&to.to_vec()?, model, |thread| format!("thread {thread}"))
}

fn multimem(rig: &Rig) -> Result<Verdict> {
    const SCOPES: [&str; 4] = ["cta", "cluster", "gpu", "sys"];
    let reductions = "add.u32 min.u32 max.u32 and.b32 or.b32 xor.b32 add.s32 min.s32 max.s32 \
                      add.u64 min.u64 max.u64 and.b64 or.b64 xor.b64 min.s64 max.s64";
    let mut model = Vec::new();
    for reduction in reductions.split(' ') {
        model.push(format!("multimem.ld_reduce.weak.global.{reduction}"));
        model.push(format!("multimem.st.weak.global.b{}", &reduction[reduction.len() - 2..]));
        for scope in SCOPES {
            let steps = ["ld_reduce.relaxed", "red.relaxed", "ld_reduce.acquire", "red.release"];
            model.extend(steps.map(|step| format!("multimem.{step}.{scope}.global.{reduction}")));
        }
    }
    for (ty, scope) in ["b32", "b64"].into_iter().flat_map(|ty| SCOPES.map(|scope| (ty, scope))) {
        model.extend(
            ["relaxed", "release"].map(|order| format!("multimem.st.{order}.{scope}.global.{ty}")),
        );
    }
    same_opcodes(rig, "multimem_assembled_only", &["multimem."], model)?;
    rig.module("multimem_assembled_only")?;
    let done = rig.scaled("assembled, not run", "its text is right, but it is not run");
    Ok(Verdict::Skipped(format!("{done}: multimem needs several cards")))
}
