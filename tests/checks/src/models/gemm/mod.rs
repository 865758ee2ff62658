//! Matrix products, by both kernels, against sums in `f64`.

pub(super) mod number;
mod problem;
mod refusals;
mod variants;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use ptxkit::math::Bf16;
use ptxkit::matrix::Half;
use ptxkit_algorithms::gemm::{Activation, Gemm, Plan, Product};

use crate::check::checks;
use crate::rival::same_bits_under_load;
use crate::{Check, Rig, Verdict};
use number::Number;
use problem::{Matrices, Rows, Spec};

type Problem = problem::Problem<Bf16, Bf16, Bf16>;

checks![
    sm80,
    sm90a @ 90a,
    every_plan,
    one_cluster_takes_many_tiles @ 90a,
    any_rows,
    batches,
    batches_side_by_side,
    transposed_factors_by_a_copy,
    scales_bias_and_activations,
    same_bits_from_a_graph,
    under_load,
    empty_factors_anywhere,
    first_kernels,
];

pub fn all() -> Vec<Check> {
    [CHECKS, refusals::CHECKS, variants::CHECKS].concat()
}

fn load(rig: &Rig) -> Result<Gemm> {
    // SAFETY: it is that crate's PTX.
    Ok(unsafe { Gemm::from_ptx(&rig.device, rig.ptx("gemm_sm80")?) }?)
}

/// The product on the rig's own kernel, and if that is another, on the one for sm_80.
fn both(rig: &Rig, gemm: Gemm) -> Vec<Gemm> {
    let older = rig.has("90a").then(|| gemm.on(&rig.device.main_stream()).without_wgmma());
    [gemm].into_iter().chain(older).collect()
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

fn check_specs(
    rig: &Rig,
    gemms: &[Gemm],
    specs: impl IntoIterator<Item = Spec>,
) -> Result<Verdict> {
    let mut worst = 0.0_f64;
    for spec in specs {
        let problem = Problem::new(rig, spec)?;
        for gemm in gemms {
            worst =
                worst.max(problem.check(rig, |(a, b, c, layout)| gemm.multiply(a, b, c, layout))?);
        }
    }
    Ok(Verdict::Passed(format!("the worst error is {worst:.3} of the bound")))
}

fn check_shapes(rig: &Rig, gemm: Gemm, shapes: &[[usize; 3]]) -> Result<Verdict> {
    check_specs(rig, &[gemm], shapes.iter().copied().map(Spec::new))
}

fn sm80(rig: &Rig) -> Result<Verdict> {
    check_shapes(rig, load(rig)?.without_wgmma(), &[SMALL, rig.scaled(LARGE, &[])].concat())
}

fn sm90a(rig: &Rig) -> Result<Verdict> {
    check_shapes(rig, load(rig)?, &[SMALL, rig.scaled(LARGE, &[])].concat())
}

fn product<'a, A: Number, B: Number, C: Half>(
    gemm: &'a Gemm,
    (a, b, c, layout): Matrices<'a, A, B, C>,
    is_fast: bool,
) -> Product<'a, A, B, C> {
    let product = gemm.product(a, b, c, layout);
    if is_fast { product.fast_accumulation() } else { product }
}

/// The rows and columns of a plan's blocks.
fn cluster(plan: &Plan) -> [u32; 2] {
    [0, 1].map(|axis| plan.cluster_tile()[axis] / plan.tile()[axis])
}

/// Runs a problem by each of its plans, and gives them. The simulator takes one plan for each tile, and one for each
/// shape of cluster with and without a cut.
fn check_plans<A: Number, B: Number, C: Number + Half>(
    rig: &Rig,
    gemm: &Gemm,
    problem: &problem::Problem<A, B, C>,
    is_fast: bool,
) -> Result<Vec<Plan>> {
    let mut plans = Vec::new();
    problem.run(rig, |matrices| product(gemm, matrices, is_fast).plans().map(|all| plans = all))?;
    // The kernel for sm_80 has few plans.
    if rig.is_simulated() && rig.has("90a") {
        rig.rng().shuffle(&mut plans);
        let (mut tiles, mut ways) = (BTreeSet::new(), BTreeSet::new());
        plans.retain(|plan| {
            tiles.insert((plan.tile(), plan.is_swapped()))
                | ways.insert((cluster(plan), plan.slices() > 1))
        });
    }
    for &plan in &plans {
        problem
            .check(rig, |matrices| product(gemm, matrices, is_fast).plan(plan).run())
            .with_context(|| format!("by {plan}"))?;
    }
    Ok(plans)
}

