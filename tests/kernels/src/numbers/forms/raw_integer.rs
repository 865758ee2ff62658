//! The raw integer instructions, which also run on the host.

use ptxkit::raw::*;

use super::{Named, Table, Visitor, form};
use crate::each;

#[derive(Clone, Copy, Debug)]
pub struct Integers;

impl Table for Integers {
    #[inline(always)]
    fn visit(v: &mut impl Visitor) {
        each!(type T in [u32, i32, u64, i64] {
            form!(v, ["bfind", T::NAME], |a: T| bfind(a));
        });
        each!(type T in [u16, i16, u32, i32, u64, i64] {
            form!(v, ["shr", T::NAME], |a: T, count: u32| shr(a, count));
        });
        form!(v, ["shl.b16"], |a: i16, count: u32| shl(a, count));
        form!(v, ["shl.b32"], |a: u32, count: u32| shl(a, count));
        form!(v, ["shl.b64"], |a: i64, count: u32| shl(a, count));
        each!(type M in [Clamp, Wrap] {
            form!(v, ["shf.l", M::NAME, ".b32"], |a: u32, b: u32, c: u32| shf_l::<M>(a, b, c));
            form!(v, ["shf.r", M::NAME, ".b32"], |a: u32, b: u32, c: u32| shf_r::<M>(a, b, c));
            form!(v, ["bmsk", M::NAME, ".b32"], |a: u32, b: u32| bmsk::<M>(a, b));
        });
        each!(type M in [Nibbles, F4e, B4e, Rc8, Ecl, Ecr, Rc16] {
            form!(v, ["prmt.b32", M::NAME], |a: u32, b: u32, c: u32| prmt::<M>(a, b, c));
        });
        each!(type A in [u32, i32] {
            each!(type B in [u32, i32] {
                type Sum = <A as DotOperand<B>>::Sum;
                form!(v, ["dp4a", A::NAME, B::NAME], |a: A, b: B, c: Sum| dp4a(a, b, c));
                each!(type H in [Lo, Hi] {
                    form!(v, ["dp2a", H::NAME, A::NAME, B::NAME], |a: A, b: B, c: Sum| {
                        dp2a::<H, _, _>(a, b, c)
                    });
                });
            });
        });
        each!(type T in [u32, u64] {
            form!(v, ["add.cc", T::NAME], |a: T, b: T| add_cc(a, b));
            form!(v, ["sub.cc", T::NAME], |a: T, b: T| sub_cc(a, b));
            each!(type H in [Lo, Hi] {
                form!(v, ["mad", H::NAME, ".cc", T::NAME], |a: T, b: T, c: T| mad_cc::<H, _>(a, b, c));
            });
        });
        carries::<false>(v);
        carries::<true>(v);
    }
}

/// Passes `flag` on, as a value or else as one of two constants: ptxas compiles those differently.
#[inline(always)]
fn with_flag<const IS_CONSTANT: bool, Flag: From<bool> + Into<bool>, R>(
    flag: Flag,
    function: impl Fn(Flag) -> R,
) -> R {
    if !IS_CONSTANT {
        return function(flag);
    }
    let clear = function(false.into());
    let set = function(true.into());
    if flag.into() { set } else { clear }
}

#[inline(always)]
fn carries<const IS_CONSTANT: bool>(v: &mut impl Visitor) {
    each!(type T in [u32, u64] {
        form!(v, ["addc.cc", T::NAME], |a: T, b: T, flag: Carry| {
            with_flag::<IS_CONSTANT, _, _>(flag, |flag| addc_cc(a, b, flag))
        });
        form!(v, ["subc.cc", T::NAME], |a: T, b: T, flag: Borrow| {
            with_flag::<IS_CONSTANT, _, _>(flag, |flag| subc_cc(a, b, flag))
        });
        each!(type H in [Lo, Hi] {
            form!(v, ["madc", H::NAME, ".cc", T::NAME], |a: T, b: T, c: T, flag: Carry| {
                with_flag::<IS_CONSTANT, _, _>(flag, |flag| madc_cc::<H, _>(a, b, c, flag))
            });
        });
    });
}
