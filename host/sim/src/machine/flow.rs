//! How a step, or a turn of many, ends.

use crate::Finding;
use crate::decode::Pc;

/// Work that stops at the kernel's first fault.
pub type Checked<T = ()> = Result<T, Box<Finding>>;

/// Where the lanes that ran an operation go next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Next,
    Jump(Pc),
    /// The operation has put them somewhere itself, or they wait, or they have exited.
    Left,
}

pub type Step = Checked<Flow>;

/// Why a warp's turn ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    /// None of its lanes can run.
    Blocked,
    OutOfTime,
    /// It went round a loop that looks for news, and there was none.
    Spinning,
}
