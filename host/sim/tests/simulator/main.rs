//! The simulator on PTX written by hand, where each test changes one word of a kernel.

mod asynchronous;
mod deprecated;
mod findings;
mod input;
mod matrix;
mod mutations;
mod ordering;
mod random_programs;
mod scheduling;
mod snippet;
mod undefined;
