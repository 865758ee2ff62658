//! Runs the lesson in `kernels/src/find_a_race.rs`.

use ptxkit_host::sim::{FindingKind, Settings};
use ptxkit_host::{Device, Error, Launch, include_kernels};
use ptxkit_tour_kernels::find_a_race::{reverse, reverse_with_a_race};

fn run(is_fixed: bool, settings: Settings) -> Result<Vec<u32>, Error> {
    // Unlike `Device::new`, this is the simulator even with the `gpu` feature.
    let device = Device::simulator(settings);
    let module = device.load(&include_kernels!("ptxkit-tour-kernels"))?;
    let mut values = device.upload(&Vec::from_iter(0..32))?;
    let kernel = if is_fixed { reverse } else { reverse_with_a_race };
    // SAFETY: there is one block, and a race cannot harm the simulator.
    unsafe { module.launch(kernel, Launch::blocks(1), (&mut values,))? };
    values.to_vec()
}

fn main() -> Result<(), Error> {
    let reversed = Vec::from_iter((0..32).rev());

    assert_eq!(run(false, Settings::default().checks(false))?, reversed);
    println!("With the checks off, the faulty kernel gives the right answer.");

    // In a test, `?` is all it takes: the error prints as it does here.
    let error = run(false, Settings::default()).expect_err("the kernel races");
    println!("With them on:\n\n{error}\n");

    // A finding is also a value.
    let finding = &error.findings()[0];
    assert_eq!(finding.kind, FindingKind::DataRace);
    let frames = finding.sites.iter().map(|site| site.user_frame().expect("it has source lines"));
    assert_eq!(frames.filter(|frame| frame.file.ends_with("find_a_race.rs")).count(), 2);

    // One run tries one schedule, and each seed gives another.
    for seed in 0..8 {
        assert_eq!(run(true, Settings::default().seed(seed))?, reversed);
    }
    println!("With `warp.sync()` between those lines, 8 schedules give no finding.");
    Ok(())
}
