//! The last look at the PTX: it refuses what would not load, and what a compiler has broken.

mod copies;
mod flow;
mod lanes;
mod outline;
mod resources;
mod statements;
mod symbols;
#[cfg(test)]
mod tests;

pub use outline::{Outline, largest_parameters};
pub use statements::CHAIN;

use crate::problem::Problem;

pub fn problems(module: &Outline<'_>) -> Vec<Problem> {
    let checks = [
        symbols::undefined,
        symbols::markers,
        symbols::names,
        resources::version,
        resources::sizes,
        copies::find,
    ];
    checks.iter().flat_map(|check| check(module)).collect()
}
