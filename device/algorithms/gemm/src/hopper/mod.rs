//! The kernel for sm_90a.
//!
//! A block stays on its multiprocessor, and works through one unit of the [`Schedule`](crate::Schedule) after
//! another. One warpgroup loads, and each of the others computes 64 rows of a tile of `M` × `N`:
//!
//! ```text
//!          producer.rs           product.rs                       consumer.rs
//! A, B ── tensor copies ─▶ ring ─── wgmma ───▶ sums ── epilogue ─▶ results ── outboxes ─▶ C
//! ```
//!
//! In a cluster of two, the blocks take tiles one above the other, which need the same rows of B. So each loads
//! half of those, for both. Tensor copies read zeros past the end of K, so the main loop knows of no edge.

mod stage;

ptxkit::if_sm!(90a {
    mod consumer;
    mod producer;
    #[doc(hidden)]
    pub mod product;
    mod roles;
    mod work;

    pub use roles::run;
});

pub use stage::{Boxes, Maps, Memory, Operand, Stage, Stored, stages};

/// The rows of the box that loads a factor's last, partial tile. Rows outside a tensor take a copy three times as
/// long as those inside. The count is even, since neighbouring sums are rounded together.
#[inline(always)]
pub fn edge_rows(extent: u32, box_rows: u32) -> u32 {
    (extent % box_rows).max(1).next_multiple_of(2)
}
