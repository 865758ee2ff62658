// CUB's block primitives, on tiles of 128 threads with 4 items each.
#include <cub/agent/single_pass_scan_operators.cuh>
#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

#include "common.cuh"

constexpr int THREADS = 128;
constexpr int ITEMS = 4;
constexpr int TILE = THREADS * ITEMS;

template <typename T> __device__ void load(const u32* in, T (&items)[ITEMS]) {
    cub::LoadDirectBlocked(threadIdx.x, in + blockIdx.x * TILE, items);
}

template <typename T> __device__ void store(u32* out, T (&items)[ITEMS]) {
    cub::StoreDirectBlocked(threadIdx.x, out + blockIdx.x * TILE, items);
}

template <cub::BlockReduceAlgorithm ALGORITHM> __device__ void sum(const u32* in, u32* out) {
    using Reduce = cub::BlockReduce<u32, THREADS, ALGORITHM>;
    __shared__ typename Reduce::TempStorage storage;
    u32 items[ITEMS];
    load(in, items);
    const u32 total = Reduce(storage).Sum(items);
    if (threadIdx.x == 0) {
        out[blockIdx.x] = total;
    }
}

KERNEL sum_raking(const u32* in, u32* out) { sum<cub::BLOCK_REDUCE_RAKING>(in, out); }
KERNEL sum_by_warps(const u32* in, u32* out) { sum<cub::BLOCK_REDUCE_WARP_REDUCTIONS>(in, out); }
KERNEL sum_commutative(const u32* in, u32* out) {
    sum<cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY>(in, out);
}

// The pair has padding, and the block's last warp is partial.
KERNEL position_of_maximum(const u32* in, u32* out) {
    using Pair = cub::KeyValuePair<int, double>;
    using Reduce = cub::BlockReduce<Pair, 100>;
    __shared__ Reduce::TempStorage storage;
    const Pair best = Reduce(storage).Reduce(Pair(threadIdx.x, in[threadIdx.x]), cub::ArgMax{}, 77);
    if (threadIdx.x == 0) {
        *out = best.key;
    }
}

template <cub::BlockScanAlgorithm ALGORITHM> __device__ void scan(const u32* in, u32* out) {
    using Scan = cub::BlockScan<u32, THREADS, ALGORITHM>;
    __shared__ typename Scan::TempStorage storage;
    u32 items[ITEMS];
    load(in, items);
    Scan(storage).ExclusiveSum(items, items);
    store(out, items);
}

KERNEL scan_raking(const u32* in, u32* out) { scan<cub::BLOCK_SCAN_RAKING>(in, out); }
KERNEL scan_memoized(const u32* in, u32* out) { scan<cub::BLOCK_SCAN_RAKING_MEMOIZE>(in, out); }
KERNEL scan_by_warps(const u32* in, u32* out) { scan<cub::BLOCK_SCAN_WARP_SCANS>(in, out); }

// The decoupled look-back of `cub::DeviceScan`: blocks wait for their predecessors' totals.
using TileState = cub::ScanTileState<u32>;
__device__ u64 tile_descriptors[128];

__device__ TileState tile_state(int tiles) {
    TileState state;
    state.Init(tiles, tile_descriptors, sizeof tile_descriptors);
    return state;
}

KERNEL prepare_look_back(const u32*, u32*) { tile_state(gridDim.x).InitializeStatus(gridDim.x); }

KERNEL scan_with_look_back(const u32* in, u32* out) {
    using Scan = cub::BlockScan<u32, THREADS>;
    using Prefix = cub::TilePrefixCallbackOp<u32, cuda::std::plus<>, TileState>;
    __shared__ Scan::TempStorage scan_storage;
    __shared__ Prefix::TempStorage prefix_storage;
    TileState state = tile_state(gridDim.x);
    u32 items[ITEMS];
    load(in, items);
    if (blockIdx.x == 0) {
        u32 total;
        Scan(scan_storage).ExclusiveSum(items, items, total);
        if (threadIdx.x == 0) {
            state.SetInclusive(0, total);
        }
    } else {
        Prefix prefix(state, prefix_storage, {});
        Scan(scan_storage).ExclusiveSum(items, items, prefix);
    }
    store(out, items);
}

