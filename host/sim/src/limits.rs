//! Bounds on input, so that nothing absurd turns into an allocation. docs/simulator.md lists them.

pub const PTX_BYTES: usize = 256 << 20;
/// Of braces, and of brackets within one operand.
pub const NESTING: usize = 128;
/// In one `.reg %r<N>` declaration.
pub const DECLARED_REGISTERS: u64 = 1 << 24;
/// Summed over the `brx.idx` instructions that one kernel can reach.
pub const BRANCH_TARGETS: usize = 1 << 20;
pub const ALIGNMENT: u64 = 1 << 23;
pub const ALLOCATION_BYTES: u64 = 4 << 30;
pub const GLOBAL_BYTES: u64 = 16 << 30;
pub const PARAMETER_BYTES: u64 = 32_764;
pub const SHARED_BYTES: u32 = 227 << 10;
/// The part of it that a kernel may declare, unless its target ends in `a`.
pub const STATIC_SHARED_BYTES: u32 = 48 << 10;
/// Of one thread.
pub const LOCAL_BYTES: u32 = 512 << 10;
/// The registers, local memory and shared memory of all resident blocks together.
pub const RESIDENT_BYTES: u64 = 4 << 30;
pub const CALL_DEPTH: u32 = 1024;
/// Distinct chains of calls in one launch.
pub const CALL_CHAINS: usize = 1 << 22;
/// Of `vprintf` text that the host has not taken.
pub const OUTPUT_BYTES: usize = 16 << 20;

pub const BLOCK_THREADS: u32 = 1024;
pub const BLOCK_SHAPE: [u32; 3] = [1024, 1024, 64];
pub const GRID_SHAPE: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
pub const CLUSTER_BLOCKS: u32 = 16;
/// In one launch: a block's number and a thread's share 32 bits.
pub const GRID_BLOCKS: u64 = 1 << 22;
/// Source lines kept for one site of a finding.
pub const SOURCE_FRAMES: usize = 256;
