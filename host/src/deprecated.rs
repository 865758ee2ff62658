//! Names that an earlier release had.

#![allow(deprecated)]

use std::sync::OnceLock;

use ptxkit_sim::Signature;

use crate::{Dim3, Error, Module};

#[doc(hidden)]
#[deprecated(note = "use `Dim3`")]
pub type Shape = Dim3;

/// A module's signatures in their earlier type, made when they are first asked for.
pub(crate) type OldSignatures = OnceLock<Vec<Signature>>;

impl Module {
    #[doc(hidden)]
    #[deprecated(note = "use `kernels`")]
    pub fn signatures(&self) -> &[Signature] {
        self.0
            .old_signatures
            .get_or_init(|| self.kernels().iter().cloned().map(Signature::from).collect())
    }

    #[doc(hidden)]
    #[deprecated(note = "use `kernel`")]
    pub fn signature(&self, name: &str) -> Result<&Signature, Error> {
        self.kernel(name)?;
        Ok(self.signatures().iter().find(|it| it.name == name).expect("it was just found"))
    }
}
