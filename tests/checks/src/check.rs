use anyhow::Result;

use crate::{Rig, rust_cuda};

/// How a check ended, if it did not fail.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The device agreed with the model. The text is what was measured, or empty.
    Passed(String),
    /// The check does not apply here, for this reason.
    Skipped(String),
    /// Nothing wrong was seen, but the control shows that a fault would have been missed too.
    Inconclusive(String),
}

impl From<()> for Verdict {
    fn from((): ()) -> Self {
        Self::Passed(String::new())
    }
}

/// One claim, and the code that tests it.
#[derive(Clone, Copy, Debug)]
pub struct Check {
    pub(crate) path: &'static str,
    /// Such as `90` or `90a`; empty for every architecture.
    pub(crate) needs: &'static str,
    pub(crate) body: fn(&Rig) -> Result<Verdict>,
}

impl Check {
    /// Its group and its function, such as `shuffle::every_operand`.
    pub fn name(&self) -> &'static str {
        self.path.trim_start_matches("ptxkit_checks::models::")
    }

    /// Runs it. An error is a failure.
    pub fn run(&self, rig: &Rig) -> Result<Verdict> {
        if !rig.has(self.needs) {
            let why =
                format!("it needs sm_{}, and the kernels are built for {}", self.needs, rig.arch);
            return Ok(Verdict::Skipped(why));
        }
        match rust_cuda::why_skipped(self.name()).filter(|_| rig.is_by_rust_cuda()) {
            Some(why) => Ok(Verdict::Skipped(why.to_owned())),
            None => (self.body)(rig),
        }
    }
}

/// Lists a module's checks as `CHECKS`. Each is a function from `&Rig` to `Result<()>` or
/// `Result<Verdict>`, and `name @ 90` skips it below sm_90.
///
/// The start of a check's name tells which PTX module holds its kernels. A family that is part of
/// another's module therefore begins the list with its group, as in `in "numbers::cache" =>`.
macro_rules! checks {
    (in $group:expr => $($name:ident $(@ $sm:tt)?),* $(,)?) => {
        pub const CHECKS: &[$crate::Check] = &[$($crate::Check {
            path: concat!($group, "::", stringify!($name)),
            needs: concat!($(stringify!($sm))?),
            body: |rig| $name(rig).map(Into::into),
        }),*];
    };
    ($($name:ident $(@ $sm:tt)?),* $(,)?) => {
        $crate::check::checks![in module_path!() => $($name $(@ $sm)?),*];
    };
}

pub(crate) use checks;
