//! Instructions that only map registers to registers.

mod approximate;
mod carry;
mod convert;
mod float;
mod modifiers;
mod packed;
mod shift;

pub use approximate::*;
pub use carry::*;
pub use convert::*;
pub use float::*;
pub use modifiers::*;
pub use packed::*;
pub use shift::*;
