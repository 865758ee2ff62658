//! Instances of the generic algorithms, made as a user makes them. The benchmarks use these too.

use ptxkit::math::{Bf16, F16};
use ptxkit::operator::Operator;
use ptxkit::prelude::*;
use ptxkit_jobs::{ArgMax, ArgMin, Between, Even, Identity, Predicate};

/// `x ↦ scale × x + offset`, which has 12 bytes with padding.
#[derive(Clone, Copy, Debug, PartialEq, Plain, Shuffle)]
#[repr(C)]
pub struct Affine {
    pub scale: u32,
    pub offset: u32,
    pub depth: u8,
}

/// Applies one map after the other, so the order shows.
#[derive(Clone, Copy, Default)]
pub struct Compose;

impl Operator<Affine> for Compose {
    #[inline(always)]
    fn combine(self, earlier: Affine, later: Affine) -> Affine {
        Affine {
            scale: earlier.scale.wrapping_mul(later.scale),
            offset: earlier.offset.wrapping_mul(later.scale).wrapping_add(later.offset),
            depth: earlier.depth.wrapping_add(later.depth),
        }
    }
}

impl Identity<Affine> for Compose {
    const IDENTITY: Affine = Affine { scale: 1, offset: 0, depth: 0 };
}

#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct DeeperThan(pub u8);

impl Predicate<Affine> for DeeperThan {
    #[inline(always)]
    fn keeps(self, item: Affine) -> bool {
        item.depth > self.0
    }
}

ptxkit_jobs::instances! {
    pub JOBS:
    Reduce<f32, Sum>, Reduce<Bf16, Sum>, Reduce<u8, ArgMax>, Reduce<f64, ArgMin>, Reduce<Affine, Compose>,
    Scan<f32, Sum>, Scan<u8, Sum>, Scan<F16, ArgMax>, Scan<f64, Min>, Scan<Affine, Compose>,
    Sort<u8>, Sort<f32>, Sort<u64>, SortPairs<u16, u64>, SortPairs<f32, u32>,
    Select<u32, Between<u32>>, Select<Affine, DeeperThan>, SelectFlagged<u32>, Unique<u8>,
    Histogram<u8, Even<u8>>, Histogram<i32, Even<i32>>, Histogram<f32, Even<f32>>,
    TopK<f32>, TopK<F16>,
}
