//! Products of other types, layouts and epilogues, from `instances!`.

use anyhow::{Result, ensure};
use ptxkit::math::{Bf16, E4M3, E5M2, F16};
use ptxkit_algorithms::gemm::Gemm;
use ptxkit_check_kernels::products::{PRODUCTS, Residual, ResidualArguments};

use super::problem::{Problem, Rows, Spec};
use super::{ORDERS, WAYS, both, check_plans, most_like};
use crate::check::checks;
use crate::{Rig, Verdict};

checks![f16, transposed_factors_in_place @ 90a, fp8 @ 89, fp8_sums_are_promoted @ 89, own_epilogue];

fn load(rig: &Rig) -> Result<Gemm> {
    let module = rig.module("gemm_merge_Bf16_Bf16_Bf16_Residual")?;
    // SAFETY: that crate has built the module, and its epilogue only reads memory.
    Ok(unsafe { super::load(rig)?.with_instances(module, PRODUCTS) }
        .multiprocessors(rig.scaled(u32::MAX, 8)))
}

fn f16(rig: &Rig) -> Result<()> {
    let problem = Problem::<F16, F16, F16>::new(
        rig,
        Spec::new(rig.scaled([1300, 1500, 700], [130, 70, 100])),
    )?;
    both(rig, load(rig)?)
        .iter()
        .try_for_each(|gemm| check_plans(rig, gemm, &problem, false).map(drop))
}

fn transposed_factors_in_place(rig: &Rig) -> Result<()> {
    let gemm = load(rig)?;
    for transposed in ORDERS {
        let spec = Spec {
            transposed,
            batches: rig.scaled(3, 1),
            ..Spec::new(rig.scaled([300, 700, 1001], [130, 200, 70]))
        };
        let problem = Problem::<F16, F16, F16>::new(rig, spec)?;
        let plans = check_plans(rig, &gemm, &problem, false)?;
        ensure!(
            plans.iter().any(|plan| plan.tile() == [128, 256]),
            "only kernels for transposed factors have that tile"
        );
        let unaligned = Problem::<F16, F16, F16>::new(
            rig,
            Spec { rows: Rows::Anywhere, shape: [9, 21, 35], ..spec },
        )?;
        unaligned.check(rig, |(a, b, c, layout)| gemm.product(a, b, c, layout).run())?;
    }
    Ok(())
}

type Fp8 = Problem<E4M3, E5M2, Bf16>;

/// The sums are small enough to be exact in the few bits that the tensor cores keep.
fn fp8(rig: &Rig) -> Result<()> {
    let spec = Spec { is_exact: true, ..Spec::new(rig.scaled([1300, 1500, 300], [130, 70, 200])) };
    let copied = Spec { transposed: [true; 2], rows: Rows::Anywhere, shape: [9, 70, 131], ..spec };
    for gemm in both(rig, load(rig)?) {
        check_plans(rig, &gemm, &Fp8::new(rig, spec)?, true)?;
        Fp8::new(rig, copied)?
            .check(rig, |(a, b, c, layout)| gemm.product(a, b, c, layout).run())?;
    }
    Ok(())
}

/// With a long K and no cut, only a total in `f32` stays exact.
fn fp8_sums_are_promoted(rig: &Rig) -> Result<Verdict> {
    let problem = Fp8::new(
        rig,
        Spec { is_exact: true, ..Spec::new([16, 32, rig.scaled(1 << 21, 1 << 10)]) },
    )?;
    let uncut = |gemm: &Gemm, is_fast: bool| {
        problem.check(rig, |matrices| {
            let product = super::product(gemm, matrices, is_fast);
            let plans = product.plans()?.into_iter().filter(|plan| plan.slices() == 1);
            product
                .plan(
                    plans
                        .max_by_key(|plan| plan.tile()[0] * plan.tile()[1])
                        .expect("K need never be cut"),
                )
                .run()
        })
    };
    let gemms = both(rig, load(rig)?);
    gemms.iter().try_for_each(|gemm| uncut(gemm, false).map(drop))?;
    let has_control = rig.has("90a") && uncut(&gemms[0], true).is_err();
    ensure!(
        has_control || !rig.has("90a") || rig.is_simulated(),
        "fast accumulation was exact too, so this shows nothing"
    );
    Ok(Verdict::Passed(
        if has_control { "fast accumulation was not exact" } else { "there was no control" }
            .to_owned(),
    ))
}

fn own_epilogue(rig: &Rig) -> Result<()> {
    let shape @ [m, n, _] = rig.scaled([150, 333, 200], [18, 41, 70]);
    let problem = Problem::<Bf16, Bf16, Bf16>::new(
        rig,
        Spec { batches: 2, is_exact: true, ..Spec::new(shape) },
    )?;
    let items = rig.upload(&Vec::from_iter((0..2 * m * n).map(|index| (index % 251) as f32)))?;
    for gemm in both(rig, load(rig)?) {
        for way in WAYS {
            let c = problem.run(rig, |(a, b, c, layout)| {
                let product = gemm.product(a, b, c, layout);
                let plan = most_like(product.plans_with::<Residual>()?, way);
                let residual = Residual::argument(ResidualArguments {
                    items: &items,
                    shape: [m as u32, n as u32],
                });
                product.plan(plan).run_with(residual)
            })?;
            problem.judge(&c, |[batch, row, column], sum| {
                0.5 * sum + (((batch * m + row) * n + column) % 251) as f64
            })?;
        }
    }
    Ok(())
}
