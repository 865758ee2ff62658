use ptxkit_host::{Device, Error};

fn main() -> Result<(), Error> {
    // The first card with `PTXKIT_DEVICE=0` or `--features gpu`, and otherwise the simulator.
    let device = Device::new()?;
    let values: Vec<u32> = (1..=1000).collect();
    let sums = quickstart::block_sums(&device, &values)?;
    println!("On {}: {sums:?}, {} in all", device.name(), sums.iter().sum::<u32>());
    Ok(())
}
