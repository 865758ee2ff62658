//! Writes into the PTX what rustc cannot say. Each pass works on the lines that LLVM printed.

mod comments;
mod directives;
mod dwarf;
pub mod files;
mod locations;
mod messages;
mod owners;
mod panics;
mod ptxas;
mod shared;
mod signs;
mod stack;
mod tensor_maps;
pub mod version;

use std::path::PathBuf;

pub use directives::COMMENT_MARKER;
pub use dwarf::Place;

use crate::Error;
use crate::check;
use crate::outline::Outline;
use crate::outline::statements::CHAIN;
use crate::problem::Problem;

/// Turns rustc's output into a module that ptxas accepts, or else gives what stands in the way.
/// `libraries` hold code that is not the user's.
pub fn finish(ptx: &str, libraries: &[PathBuf]) -> Result<Result<String, Vec<Problem>>, Error> {
    let ptx = locations::rewrite(ptx, libraries)?;
    let ptx = tensor_maps::place(&directives::apply(&ptx)?)?;
    let ptx = version::raise(&shared::declare(&ptx));
    let module = Outline::of(&ptx);
    let problems = check::problems(&module);
    if !problems.is_empty() {
        return Ok(Err(problems));
    }
    let signs = signs::Observed::in_module(&module);
    let code: String = ptxas::work_around(&module)
        .filter(|line| !line.starts_with(CHAIN))
        .map(|line| signs.exact(&line).unwrap_or_else(|| line.into_owned()) + "\n")
        .collect();
    Ok(Ok(code + &stack::requests(&module)))
}
