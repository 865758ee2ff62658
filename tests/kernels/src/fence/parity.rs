//! Fences.

use ptxkit::prelude::*;

use super::pass;

in_place! { |block, value, operand|
    fence_block: u32 = pass(block, value, || fence(Release, Cta));
    fence_gpu: u32 = pass(block, value, || fence(AcqRel, Gpu));
    fence_gpu_seq_cst: u32 = pass(block, value, || fence(SeqCst, Gpu));
    fence_system: u32 = pass(block, value, || fence(SeqCst, Sys));
    fence_cluster @ 90: u32 = pass(block, value, || fence(AcqRel, scope::ClusterScope));
}
