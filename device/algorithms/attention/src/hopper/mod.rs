//! The kernel for sm_90a.
//!
//! A block stays on its multiprocessor, and takes one tile of `64 * GROUPS` queries after another. One warpgroup only
//! starts tensor copies (`producer.rs`), and each of the others computes 64 rows (`consumer.rs`):
//!
//! ```text
//! Q ────▶ ring ──────┐
//!               ┌ K ─┴ wgmma ─▶ scores ── softmax ─▶ weights ─┐
//! K, V ─▶ ring ─┤                                             ├ wgmma ─▶ sums ─▶ outboxes ─▶ output
//!               └ V ──────────────────────────────────────────┘
//! ```

use ptxkit::matrix::Outbox;
use ptxkit::pipeline::Ring;
use ptxkit::tensor::{Swizzle128, TensorMap, Tile};

use crate::Tokens;

ptxkit::if_sm!(90a {
    mod consumer;
    mod producer;
    mod roles;

    pub use roles::run;
});

/// A tensor of `[batch, head, token, D]`, from which a copy brings `COUNT` tokens.
pub type Heads<T, const D: usize, const COUNT: usize> =
    TensorMap<Tile<[[[[T; D]; COUNT]; 1]; 1], Swizzle128>>;

const Q_STAGES: usize = 2;
/// They hold keys and values in turn.
const STAGES: usize = 4;

/// The ring of Q, that of K and V, and the outboxes.
pub type Memory<T, const D: usize, const GROUPS: usize, const N: usize> = (
    Ring<[Tokens<T, D, 64>; GROUPS], Q_STAGES>,
    Ring<Tokens<T, D, N>, STAGES>,
    [[Outbox<T>; 4]; GROUPS],
);
