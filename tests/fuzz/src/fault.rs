//! What went wrong, and where.

use std::fmt;

/// What is done with each kernel, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    /// Compiling and running it natively. A fault here is the generator's or the model's.
    Reference,
    /// Making its PTX.
    Build,
    /// Giving that to ptxas.
    Assemble,
    /// Loading and running it.
    Run,
    /// Comparing its output with the reference's.
    Compare,
}

impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Reference => "no reference, by a fault of the generator",
            Self::Build => "does not build",
            Self::Assemble => "does not assemble",
            Self::Run => "does not run cleanly",
            Self::Compare => "wrong result",
        })
    }
}

/// A step that a kernel has failed.
#[derive(Clone, Debug)]
pub struct Fault {
    /// The step.
    pub step: Step,
    /// What its tool said.
    pub details: String,
}

impl Step {
    pub(crate) fn fault(self, details: impl ToString) -> Fault {
        Fault { step: self, details: details.to_string() }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 30;
        write!(formatter, "{}", self.step)?;
        let mut lines = self.details.lines().filter(|line| !line.trim().is_empty());
        lines.by_ref().take(SHOWN).try_for_each(|line| write!(formatter, "\n    {line}"))?;
        match lines.count() {
            0 => Ok(()),
            rest => write!(formatter, "\n    and {rest} more lines"),
        }
    }
}
