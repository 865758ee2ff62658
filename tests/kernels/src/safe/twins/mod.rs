//! Each safe kernel as it would be written with `unsafe`. The benchmarks compare the two.
//!
//! A matrix is a slice and the length of its rows. Each kernel needs the grid that its safe twin gets.

pub mod compact;
pub mod q4_matvec;
pub mod rmsnorm;
mod rows;
pub mod slices;
pub mod softmax;
pub mod tiles;
