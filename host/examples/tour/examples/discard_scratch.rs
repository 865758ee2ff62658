//! Runs the lesson in `kernels/src/discard_scratch.rs`.

use ptxkit_host::sim::FindingKind;
use ptxkit_host::{Device, Error, Launch, include_kernels};
use ptxkit_tour_kernels::discard_scratch::{SIDE, TILE, transpose_tiles};

fn main() -> Result<(), Error> {
    let device = Device::new()?;
    let module = device.load(&include_kernels!("ptxkit-tour-kernels"))?;

    let values: Vec<f32> = (0..2 * TILE).map(|n| n as f32).collect();
    let mut data = device.upload(&values)?;
    let mut scratch = device.alloc(values.len())?;
    // SAFETY: the grid has one dimension, and every thread reaches both barriers.
    unsafe { module.launch(transpose_tiles, Launch::blocks(2), (&mut data, &mut scratch))? };

    let side = SIDE as usize;
    let expected =
        values.chunks(TILE).flat_map(|tile| (0..TILE).map(|at| tile[at % side * side + at / side]));
    assert!(data.to_vec()?.into_iter().eq(expected));
    println!("Transposed 2 tiles on {}, and discarded the scratch", device.name());

    // A card would give old or new bytes here, and say nothing.
    if !device.is_gpu() {
        let error = scratch.to_vec().expect_err("the scratch is undefined");
        assert_eq!(error.findings()[0].kind, FindingKind::UndefinedValue);
        println!("\nReading the scratch now is a mistake, which the simulator reports:\n\n{error}");
    }
    Ok(())
}