/// With small whole numbers only the last rounding is inexact, so every bit is known.
fn every_plan(rig: &Rig) -> Result<Verdict> {
    let mut all = Vec::new();
    let shapes: &[_] = rig.scaled(
        &[[300, 504, 2000], [131, 301, 200], [9, 9000, 1000], [2100, 2200, 330]],
        &[[136, 264, 130], [20, 70, 70]],
    );
    for gemm in both(rig, load(rig)?.multiprocessors(rig.scaled(u32::MAX, 12))) {
        for &shape in shapes {
            all.extend(check_plans(
                rig,
                &gemm,
                &Problem::new(rig, Spec { is_exact: true, ..Spec::new(shape) })?,
                false,
            )?);
        }
    }
    ensure!(all.iter().any(|plan| plan.slices() > 1), "no plan cuts K");
    let clusters = BTreeSet::from_iter(all.iter().map(cluster));
    ensure!(!rig.has("90a") || clusters.len() == 5, "the only clusters are {clusters:?}");
    let tiles = BTreeSet::from_iter(all.iter().map(Plan::tile)).len();
    Ok(Verdict::Passed(format!("{} plans, with {tiles} sizes of tile", all.len())))
}

/// Each tile's results leave during the next one, and the ring carries on from tile to tile. They leave by
/// tensor copies where N is a multiple of 8.
fn one_cluster_takes_many_tiles(rig: &Rig) -> Result<Verdict> {
    let shapes: &[_] = rig.scaled(
        &[[2500, 700, 400], [2500, 712, 400], [600, 900, 1]],
        &[[130, 780, 100], [70, 520, 70]],
    );
    check_shapes(rig, load(rig)?.multiprocessors(2), shapes)
}

fn any_rows(rig: &Rig) -> Result<Verdict> {
    let shapes: &[_] =
        rig.scaled(&[[2, 9, 8], [70, 50257, 96], [333, 1111, 2221]], &[[2, 9, 8], [19, 71, 133]]);
    check_specs(
        rig,
        &both(rig, load(rig)?),
        shapes.iter().map(|&shape| Spec { rows: Rows::Anywhere, ..Spec::new(shape) }),
    )
}

fn batches(rig: &Rig) -> Result<Verdict> {
    let batch =
        Spec { batches: rig.scaled(37, 3), ..Spec::new(rig.scaled([130, 200, 300], [9, 40, 70])) };
    let specs = [
        batch,
        Spec { shares_b: true, ..batch },
        Spec { rows: Rows::Anywhere, ..batch },
        Spec { batches: 0, ..batch },
    ];
    check_specs(rig, &both(rig, load(rig)?), specs)
}

/// Each product's tile reaches over its neighbour's columns, and must leave them alone.
fn batches_side_by_side(rig: &Rig) -> Result<()> {
    for columns in [72, 35] {
        let spec = Spec::new([rig.scaled(300, 18), 3 * columns, 40]);
        let problem = Problem::new(rig, spec)?;
        for gemm in both(rig, load(rig)?) {
            problem.check(rig, |(a, b, c, _)| {
                let product = gemm.product(a, b, c, spec.side_by_side(3));
                let widest = product.plans()?.into_iter().max_by_key(|plan| plan.tile()[1]);
                product.plan(widest.expect("C is not empty")).run()
            })?;
        }
    }
    Ok(())
}

const ORDERS: [[bool; 2]; 3] = [[false, true], [true, false], [true, true]];

fn transposed_factors_by_a_copy(rig: &Rig) -> Result<Verdict> {
    let spec = Spec { batches: 2, ..Spec::new(rig.scaled([300, 500, 700], [9, 70, 66])) };
    check_specs(rig, &both(rig, load(rig)?), ORDERS.map(|transposed| Spec { transposed, ..spec }))
}

fn activate(activation: Activation, x: f64) -> f64 {
    match activation {
        Activation::Relu => x.max(0.0),
        Activation::Gelu => {
            x * (1.0 + ((2.0 / std::f64::consts::PI).sqrt() * (x + 0.044715 * x.powi(3))).tanh())
                / 2.0
        }
        Activation::Silu => x / (1.0 + (-x).exp()),
        _ => x,
    }
}

/// Whether K is cut, and whether the factors are swapped.
const WAYS: [[bool; 2]; 4] = [[false, false], [true, false], [false, true], [true, true]];

/// The kernel for sm_80 never swaps.
fn most_like(plans: Vec<Plan>, [is_cut, is_swapped]: [bool; 2]) -> Plan {
    let plans = plans.into_iter().filter(|plan| (plan.slices() > 1) == is_cut);
    plans.min_by_key(|plan| plan.is_swapped() != is_swapped).expect("K has several steps")
}

