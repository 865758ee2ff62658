//! The error of each elementary function. A card tries all 2^32 arguments, against an `f64` reference
//! that it computes itself. A sample ties that reference, and the host's results, to `std`.

use anyhow::{Result, ensure};
use ptxkit::launch::Instance;
use ptxkit_alu::Type;
use ptxkit_check_kernels::numbers::accuracy::{self as kernels, Function, Outcome, Worst, sweep};
use ptxkit_host::Launch;

use super::operands;
use crate::check::checks;
use crate::{Rig, Verdict};

checks![exp @ 75, exp2 @ 75, ln @ 75, log2 @ 75, sin @ 75, cos @ 75, tanh @ 75, sqrt @ 75, rsqrt @ 75, erf_and_powf @ 75, promised_exact];

/// What the docs say of the accurate form.
struct Promise {
    ulps: f32,
    same_bits_on_host: bool,
}

fn run<F: Function>(rig: &Rig, starts: &[u32], count: u32) -> Result<Vec<Outcome>>
where
    sweep<F>: Instance,
{
    let mut out = rig.output(starts.len())?;
    rig.launch(sweep::<F>, Launch::threads(starts.len()), (&rig.upload(starts)?, count, &mut out))?;
    Ok(out.to_vec()?)
}

fn sample(rig: &Rig) -> Vec<u32> {
    // The floats that lie closest to a multiple of π/2, below and above the change of method.
    let hardest = [0x437c_e5f1, 0x50a3_e87f, 0x53b1_46a6, 0x6f79_be45];
    let rows = operands::rows(&mut rig.rng(), &[Type::F32], rig.scaled(1 << 17, 1 << 14));
    rows.iter().map(|row| row[0] as u32).chain(hardest).collect()
}

fn measure<F: Function>(rig: &Rig, in_std: fn(f64) -> f64, promise: Promise) -> Result<Verdict>
where
    sweep<F>: Instance,
{
    let name = F::NAME;
    let arguments = sample(rig);
    let mut outcomes = run::<F>(rig, &arguments, 1)?;
    for (&bits, outcome) in arguments.iter().zip(&outcomes) {
        let argument = f32::from_bits(bits);
        let Outcome { exact, accurate, .. } = *outcome;
        let wanted = in_std(argument.into());
        let on_host = F::accurate(argument);
        // Far outside the range of `f32`, the reference stops growing.
        let [ours, theirs] =
            [exact, wanted].map(|value| value.abs().clamp(1e-60, 1e60).copysign(value));
        ensure!(
            (ours / theirs - 1.0).abs() < 1e-13 || ours.is_nan() && theirs.is_nan(),
            "the reference has {name}({argument:e}) = {exact:e}, and std {wanted:e}"
        );
        let is_same =
            on_host.to_bits() == accurate.to_bits() || on_host.is_nan() && accurate.is_nan();
        ensure!(
            is_same || !promise.same_bits_on_host && kernels::ulps(on_host, wanted) <= promise.ulps,
            "{name}({argument:e}) is {accurate:e} on the device, and {on_host:e} on the host"
        );
    }
    if !rig.is_simulated() {
        const RUN: u32 = 1 << 12;
        outcomes = run::<F>(rig, &(0..=u32::MAX).step_by(RUN as usize).collect::<Vec<_>>(), RUN)?;
    }

    let worst =
        |form: usize| outcomes.iter().map(|one| one.worst[form]).fold(Worst::default(), Worst::or);
    let accurate = worst(0);
    let fast = worst(1);
    let tried = rig.scaled("all 2^32".to_owned(), arguments.len().to_string());
    let figures = format!(
        "{tried} arguments: {:.3} ulp at {:e}; fast, {:.3} of its bound at {:e}",
        accurate.error, accurate.argument, fast.error, fast.argument
    );
    ensure!(accurate.error <= promise.ulps && fast.error <= 1.0, "too large an error in {figures}");
    ensure!(accurate.error >= 0.49, "no rounding is as good as this: {figures}");
    Ok(Verdict::Passed(figures))
}

