//! Pipelines that go round their rings many times, against a fold over the input.

use anyhow::Result;
use ptxkit::raw::V4;
use ptxkit_check_kernels::asynchronous::ring as kernels;
use ptxkit_host::{Launch, Tensor, TensorMut};

use crate::Rig;
use crate::check::checks;
use crate::compare::same_per_thread;
use crate::inputs::words;

checks![of_bulk_copies @ 90, of_small_copies @ 80, of_multicasts @ 90a];

fn fold(values: impl Iterator<Item = u32>) -> u32 {
    values.fold(0, |hash, value| hash.wrapping_mul(31).wrapping_add(value))
}

fn of_bulk_copies(rig: &Rig) -> Result<()> {
    let blocks = rig.scaled(528, 2);
    let all = [
        kernels::ring_of_bulk_copies::<2>(),
        kernels::ring_of_bulk_copies::<3>(),
        kernels::ring_of_bulk_copies::<8>(),
    ];
    for kernel in all {
        for len in [4, 64, 68, 64 * 3, rig.scaled(64 * 1000, 64 * 20) + 20] {
            let input = words(rig, len);
            let mut out = rig.output(blocks as usize * 64)?;
            rig.launch(|| kernel, Launch::blocks(blocks), (&rig.upload(&input)?, &mut out))?;
            let column = |thread: u32| input.iter().copied().skip(thread as usize).step_by(64);
            let model: Vec<u32> = (0..64).map(|thread| fold(column(thread))).collect();
            same_per_thread(&out.to_vec()?, |thread| model[thread as usize % 64])?;
        }
    }
    Ok(())
}

fn of_small_copies(rig: &Rig) -> Result<()> {
    let (blocks, runs) = rig.scaled((528, 500), (2, 20));
    let input: Vec<V4> = words(rig, runs * 128).as_chunks().0.iter().copied().map(V4).collect();
    let mut out = rig.output(blocks as usize * 32)?;
    let arguments = (&rig.upload(&input)?, &mut out);
    rig.launch(kernels::ring_of_small_copies, Launch::blocks(blocks), arguments)?;
    let of_lane = |lane: usize| {
        let stage = |run: usize| input[run * 32 + lane].0.into_iter().chain([(run + lane) as u32]);
        fold((0..runs).flat_map(stage))
    };
    let model: Vec<u32> = (0..32).rev().map(of_lane).collect();
    same_per_thread(&out.to_vec()?, |thread| model[thread as usize % 32])
}

fn of_multicasts(rig: &Rig) -> Result<()> {
    // The last tile hangs over the right edge.
    for (blocks, columns) in [(2, 4), rig.scaled((264, 32 * 100 + 12), (4, 32 * 10 + 12))] {
        let rows = 16 * blocks;
        let steps = usize::div_ceil(columns, 32);
        let input = words(rig, (rows + 16) * columns);
        let buffer = rig.upload(&input)?;
        let mut out = rig.output::<u32>(rows * 32)?;
        let common = Tensor::new(buffer.slice(..16 * columns), [16, columns])?;
        let own = Tensor::new(buffer.slice(16 * columns..), [rows, columns])?;
        let arguments =
            (steps as u32, &own, &common, &mut TensorMut::new(out.as_view_mut(), [rows, 32])?);
        let launch = Launch::blocks(blocks as u32).dynamic_shared(15 * 1024);
        rig.launch(kernels::ring_of_multicasts, launch, arguments)?;

        let at =
            |row: usize, column| if column < columns { input[row * columns + column] } else { 0 };
        same_per_thread(&out.to_vec()?, |index| {
            let (row, first) = (index as usize / 32, index as usize % 32);
            let columns = (0..steps).map(|step| 32 * step + first);
            fold(columns.flat_map(|column| [at(16 + row, column), at(row % 16, column)]))
        })?;
    }
    Ok(())
}
