//! The entry points, and their list for the host.

use core::any::TypeId;

use ptxkit::math::Bf16;
use ptxkit::prelude::*;

use crate::decode::{self, Decoding, Partial};
use crate::hopper::{self, Heads};
use crate::output::Output;
use crate::work::Work;
use crate::{Problem, Status, ampere};

/// What a kernel does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Attention on sm_90a, in tiles of these many queries and keys.
    Hopper([u32; 2]),
    /// Attention from sm_80 on, likewise.
    Ampere([u32; 2]),
    /// The first kernel of [`decode`].
    Part,
    /// Its second.
    Merge,
}

/// One kernel.
#[derive(Clone, Copy, Debug)]
pub struct Instance {
    /// That of its items.
    pub item: TypeId,
    /// The items in a head.
    pub dimension: usize,
    /// What it does.
    pub role: Role,
    /// The dynamic shared memory of a block.
    pub shared_bytes: u32,
    /// Its name in the PTX.
    pub name: &'static str,
}

macro_rules! instance {
    ($t:ident, $d:tt, $role:expr, $memory:ty, $kernel:expr) => {
        Instance {
            item: TypeId::of::<$t>(),
            dimension: $d,
            role: $role,
            shared_bytes: size_of::<$memory>() as u32,
            name: $kernel.name(),
        }
    };
}

macro_rules! hopper {
    ($t:ident, $d:tt, $m:tt x $n:tt) => {{
        #[kernel(min_sm = 90a, min_blocks = 1, instances(<$t, $d, $m, $n>))]
        unsafe fn attention_hopper<T, const D: usize, const M: usize, const N: usize>(
            block: Block<{ 2 * $m + 128 }>,
            q: Heads<$t, $d, 64>,
            k: Heads<$t, $d, $n>,
            v: Heads<$t, $d, $n>,
            query_offsets: &[u32],
            key_offsets: &[u32],
            items: Global<[$t]>,
            log_sum_exp: Global<[f32]>,
            problem: Problem,
            status: Status,
        ) {
            let work = Work { problem, offsets: [query_offsets, key_offsets] };
            // SAFETY: the launch's promise.
            unsafe { hopper::run::<$t, _, $d, { $m / 64 }, $m, $n>(block, (q, k, v), work, Output { items, log_sum_exp }, status) }
        }
        instance!($t, $d, Role::Hopper([$m, $n]), hopper::Memory<$t, $d, { $m / 64 }, $n>, attention_hopper::<$t, $d, $m, $n>())
    }};
}

macro_rules! ampere {
    ($t:ident, $d:tt, $n:tt) => {{
        #[kernel(min_sm = 80, min_blocks = 2, instances(<$t, $d, $n>))]
        unsafe fn attention_ampere<T, const D: usize, const N: usize>(
            block: Block<128>,
            q: &[$t],
            k: &[$t],
            v: &[$t],
            query_offsets: &[u32],
            key_offsets: &[u32],
            items: Global<[$t]>,
            log_sum_exp: Global<[f32]>,
            problem: Problem,
            status: Status,
        ) {
            let work = Work { problem, offsets: [query_offsets, key_offsets] };
            // SAFETY: the launch's promise.
            unsafe { ampere::run::<$t, $d, $n>(block, [q, k, v], work, Output { items, log_sum_exp }, status) }
        }
        instance!($t, $d, Role::Ampere([ampere::M as u32, $n]), ampere::Memory<$t, $d, $n>, attention_ampere::<$t, $d, $n>())
    }};
}

macro_rules! part {
    ($t:ident, $d:tt) => {{
        #[kernel(min_sm = 80, instances(<$t, $d>))]
        unsafe fn attention_part<T, const D: usize>(
            block: Block<32>,
            q: &[$t],
            k: &[$t],
            v: &[$t],
            table: &[u32],
            lengths: &[u32],
            means: Global<[f32]>,
            logarithms: Global<[f32]>,
            decoding: Decoding,
            status: Status,
        ) {
            // SAFETY: the launch's promise.
            unsafe { decode::part::run::<$t, $d>(block, [q, k, v], [table, lengths], decoding, Partial { means, logarithms }, status) }
        }
        instance!($t, $d, Role::Part, decode::part::Memory<$t, $d>, attention_part::<$t, $d>())
    }};
}

macro_rules! merge {
    ($t:ident, $d:tt) => {{
        #[kernel(min_sm = 80, max_threads = 1024, min_blocks = 1, instances(<$t, $d>))]
        unsafe fn attention_merge<T, const D: usize>(
            block: Block,
            lengths: &[u32],
            means: Global<[f32]>,
            logarithms: Global<[f32]>,
            items: Global<[$t]>,
            log_sum_exp: Global<[f32]>,
            decoding: Decoding,
        ) {
            // SAFETY: the launch's promise.
            unsafe {
                decode::merge::run::<$t, $d>(
                    block,
                    lengths,
                    decoding,
                    Partial { means, logarithms },
                    Output { items, log_sum_exp },
                )
            }
        }
        instance!($t, $d, Role::Merge, (), attention_merge::<$t, $d>())
    }};
}

macro_rules! kernels {
    ($t:ident) => {
        &[
            hopper!($t, 128, 128 x 128),
            hopper!($t, 64, 192 x 128),
            hopper!($t, 64, 128 x 128),
            ampere!($t, 128, 48),
            ampere!($t, 64, 96),
            part!($t, 128),
            part!($t, 64),
            merge!($t, 128),
            merge!($t, 64),
        ]
    };
}

/// The kernels of each type, whichever architecture they are for.
pub const KERNELS: &[&[Instance]] = &[
    kernels!(Bf16),
    // The host looks for these in whatever PTX it is given.
    #[cfg(any(feature = "f16", not(target_arch = "nvptx64")))]
    {
        use ptxkit::math::F16;
        kernels!(F16)
    },
];