macro_rules! measured {
    ($($check:ident $function:ident: $in_std:expr, $ulps:literal, $same:literal;)*) => {$(
        fn $check(rig: &Rig) -> Result<Verdict> {
            measure::<kernels::$function>(rig, $in_std, Promise { ulps: $ulps, same_bits_on_host: $same })
        }
    )*};
}

measured! {
    exp Exp: f64::exp, 1.0, true;
    exp2 Exp2: f64::exp2, 1.0, true;
    ln Ln: f64::ln, 2.0, true;
    log2 Log2: f64::log2, 2.0, true;
    sin Sin: f64::sin, 2.0, true;
    cos Cos: f64::cos, 2.0, true;
    tanh Tanh: f64::tanh, 2.0, false;
    sqrt Sqrt: f64::sqrt, 0.5, true;
    rsqrt Rsqrt: |x| x.sqrt().recip(), 2.0, false;
}

/// These are sampled, and compared with the host's `f64` functions.
fn erf_and_powf(rig: &Rig) -> Result<Verdict> {
    use ptxkit::math;

    let edges = [
        0.0,
        1e-45,
        0.5,
        1.0,
        2.0,
        3.0,
        2.5,
        16_777_215.0,
        16_777_218.0,
        f32::MAX,
        f32::INFINITY,
        f32::NAN,
    ];
    let edges = [edges, edges.map(|edge| -edge)].concat();
    let mut pairs: Vec<[f32; 2]> =
        edges.iter().flat_map(|&x| edges.iter().map(move |&y| [x, y])).collect();
    let mut rng = rig.rng();
    for round in 0..rig.scaled(1 << 21, 1 << 13) {
        let x = [f32::from_bits(rng.u32(..1 << 31)), rng.f32() * 5.0, 0.7 + rng.f32() * 0.72]
            [round % 3];
        // The exponent puts the result anywhere in the range of `f32`, or just outside it.
        let y = (rng.f32() * 285.0 - 153.0) / x.log2();
        pairs.push(if round % 8 == 0 { [-x, y.round()] } else { [x, y] });
    }
    let mut out = rig.output(pairs.len())?;
    rig.launch(
        kernels::erf_and_powf,
        Launch::threads(pairs.len()),
        (&rig.upload(&pairs)?, &mut out),
    )?;

    let mut worst = [0.0_f32; 2];
    for (&[x, y], results) in pairs.iter().zip(out.to_vec()?) {
        let exact = [libm::erf(x.into()), f64::from(x).powf(y.into())];
        let on_host = [math::erf(x), math::powf(x, y)];
        for (at, (name, bound)) in [("erf", 1.5), ("powf", 2.0)].into_iter().enumerate() {
            let (result, error) = (results[at], kernels::ulps(results[at], exact[at]));
            ensure!(
                error <= bound,
                "{name} gives {result:e} for {x:e} and {y:e}, not {:e}",
                exact[at]
            );
            let is_same = result.to_bits() == on_host[at].to_bits()
                || result.is_nan() && on_host[at].is_nan();
            ensure!(
                is_same,
                "{name} gives {result:e} for {x:e} and {y:e}, but {:e} on the host",
                on_host[at]
            );
            worst[at] = worst[at].max(error);
        }
    }
    Ok(Verdict::Passed(format!(
        "{} arguments: erf {:.3} ulp, powf {:.3} ulp",
        pairs.len(),
        worst[0],
        worst[1]
    )))
}

/// These functions give the same bits on the host as on a card.
fn promised_exact(_: &Rig) -> Result<()> {
    use ptxkit::math;

    for whole in -149..=127 {
        let (whole, power) = (whole as f32, f64::from(whole).exp2() as f32);
        ensure!(math::exp2(whole) == power && math::log2(power) == whole, "2^{whole} is not exact");
        ensure!(math::sin_cos(power) == (math::sin(power), math::cos(power)));
    }
    ensure!(math::exp(0.0) == 1.0 && math::ln(1.0) == 0.0 && math::cos(0.0) == 1.0);
    Ok(())
}
