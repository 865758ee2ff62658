use ptxkit::prelude::*;
use ptxkit_host::sim::Settings;
use ptxkit_host::{Device, Error, Launch};

use crate::refusal;

const PTX: &str = include_str!("../add.ptx");

// Only the handles matter here: the PTX is written by hand.
#[kernel]
fn add(_: Block<4>, _input: &[u32], _amount: u32, _output: Global<[u32]>) {}

#[kernel]
fn shape(_: Block, _output: Global<[u32; 2]>) {}

/// Handles from another version of the kernel crate than the PTX.
mod stale {
    use ptxkit::prelude::*;

    #[kernel]
    pub fn add(_: Block<4>, _input: &[u32], _amount: u64, _output: Global<[u32]>) {}

    #[kernel]
    pub fn shape(_: Block, _output: Global<[u32]>) {}

    #[kernel(min_sm = 90)]
    pub fn clustered() {}
}

#[test]
fn views_reach_the_kernel_with_their_offsets_and_lengths() -> Result<(), Error> {
    let device = Device::new()?;
    let module = device.load(PTX)?;
    let input = device.upload(&[1, 2, 3, 4, 5, 6, 7])?;
    let mut output = device.zeroed(8)?;
    // SAFETY: the output is as long as the input, and both outlive the kernel.
    unsafe {
        module.launch(add, Launch::threads(5), (input.slice(1..6), 10, output.slice_mut(2..7)))?;
        module.launch(add, Launch::threads(0), (&input, 99, &mut output))?;
    }
    assert_eq!(output.to_vec()?, [0, 0, 12, 13, 14, 15, 16, 0]);
    Ok(())
}

#[test]
fn a_count_of_threads_is_rounded_up_to_blocks() -> Result<(), Error> {
    let device = Device::new()?;
    let module = device.load(PTX)?;
    for (threads, blocks) in [(1, 1), (48, 1), (49, 2)] {
        let mut output = device.zeroed(1)?;
        // SAFETY: the buffer outlives the kernel.
        unsafe { module.launch(shape, Launch::threads(threads).block(48), (&mut output,))? };
        assert_eq!(output.to_vec()?, [[blocks, 48]]);
    }
    Ok(())
}

#[test]
fn an_empty_launch_does_nothing_however_it_is_said() -> Result<(), Error> {
    let device = Device::new()?;
    let module = device.load(PTX)?;
    for launch in [
        Launch::threads(0).block(8),
        Launch::threads(0).block(0),
        Launch::blocks(0).block(8),
        Launch::blocks((3, 0)).block(8),
        Launch::blocks((3, 2, 0)).block(8),
        Launch::blocks(0).block(8).cluster(4),
        Launch::blocks(3).block((8, 0)),
    ] {
        let mut output = device.upload(&[[7, 7]])?;
        // SAFETY: nothing runs.
        unsafe { module.launch(shape, launch, (&mut output,))? };
        assert_eq!(output.to_vec()?, [[7, 7]], "{launch:?}");
    }
    Ok(())
}

#[test]
fn large_clusters_and_cooperative_grids_need_no_further_call() -> Result<(), Error> {
    let device = Device::new()?;
    let module = device.load(PTX)?;
    let plain = Launch::blocks(16).block(3);
    let clustered = (device.sm() == 90).then(|| plain.cluster(16).dynamic_shared(64 << 10));
    for launch in clustered.into_iter().chain([plain.cooperative()]) {
        let mut output = device.zeroed(1)?;
        // SAFETY: the buffer outlives the kernel.
        unsafe { module.launch(shape, launch, (&mut output,))? };
        assert_eq!(output.to_vec()?, [[16, 3]]);
    }
    Ok(())
}

#[test]
fn a_wrong_shape_is_refused_before_anything_runs() -> Result<(), Error> {
    let device = Device::new()?;
    let module = device.load(PTX)?;
    let input = device.upload(&[1; 4])?;
    let mut output = device.zeroed(4)?;
    for (launch, message) in [
        (Launch::blocks(1).block(2), "needs blocks of [4, 1, 1]"),
        (Launch::blocks(1).block((2, 2)), "needs blocks of [4, 1, 1]"),
        (Launch::threads(0).block(2), "needs blocks of [4, 1, 1]"),
        (Launch::threads(4).block(0), "the block is [0, 1, 1]"),
        (Launch::blocks(0).block(2), "needs blocks of [4, 1, 1]"),
        (Launch::threads(usize::MAX), "more blocks than a grid"),
        (Launch::blocks(1 << 20).cooperative(), "cooperative"),
        (Launch::blocks(3).cluster(2), "no multiple"),
        (Launch::blocks(1).dynamic_shared(1 << 20), "shared memory"),
    ] {
        // SAFETY: the output is as long as the input, and both outlive the kernel.
        let text = refusal(unsafe { module.launch(add, launch, (&input, 1, &mut output)) });
        assert!(text.contains(message), "{launch:?}: {text}");
    }
    assert!(refusal(module.check_raw("shape", Launch::blocks(1), &[&[0; 8]])).contains("::block"));
    assert_eq!(output.to_vec()?, [0; 4]);
    Ok(())
}

#[test]
fn wrong_arguments_are_refused_before_anything_runs() -> Result<(), Error> {
    let device = Device::new()?;
    let module = device.load(PTX)?;
    let input = device.upload(&[1; 4])?;
    let mut output = device.zeroed(4)?;
    let foreign = Device::simulator(Settings::default()).zeroed(4)?;
    let mut two = device.zeroed(2)?;
    let one = Launch::blocks(1).block(4);
    // SAFETY: each launch would stay within its buffers, which outlive it.
    let outcomes = unsafe {
        [
            (module.launch(stale::add, one, (&input, 1, &mut output)), "4 bytes, but got 8"),
            (module.launch(stale::shape, one, (&mut output,)), "got 2 arguments"),
            (module.launch(stale::clustered, one, ()), "sm_90"),
            (module.launch(add, one, (&foreign, 1, &mut output)), "another `Device`"),
            (module.launch(shape, one, (&mut two,)), "exactly one"),
            (module.launch_raw("sub", one, &[]), r#"["add", "shape"]"#),
        ]
    };
    for (outcome, message) in outcomes {
        let text = refusal(outcome);
        assert!(text.contains(message), "{text}");
    }
    assert_eq!((output.to_vec()?, two.to_vec()?), (vec![0; 4], vec![[0; 2]; 2]));
    Ok(())
}
