//! A factor in a warp's registers.

use core::fmt;

use super::Accumulator;
use super::layout;
use crate::arch::{Sm75, Target};
use crate::raw::{self, FactorItem, HalfItem, Mma};
use crate::warp::Warp;

/// A lane's share of the largest fragment, which has 16 × 32 items.
const MAX_ITEMS: usize = 16;

/// One lane's share of a factor of `ROWS` × `K`, which the 32 lanes of a warp hold together.
///
/// A is 16 rows (8 in a few forms), and B is 8 rows: one for each column of the product. The matrix
/// is cut into blocks of 8 rows by 4 registers, which go down before they go across. Lane `l` has
/// register `l % 4` of row `l / 4` of each block.
///
/// | `T` | `K` |
/// |---|---|
/// | `F16`, `Bf16` | 8, 16 |
/// | `Tf32` | 4, 8 |
/// | `f64` | 4, 8, 16 |
/// | `i8`, `u8`, `E4M3`, `E5M2` | 16, 32 |
#[doc(alias("matrix_a", "matrix_b", "wmma::fragment"))]
#[derive(Clone, Copy)]
pub struct Fragment<T: FactorItem<ROWS, K>, const ROWS: usize, const K: usize>(T::Registers);

impl<T: FactorItem<ROWS, K>, const ROWS: usize, const K: usize> Fragment<T, ROWS, K> {
    /// The fragment whose item at each `[row, column]` is what `item` gives. Each lane asks only for
    /// its own.
    #[inline(always)]
    pub fn from_fn(mut item: impl FnMut([u32; 2]) -> T) -> Self {
        let mut fragment = Self(layout::zeroed());
        let items = fragment.items_mut();
        crate::unroll!(for index in 0..MAX_ITEMS {
            if index < ROWS * K / 32 {
                items[index] = item(Self::position(index));
            }
        });
        fragment
    }

    /// The `[row, column]` of the calling lane's item `index`.
    #[inline(always)]
    pub fn position(index: usize) -> [u32; 2] {
        layout::position(ROWS, 4_usize.div_ceil(size_of::<T>()), index)
    }

    /// The calling lane's items. Index them with constants, or they leave the registers.
    #[inline(always)]
    pub fn items(&self) -> &[T] {
        // SAFETY: the registers are packed with items, which are numbers.
        unsafe { layout::items(&self.0) }
    }

    /// [`items`](Self::items), to change.
    #[inline(always)]
    pub fn items_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `items`.
        unsafe { layout::items_mut(&mut self.0) }
    }

    /// The fragment in these registers of the [raw layer](crate::raw).
    #[inline(always)]
    pub const fn from_registers(registers: T::Registers) -> Self {
        Self(registers)
    }

    /// The registers, for the [raw layer](crate::raw).
    #[inline(always)]
    pub const fn to_registers(self) -> T::Registers {
        self.0
    }
}

impl<T, const ROWS: usize, const K: usize, const COUNT: usize> Fragment<T, ROWS, K>
where
    T: HalfItem + FactorItem<ROWS, K, Registers = [u32; COUNT]>,
{
    /// The transpose: a `movmatrix` for each 8 × 8 block. Needs sm_75.
    #[doc(alias = "movmatrix")]
    #[inline(always)]
    pub fn transpose(self, _: Warp) -> Fragment<T, K, ROWS>
    where
        T: FactorItem<K, ROWS, Registers = [u32; COUNT]>,
        for<'gate> Target: Sm75,
    {
        let mut blocks: [u32; COUNT] = self.0;
        if COUNT == 4 {
            blocks.swap(1, 2);
        }
        for block in &mut blocks {
            // SAFETY: the token has all lanes, and the launch promises that they make this call.
            *block = unsafe { raw::movmatrix(*block) };
        }
        Fragment(blocks)
    }
}

impl<T: FactorItem<ROWS, K> + fmt::Debug, const ROWS: usize, const K: usize> fmt::Debug
    for Fragment<T, ROWS, K>
{
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Fragment").field(&self.items()).finish()
    }
}

impl Warp {
    /// `sum` + `a` × `b`ᵀ: one `mma.sync`. [`raw::mma_sync`] lists the types and shapes, and the
    /// architecture that each needs.
    ///
    /// [All lanes make the same call](super#all-lanes-make-the-same-call).
    #[doc(alias("mma.sync", "mma_sync"))]
    #[inline(always)]
    #[must_use]
    pub fn mma<D, A, B, const M: usize, const K: usize>(
        self,
        a: Fragment<A, M, K>,
        b: Fragment<B, 8, K>,
        sum: Accumulator<D, M, 8>,
    ) -> Accumulator<D, M, 8>
    where
        D: Mma<A, B, M, K>,
        A: FactorItem<M, K>,
        B: FactorItem<8, K>,
    {
        // SAFETY: the token has all lanes, and the launch promises that they make this call.
        let result = unsafe { raw::mma_sync::<D, A, B, M, K>(a.0, b.0, sum.to_registers()) };
        Accumulator::from_registers(result)
    }
}
