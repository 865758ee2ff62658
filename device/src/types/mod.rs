//! The vocabulary that both layers share. It contains no instruction, and imports neither layer.
//!
//! Users reach each item through the module that it belongs with, such as `mem` for [`Packed`].

pub mod arch;
pub mod order;
pub mod scope;
pub mod space;

pub(crate) mod hints;
pub(crate) mod plain;
pub(crate) mod sealed;
pub(crate) mod unroll;

mod floats;
mod modifier;
mod operators;
mod packed;
mod semantics;
mod word;

pub(crate) use floats::bits_type;
pub use floats::{Bf16, Bf16x2, E4M3, E4M3x2, E5M2, E5M2x2, F16, F16x2, Tf32};
pub use modifier::Modifier;
pub(crate) use modifier::{holds, tags};
pub use operators::{And, Dec, Inc, Max, Min, Or, Sum, Xor};
pub use packed::{Packed, Width};
pub use plain::Plain;
pub use semantics::{LoadSemantics, StoreSemantics, UpdateSemantics};
pub use word::{Scalar, V4, Word};
