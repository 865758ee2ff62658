//! The last look at the PTX: it refuses what would not load, and what a compiler has broken.

mod copies;
mod lanes;
mod resources;
mod symbols;
#[cfg(test)]
mod tests;

use crate::outline::Outline;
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
