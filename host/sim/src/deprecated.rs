//! Names that an earlier release had.

#![allow(deprecated)]

use ptxkit_ptx::{EntryParameter, LaunchShape, TensorMapFields};

use crate::{Error, ModuleId};

#[doc(hidden)]
#[deprecated(note = "use `LaunchShape`")]
pub type Launch = LaunchShape;

#[doc(hidden)]
#[deprecated(note = "use `ModuleId`")]
pub type Module = ModuleId;

#[doc(hidden)]
#[deprecated(note = "use `TensorMapFields`")]
pub type TensorMap = TensorMapFields;

#[doc(hidden)]
#[deprecated(note = "use `ptxkit_ptx::EntryParameter`")]
pub type Parameter = EntryParameter;

// An alias would not do, since `check` must still return this crate's error.
#[doc(hidden)]
#[deprecated(note = "use `ptxkit_ptx::Signature`")]
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signature {
    pub name: String,
    pub parameters: Vec<EntryParameter>,
    pub required_block: Option<[u32; 3]>,
    pub maximum_block: Option<[u32; 3]>,
    pub cluster: Option<[u32; 3]>,
    pub maximum_cluster_blocks: Option<u32>,
    pub needs_cluster: bool,
}

impl From<ptxkit_ptx::Signature> for Signature {
    fn from(new: ptxkit_ptx::Signature) -> Self {
        Self {
            name: new.name,
            parameters: new.parameters,
            required_block: new.required_block,
            maximum_block: new.maximum_block,
            cluster: new.cluster,
            maximum_cluster_blocks: new.maximum_cluster_blocks,
            needs_cluster: new.needs_cluster,
        }
    }
}

impl Signature {
    pub fn check(&self, launch: &LaunchShape, arguments: &[&[u8]]) -> Result<(), Error> {
        let mut new = ptxkit_ptx::Signature::default();
        new.name = self.name.clone();
        new.parameters = self.parameters.clone();
        new.required_block = self.required_block;
        new.maximum_block = self.maximum_block;
        new.cluster = self.cluster;
        new.maximum_cluster_blocks = self.maximum_cluster_blocks;
        new.needs_cluster = self.needs_cluster;
        Ok(new.check(launch, arguments)?)
    }
}

#[doc(hidden)]
#[deprecated(note = "use `ptxkit_ptx::signatures`")]
pub fn signatures(ptx: &str) -> Result<Vec<Signature>, Error> {
    Ok(ptxkit_ptx::signatures(ptx)?.into_iter().map(Signature::from).collect())
}
