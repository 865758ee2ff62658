//! Makes each panic tell the host where it happened.
//!
//! `core`'s panics take the address of a formatting function, and ptxas then gives the kernel a
//! stack and the registers of the hungriest such function: over 130 for one bounds check. So kernels
//! are built with `panic = "immediate-abort"`, in which a panic is a bare trap. This pass numbers
//! those traps, lists them in comments, and has them store the number and the thread before they
//! trap. `ptxkit_ptx::panic` has the format.

use ptxkit_ptx::panic::PanicWriter;

use super::messages::{Site, Sources};

#[derive(Default)]
pub struct Panics {
    pub writer: PanicWriter,
    sources: Sources,
}

impl Panics {
    /// What stands in place of a trap.
    pub fn jump(&mut self, site: &Site<'_>) -> String {
        self.writer.jump(site.user.file, site.user.line, &self.sources.message(site))
    }
}
