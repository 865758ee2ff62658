// The kernels of ../benches/speed.rs, for blocks of 256 threads.
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_store.cuh>
#include <cuda/atomic>

#include "common.cuh"

constexpr int THREADS = 256;
constexpr int ITEMS = 4;
constexpr int TILE = THREADS * ITEMS;

using Word = cuda::atomic_ref<u32, cuda::thread_scope_device>;

KERNEL reduce(const u32* in, u32* out) {
    using Reduce = cub::BlockReduce<u32, THREADS>;
    __shared__ Reduce::TempStorage storage;
    u32 items[ITEMS];
    cub::LoadDirectStriped<THREADS>(threadIdx.x, in + blockIdx.x * TILE, items);
    const u32 sum = Reduce(storage).Sum(items);
    if (threadIdx.x == 0) {
        atomicAdd(out, sum);
    }
}

// Sorts each tile.
KERNEL sort(const u32* in, u32* out) {
    using Sort = cub::BlockRadixSort<u32, THREADS, ITEMS>;
    __shared__ Sort::TempStorage storage;
    u32 keys[ITEMS];
    cub::LoadDirectStriped<THREADS>(threadIdx.x, in + blockIdx.x * TILE, keys);
    Sort(storage).SortBlockedToStriped(keys);
    cub::StoreDirectStriped<THREADS>(threadIdx.x, out + blockIdx.x * TILE, keys);
}

// Each block waits for the one that started before it, so what it knows spans all earlier blocks.
// `out` holds a counter of tickets, then a flag and a count of threads for each block.
KERNEL chain(const u32*, u32* out) {
    const u32 threads = __syncthreads_count(true);
    if (threadIdx.x == 0) {
        const u32 ticket = atomicAdd(out, 1);
        u32* own = out + 1 + 2 * ticket;
        while (ticket > 0 && Word(own[-2]).load(cuda::memory_order_acquire) == 0) {
        }
        own[1] = threads + (ticket > 0 ? own[-1] : 0);
        Word(own[0]).store(1, cuda::memory_order_release);
    }
}

// The worst case for clocks: every thread releases to, and acquires from, one counter.
KERNEL tickets(const u32*, u32* out) {
    const u32 ticket = Word(out[0]).fetch_add(1, cuda::memory_order_acq_rel);
    out[1 + ticket] = ticket;
}

// Each adds 1 to every byte of its output.
extern "C" __global__ void bytes(const unsigned*, unsigned char* out) { out[blockIdx.x * blockDim.x + threadIdx.x] += 1; }
extern "C" __global__ void words(const unsigned*, unsigned* out) { out[blockIdx.x * blockDim.x + threadIdx.x] += 0x01010101; }
