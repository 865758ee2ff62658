//! Where NVIDIA's manual of the PTX ISA describes each instruction.

const MANUAL: &str = "https://docs.nvidia.com/cuda/parallel-thread-execution/index.html";

/// What the anchors of a chapter start with, and its instructions. An anchor ends with the name of
/// its instruction, or with what follows `=`.
const CHAPTERS: &[(&str, &str)] = &[
    (
        "asynchronous-multiply-and-accumulate-instruction-",
        "wgmma.commit_group wgmma.fence wgmma.mma_async wgmma.mma_async.sp wgmma.wait_group",
    ),
    ("control-flow-instructions-", "exit"),
    (
        "data-movement-and-conversion-instructions-",
        "applypriority cp.async cp.async.bulk cp.async.bulk.commit_group cp.async.bulk.prefetch \
         cp.async.bulk.prefetch.tensor cp.async.bulk.tensor cp.async.bulk.wait_group \
         cp.async.commit_group cp.async.wait_all=cp-async-wait-group-cp-async-wait-all \
         cp.async.wait_group=cp-async-wait-group-cp-async-wait-all cp.reduce.async.bulk \
         cp.reduce.async.bulk.tensor createpolicy cvt cvta discard getctarank isspacep ld \
         ld.global.nc mapa mov=mov-2 multimem=multimem-ld-reduce-multimem-st-multimem-red \
         prefetch=prefetch-prefetchu prefetchu=prefetch-prefetchu prmt shfl.sync st st.async \
         tensormap.replace",
    ),
    ("extended-precision-arithmetic-instructions-", "add.cc addc mad.cc madc sub.cc subc"),
    (
        "floating-point-instructions-",
        "add cos div ex2 fma lg2 max min mul rcp rsqrt sin sqrt sub tanh",
    ),
    ("half-precision-comparison-instructions-", "setp"),
    ("half-precision-floating-point-instructions-", "abs fma.relu=fma neg"),
    ("integer-arithmetic-instructions-", "bfe bfi bfind bmsk dp2a dp4a"),
    ("logic-and-shift-instructions-", "lop3 shf shl shr"),
    ("miscellaneous-instructions-", "nanosleep setmaxnreg trap"),
    (
        "parallel-synchronization-and-communication-instructions-",
        "activemask atom bar.warp.sync barrier=bar-barrier barrier.cluster cp.async.mbarrier.arrive \
         elect.sync fence=membar-fence griddepcontrol match=match-sync mbarrier.arrive \
         mbarrier.arrive_drop mbarrier.complete_tx mbarrier.expect_tx mbarrier.init mbarrier.inval \
         mbarrier.pending_count mbarrier.test_wait=mbarrier-test-wait-mbarrier-try-wait \
         mbarrier.try_wait=mbarrier-test-wait-mbarrier-try-wait membar=membar-fence red red.async \
         redux.sync tensormap.cp_fenceproxy vote.sync",
    ),
    ("simd-video-", "vabsdiff4=instructions"),
    (
        "special-registers-",
        "aggr_smem_size clock=clock-clock-hi clock64 cluster_ctaid cluster_ctarank cluster_nctaid \
         cluster_nctarank clusterid ctaid current_graph_exec dynamic_smem_size \
         globaltimer=globaltimer-globaltimer-lo-globaltimer-hi gridid is_explicit_cluster laneid \
         lanemask_eq lanemask_ge lanemask_gt lanemask_le lanemask_lt nclusterid nctaid nsmid ntid \
         nwarpid smid tid total_smem_size warpid",
    ),
    (
        "warp-level-matrix-",
        "ldmatrix=load-instruction-ldmatrix mma=instructions-mma mma.sp=instructions-for-sparse-mma \
         movmatrix=transpose-instruction-movmatrix stmatrix=store-instruction-stmatrix",
    ),
];

/// A link to the section of the longest instruction that a raw function's name starts with.
pub fn link(function: &str) -> Option<String> {
    let sections = CHAPTERS.iter().flat_map(|(chapter, instructions)| {
        instructions.split_whitespace().map(move |entry| {
            let (instruction, end) = entry.split_once('=').unwrap_or((entry, entry));
            (instruction, format!("{chapter}{}", end.replace(['.', '_'], "-")))
        })
    });
    let name = format!("{function}_");
    let (instruction, anchor) = sections
        .filter(|(instruction, _)| name.starts_with(&format!("{}_", instruction.replace('.', "_"))))
        .max_by_key(|(instruction, _)| instruction.len())?;
    Some(format!("See [`{instruction}` in the PTX ISA]({MANUAL}#{anchor})."))
}

#[cfg(test)]
mod tests {
    use super::link;

    #[test]
    fn the_longest_whole_name_wins() {
        for (function, end) in [
            ("cp_async_bulk_to_global", "instructions-cp-async-bulk)."),
            ("cp_async_bulk_tensor_multicast", "instructions-cp-async-bulk-tensor)."),
            ("addc_cc", "arithmetic-instructions-addc)."),
            ("clock_hi", "#special-registers-clock-clock-hi)."),
        ] {
            assert!(link(function).unwrap().ends_with(end), "{function}");
        }
        assert_eq!(link("address"), None);
    }
}
