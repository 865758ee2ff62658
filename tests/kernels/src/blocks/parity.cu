// CUB's warp and block collectives. Where ours give every thread the result, so do these.

#include <cub/block/block_exchange.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_rank.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_merge_sort.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

#include "../parity/twin.cuh"

// Declares a collective's scratch memory, and the collective as `it`.
#define FOR_WARP(...)                             \
  __shared__ __VA_ARGS__::TempStorage scratch[8]; \
  __VA_ARGS__ it(scratch[threadIdx.x / 32])
#define FOR_BLOCK(...)                         \
  __shared__ __VA_ARGS__::TempStorage scratch; \
  __VA_ARGS__ it(scratch)

struct Four {
  uint32_t keys[4];
};

struct Byte {
  uint32_t shift;
  __device__ uint32_t Digit(uint32_t key) const { return key >> shift & 0xff; }
};

TWIN(256) cub_warp_sum_f32(float* items) {
  FOR_WARP(cub::WarpReduce<float>);
  items[threadIdx.x] = __shfl_sync(~0u, it.Sum(items[threadIdx.x]), 0);
}

TWIN(256) cub_warp_max_u32(uint32_t* items) {
  FOR_WARP(cub::WarpReduce<uint32_t>);
  // This is `redux`, whose result every lane has.
  items[threadIdx.x] = it.Reduce(items[threadIdx.x], cuda::maximum<>{});
}

TWIN(256) cub_warp_scan_u32(uint32_t* items) {
  FOR_WARP(cub::WarpScan<uint32_t>);
  it.InclusiveSum(items[threadIdx.x], items[threadIdx.x]);
}

TWIN(256) cub_warp_scan_f32(float* items) {
  FOR_WARP(cub::WarpScan<float>);
  it.InclusiveSum(items[threadIdx.x], items[threadIdx.x]);
}

TWIN(256) cub_warp_segmented_sum(float* items) {
  FOR_WARP(cub::WarpReduce<float>);
  float item = items[threadIdx.x];
  float sum = it.HeadSegmentedSum(item, item < 0);
  items[threadIdx.x] = item < 0 || threadIdx.x % 32 == 0 ? sum : 0;
}

TWIN(256) cub_warp_sort(uint32_t* items) {
  FOR_WARP(cub::WarpMergeSort<uint32_t, 1>);
  uint32_t keys[] = {items[threadIdx.x]};
  it.Sort(keys, cuda::std::less<>{});
  items[threadIdx.x] = keys[0];
}

TWIN(256) cub_block_sum_f32(float* items) {
  FOR_BLOCK(cub::BlockReduce<float, 256>);
  __shared__ float total;
  float sum = it.Sum(items[threadIdx.x]);
  if (threadIdx.x == 0) total = sum;
  __syncthreads();
  items[threadIdx.x] = total;
}

TWIN(256) cub_block_scan_u32(uint32_t* items) {
  FOR_BLOCK(cub::BlockScan<uint32_t, 256, cub::BLOCK_SCAN_WARP_SCANS>);
  it.InclusiveSum(items[threadIdx.x], items[threadIdx.x]);
}

TWIN(256) cub_block_radix_rank(Four* items) {
  FOR_BLOCK(cub::BlockRadixRankMatchEarlyCounts<256, 8, false>);
  Four own = items[threadIdx.x];
  int ranks[4];
  it.RankKeys(own.keys, ranks, Byte{0});
  for (int index = 0; index < 4; ++index) items[threadIdx.x].keys[index] = ranks[index];
}

// `BlockRadixSort` goes round its loop twice as often, with 4-bit digits, so its count would not compare.
TWIN(256) cub_block_radix_sort(Four* items) {
  FOR_BLOCK(cub::BlockRadixRankMatchEarlyCounts<256, 8, false>);
  __shared__ cub::BlockExchange<uint32_t, 256, 4>::TempStorage exchange;
  Four own = items[threadIdx.x];
#pragma unroll 1
  for (uint32_t shift = 0; shift < 32; shift += 8) {
    int ranks[4];
    it.RankKeys(own.keys, ranks, Byte{shift});
    cub::BlockExchange<uint32_t, 256, 4>(exchange).ScatterToStriped(own.keys, ranks);
  }
  items[threadIdx.x] = own;
}

TWIN(256) cub_block_load_store(const uint32_t* __restrict__ input, size_t len, uint32_t* output, size_t room) {
  cub::BlockLoad<uint32_t, 256, 8, cub::BLOCK_LOAD_VECTORIZE> load;
  cub::BlockStore<uint32_t, 256, 8, cub::BLOCK_STORE_VECTORIZE> store;
  uint32_t items[8];
  len >= 2048 ? load.Load(input, items) : load.Load(input, items, int(len), 0u);
  room >= 2048 ? store.Store(output, items) : store.Store(output, items, int(room));
}
