//! Runs the lesson in `kernels/src/named_barriers.rs`.

use ptxkit_host::{Device, Error, Launch, include_kernels};
use ptxkit_tour_kernels::named_barriers::reverse_tiles;

fn main() -> Result<(), Error> {
    let device = Device::new()?;
    let module = device.load(&include_kernels!("ptxkit-tour-kernels"))?;

    let mut values: Vec<u32> = (0..1024).collect();
    let input = device.upload(&values)?;
    let mut output = device.alloc(values.len())?;
    // SAFETY: there is one block, and its two warps meet at each barrier equally often.
    unsafe { module.launch(reverse_tiles, Launch::blocks(1), (&input, &mut output))? };

    values.chunks_mut(32).for_each(<[u32]>::reverse);
    assert_eq!(output.to_vec()?, values);
    println!("{} tiles went from producer to consumer on {}", values.len() / 32, device.name());
    Ok(())
}
