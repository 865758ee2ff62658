use std::fmt;
use std::str::FromStr;

use crate::Error;

/// A GPU architecture to build for. Its PTX also runs on later cards, unless its name ends in `a`.
///
/// ```
/// use ptxkit_build::Arch;
///
/// let arch: Arch = "sm_90a".parse()?;
/// assert_eq!((arch, arch.sm()), (Arch::SM_90A, 90));
/// # Ok::<(), ptxkit_build::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Arch {
    sm: u32,
    name: &'static str,
    /// A driver refuses PTX newer than itself, so this is the oldest that has what ptxkit emits.
    ptx_version: u32,
}

macro_rules! architectures {
    ($($constant:ident $name:literal $sm:literal $ptx_version:literal $cards:literal;)*) => {
        impl Arch {
            $(
                #[doc = $cards]
                pub const $constant: Self = Self { sm: $sm, name: $name, ptx_version: $ptx_version };
            )*

            /// Every architecture, oldest first.
            pub const ALL: &[Self] = &[$(Self::$constant),*];
        }
    };
}

architectures! {
    SM_61 "sm_61" 61 72 "Pascal. It has no collectives or barriers in ptxkit.";
    SM_70 "sm_70" 70 72 "Volta.";
    SM_75 "sm_75" 75 72 "Turing.";
    SM_80 "sm_80" 80 74 "Ampere: A100.";
    SM_86 "sm_86" 86 74 "Ampere: A10 and RTX 30.";
    SM_89 "sm_89" 89 78 "Ada.";
    SM_90 "sm_90" 90 80 "Hopper.";
    SM_90A "sm_90a" 90 80 "Hopper, with the instructions that no later card has.";
    SM_100 "sm_100" 100 86 "Blackwell: B200.";
    SM_120 "sm_120" 120 87 "Blackwell: RTX 50.";
}

impl Arch {
    /// The compute capability as one number, such as 90 for `sm_90` and `sm_90a`.
    pub const fn sm(self) -> u32 {
        self.sm
    }

    pub(crate) fn rustflags(self) -> [String; 2] {
        [format!("-Ctarget-cpu={self}"), format!("-Ctarget-feature=+ptx{}", self.ptx_version)]
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name)
    }
}

impl fmt::Debug for Arch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name)
    }
}

impl FromStr for Arch {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let known = Self::ALL.iter().find(|arch| arch.name == name);
        known.copied().ok_or_else(|| Error::UnknownArch(name.to_owned()))
    }
}
