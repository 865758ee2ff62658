//! Why a call failed.

use ptxkit_ptx::{LaunchError, SyntaxError};

use crate::Finding;

/// Bad input, or what the simulator found in a kernel.
///
/// ```
/// # let mut simulator = ptxkit_sim::Simulator::default();
/// let error = simulator.load(".version 8.0\n.entry").unwrap_err();
/// assert!(matches!(error, ptxkit_sim::Error::Ptx { line: 2, .. }));
/// assert!(error.findings().is_empty());
/// # Ok::<(), ptxkit_sim::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The PTX is malformed, or beyond a stated limit.
    #[error("bad PTX at line {line}, column {column}: {message}")]
    Ptx {
        /// Counted from 1.
        line: u32,
        /// Counted from 1, in characters.
        column: u32,
        /// What is wrong there.
        message: String,
    },
    /// The launched kernel can reach something that the simulator lacks.
    #[error(
        "the simulator does not support `{name}`, at line {line} of the PTX; \
         run this kernel on a GPU"
    )]
    Unsupported {
        /// The instruction, special register or external function.
        name: String,
        /// The line of the PTX, counted from 1.
        line: u32,
    },
    /// The kernel's name, arguments or shape are wrong.
    #[error("cannot launch: {0}")]
    Launch(String),
    /// The host asked for memory that it cannot have, or does not own.
    #[error("{0}")]
    Memory(String),
    /// What a kernel printed could not be written.
    #[error("cannot write what the kernel printed: {0}")]
    Output(String),
    /// The kernel is at fault. There is at least one finding, and the likeliest cause is first.
    #[error("{}", render(.0))]
    Findings(Vec<Finding>),
}

impl Error {
    /// What the simulator found; empty if the input was bad.
    pub fn findings(&self) -> &[Finding] {
        match self {
            Self::Findings(findings) => findings,
            _ => &[],
        }
    }
}

impl From<SyntaxError> for Error {
    fn from(SyntaxError { line, column, message, .. }: SyntaxError) -> Self {
        Self::Ptx { line, column, message }
    }
}

impl From<LaunchError> for Error {
    fn from(error: LaunchError) -> Self {
        Self::Launch(error.to_string())
    }
}

fn render(findings: &[Finding]) -> String {
    findings.iter().map(Finding::to_string).collect::<Vec<_>>().join("\n\n")
}
