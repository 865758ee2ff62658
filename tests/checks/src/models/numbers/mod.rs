//! Arithmetic, conversions and the elementary functions.

mod accuracy;
mod compound;
mod differential;
mod forms;
mod operands;
mod probe;
mod products;
mod tolerance;
mod video;

use crate::Check;

pub fn all() -> Vec<Check> {
    [forms::CHECKS, compound::CHECKS, accuracy::CHECKS, differential::CHECKS].concat()
}
