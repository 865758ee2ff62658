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

/// As many stages as fit beside the outboxes and a few blocks of the next kernel. More than 8 would only take
/// longer to set up.
pub const fn stages(m: usize, n: usize) -> usize {
    let most = (220 - m / 8) * 1024 / ((m + n) * STEP_BYTES);
    if most < 8 { most } else { 8 }
}
