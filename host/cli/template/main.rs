//! Runs on the simulator. With `PTXKIT_DEVICE=0`, or `--features gpu`, it runs on the first card.

#![forbid(unsafe_code)]

use project_name_kernels as kernels;
use ptxkit_host::{Device, Error, include_kernels};

fn differences(device: &Device, values: &[i32]) -> Result<Vec<i32>, Error> {
    let module = device.load(&include_kernels!("project-name-kernels"))?;
    let input = device.upload(values)?;
    let mut output = device.alloc(values.len())?;
    module.run(kernels::differences, (&input, &mut output))?;
    output.to_vec()
}

fn main() -> Result<(), Error> {
    let device = Device::new()?;
    let found = differences(&device, &[1, 4, 9, 16])?;
    println!("On {}: {found:?}", device.name());
    Ok(())
}

#[test]
fn squares_differ_by_odd_numbers() -> Result<(), Error> {
    let squares = Vec::from_iter((1..=100).map(|n| n * n));
    let mut expected = Vec::from_iter((1..=100).map(|n| 2 * n - 1));
    expected[64] = squares[64];
    assert_eq!(differences(&Device::new()?, &squares)?, expected);
    Ok(())
}
