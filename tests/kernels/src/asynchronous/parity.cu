// Asynchronous operations.
#include <cuda.h>
#include <cuda_pipeline.h>

#include <cuda/ptx>

#include "../parity/twin.cuh"

TWIN(128) async_barrier(uint32_t* data) {
    __shared__ uint32_t tile[128];
    __shared__ uint64_t barrier;
    if (threadIdx.x == 0) cuda::ptx::mbarrier_init(&barrier, 128);
    __syncthreads();
    tile[threadIdx.x] = data[threadIdx.x];
    cuda::ptx::mbarrier_arrive(&barrier);
#if __CUDA_ARCH__ >= 900
    while (!cuda::ptx::mbarrier_try_wait_parity(&barrier, 0)) {}
#else
    while (!cuda::ptx::mbarrier_test_wait_parity(&barrier, 0)) {}
#endif
    data[threadIdx.x] = tile[threadIdx.x ^ 127];
}

TWIN(128) async_small_copy(const uint4* from, uint4* to) {
    __shared__ uint4 tile[128];
    __pipeline_memcpy_async(&tile[threadIdx.x], &from[threadIdx.x], 16);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    to[threadIdx.x] = tile[threadIdx.x ^ 127];
}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900

namespace ptx = cuda::ptx;

__device__ inline void expect(uint64_t* barrier, uint32_t bytes) {
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, barrier, bytes);
}

__device__ inline void wait(uint64_t* barrier, uint32_t parity) {
    while (!ptx::mbarrier_try_wait_parity(barrier, parity)) {}
}

__device__ inline void finish_stores() {
    ptx::cp_async_bulk_commit_group();
    ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>());
}

TWIN(128) async_bulk_load(const uint32_t* from, uint32_t* to) {
    __shared__ alignas(128) uint32_t tile[128];
    __shared__ uint64_t barrier;
    if (threadIdx.x == 0) ptx::mbarrier_init(&barrier, 1);
    __syncthreads();
    if (threadIdx.x == 0) {
        expect(&barrier, sizeof tile);
        ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, tile, from, sizeof tile, &barrier);
    }
    wait(&barrier, 0);
    to[threadIdx.x] = tile[threadIdx.x];
}

TWIN(128) async_bulk_store(uint32_t* to, uint32_t* sums) {
    __shared__ alignas(128) uint32_t tile[128];
    tile[threadIdx.x] = threadIdx.x;
    ptx::fence_proxy_async(ptx::space_shared);
    __syncthreads();
    if (threadIdx.x == 0) {
        ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, to, tile, sizeof tile);
        ptx::cp_reduce_async_bulk(ptx::space_global, ptx::space_shared, ptx::op_add, sums, tile, sizeof tile);
        finish_stores();
    }
}

TWIN(32) async_tensor(const __grid_constant__ CUtensorMap from, const __grid_constant__ CUtensorMap to,
                      int row, int column) {
    __shared__ alignas(1024) uint32_t tile[32 * 32];
    __shared__ uint64_t barrier;
    if (threadIdx.x == 0) ptx::mbarrier_init(&barrier, 1);
    __syncthreads();
    if (threadIdx.x == 0) {
        expect(&barrier, sizeof tile);
        ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, tile, &from, {column, row}, &barrier);
        wait(&barrier, 0);
        ptx::cp_async_bulk_tensor(ptx::space_global, ptx::space_shared, &to, {row, column}, tile);
        ptx::cp_reduce_async_bulk_tensor(ptx::space_global, ptx::space_shared, ptx::op_add, &to, {column, row}, tile);
        finish_stores();
    }
}

TWIN(32) __cluster_dims__(2) async_remote(uint32_t* data) {
    __shared__ uint32_t inbox[32];
    __shared__ uint64_t barrier;
    if (threadIdx.x == 0) {
        ptx::mbarrier_init(&barrier, 32);
        ptx::fence_mbarrier_init(ptx::sem_release, ptx::scope_cluster);
    }
    ptx::barrier_cluster_arrive(ptx::sem_relaxed);
    ptx::barrier_cluster_wait();
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cluster, ptx::space_shared, &barrier, 4);
    uint32_t other = __clusterRelativeBlockRank() ^ 1;
    ptx::st_async(static_cast<uint32_t*>(__cluster_map_shared_rank(&inbox[threadIdx.x], other)), threadIdx.x,
                  static_cast<uint64_t*>(__cluster_map_shared_rank(&barrier, other)));
    while (!ptx::mbarrier_try_wait_parity(ptx::sem_acquire, ptx::scope_cluster, &barrier, 0)) {}
    data[threadIdx.x] = inbox[threadIdx.x];
}

TWIN(32) async_publish_map(CUtensorMap* map) {
    __shared__ alignas(128) CUtensorMap staged;
    __syncwarp();
    ptx::tensormap_cp_fenceproxy(ptx::sem_release, ptx::scope_gpu, map, &staged, ptx::n32_t<128>());
    ptx::fence_proxy_tensormap_generic(ptx::sem_acquire, ptx::scope_gpu, map, ptx::n32_t<128>());
}

TWIN(32) async_fences(uint32_t* data) {
    cudaGridDependencySynchronize();
    ptx::fence(ptx::sem_acquire, ptx::scope_gpu);
    data[threadIdx.x] = threadIdx.x;
    ptx::fence(ptx::sem_release, ptx::scope_gpu);
    ptx::fence_proxy_async(ptx::space_global);
    cudaTriggerProgrammaticLaunchCompletion();
}

// This release of `cuda::ptx` has no `elect_sync`.
__device__ inline bool elect() {
    uint32_t is_elected;
    asm volatile("{ .reg .pred p; elect.sync _|p, -1; selp.b32 %0, 1, 0, p; }" : "=r"(is_elected));
    return is_elected;
}

TWIN(64) async_ring(const __grid_constant__ CUtensorMap from, uint32_t steps, uint32_t* sums) {
    __shared__ struct alignas(1024) { uint32_t tiles[3][32 * 32]; uint64_t full[3], empty[3]; } ring;
    if (threadIdx.x == 0) {
        for (int stage = 0; stage < 3; ++stage) {
            ptx::mbarrier_init(&ring.full[stage], 1);
            ptx::mbarrier_init(&ring.empty[stage], 1);
        }
    }
    __syncthreads();
    uint32_t stage = 0, parity = 0;
    auto advance = [&] { if (++stage == 3) stage = 0, parity ^= 1; };
    if (threadIdx.x < 32) {
        uint32_t sum = 0;
        for (uint32_t step = 0; step < steps; ++step, advance()) {
            wait(&ring.full[stage], parity);
            sum += ring.tiles[stage][threadIdx.x];
            ptx::fence_proxy_async(ptx::space_shared);
            __syncwarp();
            if (ptx::get_sreg_laneid() == 0) ptx::mbarrier_arrive(&ring.empty[stage]);
        }
        sums[threadIdx.x] = sum;
    } else if (elect()) {
        parity = 1;
        for (uint32_t step = 0; step < steps; ++step, advance()) {
            wait(&ring.empty[stage], parity);
            expect(&ring.full[stage], sizeof ring.tiles[0]);
            ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, ring.tiles[stage], &from,
                                      {0, int(32 * step)}, &ring.full[stage]);
        }
    }
}

#endif
