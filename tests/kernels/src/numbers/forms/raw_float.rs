//! The raw floating-point instructions, by the architecture that brought them.

#![allow(unused_variables, unused_imports, reason = "older architectures have fewer")]

use ptxkit::if_sm;
use ptxkit::math::{Bf16, Bf16x2, E4M3x2, E5M2x2, F16, F16x2};
use ptxkit::raw::*;

use super::{Named, Table, Visitor, form};
use crate::each;

macro_rules! table {
    ($name:ident from $sm:tt: |$visitor:ident| $rows:tt) => {
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        impl Table for $name {
            #[inline(always)]
            fn visit($visitor: &mut impl Visitor) {
                if_sm!($sm $rows);
            }
        }
    };
}

macro_rules! add_sub_mul {
    ($v:ident, $r:ty, $t:ty) => {
        form!($v, ["add", <$r>::NAME, <$t>::NAME], |a: $t, b: $t| add::<$r, _>(a, b));
        form!($v, ["sub", <$r>::NAME, <$t>::NAME], |a: $t, b: $t| sub::<$r, _>(a, b));
        form!($v, ["mul", <$r>::NAME, <$t>::NAME], |a: $t, b: $t| mul::<$r, _>(a, b));
    };
}

macro_rules! comparisons {
    ($v:ident, $t:ty) => {
        each!(type C in [Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual] {
            form!($v, ["setp", C::NAME, <$t>::NAME], |a: $t, b: $t| setp::<C, _>(a, b));
        });
    };
}

table!(Floats from 75: |v| {
    each!(type R in [Rn, Rz, Rm, Rp] {
        each!(type T in [f32, f64] {
            add_sub_mul!(v, R, T);
            form!(v, ["fma", R::NAME, T::NAME], |a: T, b: T, c: T| fma::<R, _>(a, b, c));
            form!(v, ["div", R::NAME, T::NAME], |a: T, b: T| div::<R, _>(a, b));
            form!(v, ["rcp", R::NAME, T::NAME], |a: T| rcp::<R, _>(a));
            form!(v, ["sqrt", R::NAME, T::NAME], |a: T| sqrt::<R, _>(a));
            form!(v, ["cvt", R::NAME, ".f16", T::NAME], |a: T| cvt::<R, F16, _>(a));
            form!(v, ["cvt", R::NAME, "i", T::NAME, T::NAME], |a: T| cvt_integral::<R, _>(a));
            each!(type I in [u32, i32, u64, i64] {
                form!(v, ["cvt", R::NAME, "i", I::NAME, T::NAME], |a: T| cvt_to_integer::<R, I, _>(a));
                form!(v, ["cvt", R::NAME, T::NAME, I::NAME], |a: I| cvt_from_integer::<R, T, _>(a));
            });
        });
        form!(v, ["cvt", R::NAME, ".f32.f64"], |a: f64| cvt::<R, f32, _>(a));
    });
    each!(type T in [f32, f64] {
        form!(v, ["min", T::NAME], |a: T, b: T| min(a, b));
        form!(v, ["max", T::NAME], |a: T, b: T| max(a, b));
    });
    each!(type T in [F16, F16x2] {
        add_sub_mul!(v, Rn, T);
        form!(v, ["fma.rn", T::NAME], |a: T, b: T, c: T| fma::<Rn, _>(a, b, c));
        form!(v, ["neg", T::NAME], |a: T| neg(a));
        form!(v, ["abs", T::NAME], |a: T| abs(a));
        form!(v, ["ex2.approx", T::NAME], |a: T| ex2_approx::<NoFtz, _>(a));
        form!(v, ["tanh.approx", T::NAME], |a: T| tanh_approx(a));
    });
    comparisons!(v, F16);
    form!(v, ["cvt.f32.f16"], |a: F16| cvt_f32_f16(a));
    form!(v, ["tanh.approx.f32"], |a: f32| tanh_approx(a));
    each!(type F in [NoFtz, Ftz] {
        form!(v, ["rcp.approx", F::NAME, ".f32"], |a: f32| rcp_approx::<F>(a));
        form!(v, ["div.approx", F::NAME, ".f32"], |a: f32, b: f32| div_approx::<F>(a, b));
        form!(v, ["div.full", F::NAME, ".f32"], |a: f32, b: f32| div_full::<F>(a, b));
        form!(v, ["sqrt.approx", F::NAME, ".f32"], |a: f32| sqrt_approx::<F>(a));
        form!(v, ["rsqrt.approx", F::NAME, ".f32"], |a: f32| rsqrt_approx::<F>(a));
        form!(v, ["sin.approx", F::NAME, ".f32"], |a: f32| sin_approx::<F>(a));
        form!(v, ["cos.approx", F::NAME, ".f32"], |a: f32| cos_approx::<F>(a));
        form!(v, ["lg2.approx", F::NAME, ".f32"], |a: f32| lg2_approx::<F>(a));
        form!(v, ["ex2.approx", F::NAME, ".f32"], |a: f32| ex2_approx::<F, _>(a));
    });
});

