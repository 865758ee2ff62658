use std::io;
use std::path::{Path, PathBuf};

use crate::Arch;

/// Why there is no PTX.
///
/// ```
/// use ptxkit_build::{Arch, Error};
///
/// assert!(matches!("sm_1".parse::<Arch>(), Err(Error::UnknownArch(_))));
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The name is not one of [`Arch::ALL`].
    #[error("unknown architecture {0:?}: use one of {all:?}", all = Arch::ALL)]
    UnknownArch(String),

    /// A part of the toolchain is not installed.
    #[error("{what} is not installed. To get it, run:\n\n    {command}\n")]
    #[non_exhaustive]
    Missing {
        /// The part.
        what: &'static str,
        /// The shell command that installs it.
        command: String,
    },

    /// The kernel crate does not compile.
    #[error("the kernels of `{package}` do not compile for {arch}:\n\n{diagnostics}")]
    #[non_exhaustive]
    Compile {
        /// The kernel crate.
        package: String,
        /// What it was built for.
        arch: Arch,
        /// The compiler's errors, as it prints them.
        diagnostics: String,
    },

    /// The project or a kernel is set up in a way that cannot work. The text says how to fix it.
    #[error("{0}")]
    Invalid(String),

    /// Cargo, rustc or an installer failed.
    #[error("`{command}` failed:\n{output}")]
    #[non_exhaustive]
    Command {
        /// The program and its first arguments.
        command: String,
        /// What it printed.
        output: String,
    },

    /// A file could not be read or written.
    #[error("cannot use {}: {cause}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// The system's error.
        cause: io::Error,
    },
}

impl Error {
    /// Adds what may be behind a failure of the compiler.
    pub(crate) fn noting(mut self, note: &str) -> Self {
        if let Self::Compile { diagnostics: text, .. } | Self::Command { output: text, .. } =
            &mut self
        {
            *text = format!("{}\n\nnote: {note}\n", text.trim_end());
        }
        self
    }
}

/// Names the file in an I/O error.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T, Error>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T, Error> {
        self.map_err(|cause| Error::Io { path: path.to_owned(), cause })
    }
}
