//! Matrix products of other types, layouts and epilogues than the one that is always built.

use ptxkit::math::{Bf16, E4M3, E5M2, F16};
use ptxkit::prelude::*;
use ptxkit::safe::Fields;
use ptxkit_gemm::{Epilogue, Fused};

/// Adds a dense batch of matrices to half of each sum. It panics if it is asked for an item outside them.
#[derive(Clone, Copy, Fields)]
pub struct Residual {
    pub items: ReadOnly<[f32]>,
    pub shape: [u32; 2],
}

impl Epilogue for Residual {
    #[inline(always)]
    fn apply(self, [batch, row, column]: [u32; 3], sum: f32) -> f32 {
        let [m, n] = self.shape;
        let index = if row < m && column < n { (batch * m + row) * n + column } else { u32::MAX };
        0.5 * sum + self.items.at(index)
    }
}

ptxkit_gemm::instances! {
    pub PRODUCTS:
    SmallProduct<F16, Fused<F16>>,
    TransposedProduct<F16, Fused<F16>>,
    Fp8Product<E4M3, E5M2, Bf16, Fused<Bf16>>,
    SmallProduct<Bf16, Residual>,
}
