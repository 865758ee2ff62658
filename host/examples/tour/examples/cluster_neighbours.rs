//! Runs the lesson in `kernels/src/cluster_neighbours.rs`.

use ptxkit_host::{Device, Error, Launch, include_kernels};
use ptxkit_tour_kernels::cluster_neighbours::{BLOCKS, TILE, ring_steps};

const RING: usize = (BLOCKS * TILE) as usize;

fn main() -> Result<(), Error> {
    let device = Device::new()?;
    if device.sm() < 90 {
        println!("Skipped: clusters need sm_90, and {} is sm_{}", device.name(), device.sm());
        return Ok(());
    }
    let module = device.load(&include_kernels!("ptxkit-tour-kernels"))?;

    let squares: Vec<i32> = (0..3 * RING as i32).map(|n| n * n).collect();
    let cells = device.upload(&squares)?;
    let mut steps = device.alloc(cells.len())?;
    // SAFETY: the grid has one dimension, and every thread reaches both barriers.
    unsafe { module.launch(ring_steps, Launch::threads(cells.len()), (&cells, &mut steps))? };

    let expected = squares
        .chunks(RING)
        .flat_map(|ring| (0..RING).map(|cell| ring[(cell + 1) % RING] - ring[cell]));
    assert_eq!(steps.to_vec()?, expected.collect::<Vec<_>>());
    println!("3 rings of {BLOCKS} blocks read their neighbours' tiles on {}", device.name());
    Ok(())
}
