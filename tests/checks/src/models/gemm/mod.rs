//! Matrix products, by both kernels, against sums in `f64`.

mod problem;

use anyhow::{Result, bail, ensure};
use ptxkit::math::Bf16;
use ptxkit_algorithms::gemm::{Gemm, Layout};
use ptxkit_host::Error;

use crate::check::checks;
use crate::{Check, Rig, Verdict};
use problem::Problem;

checks![sm80, sm90a @ 90a, one_cluster_takes_many_tiles @ 90a, exact_sums, empty_factors_anywhere, bad_layouts];

pub fn all() -> Vec<Check> {
    CHECKS.to_vec()
}

fn load(rig: &Rig) -> Result<Gemm> {
    // SAFETY: it is that crate's PTX.
    Ok(unsafe { Gemm::from_ptx(&rig.device, rig.ptx("gemm_sm80")?) }?)
}

/// Each has ragged edges. Between them they go round the ring, and span several tiles each way.
const SMALL: &[[usize; 3]] =
    &[[1, 1, 1], [0, 8, 8], [8, 0, 8], [5, 11, 0], [17, 9, 333], [135, 269, 70], [257, 64, 8]];

/// Several rounds of tiles and several bands, a long K, and each extent around a tile's.
const LARGE: &[[usize; 3]] = &[
    [4096, 4096, 4096],
    [4500, 3001, 1001],
    [128, 256, 64],
    [127, 255, 63],
    [129, 257, 65],
    [256, 512, 256],
    [3, 70_008, 24],
    [70_001, 11, 24],
    [40, 40, 100_003],
];

fn check_shapes(rig: &Rig, gemm: &Gemm, shapes: &[[usize; 3]]) -> Result<Verdict> {
    let mut worst = 0.0_f64;
    for &shape in shapes {
        worst = worst.max(Problem::normal(shape, &mut rig.rng()).check(rig, gemm)?);
    }
    Ok(Verdict::Passed(format!("the worst error is {worst:.3} of the bound")))
}

fn sm80(rig: &Rig) -> Result<Verdict> {
    check_shapes(rig, &load(rig)?.without_wgmma(), &[SMALL, rig.scaled(LARGE, &[])].concat())
}

fn sm90a(rig: &Rig) -> Result<Verdict> {
    check_shapes(rig, &load(rig)?, &[SMALL, rig.scaled(LARGE, &[])].concat())
}

/// Each tile's results leave during the next one, and the ring carries on from tile to tile.
fn one_cluster_takes_many_tiles(rig: &Rig) -> Result<Verdict> {
    let shapes: &[_] = rig.scaled(&[[2500, 700, 400], [600, 900, 1]], &[[130, 520, 100]]);
    check_shapes(rig, &load(rig)?.multiprocessors(2), shapes)
}

/// With small whole numbers only the last rounding is inexact, so every bit is known.
fn exact_sums(rig: &Rig) -> Result<()> {
    let problem = Problem::whole(rig.scaled([300, 500, 2000], [20, 30, 100]), &mut rig.rng());
    for gemm in [load(rig)?, load(rig)?.without_wgmma()] {
        problem.check(rig, &gemm)?;
    }
    Ok(())
}

fn empty_factors_anywhere(rig: &Rig) -> Result<()> {
    let items = rig.zeroed::<Bf16>(8)?;
    let mut c = rig.output::<Bf16>(8)?;
    load(rig)?.multiply(items.slice(1..), items.slice(3..3), &mut c, [1, 8, 0])?;
    ensure!(c.to_vec()?.iter().all(|item| item.to_bits() == 0), "a sum of nothing is not 0");
    Ok(())
}

fn bad_layouts(rig: &Rig) -> Result<()> {
    let gemm = load(rig)?;
    let items = rig.zeroed::<Bf16>(256)?;
    let all = items.as_view();
    let square = Layout::new([16; 3]);
    let mut c = rig.output::<Bf16>(256)?;
    for (a, b, layout, words) in [
        (all, all, Layout::new([8, 8, 12]), "A, of 8 × 12, has a stride of 12 items"),
        (all, all, Layout::new([8, 9, 8]), "pad the rows to 16 items"),
        (all, all, square.strides([16, 8, 16]), "B, of 16 × 16, has a stride of 8 items, so"),
        (all, all, square.strides([16, 16, 0]), "rows overlap"),
        (all, all, square.strides([usize::MAX, 16, 16]), "the limit is 2^39"),
        (all, items.slice(1..), Layout::new([8; 3]), "B, of 8 × 8, starts 2 bytes past"),
        (items.slice(8..), all, square, "takes 256 items, and its buffer has 248"),
        (all, all, Layout::new([32, 16, 8]), "C, of 32 × 16, takes 512 items"),
        (all, all, Layout::new([1, 1, 1 << 31]), "must be at most 2147483136"),
        (all, all, Layout::new([usize::MAX; 3]), "must be at most"),
    ] {
        match gemm.multiply(a, b, &mut c, layout) {
            Err(Error::Launch(why)) if why.contains(words) => {}
            other => bail!("{layout:?} should be refused with {words:?}, but gave {other:?}"),
        }
    }
    ensure!(
        c.to_vec()?.iter().all(|item| item.to_bits() == 0xa5a5),
        "a refused product wrote to C"
    );
    Ok(())
}
