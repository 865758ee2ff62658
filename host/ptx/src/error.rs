//! Why a text or a launch is refused.

/// The PTX is malformed, or beyond one of the [`limits`](crate::limits).
///
/// ```
/// let error = ptxkit_ptx::signatures("\n  fn main() {}").unwrap_err();
/// assert_eq!((error.line, error.column), (2, 3));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {message}")]
#[non_exhaustive]
pub struct SyntaxError {
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, in characters.
    pub column: u32,
    /// What is wrong there.
    pub message: String,
}

/// The shape or the arguments of a launch do not suit its kernel. The text names the broken rule.
///
/// ```
/// use ptxkit_ptx::{LaunchShape, signatures};
///
/// let kernels = signatures(".version 8.0 .entry idle() { ret; }")?;
/// let error = kernels[0].check(&LaunchShape::new([1; 3], [64, 32, 1]), &[]).unwrap_err();
/// assert_eq!(error.to_string(), "a block of 2048 threads is over the limit of 1024");
/// # Ok::<(), ptxkit_ptx::SyntaxError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct LaunchError(pub(crate) String);
