//! The numbers that the build passes to `atomic`. An update has its `LLVMAtomicRMWBinOp`.

pub const LOAD: u32 = 100;
pub const STORE: u32 = 101;
pub const COMPARE_EXCHANGE: u32 = 102;

/// The bits of an ordering.
pub const ACQUIRE: u32 = 1;
pub const RELEASE: u32 = 2;
pub const SEQUENTIAL: u32 = 4;
/// Below sm_70 even a load or a store has no ordering of its own.
pub const WITH_FENCES: u32 = 8;
