// Cache hints and `multimem`.

#include <cuda/ptx>

#include "../parity/twin.cuh"

namespace ptx = cuda::ptx;

TWIN(128) hinted_copy(const uint4* from, uint4* to) {
    uint64_t policy;
    asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
    const uint4 item =
        ptx::ld_nc_L1_no_allocate_L2_cache_hint_L2_256B(ptx::space_global, from + threadIdx.x, policy);
    ptx::st_L1_no_allocate_L2_cache_hint(ptx::space_global, to + threadIdx.x, item, policy);
}

TWIN(128) prefetch_lines(const unsigned* items) {
    const size_t line = __cvta_generic_to_global(items + 32 * size_t{threadIdx.x});
    asm volatile("prefetch.global.L2 [%0]; prefetch.global.L2::evict_last [%0];" ::"l"(line));
}

#if __CUDA_ARCH__ >= 900
TWIN(128) multimem_sum(uint32_t* from, uint32_t* to) {
    const uint32_t sum = ptx::multimem_ld_reduce(ptx::sem_relaxed, ptx::scope_sys, ptx::op_add, from);
    ptx::multimem_st(ptx::sem_weak, to, sum);
    ptx::multimem_red(ptx::sem_release, ptx::scope_sys, ptx::op_max, from, sum);
}
#endif
