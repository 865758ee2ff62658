//! The limits of a GPU through sm_90, and those of the parser.

/// The bytes of a kernel's parameters, from sm_70 and PTX 8.1 on.
pub const PARAMETER_BYTES: u64 = 32_764;
/// The bytes of a block's shared memory, static and dynamic together.
pub const SHARED_BYTES: u32 = 227 << 10;
/// The bytes of shared memory that a kernel may declare, unless its target ends in `a`.
pub const STATIC_SHARED_BYTES: u32 = 48 << 10;
/// The bytes of one thread's local memory, which holds its stack.
pub const LOCAL_BYTES: u32 = 512 << 10;
/// The threads of a block.
pub const BLOCK_THREADS: u32 = 1024;
/// The threads of a block along x, y and z.
pub const BLOCK_SHAPE: [u32; 3] = [1024, 1024, 64];
/// The blocks of a grid along x, y and z.
pub const GRID_SHAPE: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
/// The blocks of a cluster.
pub const CLUSTER_BLOCKS: u32 = 16;

/// The bytes of a module's text.
pub const PTX_BYTES: usize = 256 << 20;
/// The bytes of one variable.
pub const VARIABLE_BYTES: u64 = 4 << 30;
/// The depth of braces, and of brackets within one operand.
pub(crate) const NESTING: usize = 128;
/// The registers in one `.reg %r<N>` declaration.
pub(crate) const DECLARED_REGISTERS: u64 = 1 << 24;
pub(crate) const ALIGNMENT: u64 = 1 << 23;
