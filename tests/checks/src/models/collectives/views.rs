//! Read-only and packed views, and the loops over them.

use std::fmt::Debug;

use anyhow::{Context, Result};
use ptxkit::launch::Instance;
use ptxkit::mem::Plain;
use ptxkit_check_kernels::collectives::views::{self as kernels, Pair, Triple};
use ptxkit_host::Launch;

use crate::Rig;
use crate::check::checks;
use crate::compare::same_items;
use crate::inputs::random_bits;

checks![read_only_items, packed_at_every_offset, tiles];

fn copies<T: Plain + PartialEq + Debug>(rig: &Rig, mut item: impl FnMut() -> T) -> Result<()>
where
    kernels::copy_items<T>: Instance,
{
    for len in [0, 1, 191, 192, 193, 1000] {
        let input: Vec<T> = (0..len).map(|_| item()).collect();
        let mut out = rig.output(len)?;
        rig.launch(kernels::copy_items::<T>, Launch::blocks(3), (&rig.upload(&input)?, &mut out))?;
        same_items(&out.to_vec()?, input, |index| format!("item {index} of {len}"))?;
    }
    Ok(())
}

fn read_only_items(rig: &Rig) -> Result<()> {
    let mut rng = rig.rng();
    copies::<Triple>(rig, || random_bits(&mut rng))?;
    copies(rig, || rng.u16(..))?;
    copies(rig, || rng.f32())?;
    copies(rig, || rng.u64(..))?;
    copies(rig, || rng.u128(..))
}

fn parts<T: Plain + bytemuck::Pod + PartialEq + Debug>(rig: &Rig) -> Result<()>
where
    kernels::copy_in_parts<T>: Instance,
{
    let bytes: [u8; 256] = random_bits(&mut rig.rng());
    let size: usize = size_of::<T>();
    let input = rig.upload(&bytes)?;
    for (skew, len) in
        (0..=16).step_by(align_of::<T>()).flat_map(|skew| [0, 1, 3, 16, 37].map(|len| (skew, len)))
    {
        let mut out = rig.output(len)?;
        let mut lengths = rig.output(1)?;
        rig.launch(
            kernels::copy_in_parts::<T>,
            Launch::blocks(1),
            (skew, &input, &mut out, &mut lengths),
        )?;
        let items = bytes[skew..].chunks(size).take(len).map(bytemuck::pod_read_unaligned);
        let head = (0..len).find(|index| (skew + index * size).is_multiple_of(16)).unwrap_or(len);
        let body = (len - head) * size / 16;
        let tail = (len - head) * size % 16 / size;
        let whole = if skew % 16 == 0 && tail == 0 { body } else { 999 };
        same_items(&out.to_vec()?, items, |index| format!("item {index}"))
            .and(same_items(&lengths.to_vec()?, [[head, body, tail, whole]], |_| {
                "the lengths".into()
            }))
            .with_context(|| format!("{len} items of {size} bytes at offset {skew}"))?;
    }
    Ok(())
}

fn packed_at_every_offset(rig: &Rig) -> Result<()> {
    parts::<u8>(rig)?;
    parts::<Pair>(rig)?;
    parts::<u32>(rig)
}

fn tiles(rig: &Rig) -> Result<()> {
    for len in [0, 1, 127, 128, 129, 384, 1000] {
        let mut items = rig.zeroed(len)?;
        rig.launch(kernels::mark_tiles, Launch::blocks(3), (&mut items,))?;
        let model = (0..len as u32).map(|index| {
            1 + index / 128 % 3 + if index / 128 < len as u32 / 128 { 1000 } else { 0 }
        });
        same_items(&items.to_vec()?, model, |index| format!("item {index} of {len}"))?;
    }
    Ok(())
}
