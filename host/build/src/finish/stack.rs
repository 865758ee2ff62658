//! Tells the host how much stack to give a kernel for which ptxas cannot work that out.
//!
//! That is so for recursion, and for calls through pointers, which `core::fmt` makes. The driver then
//! allows 1 KiB, and formatting one float takes more.

use crate::outline::Outline;

/// For saved registers, and for the levels of a recursion.
const MARGIN: u64 = 4096;

/// A comment for each such kernel.
pub fn requests(module: &Outline<'_>) -> String {
    let request = |kernel: &str| {
        let reached = module.reached_from(kernel);
        let functions =
            || module.functions.iter().filter(|function| reached.contains(function.name));
        let calls_pointer = functions()
            .any(|function| function.body.iter().any(|line| line.contains(".callprototype")));
        let frames = || functions().map(|function| function.frame_bytes()).sum::<u64>();
        (calls_pointer || module.users_first(&reached).len() < reached.len())
            .then(|| ptxkit_ptx::stack::request(kernel, frames() + MARGIN))
    };
    module.kernels().filter_map(|kernel| request(kernel.name)).collect()
}
