//! Runs the lesson in `kernels/src/refuse_a_race.rs`.

#![forbid(unsafe_code)]

use ptxkit_host::{Device, Error, include_kernels};
use ptxkit_tour_kernels::refuse_a_race::mirror_sums;

fn main() -> Result<(), Error> {
    let device = Device::new()?;
    let module = device.load(&include_kernels!("ptxkit-tour-kernels"))?;
    let mut output = device.alloc(64)?;
    module.run(mirror_sums, (&mut output,))?;
    assert_eq!(output.to_vec()?, Vec::from_iter((0..64).rev().map(|rank| rank + rank * rank)));
    println!("On {}, the kernel that compiles is right.", device.name());
    Ok(())
}
