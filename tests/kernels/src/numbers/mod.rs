//! Arithmetic, conversions and the elementary functions.

pub mod accuracy;
pub mod compound;
pub mod forms;
pub mod reference;
