//! Safe kernels, beside their twins in unsafe Rust.

use anyhow::{Result, ensure};
use fastrand::Rng;
use ptxkit::math::Bf16;
use ptxkit::mem::Plain;
use ptxkit_check_kernels::safe::kernels;
use ptxkit_check_kernels::safe::twins::{slices, tiles};
use ptxkit_host::{Array, ArrayMut, Buffer, Error, Launch};

use crate::Bench;
use crate::table::{Row, Work};

const ITEMS: usize = 1 << 26;

/// What both sides of a case do to its output.
type Side<'a, T> = &'a dyn Fn(&mut Buffer<T>) -> Result<(), Error>;

/// Times two kernels that must make the same `len` items of zeros.
fn duel<T: Plain + PartialEq>(
    bench: &Bench,
    name: &str,
    len: usize,
    work: Work,
    sides: [Side<'_, T>; 2],
) -> Result<()> {
    let case = &format!("kernel/{name}/unsafe");
    if !bench.wants(case) {
        return Ok(());
    }
    let [ours, theirs] = sides;
    let [mut output, mut twin_output] = [bench.device.zeroed(len)?, bench.device.zeroed(len)?];
    let zeros = output.to_vec()?;
    ours(&mut output).and(theirs(&mut twin_output))?;
    let results = output.to_vec()?;
    ensure!(results != zeros && results == twin_output.to_vec()?, "{case} differs from its twin");
    let times =
        bench.race(&mut [&mut || Ok(ours(&mut output)?), &mut || Ok(theirs(&mut twin_output)?)])?;
    bench.report(Row { case, work, ours: times[0], peer: "unsafe Rust", theirs: times[1] })
}

pub fn run(bench: &Bench, ptx: &str) -> Result<()> {
    let device = &bench.device;
    // SAFETY: the build step made it.
    let module = unsafe { device.load_trusted(ptx) }?;
    let mut rng = Rng::with_seed(5);
    let floats: Vec<f32> = (0..ITEMS).map(|_| rng.f32() * 4.0 - 2.0).collect();
    let (x, y) =
        (device.upload(&floats)?, device.upload(&Vec::from_iter(floats.iter().rev().copied()))?);
    let halves = device.upload(&Vec::from_iter(floats.iter().copied().map(Bf16::from_f32)))?;
    let random: Vec<u32> = (0..ITEMS).map(|_| rng.u32(..)).collect();
    let (words, bytes) =
        (device.upload(&random)?, device.upload(bytemuck::cast_slice::<u32, u8>(&random))?);
    // A permutation that keeps runs of eight together.
    let order = device.upload(&Vec::from_iter(
        (0..ITEMS as u32).map(|at| ((at & !7).wrapping_mul(40_503) % ITEMS as u32) | (at & 7)),
    ))?;

    macro_rules! case {
        ($name:expr, $len:expr, $work:expr, |$out:ident| $safe:expr, $twin:path, $launch:expr, $arguments:expr) => {
            duel(bench, $name, $len, $work, [
                &|$out| $safe,
                // SAFETY: the twin gets the safe kernel's grid, and slices of the stated shapes.
                &|$out| unsafe { module.launch($twin, $launch, $arguments) },
            ])?
        };
    }
    let moved = |per_item: usize| Work::Bytes(per_item * ITEMS);
    let each = Launch::threads(ITEMS);
    let filling = 8 * device.multiprocessors();
    case!(
        "scale",
        ITEMS,
        moved(8),
        |out| module.run(kernels::scale, (3.0, &x, out)),
        slices::twin_scale,
        each,
        (3.0, &x, out)
    );
    case!(
        "axpy",
        ITEMS,
        moved(12),
        |out| module.run(kernels::axpy, (3.0, &x, out)),
        slices::twin_axpy,
        each,
        (3.0, &x, out)
    );
    case!(
        "add",
        ITEMS,
        moved(12),
        |out| module.run(kernels::add, (&x, &y, out)),
        slices::twin_add,
        Launch::threads(ITEMS / 8),
        (&x, &y, out)
    );
    let (a, b, len) = (x.slice(1..), y.slice(2..), ITEMS - 3);
    case!(
        "add-unaligned",
        len,
        moved(12),
        |out| module.run(kernels::add, (a, b, out)),
        slices::twin_add,
        Launch::threads(ITEMS / 8),
        (a, b, out)
    );
    case!(
        "sum",
        1,
        moved(4),
        |out| module.run_blocks(kernels::sum, filling, (&words, out)),
        slices::twin_sum,
        Launch::blocks(filling),
        (&words, out)
    );
    case!(
        "histogram",
        256,
        moved(4),
        |out| module.run_blocks(kernels::byte_histogram, filling, (&bytes, out)),
        slices::twin_histogram,
        Launch::blocks(filling),
        (&bytes, out)
    );
    case!(
        "gather",
        ITEMS,
        moved(12),
        |out| module.run(kernels::gather, (&words, &order, out)),
        slices::twin_gather,
        each,
        (&words, &order, out)
    );
    case!(
        "scatter",
        ITEMS,
        moved(12),
        |out| module.run_blocks(kernels::scatter, ITEMS as u32 / 256, (&words, &order, out)),
        slices::twin_scatter,
        each,
        (&words, &order, out)
    );

    let rows = Array::new(&x, [16384, 4096])?;
    case!(
        "arg-max",
        16384,
        moved(4),
        |out| module.run(kernels::arg_max, (rows, out)),
        slices::twin_arg_max,
        Launch::blocks(16384),
        (&x, 4096, out)
    );
    for (name, width) in [("swiglu", 4096), ("swiglu-odd", 4093)] {
        let input = halves.slice(..8192 * 2 * width);
        let parts = Array::new(input, [8192, 2, width])?;
        case!(
            name,
            8192 * width,
            moved(3),
            |out| module.run(kernels::swiglu, (parts, ArrayMut::new(out, [8192, width])?)),
            slices::twin_swiglu,
            Launch::blocks(8192),
            (input, width, out)
        );
    }

    let shape = [8192; 2];
    let (square, grid) = (Array::new(&x, shape)?, Launch::blocks([256, 256, 1]));
    case!(
        "transpose",
        ITEMS,
        moved(8),
        |out| module.run(kernels::transpose, (square, ArrayMut::new(out, shape)?)),
        tiles::twin_transpose,
        grid,
        (&x, shape, out)
    );
    case!(
        "stencil",
        ITEMS,
        moved(8),
        |out| module.run(kernels::stencil, (square, ArrayMut::new(out, shape)?)),
        tiles::twin_stencil,
        grid,
        (&x, shape, out)
    );

    const SIDE: usize = 2048;
    let [a, b] = [&x, &y].map(|buffer| buffer.slice(..SIDE * SIDE));
    let (left, right) = (Array::new(a, [SIDE; 2])?, Array::new(b, [SIDE; 2])?);
    case!(
        "product",
        SIDE * SIDE,
        Work::Flops(2.0 * SIDE.pow(3) as f64),
        |out| module.run(kernels::product, (left, right, ArrayMut::new(out, [SIDE; 2])?)),
        tiles::twin_product,
        Launch::blocks([128, 128, 1]),
        (a, b, [SIDE; 3], out)
    );
    Ok(())
}
