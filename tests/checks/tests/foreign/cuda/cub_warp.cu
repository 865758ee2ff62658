// CUB's warp primitives. Each kernel runs as blocks of one warp.
#include <cub/warp/warp_load.cuh>
#include <cub/warp/warp_merge_sort.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include <cub/warp/warp_store.cuh>

#include "common.cuh"

// A width that is not a power of two makes CUB use shared memory in place of shuffles, and allows
// only one logical warp in each real one.
template <typename T, int WIDTH> __device__ void sums(const u32* in, u32* out) {
    using Reduce = cub::WarpReduce<T, WIDTH>;
    __shared__ typename Reduce::TempStorage storage[32 / WIDTH];
    if (threadIdx.x < 32 / WIDTH * WIDTH) {
        const T sum = Reduce(storage[threadIdx.x / WIDTH]).Sum(in[threadIdx.x]);
        if (threadIdx.x % WIDTH == 0) {
            out[threadIdx.x / WIDTH] = sum;
        }
    }
}

KERNEL sum_32(const u32* in, u32* out) { sums<u32, 32>(in, out); }
KERNEL sum_32_doubles(const u32* in, u32* out) { sums<double, 32>(in, out); }
KERNEL sum_8_floats(const u32* in, u32* out) { sums<float, 8>(in, out); }
KERNEL sum_20(const u32* in, u32* out) { sums<u64, 20>(in, out); }

KERNEL maximum_of_13(const u32* in, u32* out) {
    using Reduce = cub::WarpReduce<u32>;
    __shared__ Reduce::TempStorage storage;
    const u32 greatest = Reduce(storage).Reduce(in[threadIdx.x], cuda::maximum<>{}, 13);
    if (threadIdx.x == 0) {
        *out = greatest;
    }
}

// A segment starts at every multiple of 5.
KERNEL segmented_sum(const u32* in, u32* out) {
    using Reduce = cub::WarpReduce<u32>;
    __shared__ Reduce::TempStorage storage;
    const bool head = threadIdx.x % 5 == 0;
    const u32 sum = Reduce(storage).HeadSegmentedSum(in[threadIdx.x], head);
    if (head) {
        out[threadIdx.x / 5] = sum;
    }
}

template <typename T, int WIDTH> __device__ void scan(const u32* in, u32* out) {
    using Scan = cub::WarpScan<T, WIDTH>;
    __shared__ typename Scan::TempStorage storage;
    if (threadIdx.x < WIDTH) {
        T before, total;
        Scan(storage).ExclusiveSum(T(in[threadIdx.x]), before, total);
        write_row(out, before, total);
    }
}

KERNEL scan_32(const u32* in, u32* out) { scan<u32, 32>(in, out); }
KERNEL scan_32_wide(const u32* in, u32* out) { scan<u64, 32>(in, out); }
KERNEL scan_20(const u32* in, u32* out) { scan<u32, 20>(in, out); }

KERNEL sort_128(const u32* in, u32* out) {
    using Load = cub::WarpLoad<u32, 4, cub::WARP_LOAD_TRANSPOSE>;
    using Sort = cub::WarpMergeSort<u32, 4>;
    using Store = cub::WarpStore<u32, 4, cub::WARP_STORE_TRANSPOSE>;
    __shared__ union {
        Load::TempStorage load;
        Sort::TempStorage sort;
        Store::TempStorage store;
    } storage;
    u32 keys[4];
    Load(storage.load).Load(in, keys);
    __syncwarp();
    Sort(storage.sort).Sort(keys, cuda::std::less<>{});
    __syncwarp();
    Store(storage.store).Store(out, keys);
}
