//! The building blocks of the algorithms: tiles, sorts, ranks and look-back.

pub mod grid;
pub mod groups;
pub mod radix;
pub mod tiles;
