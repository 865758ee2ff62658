//! The elementary functions against [`mod@reference`].

use core::f32::consts::{PI, TAU};
use core::f64::consts::LOG2_E;

use ptxkit::math::{self, fast};
use ptxkit::prelude::*;

use crate::numbers::reference;

/// One function, three ways.
pub trait Function: Copy + 'static {
    const NAME: &'static str;

    fn accurate(x: f32) -> f32;
    fn fast(x: f32) -> f32;
    fn exact(x: f32) -> f64;
    /// The error that the docs allow the fast form.
    fn allowance(x: f32, exact: f64) -> f64;
}

/// The distance between the two `f32` around `exact`.
#[inline(always)]
fn ulp(exact: f64) -> f64 {
    let binade = f64::from_bits(exact.to_bits() & f64::INFINITY.to_bits());
    binade.clamp(f32::MIN_POSITIVE.into(), 1.7014118346046923e38) * f64::from(f32::EPSILON)
}

/// 2^-`bits`.
const fn one_in(bits: f64) -> f64 {
    let whole = bits as u32;
    let rest = (bits - bits as u32 as f64) / LOG2_E;
    (1.0 - rest * (1.0 - rest / 2.0 * (1.0 - rest / 3.0 * (1.0 - rest / 4.0))))
        / (1 << whole) as f64
}

#[inline(always)]
fn logarithmic(x: f32, exact: f64) -> f64 {
    if x > 0.5 && x < 2.0 { 1.0 } else { exact.abs() }
}

#[inline(always)]
fn periodic(x: f32, in_first_turn: f64) -> f64 {
    match x.abs() {
        ..=TAU => in_first_turn,
        angle if angle <= 100.0 * PI => const { one_in(14.7) },
        _ => f64::MAX,
    }
}

macro_rules! functions {
    ($($name:ident $function:ident: |$x:ident, $exact:pat_param| $reference:expr, $allowance:expr;)*) => {$(
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        impl Function for $name {
            const NAME: &'static str = stringify!($function);

            #[inline(always)]
            fn accurate(x: f32) -> f32 {
                math::$function(x)
            }

            #[inline(always)]
            fn fast(x: f32) -> f32 {
                fast::$function(x)
            }

            #[inline(always)]
            fn exact($x: f32) -> f64 {
                $reference
            }

            #[inline(always)]
            #[allow(unused_variables, reason = "some allowances do not depend on the argument")]
            fn allowance($x: f32, $exact: f64) -> f64 {
                $allowance
            }
        }
    )*};
}

functions! {
    Exp exp: |x, y| reference::exp(x.into()), (2.5 + 1.2 * f64::from(x.abs())) * ulp(y);
    Exp2 exp2: |x, y| reference::exp2(x.into()), 2.5 * ulp(y);
    Ln ln: |x, y| reference::ln(x.into()), const { one_in(21.4) } * logarithmic(x, y);
    Log2 log2: |x, y| reference::ln(x.into()) * LOG2_E, const { one_in(22.0) } * logarithmic(x, y);
    Sin sin: |x, _| reference::sine(x, 0), periodic(x, const { one_in(20.5) });
    Cos cos: |x, _| reference::sine(x, 1), periodic(x, const { one_in(20.4) });
    Tanh tanh: |x, y| reference::tanh(x.into()), const { one_in(11.0) } * y.abs();
    Sqrt sqrt: |x, y| math::sqrt(f64::from(x)), const { one_in(23.0) } * y;
    Rsqrt rsqrt: |x, y| 1.0 / math::sqrt(f64::from(x)), const { one_in(22.9) } * y;
}

/// How far `result` is from `exact`, in units. A wrong NaN, infinity or sign is infinitely far.
#[inline(always)]
fn error(result: f32, exact: f64, unit: f64) -> f32 {
    const PAST_MAX: f64 = 3.402823669209385e38;
    if result.is_nan() || exact.is_nan() {
        return if result.is_nan() == exact.is_nan() { 0.0 } else { f32::INFINITY };
    }
    let distance =
        (f64::from(result).clamp(-PAST_MAX, PAST_MAX) - exact.clamp(-PAST_MAX, PAST_MAX)).abs();
    if distance == 0.0 && result.is_sign_negative() == exact.is_sign_negative() {
        0.0
    } else if distance == 0.0 || exact.is_infinite() {
        f32::INFINITY
    } else {
        (distance / unit) as f32
    }
}

#[inline(always)]
pub fn ulps(result: f32, exact: f64) -> f32 {
    error(result, exact, ulp(exact))
}

/// The greatest error seen, and the argument that gave it.
#[derive(Clone, Copy, Debug, Default, Plain)]
#[repr(C)]
pub struct Worst {
    pub error: f32,
    pub argument: f32,
}

impl Worst {
    #[inline(always)]
    pub fn or(self, other: Self) -> Self {
        if other.error > self.error { other } else { self }
    }
}

/// What one argument gives: the accurate form, the reference, and the errors of both forms. That of
/// the accurate one is in ulp, and that of the fast one is a share of its allowance.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Outcome {
    pub exact: f64,
    pub accurate: f32,
    pub worst: [Worst; 2],
}

/// Thread `t` tries `count` arguments. Their bits start at those of `starts[t]`, and count up. It
/// reports the last results, and the worst errors.
#[kernel(instances(<Exp>, <Exp2>, <Ln>, <Log2>, <Sin>, <Cos>, <Tanh>, <Sqrt>, <Rsqrt>))]
pub fn sweep<F: Function>(block: Block<256>, starts: &[u32], count: u32, out: Global<[Outcome]>) {
    let Some(&start) = starts.get(block.global_index()) else { return };
    let mut outcome = Outcome { exact: 0.0, accurate: 0.0, worst: [Worst::default(); 2] };
    for step in 0..count {
        let argument = f32::from_bits(start.wrapping_add(step));
        let exact = F::exact(argument);
        let accurate = F::accurate(argument);
        let mut errors = [ulps(accurate, exact), 0.0];
        let may_be_flushed = argument.is_subnormal() || exact != 0.0 && exact.abs() < 1.176e-38;
        if !may_be_flushed {
            errors[1] = error(F::fast(argument), exact, F::allowance(argument, exact));
        }
        let worst =
            [0, 1].map(|form| outcome.worst[form].or(Worst { error: errors[form], argument }));
        outcome = Outcome { exact, accurate, worst };
    }
    crate::support::report(out, outcome);
}

/// Gives the error function of the first of each pair, and that to the power of the second.
#[kernel]
pub fn erf_and_powf(block: Block<256>, pairs: &[[f32; 2]], out: Global<[[f32; 2]]>) {
    if let Some(&[x, y]) = pairs.get(block.global_index()) {
        crate::support::report(out, [math::erf(x), math::powf(x, y)]);
    }
}