/// Both in the kernel that sums, and in the one that merges slices.
fn scales_bias_and_activations(rig: &Rig) -> Result<()> {
    let shape @ [m, n, _] = rig.scaled([150, 333, 200], [18, 41, 70]);
    let problem = Problem::new(rig, Spec::new(shape))?;
    let mut rng = rig.rng();
    let bias = Vec::from_iter((0..n).map(|_| Bf16::nearest(number::normal(&mut rng))));
    let scales = Vec::from_iter((0..m + n).map(|_| 0.2 + 0.4 * rng.f32()));
    let (bias_there, scales_there) = (rig.upload(&bias)?, rig.upload(&scales)?);
    let cases = [
        (Activation::Identity, [1, 1]),
        (Activation::Relu, [m, 1]),
        (Activation::Gelu, [1, n]),
        (Activation::Silu, [m, n]),
    ];
    for gemm in both(rig, load(rig)?) {
        for ((activation, [down, across]), way) in
            cases.into_iter().flat_map(|case| WAYS.map(|way| (case, way)))
        {
            let c = problem.run(rig, |(a, b, c, layout)| {
                let product =
                    gemm.product(a, b, c, layout).bias(&bias_there).activation(activation);
                let product =
                    product.scales(scales_there.slice(..down), scales_there.slice(m..m + across));
                let plan = most_like(product.plans()?, way);
                product.plan(plan).run()
            })?;
            let finish = |[_, row, column]: [usize; 3], sum: f64| {
                let scale = f64::from(scales[row % down]) * f64::from(scales[m + column % across]);
                activate(activation, sum * scale + bias[column].value())
            };
            problem
                .judge(&c, finish)
                .with_context(|| format!("with {activation:?}, cut and swapped: {way:?}"))?;
        }
    }
    Ok(())
}

fn bits(c: Vec<Bf16>) -> Vec<u16> {
    c.into_iter().map(Bf16::to_bits).collect()
}

/// Also with the caller's scratch memory, whatever that holds.
fn same_bits_from_a_graph(rig: &Rig) -> Result<()> {
    let problem = Problem::new(
        rig,
        Spec { rows: Rows::Anywhere, ..Spec::new(rig.scaled([100, 200, 30_001], [3, 20, 2501])) },
    )?;
    let gemm = load(rig)?;
    let first = problem.run(rig, |(a, b, c, layout)| gemm.multiply(a, b, c, layout))?;
    problem.judge(&first, |_, sum| sum)?;
    let first = bits(first);
    for _ in 0..rig.scaled(20, 1) {
        let lent = problem.run(rig, |(a, b, c, layout)| {
            let product = gemm.product(a, b, c, layout);
            assert!(
                product.plans()?[0].slices() > 1,
                "the check is of a product that is cut along K"
            );
            let mut scratch = rig.output::<u8>(product.scratch_bytes()? + 1)?;
            product.scratch(scratch.slice_mut(1..)).run()
        })?;
        let replayed = problem.run(rig, |(a, b, c, layout)| {
            let graph = rig.device.capture(|[stream]| gemm.on(stream).multiply(a, b, c, layout))?;
            // SAFETY: nothing else uses the matrices.
            unsafe { graph.replay(&rig.device.main_stream()) }?;
            rig.device.synchronize()
        })?;
        ensure!(bits(lent) == first && bits(replayed) == first, "the same product gave other bits");
    }
    Ok(())
}

/// The largest tile of each shape of cluster, with and without a cut of K.
fn under_load(rig: &Rig) -> Result<()> {
    let problem = Problem::new(rig, Spec::new(rig.scaled([2200, 2312, 1000], [9, 64, 70])))?;
    let gemm = load(rig)?;
    let mut plans = Vec::new();
    problem.run(rig, |matrices| product(&gemm, matrices, false).plans().map(|all| plans = all))?;
    plans.sort_by_key(|plan| Reverse(plan.tile()[0] * plan.tile()[1]));
    let mut ways = BTreeSet::new();
    plans.retain(|plan| ways.insert((cluster(plan), plan.slices() > 1)));
    for plan in plans {
        let run = || problem.run(rig, |matrices| product(&gemm, matrices, false).plan(plan).run());
        problem.judge(&run()?, |_, sum| sum)?;
        same_bits_under_load(rig, || Ok(bits(run()?))).with_context(|| format!("by {plan}"))?;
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

/// PTX with only the deprecated kernels still multiplies.
fn first_kernels(rig: &Rig) -> Result<Verdict> {
    let ptx =
        ["hopper", "ampere", "merge"].iter().fold(rig.ptx("gemm_sm80")?.to_owned(), |ptx, name| {
            ptx.replace(&format!("gemm_{name}_"), &format!("gone_{name}_"))
        });
    // SAFETY: the kernels that it still names are that crate's.
    let gemm = unsafe { Gemm::from_ptx(&rig.device, ptx.as_str()) }?;
    let shapes = [[135, 269, 70], rig.scaled([2500, 3001, 400], [5, 11, 0])];
    check_specs(rig, &both(rig, gemm), shapes.map(Spec::new))
}
