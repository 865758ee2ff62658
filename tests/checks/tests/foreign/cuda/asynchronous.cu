// libcu++'s barriers, copies and pipelines. Each kernel reverses the runs of 64 words of its input.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/ptx>

#include "common.cuh"

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;
using Barrier = cuda::barrier<cuda::thread_scope_block>;

constexpr int RUN = 64, RUNS = 7;

__device__ inline u32 start_of(int run) { return (blockIdx.x * RUNS + run) * RUN; }

__device__ inline void reverse(u32* out, int run, const u32* tile, int rank = threadIdx.x) {
    out[start_of(run) + rank] = tile[RUN - 1 - rank];
}

__device__ inline void set_up(Barrier& barrier) {
    if (threadIdx.x == 0) init(&barrier, blockDim.x);
    __syncthreads();
}

KERNEL split_barrier(const u32* in, u32* out) {
    __shared__ u32 tile[RUN];
    __shared__ Barrier barrier;
    set_up(barrier);
    for (int run = 0; run < RUNS; ++run) {
        tile[threadIdx.x] = in[start_of(run) + threadIdx.x];
        barrier.wait(barrier.arrive());
        reverse(out, run, tile);
        barrier.arrive_and_wait();
    }
    barrier.arrive_and_drop();
}

// The alignment picks the instruction: `cp.async.bulk` for 16, and `cp.async` for 4.
template <int ALIGN, bool WAITS, bool FENCES = ALIGN == 16> __device__ void copy_at_barrier(const u32* in, u32* out) {
    __shared__ alignas(16) u32 tile[RUN];
    __shared__ Barrier barrier;
    set_up(barrier);
    for (int run = 0; run < RUNS; ++run) {
        auto size = cuda::aligned_size_t<ALIGN>(sizeof tile);
        auto from = in + start_of(run);
        if (ALIGN == 16) {
            cuda::memcpy_async(cg::this_thread_block(), tile, from, size, barrier);
        } else {
            auto word = cuda::aligned_size_t<4>(4);
            cuda::memcpy_async(tile + threadIdx.x, from + threadIdx.x, word, barrier);
        }
        if (WAITS) barrier.arrive_and_wait(); else __syncthreads();
        reverse(out, run, tile);
        if (FENCES) cuda::ptx::fence_proxy_async(cuda::ptx::space_shared);
        __syncthreads();
    }
}

KERNEL bulk_copy_unfenced(const u32* in, u32* out) { copy_at_barrier<16, true, false>(in, out); }
KERNEL bulk_copy_at_barrier(const u32* in, u32* out) { copy_at_barrier<16, true>(in, out); }
KERNEL small_copy_at_barrier(const u32* in, u32* out) { copy_at_barrier<4, true>(in, out); }
KERNEL bulk_copy_unawaited(const u32* in, u32* out) { copy_at_barrier<16, false>(in, out); }
KERNEL small_copy_unawaited(const u32* in, u32* out) { copy_at_barrier<4, false>(in, out); }

KERNEL counted_bytes(const u32* in, u32* out) {
    __shared__ alignas(16) u32 tile[RUN], turned[RUN];
    __shared__ Barrier barrier;
    set_up(barrier);
    for (int run = 0; run < RUNS; ++run) {
        if (threadIdx.x == 0) {
            auto size = cuda::aligned_size_t<16>(sizeof tile);
            cuda::device::memcpy_async_tx(tile, in + start_of(run), size, barrier);
        }
        barrier.wait(cuda::device::barrier_arrive_tx(barrier, 1, threadIdx.x == 0 ? sizeof tile : 0));
        turned[threadIdx.x] = tile[RUN - 1 - threadIdx.x];
        cuda::ptx::fence_proxy_async(cuda::ptx::space_shared);
        __syncthreads();
        if (threadIdx.x == 0) {
            cuda::ptx::cp_async_bulk(cuda::ptx::space_global, cuda::ptx::space_shared,
                                     out + start_of(run), turned, sizeof turned);
            cuda::ptx::cp_async_bulk_commit_group();
            cuda::ptx::cp_async_bulk_wait_group_read(cuda::ptx::n32_t<0>());
        }
    }
}

KERNEL group_copy(const u32* in, u32* out) {
    __shared__ u32 tile[RUN];
    auto block = cg::this_thread_block();
    for (int run = 0; run < RUNS; ++run) {
        cg::memcpy_async(block, tile, in + start_of(run), sizeof tile);
        cg::wait(block);
        reverse(out, run, tile);
        block.sync();
    }
}

KERNEL thread_pipeline(const u32* in, u32* out) {
    __shared__ u32 tiles[3][RUN];
    auto pipeline = cuda::make_pipeline();
    for (int run = 0, next = 0; run < RUNS; ++run) {
        for (; next < RUNS && next < run + 3; ++next) {
            pipeline.producer_acquire();
            auto from = in + start_of(next) + threadIdx.x;
            cuda::memcpy_async(&tiles[next % 3][threadIdx.x], from, sizeof(u32), pipeline);
            pipeline.producer_commit();
        }
        pipeline.consumer_wait();
        __syncthreads();
        reverse(out, run, tiles[run % 3]);
        __syncthreads();
        pipeline.consumer_release();
    }
}

KERNEL block_pipeline(const u32* in, u32* out) {
    __shared__ alignas(16) u32 tiles[2][RUN];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    auto block = cg::this_thread_block();
    auto pipeline = cuda::make_pipeline(block, &state);
    for (int run = 0, next = 0; run < RUNS; ++run) {
        for (; next < RUNS && next < run + 2; ++next) {
            pipeline.producer_acquire();
            cuda::memcpy_async(block, tiles[next % 2], in + start_of(next), sizeof tiles[0], pipeline);
            pipeline.producer_commit();
        }
        pipeline.consumer_wait();
        reverse(out, run, tiles[run % 2]);
        pipeline.consumer_release();
    }
}

// For 96 threads: the first warp produces, and the others consume.
KERNEL partitioned_pipeline(const u32* in, u32* out) {
    __shared__ alignas(16) u32 tiles[2][RUN];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    auto pipeline = cuda::make_pipeline(cg::this_thread_block(), &state, 32);
    for (int run = 0; run < RUNS; ++run) {
        if (threadIdx.x < 32) {
            pipeline.producer_acquire();
            auto from = in + start_of(run) + 2 * threadIdx.x;
            cuda::memcpy_async(&tiles[run % 2][2 * threadIdx.x], from, cuda::aligned_size_t<8>(8), pipeline);
            pipeline.producer_commit();
        } else {
            pipeline.consumer_wait();
            reverse(out, run, tiles[run % 2], threadIdx.x - 32);
            pipeline.consumer_release();
        }
    }
}
