//! Sorts of a whole buffer, and of rows or segments.
//!
//! A long segment gets a radix sort, after Adinets and Merrill's Onesweep: [`Count`] counts the digits of all
//! passes, and then each [`Pass`] moves every key once. A short one is merged in shared memory, by [`Short`].
//! The kernels see only bits, so one instance serves all keys of a width, in both directions.

mod gather;
mod histogram;
mod key;
pub(crate) mod merge;
mod pass;
mod progress;
mod short;
mod staged;
mod tiles;
mod values;

pub use gather::{Gather, GatherArguments};
pub use histogram::{Count, CountArguments};
pub use key::{Bits, Coding, KeyKind, SortKey};
pub use pass::{Digit, Pass, PassArguments};
pub use progress::MAX_LEN;
pub use short::{Short, ShortArguments};
pub use tiles::{CLASSES, COUNTS, Classify, ClassifyArguments, Lists, Tile, Tiles, TilesArguments};
pub use values::{MAX_VALUE_BYTES, NoValue, Values, ValuesArguments};

/// The values of one byte.
pub const DIGITS: usize = 256;
