//! Bounds on input, so that nothing absurd turns into an allocation. docs/simulator.md lists them.

pub use ptxkit_ptx::limits::*;

/// Summed over the `brx.idx` instructions that one kernel can reach.
pub const BRANCH_TARGETS: usize = 1 << 20;
pub const ALLOCATION_BYTES: u64 = VARIABLE_BYTES;
pub const GLOBAL_BYTES: u64 = 16 << 30;
/// The registers, local memory and shared memory of all resident blocks together.
pub const RESIDENT_BYTES: u64 = 4 << 30;
pub const CALL_DEPTH: u32 = 1024;
/// Distinct chains of calls in one launch.
pub const CALL_CHAINS: usize = 1 << 22;
/// Of `vprintf` text that the host has not taken.
pub const OUTPUT_BYTES: usize = 16 << 20;

/// In one launch: a block's number and a thread's share 32 bits.
pub const GRID_BLOCKS: u64 = 1 << 22;
/// Source lines kept for one site of a finding.
pub const SOURCE_FRAMES: usize = 256;
/// What one call of a function can take with `alloca`.
pub const ARENA_BYTES: u32 = 16 << 10;