KERNEL radix_sort(const u32* in, u32* out) {
    using Sort = cub::BlockRadixSort<u32, THREADS, ITEMS>;
    __shared__ Sort::TempStorage storage;
    u32 keys[ITEMS];
    load(in, keys);
    Sort(storage).Sort(keys);
    store(out, keys);
}

// Writes the indices of the keys, greatest first.
KERNEL radix_sort_pairs(const u32* in, u32* out) {
    using Sort = cub::BlockRadixSort<float, THREADS, ITEMS, u16, 5>;
    __shared__ Sort::TempStorage storage;
    float keys[ITEMS];
    u16 indices[ITEMS];
    load(in, keys);
    for (int item = 0; item < ITEMS; item++) {
        indices[item] = threadIdx.x * ITEMS + item;
    }
    Sort(storage).SortDescending(keys, indices);
    store(out, indices);
}

KERNEL merge_sort(const u32* in, u32* out) {
    using Sort = cub::BlockMergeSort<u32, THREADS, ITEMS>;
    __shared__ Sort::TempStorage storage;
    u32 keys[ITEMS];
    load(in, keys);
    Sort(storage).Sort(keys, cuda::std::less<>{});
    store(out, keys);
}

// A guarded load leaves the items past the end unset, and they go through shared memory.
template <cub::BlockLoadAlgorithm LOAD, cub::BlockStoreAlgorithm STORE>
__device__ void copy_500(const u32* in, u32* out) {
    using Load = cub::BlockLoad<u32, THREADS, ITEMS, LOAD>;
    using Store = cub::BlockStore<u32, THREADS, ITEMS, STORE>;
    __shared__ union {
        typename Load::TempStorage load;
        typename Store::TempStorage store;
    } storage;
    u32 items[ITEMS];
    Load(storage.load).Load(in, items, 500);
    __syncthreads();
    Store(storage.store).Store(out, items, 500);
}

KERNEL copy_transposed(const u32* in, u32* out) {
    copy_500<cub::BLOCK_LOAD_TRANSPOSE, cub::BLOCK_STORE_WARP_TRANSPOSE>(in, out);
}
KERNEL copy_in_time_slices(const u32* in, u32* out) {
    copy_500<cub::BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED, cub::BLOCK_STORE_TRANSPOSE>(in, out);
}

KERNEL copy_vectorised(const u32* in, u32* out) {
    u32 items[ITEMS];
    cub::LoadDirectBlockedVectorized(threadIdx.x, const_cast<u32*>(in), items);
    cub::StoreDirectBlockedVectorized(threadIdx.x, out, items);
}

// Counts the low bytes.
template <cub::BlockHistogramAlgorithm ALGORITHM> __device__ void histogram(const u32* in, u32* out) {
    using Histogram = cub::BlockHistogram<u8, THREADS, ITEMS, 256, ALGORITHM>;
    __shared__ typename Histogram::TempStorage storage;
    __shared__ u32 counts[256];
    u8 bytes[ITEMS];
    load(in, bytes);
    Histogram(storage).Histogram(bytes, counts);
    __syncthreads();
    for (int bin = threadIdx.x; bin < 256; bin += THREADS) {
        out[bin] = counts[bin];
    }
}

KERNEL histogram_atomic(const u32* in, u32* out) { histogram<cub::BLOCK_HISTO_ATOMIC>(in, out); }
KERNEL histogram_sorted(const u32* in, u32* out) { histogram<cub::BLOCK_HISTO_SORT>(in, out); }

KERNEL flag_heads(const u32* in, u32* out) {
    using Discontinuity = cub::BlockDiscontinuity<u32, THREADS>;
    __shared__ Discontinuity::TempStorage storage;
    u32 items[ITEMS], heads[ITEMS];
    load(in, items);
    Discontinuity(storage).FlagHeads(heads, items, cuda::std::not_equal_to<>{});
    store(out, heads);
}
