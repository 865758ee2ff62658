//! How a launch or a copy uses memory.

/// How work uses some bytes, as far as other work that runs at the same time must care.
///
/// ```
/// use ptxkit_ptx::Usage;
///
/// assert!(Usage::Read.conflicts_with(Usage::Write));
/// assert!(!Usage::Atomic.conflicts_with(Usage::Atomic));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Usage {
    /// It only reads them.
    Read,
    /// It only reads them, and atomically.
    AtomicRead,
    /// It may read and write them, but only atomically.
    Atomic,
    /// It may read and write them.
    Write,
}

impl Usage {
    /// Every kind.
    pub const ALL: [Self; 4] = [Self::Read, Self::AtomicRead, Self::Atomic, Self::Write];

    /// Whether the two must not happen at the same time.
    pub fn conflicts_with(self, other: Self) -> bool {
        matches!(
            (self, other),
            (Self::Write, _)
                | (_, Self::Write)
                | (Self::Read, Self::Atomic)
                | (Self::Atomic, Self::Read)
        )
    }

    /// Such as "reads", for a report.
    pub fn verb(self) -> &'static str {
        match self {
            Self::Read | Self::AtomicRead => "reads",
            Self::Atomic => "updates",
            Self::Write => "writes",
        }
    }
}
