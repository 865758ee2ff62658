use std::fmt;
use std::time::Duration;

use ptxkit_ptx::{LaunchError, SyntaxError};
use ptxkit_sim::Finding;

use crate::Panic;

/// Why a call failed. `Debug` prints what `Display` does, so that `?` and `unwrap` in a test show
/// the whole report.
///
/// ```
/// # let device = ptxkit_host::Device::simulator(Default::default());
/// let error = device.load("not PTX").unwrap_err();
/// assert!(matches!(error, ptxkit_host::Error::Load(_)));
/// assert!(!error.is_kernel_failure());
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no driver, the driver is too old or does not work, or there is no such card. The text says
    /// which. A program can fall back on the simulator or on its own code.
    #[error("no GPU to run on: {0}")]
    NoGpu(String),

    /// The PTX is malformed, or the device cannot run it. From a GPU this holds the driver's log.
    #[error("cannot load the PTX: {0}")]
    Load(String),

    /// The kernel's name, arguments or shape are wrong. Nothing ran.
    #[error("cannot launch: {0}")]
    Launch(String),

    /// A tensor breaks a rule of the hardware's tensor maps.
    #[error("cannot make the tensor map: {0}")]
    TensorMap(String),

    /// An allocation or a copy is impossible.
    #[error("{0}")]
    Memory(String),

    /// A stream, an event or a graph is used where it cannot be. Nothing was queued.
    #[error("{0}")]
    Stream(String),

    /// The simulator lacks something that the kernel can reach, or a setting has no meaning. Nothing ran.
    #[error("{0}")]
    Unsupported(String),

    /// A thread panicked. On a GPU, this process cannot use the card again.
    #[error("{0}")]
    Panic(Panic),

    /// A kernel trapped or touched bad memory on a GPU. This process cannot use the card again.
    #[error("a kernel failed on the GPU: {0}; run it on the simulator to learn where")]
    Fault(String),

    /// A kernel found a bad value in device memory, and set a [`Status`](crate::Status). The device can still be
    /// used.
    #[error("{0}")]
    BadData(&'static str),

    /// A kernel on a GPU has outlasted [`Device::set_time_limit`](crate::Device::set_time_limit).
    #[error(
        "a kernel is still running after the time limit of {0:?}; only ending the process stops \
         it, and the simulator can tell whether it is stuck"
    )]
    TimeLimit(Duration),

    /// The simulator found faults in a kernel, the likeliest cause first.
    #[error("{}", .0.iter().map(Finding::to_string).collect::<Vec<_>>().join("\n\n"))]
    Findings(Vec<Finding>),

    /// Any other failure of the driver.
    #[error("the CUDA driver failed: {0}")]
    Driver(String),
}

impl Error {
    /// Whether a kernel ran and went wrong, rather than the input or the set-up.
    pub fn is_kernel_failure(&self) -> bool {
        matches!(self, Self::Panic(_) | Self::Fault(_) | Self::TimeLimit(_) | Self::Findings(_))
    }

    /// What the simulator found; empty for every other error.
    ///
    /// ```
    /// # let device = ptxkit_host::Device::simulator(Default::default());
    /// use ptxkit_host::sim::FindingKind;
    ///
    /// let error = device.alloc::<u32>(1)?.to_vec().unwrap_err();
    /// assert_eq!(error.findings()[0].kind, FindingKind::UndefinedValue);
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    pub fn findings(&self) -> &[Finding] {
        match self {
            Self::Findings(findings) => findings,
            _ => &[],
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl From<SyntaxError> for Error {
    fn from(error: SyntaxError) -> Self {
        Self::Load(error.to_string())
    }
}

impl From<LaunchError> for Error {
    fn from(error: LaunchError) -> Self {
        Self::Launch(error.to_string())
    }
}
