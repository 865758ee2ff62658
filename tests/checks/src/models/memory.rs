//! Shared memory, state spaces, and every form of load and store.

use std::array;

use anyhow::{Context, Result};
use ptxkit::raw::V4;
use ptxkit_check_kernels::memory::{self as kernels, Widths};
use ptxkit_host::Launch;

use crate::Rig;
use crate::check::checks;
use crate::compare::{same_items, same_per_thread};
use crate::inputs::random_bits;

checks![
    shared_variables_are_distinct,
    shared_values_of_every_width,
    dynamic_shared,
    address_spaces,
    loads_and_stores
];

fn shared_variables_are_distinct(rig: &Rig) -> Result<()> {
    for chosen in 0..4 {
        let mut out = rig.output(32)?;
        rig.launch(kernels::distinct_shared_variables, Launch::blocks(1), (chosen, &mut out))?;
        let model = |thread: u32| {
            [0, 1, 2, 3].map(|which| if which == chosen { 100 + thread } else { which + 1 })
        };
        same_per_thread(&out.to_vec()?, model)
            .with_context(|| format!("writing variable {chosen}"))?;
    }
    Ok(())
}

fn shared_values_of_every_width(rig: &Rig) -> Result<()> {
    let mut rng = rig.rng();
    let mut input: [Widths; 32] = random_bits(&mut rng);
    input.iter_mut().for_each(|item| item.2.1 = rng.f32_inclusive());
    let mut out = rig.output(32)?;
    rig.launch(kernels::shared_widths, Launch::blocks(1), (&rig.upload(&input)?, &mut out))?;
    same_per_thread(&out.to_vec()?, |lane| [input[31 - lane as usize]; 2])
}

/// The largest size needs the driver's opt-in, and every sm_80 or later card has room for it.
fn dynamic_shared(rig: &Rig) -> Result<()> {
    for bytes in [0, 7, 8, 1001, 96 * 1024] {
        let input: Vec<u64> =
            (0..u64::from(bytes / 8)).map(|index| index * 0x1_0000_0003).collect();
        let mut out = rig.output(input.len())?;
        let mut facts = rig.output(1)?;
        let launch = Launch::blocks(1).dynamic_shared(bytes);
        rig.launch(
            kernels::reverse_in_dynamic_shared,
            launch,
            (&rig.upload(&input)?, &mut out, &mut facts),
        )?;
        same_items(&out.to_vec()?, input.into_iter().rev(), |index| {
            format!("item {index} in {bytes} bytes")
        })?;
        same_items(&facts.to_vec()?, [[bytes / 8, 7, 0]], |_| {
            "the length, the neighbour and the misalignment".into()
        })?;
    }
    Ok(())
}

fn address_spaces(rig: &Rig) -> Result<()> {
    let mut out = rig.output(32)?;
    rig.launch(kernels::address_spaces, Launch::blocks(1), (&mut out,))?;
    same_per_thread(&out.to_vec()?, |thread| [500 + thread, 1, 1, 0, 0, 1])
}

fn loads_and_stores(rig: &Rig) -> Result<()> {
    let mut cells = rig.output(32)?;
    let mut out = rig.output(32)?;
    rig.launch(kernels::load_store_forms, Launch::blocks(1), (&mut cells, &mut out))?;
    // For each of four widths: one ordinary update, and two for each scope.
    let updates = 4 * (1 + 2 * if rig.has("90") { 4 } else { 3 });
    let bytes: [u8; 16] = array::from_fn(|offset| offset as u8 + updates);
    same_per_thread(&out.to_vec()?, |_| [V4(bytemuck::cast(bytes)); 4])
}
