use core::num::Saturating;

use ptxkit::math::{Bf16, F16, Tf32};
use ptxkit::matrix::{Accumulator, B1x8, Fragment, Hamming, I4x2, Kept, Sparse, U4x2};
use ptxkit::prelude::*;
use ptxkit::raw::{self, FactorItem, Mma, SparseMma, SumItem};

use crate::matrix::from_word;

/// The bits of each item of A, B and C. A form uses the top left corner of each.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Case {
    pub a: [[u64; 32]; 16],
    pub b: [[u64; 64]; 8],
    pub c: [[u64; 8]; 16],
    /// For each group of a sparse A, an index into [`KEPT`].
    pub kept: [[u8; 16]; 16],
}

/// Each choice, and the places that it keeps. The first two are those that `Tf32` has.
pub const KEPT: [(Kept, [usize; 2]); 6] = [
    (Kept::FirstSecond, [0, 1]),
    (Kept::ThirdFourth, [2, 3]),
    (Kept::FirstThird, [0, 2]),
    (Kept::FirstFourth, [0, 3]),
    (Kept::SecondThird, [1, 2]),
    (Kept::SecondFourth, [1, 3]),
];

/// The names of the types of D, A and B, then M and K. A sparse form has A's kept columns in place of M.
pub type Form = ([&'static str; 3], usize, usize);

#[inline(always)]
fn report<D: SumItem<M, 8>, const M: usize>(
    sums: Accumulator<D, M, 8>,
    out: Global<[[u64; 8]; 16]>,
) {
    // SAFETY: each lane has items of its own, and each fits its word.
    sums.for_each(|[i, j], sum| unsafe { out.at(i).at(j).as_ptr().get().cast::<D>().write(sum) });
}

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
    report(warp.mma(a, b, c), out);
}

#[inline(always)]
fn multiply_sparse<D, A, B, const HALF: usize, const K: usize>(
    warp: Warp,
    case: &Case,
    out: Global<[[u64; 8]; 16]>,
) where
    D: SparseMma<A, B, K>,
    A: FactorItem<16, HALF> + FactorItem<8, K>,
    B: FactorItem<8, K>,
{
    let a = Fragment::<A, 16, HALF>::from_fn(|[i, k]| from_word(case.a[i as usize][k as usize]));
    let a = Sparse::new(a, |[i, group]| KEPT[usize::from(case.kept[i as usize][group as usize])].0);
    let b = Fragment::<B, 8, K>::from_fn(|[j, k]| from_word(case.b[j as usize][k as usize]));
    let c = Accumulator::<D, 16, 8>::from_fn(|[i, j]| from_word(case.c[i as usize][j as usize]));
    report(warp.mma_sparse(a, b, c), out);
}

/// The selected lanes say to keep the last two of each group, and the others the first two.
#[inline(always)]
fn multiply_selected<D, A, B, const HALF: usize, const K: usize, const SELECTOR: u32>(
    _: Warp,
    case: &Case,
    out: Global<[[u64; 8]; 16]>,
) where
    D: SparseMma<A, B, K>,
    A: FactorItem<16, HALF> + FactorItem<8, K>,
    B: FactorItem<8, K>,
{
    let a = Fragment::<A, 16, HALF>::from_fn(|[i, k]| from_word(case.a[i as usize][k as usize]));
    let b = Fragment::<B, 8, K>::from_fn(|[j, k]| from_word(case.b[j as usize][k as usize]));
    let c = Accumulator::<D, 16, 8>::from_fn(|[i, j]| from_word(case.c[i as usize][j as usize]));
    let is_selected = lane::id() % 4 * D::SELECTORS / 4 == SELECTOR;
    let metadata = if is_selected { 0xeeee_eeee } else { 0x4444_4444 };
    // SAFETY: 16 × K / 2 items take the registers of 8 × K. All lanes make this call, with valid metadata.
    let sums = unsafe {
        let a = core::mem::transmute_copy(&a.to_registers());
        raw::mma_sp::<D, A, B, K, SELECTOR>(a, b.to_registers(), c.to_registers(), metadata)
    };
    report(Accumulator::<D, 16, 8>::from_registers(sums), out);
}

/// Declares a kernel that runs one of these forms on a case for each block, and their list.
macro_rules! forms {
    ($kernel:ident, $list:ident, $multiply:ident, $sm:tt: $($d:ident $a:ident $b:ident $m:literal $k:literal $([$selector:literal])?;)*) => {
        pub const $list: &[Form] =
            &[$(([stringify!($d), stringify!($a), stringify!($b)], $m, $k)),*];

        #[kernel(min_sm = $sm)]
        pub fn $kernel(block: Block<32>, form: u32, cases: &[Case], out: Global<[[[u64; 8]; 16]]>) {
            let case = &cases[block.index().x as usize];
            let out = out.at(block.index().x);
            let mut numbers = 0..;
            $(if numbers.next() == Some(form) {
                return $multiply::<$d, $a, $b, $m, $k $(, $selector)?>(block.warp(), case, out);
            })*
        }
    };
}

type Sat = Saturating<i32>;

forms! { mma_of_sm80, SM80_FORMS, multiply, 80:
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

forms! { mma_of_sm90, SM90_FORMS, multiply, 90:
    f64 f64 f64 16 4; f64 f64 f64 16 8; f64 f64 f64 16 16;
    f32 E4M3 E4M3 16 16; f32 E4M3 E5M2 16 16; f32 E5M2 E4M3 16 16; f32 E5M2 E5M2 16 16;
    f32 E4M3 E4M3 16 32; f32 E4M3 E5M2 16 32; f32 E5M2 E4M3 16 32; f32 E5M2 E5M2 16 32;
    F16 E4M3 E4M3 16 16; F16 E4M3 E5M2 16 16; F16 E5M2 E4M3 16 16; F16 E5M2 E5M2 16 16;
    F16 E4M3 E4M3 16 32; F16 E4M3 E5M2 16 32; F16 E5M2 E4M3 16 32; F16 E5M2 E5M2 16 32;
}

forms! { mma_of_packed_items, PACKED_FORMS, multiply, 80:
    i32 I4x2 I4x2 8 16; i32 I4x2 U4x2 8 16; i32 U4x2 I4x2 8 16; i32 U4x2 U4x2 8 16;
    Sat I4x2 I4x2 8 16; Sat I4x2 U4x2 8 16; Sat U4x2 I4x2 8 16; Sat U4x2 U4x2 8 16;
    i32 I4x2 I4x2 16 16; i32 I4x2 U4x2 16 16; i32 U4x2 I4x2 16 16; i32 U4x2 U4x2 16 16;
    Sat I4x2 I4x2 16 16; Sat I4x2 U4x2 16 16; Sat U4x2 I4x2 16 16; Sat U4x2 U4x2 16 16;
    i32 I4x2 I4x2 16 32; i32 I4x2 U4x2 16 32; i32 U4x2 I4x2 16 32; i32 U4x2 U4x2 16 32;
    Sat I4x2 I4x2 16 32; Sat I4x2 U4x2 16 32; Sat U4x2 I4x2 16 32; Sat U4x2 U4x2 16 32;
    i32 B1x8 B1x8 8 16; Hamming B1x8 B1x8 8 16;
    i32 B1x8 B1x8 16 16; Hamming B1x8 B1x8 16 16;
    i32 B1x8 B1x8 16 32; Hamming B1x8 B1x8 16 32;
}

forms! { sparse_mma_of_sm80, SPARSE_SM80_FORMS, multiply_sparse, 80:
    f32 F16 F16 8 16; f32 F16 F16 16 32; F16 F16 F16 8 16; F16 F16 F16 16 32;
    f32 Bf16 Bf16 8 16; f32 Bf16 Bf16 16 32; f32 Tf32 Tf32 4 8; f32 Tf32 Tf32 8 16;
    i32 i8 i8 16 32; i32 i8 u8 16 32; i32 u8 i8 16 32; i32 u8 u8 16 32;
    Sat i8 i8 16 32; Sat i8 u8 16 32; Sat u8 i8 16 32; Sat u8 u8 16 32;
    i32 i8 i8 32 64; i32 i8 u8 32 64; i32 u8 i8 32 64; i32 u8 u8 32 64;
    Sat i8 i8 32 64; Sat i8 u8 32 64; Sat u8 i8 32 64; Sat u8 u8 32 64;
    i32 I4x2 I4x2 16 32; i32 I4x2 U4x2 16 32; i32 U4x2 I4x2 16 32; i32 U4x2 U4x2 16 32;
    Sat I4x2 I4x2 16 32; Sat I4x2 U4x2 16 32; Sat U4x2 I4x2 16 32; Sat U4x2 U4x2 16 32;
    i32 I4x2 I4x2 32 64; i32 I4x2 U4x2 32 64; i32 U4x2 I4x2 32 64; i32 U4x2 U4x2 32 64;
    Sat I4x2 I4x2 32 64; Sat I4x2 U4x2 32 64; Sat U4x2 I4x2 32 64; Sat U4x2 U4x2 32 64;
}

forms! { sparse_mma_of_sm90, SPARSE_SM90_FORMS, multiply_sparse, 90:
    f32 E4M3 E4M3 32 64; f32 E4M3 E5M2 32 64; f32 E5M2 E4M3 32 64; f32 E5M2 E5M2 32 64;
}

forms! { sparse_selectors, SELECTED_FORMS, multiply_selected, 80:
    f32 F16 F16 8 16 [0]; f32 F16 F16 8 16 [1]; f32 F16 F16 8 16 [2]; f32 F16 F16 8 16 [3];
    F16 F16 F16 8 16 [3]; f32 Bf16 Bf16 8 16 [1]; f32 Bf16 Bf16 8 16 [2];
    f32 F16 F16 16 32 [0]; f32 F16 F16 16 32 [1]; F16 F16 F16 16 32 [1]; f32 Bf16 Bf16 16 32 [1];
    f32 Tf32 Tf32 4 8 [0]; f32 Tf32 Tf32 4 8 [1]; f32 Tf32 Tf32 4 8 [2]; f32 Tf32 Tf32 4 8 [3];
    f32 Tf32 Tf32 8 16 [0]; f32 Tf32 Tf32 8 16 [1];
    i32 i8 i8 16 32 [0]; i32 i8 u8 16 32 [1]; Sat u8 i8 16 32 [1];
    i32 I4x2 I4x2 16 32 [0]; i32 I4x2 U4x2 16 32 [1]; Sat U4x2 I4x2 16 32 [1];
}