table!(FloatsSm80 from 80: |v| {
    each!(type T in [Bf16, Bf16x2] {
        form!(v, ["fma.rn", T::NAME], |a: T, b: T, c: T| fma::<Rn, _>(a, b, c));
        form!(v, ["neg", T::NAME], |a: T| neg(a));
        form!(v, ["abs", T::NAME], |a: T| abs(a));
    });
    each!(type T in [F16, F16x2, Bf16, Bf16x2] {
        form!(v, ["fma.rn.relu", T::NAME], |a: T, b: T, c: T| fma_relu(a, b, c));
        form!(v, ["min", T::NAME], |a: T, b: T| min(a, b));
        form!(v, ["max", T::NAME], |a: T, b: T| max(a, b));
    });
    each!(type T in [f32, F16, F16x2, Bf16, Bf16x2] {
        form!(v, ["min.NaN", T::NAME], |a: T, b: T| min_nan(a, b));
        form!(v, ["max.NaN", T::NAME], |a: T, b: T| max_nan(a, b));
    });
    each!(type R in [Rn, Rz, Rm, Rp] {
        form!(v, ["cvt", R::NAME, ".bf16.f32"], |a: f32| cvt::<R, Bf16, _>(a));
    });
    each!(type R in [Rn, Rz] {
        each!(type C in [Unclamped, Relu, SatFinite, ReluSatFinite] {
            each!(type T in [F16x2, Bf16x2] {
                form!(v, ["cvt", R::NAME, C::NAME, T::NAME, ".f32"], |a: f32, b: f32| {
                    cvt_pair::<R, C, T>(a, b)
                });
            });
        });
    });
    each!(type C in [Unclamped, SatFinite] {
        form!(v, ["cvt.rna", C::NAME, ".tf32.f32"], |a: f32| cvt_tf32::<Rna, C>(a));
    });
});

table!(FloatsSm89 from 89: |v| {
    each!(type C in [Unclamped, Relu] {
        each!(type T in [E4M3x2, E5M2x2] {
            form!(v, ["cvt.rn.satfinite", C::NAME, T::NAME, ".f32"], |a: f32, b: f32| {
                cvt_fp8x2_f32::<C, T>(a, b)
            });
            form!(v, ["cvt.rn.satfinite", C::NAME, T::NAME, ".f16x2"], |a: F16x2| {
                cvt_fp8x2_f16x2::<C, T>(a)
            });
            form!(v, ["cvt.rn", C::NAME, ".f16x2", T::NAME], |a: T| cvt_f16x2_fp8x2::<C, _>(a));
        });
    });
});

table!(FloatsSm90 from 90: |v| {
    each!(type T in [Bf16, Bf16x2] {
        add_sub_mul!(v, Rn, T);
        form!(v, ["ex2.approx.ftz", T::NAME], |a: T| ex2_approx::<Ftz, _>(a));
        form!(v, ["tanh.approx", T::NAME], |a: T| tanh_approx(a));
    });
    comparisons!(v, Bf16);
    each!(type R in [Rn, Rz, Rm, Rp] {
        form!(v, ["cvt", R::NAME, ".bf16.f64"], |a: f64| cvt::<R, Bf16, _>(a));
    });
    each!(type R in [Rn, Rz] {
        each!(type C in [Unclamped, Relu] {
            form!(v, ["cvt", R::NAME, C::NAME, ".tf32.f32"], |a: f32| cvt_tf32::<R, C>(a));
        });
    });
});
