use core::num::Saturating;

use ptxkit::math::{Bf16, F16, Tf32};
use ptxkit::matrix::{Accumulator, Fragment};
use ptxkit::prelude::*;
use ptxkit::raw::{FactorItem, Mma};

use crate::matrix::from_word;

/// The bits of each item of A, B and C. A form uses the top left corner of each.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Case {
    pub a: [[u64; 32]; 16],
    pub b: [[u64; 32]; 8],
    pub c: [[u64; 8]; 16],
}

/// The names of the types of D, A and B, then M and K.
pub type Form = ([&'static str; 3], usize, usize);

#[inline(always)]
fn multiply<D, A, B, const M: usize, const K: usize>(
    warp: Warp,
    case: &Case,
    out: Global<[[u64; 8]; 16]>,
) where
    D: Mma<A, B, M, K>,
    A: FactorItem<M, K>,
    B: FactorItem<8, K>,
{
    let a = Fragment::<A, M, K>::from_fn(|[i, k]| from_word(case.a[i as usize][k as usize]));
    let b = Fragment::<B, 8, K>::from_fn(|[j, k]| from_word(case.b[j as usize][k as usize]));
    let c = Accumulator::<D, M, 8>::from_fn(|[i, j]| from_word(case.c[i as usize][j as usize]));
    warp.mma(a, b, c).for_each(|[i, j], sum| {
        // SAFETY: each lane has items of its own, and each fits its word.
        unsafe { out.at(i).at(j).as_ptr().get().cast::<D>().write(sum) };
    });
}

/// Declares a kernel that runs one of these forms on a case for each block, and their list.
macro_rules! forms {
    ($kernel:ident, $list:ident, $sm:tt: $($d:ident $a:ident $b:ident $m:literal $k:literal;)*) => {
        pub const $list: &[Form] =
            &[$(([stringify!($d), stringify!($a), stringify!($b)], $m, $k)),*];

        #[kernel(min_sm = $sm)]
        pub fn $kernel(block: Block<32>, form: u32, cases: &[Case], out: Global<[[[u64; 8]; 16]]>) {
            let case = &cases[block.index().x as usize];
            let out = out.at(block.index().x);
            let mut numbers = 0..;
            $(if numbers.next() == Some(form) {
                return multiply::<$d, $a, $b, $m, $k>(block.warp(), case, out);
            })*
        }
    };
}

type Sat = Saturating<i32>;

forms! { mma_of_sm80, SM80_FORMS, 80:
    f32 F16 F16 16 8; f32 F16 F16 16 16; F16 F16 F16 16 8; F16 F16 F16 16 16;
    f32 Bf16 Bf16 16 8; f32 Bf16 Bf16 16 16; f32 Tf32 Tf32 16 4; f32 Tf32 Tf32 16 8;
    f64 f64 f64 8 4;
    i32 i8 i8 8 16; i32 i8 u8 8 16; i32 u8 i8 8 16; i32 u8 u8 8 16;
    Sat i8 i8 8 16; Sat i8 u8 8 16; Sat u8 i8 8 16; Sat u8 u8 8 16;
    i32 i8 i8 16 16; i32 i8 u8 16 16; i32 u8 i8 16 16; i32 u8 u8 16 16;
    Sat i8 i8 16 16; Sat i8 u8 16 16; Sat u8 i8 16 16; Sat u8 u8 16 16;
    i32 i8 i8 16 32; i32 i8 u8 16 32; i32 u8 i8 16 32; i32 u8 u8 16 32;
    Sat i8 i8 16 32; Sat i8 u8 16 32; Sat u8 i8 16 32; Sat u8 u8 16 32;
}

ptxkit::if_sm!(90 { use ptxkit::math::{E4M3, E5M2}; });

forms! { mma_of_sm90, SM90_FORMS, 90:
    f64 f64 f64 16 4; f64 f64 f64 16 8; f64 f64 f64 16 16;
    f32 E4M3 E4M3 16 16; f32 E4M3 E5M2 16 16; f32 E5M2 E4M3 16 16; f32 E5M2 E5M2 16 16;
    f32 E4M3 E4M3 16 32; f32 E4M3 E5M2 16 32; f32 E5M2 E4M3 16 32; f32 E5M2 E5M2 16 32;
    F16 E4M3 E4M3 16 16; F16 E4M3 E5M2 16 16; F16 E5M2 E4M3 16 16; F16 E5M2 E5M2 16 16;
    F16 E4M3 E4M3 16 32; F16 E4M3 E5M2 16 32; F16 E5M2 E4M3 16 32; F16 E5M2 E5M2 16 32;
}
