//! The simulator on PTX written by hand, where each test changes one word of a kernel.

mod asynchronous;
mod deprecated;
mod findings;
mod hunting;
mod input;
mod instructions;
mod living;
mod matrix;
mod mutations;
mod ordering;
mod profile;
mod random_programs;
mod scheduling;
mod snippet;
mod undefined;
