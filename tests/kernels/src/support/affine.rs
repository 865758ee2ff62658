//! An operation that is associative but not commutative, so that a wrong order shows in the result.

use ptxkit::operator::Operator;

/// The function `x * a + b`, as `[a, b]`.
pub type Affine = [u32; 2];

/// One function after another.
#[inline(always)]
pub fn compose([a, b]: Affine, [c, d]: Affine) -> Affine {
    [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
}

/// [`compose`] as an operator.
#[derive(Clone, Copy, Default)]
pub struct Compose;

impl Operator<Affine> for Compose {
    #[inline(always)]
    fn combine(self, first: Affine, second: Affine) -> Affine {
        compose(first, second)
    }
}
