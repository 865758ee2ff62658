//! The kernels of the tour, one lesson to a module. Each is for a grid of one dimension.

#![no_std]

pub mod cluster_neighbours;
pub mod discard_scratch;
pub mod find_a_race;
pub mod named_barriers;
pub mod refuse_a_race;
pub mod sample_and_route;
pub mod three_streams;
