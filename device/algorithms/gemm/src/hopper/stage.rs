//! What a block keeps in shared memory.

use ptxkit::matrix::Outbox;
use ptxkit::pipeline::Ring;
use ptxkit::tensor::{Swizzle128, TensorMapMut, Tile};

use super::Operand;
use crate::STEP_BYTES;

/// One step along K: `M` rows of A, and `N` rows of B.
pub type Stage<A, B, const K: usize, const M: usize, const N: usize> =
    (<A as Operand<K>>::Tile<M>, <B as Operand<K>>::Tile<N>);

/// The ring, and an outbox for each consumer warp.
pub type Memory<Stage, C, const STAGES: usize, const WARPS: usize> =
    (Ring<Stage, STAGES>, [Outbox<C>; WARPS]);

/// The map of C, whose boxes are outboxes.
pub type OutputMap<C> = TensorMapMut<Tile<[[[C; 64]; 16]; 1], Swizzle128>>;

/// As many stages as fit beside the outboxes and a few blocks of the next kernel. The smallest tiles take fewer, so
/// that two blocks can share a multiprocessor.
pub const fn stages(m: usize, n: usize) -> usize {
    if m + n <= 96 { 8 } else { (220 - m / 8) * 1024 / ((m + n) * STEP_BYTES) }
}
