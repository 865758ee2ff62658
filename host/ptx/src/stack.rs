//! The comment by which a module asks for stack where the driver cannot tell what a kernel needs.
//!
//! ```
//! use ptxkit_ptx::stack;
//!
//! let ptx = stack::request("quicksort", 8192);
//! assert_eq!(ptx, "// ptxkit-stack: quicksort 8192\n");
//! assert_eq!(stack::requests(&ptx)["quicksort"], 8192);
//! ```

use std::collections::HashMap;

const MARKER: &str = "// ptxkit-stack: ";

/// The line that asks for `bytes` of stack for each thread of `kernel`.
pub fn request(kernel: &str, bytes: u64) -> String {
    format!("{MARKER}{kernel} {bytes}\n")
}

/// The bytes that a module asks for, by the name of the kernel.
pub fn requests(ptx: &str) -> HashMap<&str, usize> {
    let rows = ptx.lines().filter_map(|line| line.strip_prefix(MARKER)?.split_once(' '));
    rows.filter_map(|(kernel, bytes)| Some((kernel, bytes.trim().parse().ok()?))).collect()
}
