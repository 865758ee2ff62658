//! What the safe launch passes, and what it refuses.

use anyhow::{Result, ensure};
use half::{bf16, f16};
use ptxkit::prelude::*;
use ptxkit::safe::Out;
use ptxkit_check_kernels::safe::kernels;
use ptxkit_check_kernels::safe::parameters::{self, Affine, AffineArguments, Job, JobArguments};
use ptxkit_host::{Array, ArrayMut, Error, Loan, RawSlice};

use crate::Rig;
use crate::check::checks;
use crate::compare::same_items;
use crate::inputs::words;

checks![in "safe" => structs @ 80, dynamic_scratch @ 80, odd_items @ 80, two_outputs @ 80, graph @ 80, refusals @ 80];

fn place(index: usize) -> String {
    format!("item {index}")
}

fn structs(rig: &Rig) -> Result<()> {
    let input = rig.upload(&Vec::from_iter((0..200_u8).map(f16::from)))?;
    let bias = rig.upload(&[0.5; 100])?;
    for (negates, bias, added) in [(false, Some(bias.as_view()), 0.5), (true, None, 7.0)] {
        let mut output = rig.output(100)?;
        let affine = Affine::argument(AffineArguments { negates, bias, factor: 0.25 });
        let input = Array::strided(&input, [100], [2])?;
        rig.run(
            parameters::run_job,
            (Job::argument(JobArguments { offset: 7, affine, input, output: &mut output }),),
        )?;
        let sign = if negates { -1.0 } else { 1.0 };
        same_items(
            &output.to_vec()?,
            (0..100).map(|at| bf16::from_f32(sign * (at as f32 / 2.0 + added))),
            place,
        )?;
    }
    Ok(())
}

fn dynamic_scratch(rig: &Rig) -> Result<()> {
    let model = words(rig, 16384);
    let mut output = rig.output(16384)?;
    rig.run(
        parameters::reverse_through_much_memory,
        (&rig.upload(&model)?, ArrayMut::new(&mut output, [1, 16384])?),
    )?;
    same_items(&output.to_vec()?, model.into_iter().rev(), place)
}

fn odd_items(rig: &Rig) -> Result<()> {
    let amounts: Vec<u8> = words(rig, 999).into_iter().map(|word| word as u8).collect();
    let mut pixels = rig.upload(&[[0, 1, 200]; 999])?;
    rig.run(parameters::brighten, (&rig.upload(&amounts)?, &mut pixels))?;
    same_items(
        &pixels.to_vec()?,
        amounts.iter().map(|it| [0, 1, 200].map(|old| it.saturating_add(old))),
        place,
    )
}

fn two_outputs(rig: &Rig) -> Result<()> {
    for (threads, blocks) in [(100, 1), (1, 100), (0, 3)] {
        let (mut first, mut second) = (rig.output(threads as usize)?, rig.output(blocks as usize)?);
        rig.run(parameters::two_outputs, (&mut first, &mut second))?;
        same_items(&first.to_vec()?, 0..threads, place)?;
        same_items(&second.to_vec()?, (0..blocks).map(|index: u32| !index), place)?;
    }
    Ok(())
}

fn refused<T>(outcome: Result<T, Error>, text: &str) -> Result<()> {
    let message = outcome.err().map(|error| error.to_string());
    ensure!(
        message.as_ref().is_some_and(|it| it.contains(text)),
        "{message:?} does not say {text:?}"
    );
    Ok(())
}

fn graph(rig: &Rig) -> Result<()> {
    let module = rig.module(kernels::axpy().name())?;
    let stream = rig.device.new_stream()?;
    let (x, mut y) = (rig.upload(&[1.0; 300])?, rig.zeroed(300)?);
    rig.device.synchronize()?;
    stream.run(module, kernels::axpy, (5.0, &x, &mut y))?;
    stream.synchronize()?;
    let graph =
        rig.device.capture(|[stream]| stream.run(module, kernels::axpy, (2.0, &x, &mut y)))?;

    refused(graph.run(&stream, &[Loan::to_write(&mut y)]), "`Loan::to_read`")?;
    refused(graph.run(&stream, &[Loan::to_read(&x), Loan::to_read(&y)]), "`Loan::to_write`")?;
    refused(
        graph.run(&stream, &[Loan::to_read(&x), Loan::to_write(y.slice_mut(1..))]),
        "`Loan::to_write`",
    )?;
    graph.run(&stream, &[Loan::to_read(&x), Loan::to_write(&mut y)])?;
    let (front, back) = y.as_view_mut().split_at_mut(7);
    graph.run(&stream, &[Loan::to_write(back), Loan::to_read(&x), Loan::to_write(front)])?;
    same_items(&y.to_vec()?, [9.0; 300], place)
}

/// Each has the name of a kernel of the module.
mod impostors {
    use super::*;

    #[kernel(safe)]
    pub fn scale(_: Block<256>, _factor: f32, _input: &[u8], _output: Out<u8>) {}

    #[kernel(safe)]
    pub fn twin_scale(_: Block<256>, _factor: f32, _input: &[f32], _output: Out<f32>) {}
}

fn refusals(rig: &Rig) -> Result<()> {
    let (x, mut y) = (rig.upload(&[1.0; 6])?, rig.zeroed(6)?);
    let (mut total, mut other) = (rig.zeroed::<u32>(1)?, rig.zeroed::<u32>(1)?);
    let text = rig.ptx(kernels::scale().name())?;
    refused(rig.device.load(text)?.run(kernels::scale, (1.0, &x, &mut y)), "mere text")?;
    let unproved = rig.as_if_by_rust_cuda(kernels::scale().name())?;
    refused(unproved.run(kernels::scale, (1.0, &x, &mut y)), "Rust-CUDA compiled it")?;
    refused(
        rig.run(impostors::scale, (1.0, &rig.zeroed(6)?, &mut rig.zeroed(6)?)),
        "other parameters",
    )?;
    refused(rig.run(impostors::twin_scale, (1.0, &x, &mut y)), "no proof")?;
    refused(rig.run(kernels::scale, (1.0, RawSlice::new(y.address(), 6), &mut y)), "does not own")?;
    refused(rig.run_blocks(kernels::scale, 1, (1.0, &x, &mut y)), "use `run`")?;
    refused(rig.run(kernels::sum, (&other, &mut total)), "use `run_blocks`")?;
    refused(
        rig.run(parameters::mixed_layouts, (ArrayMut::new(&mut total, [1, 1])?, &mut other)),
        "`Tiles`",
    )?;

    refused(Array::new(&x, [2, 2]), "does not have")?;
    refused(Array::strided(&x, [2, 3], [4, 1]), "reaches past")?;
    refused(Array::strided(&x, [3, 1], [1 << 63, 1]), "reaches past")?;
    refused(ArrayMut::strided(&mut y, [2, 3], 2), "overlap")?;
    same_items(&y.to_vec()?, [0.0; 6], place)
}
