//! How a kernel's panic reaches the host: what the build writes into a module, and how it is read.
//!
//! Each trap has a number, and a comment in the module gives its file, line and message. The global
//! `__ptxkit_panic_slot` holds an address that the host has chosen, or 0. Before it traps, a thread
//! stores four `u32` there:
//!
//! | word | holds |
//! |---|---|
//! | 0 | The number of the trap |
//! | 1 | The thread: `x + 1024 y + 1048576 z` |
//! | 2 | The block's `x` |
//! | 3 | The block's `y + 65536 z` |
//!
//! With `debug_panics`, the device crate's panic handler instead fills a record of text, at the
//! address in `__ptxkit_panic_text_slot`:
//!
//! | offset | holds |
//! |---|---|
//! | 0 | A `u32`: 0 when free, 1 when a thread has claimed it, and 2 when it is written |
//! | 4 | The thread and the block, as in words 1 to 3 above |
//! | 16 | The line, as a `u32` |
//! | 20 | The file: 512 bytes of UTF-8, ending with a NUL |
//! | 532 | The message, in the same form |

mod read;
mod write;

use std::fmt;

pub use read::{PanicTable, Records, check_slot};
pub use write::PanicWriter;

const SLOT: &str = "__ptxkit_panic_slot";
const TEXT_SLOT: &str = "__ptxkit_panic_text_slot";
/// Starts the comment that describes one trap.
const ROW: &str = "// ptxkit-panic: ";

/// A panic in a kernel. If several threads panic, it is one of them.
///
/// ```
/// use ptxkit_ptx::panic::Panic;
///
/// let panic = Panic::new("too long".into(), "lib.rs".into(), 7, [2, 0, 0], [5, 0, 0]);
/// assert_eq!(
///     panic.to_string(),
///     "thread [5, 0, 0] of block [2, 0, 0] panicked at lib.rs:7:\ntoo long"
/// );
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Panic {
    /// The `assert!` or `panic!` as it is written, or else the cause. Values are filled in only
    /// if the kernels were built with `debug_panics`.
    pub message: String,
    /// The source file.
    pub file: String,
    /// The line in that file.
    pub line: u32,
    /// The block's position in the grid.
    pub block: [u32; 3],
    /// The thread's position in the block.
    pub thread: [u32; 3],
}

impl fmt::Display for Panic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { message, file, line, block, thread } = self;
        write!(
            formatter,
            "thread {thread:?} of block {block:?} panicked at {file}:{line}:\n{message}"
        )
    }
}

impl Panic {
    /// A panic that was reported in another way, such as by a call of `__assertfail`.
    pub fn new(
        message: String,
        file: String,
        line: u32,
        block: [u32; 3],
        thread: [u32; 3],
    ) -> Self {
        Self { message, file, line, block, thread }
    }
}
