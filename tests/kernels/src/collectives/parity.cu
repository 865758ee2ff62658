// Reductions and scans. Like ours, each gives its result to every thread, and leaves its shared memory
// ready for the next call. They are CUB's where that is no longer than plain C++.

#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_scan.cuh>
#include <cuda/ptx>

#include "../parity/twin.cuh"

template <class T, class Operator>
__device__ T inclusive(T value, Operator combine) {
#pragma unroll
  for (int distance = 1; distance < 32; distance *= 2) {
    bool exists;
    const T earlier = cuda::ptx::shfl_sync_up(value, exists, distance, 0, ~0u);
    if (exists) value = combine(earlier, value);
  }
  return value;
}

// A lane with none that far below it gets its own value, which a maximum does not mind.
__device__ int exclusive_max(int value, int initial) {
#pragma unroll
  for (int distance = 1; distance < 32; distance *= 2) value = max(value, __shfl_up_sync(~0u, value, distance));
  bool exists;
  const int lower = cuda::ptx::shfl_sync_up(value, exists, 1, 0, ~0u);
  return exists ? max(initial, lower) : initial;
}

template <int WIDTH = 32, class T, class Operator>
__device__ T butterfly(T value, Operator combine, unsigned members = ~0u) {
#pragma unroll
  for (int bit = 1; bit < WIDTH; bit *= 2) value = combine(value, __shfl_xor_sync(members, value, bit, WIDTH));
  return value;
}

__device__ unsigned warp_sum(unsigned value) { return __reduce_add_sync(~0u, value); }

template <class T>
__device__ T warp_sum(T value) {
  return butterfly(value, cuda::std::plus<>{});
}

// Tiles may take different paths, so each names only its own lanes.
__device__ unsigned own_tile() { return 0xffu << (cuda::ptx::get_sreg_laneid() & 24); }

template <class T, class Call>
__device__ T warp_scan(T value, Call call) {
  typename cub::WarpScan<T>::TempStorage none;
  cub::WarpScan<T> scan(none);
  call(scan, value);
  return value;
}

template <class T>
__device__ T from_first_thread(T value) {
  __shared__ T slot;
  if (threadIdx.x == 0) slot = value;
  __syncthreads();
  return slot;
}

template <class T>
__device__ T then_sync(T value) {
  __syncthreads();
  return value;
}

template <class T>
__device__ T block_sum(T value) {
  __shared__ alignas(16) T of_warps[8];
  value = warp_sum(value);
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = value;
  __syncthreads();
  T total = of_warps[0];
#pragma unroll
  for (int warp = 1; warp < 8; ++warp) total += of_warps[warp];
  return then_sync(total);
}

template <class T, class Call>
__device__ T block_scan(T value, Call call) {
  using Scan = cub::BlockScan<T, 256, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage scratch;
  Scan scan(scratch);
  call(scan, value);
  return then_sync(value);
}

__device__ bool all_equal(unsigned value) {
  int are_equal;
  __match_all_sync(~0u, value, &are_equal);
  return are_equal;
}

#define CALL(...) [=](auto& scan, auto& item) { scan.__VA_ARGS__; }

IN_PLACE(warp_sum_u32, unsigned, warp_sum(value))
IN_PLACE(warp_sum_f32, float, warp_sum(value))
IN_PLACE(warp_sum_u64, uint64_t, warp_sum(value))
IN_PLACE(warp_max_f32, float, butterfly(value, [](float a, float b) { return fmaxf(a, b); }))
IN_PLACE(warp_sum_of_8, float, butterfly<8>(value, cuda::std::plus<>{}))
IN_PLACE(warp_sum_of_tile, float, butterfly<8>(value, cuda::std::plus<>{}, own_tile()))
IN_PLACE(warp_reduce_closure, unsigned, __shfl_sync(~0u, inclusive(value, [](unsigned a, unsigned b) { return a * 3 + b; }), 31))
IN_PLACE(warp_inclusive_u32, unsigned, warp_scan(value, CALL(InclusiveSum(item, item))))
IN_PLACE(warp_inclusive_f32, float, warp_scan(value, CALL(InclusiveSum(item, item))))
IN_PLACE(warp_exclusive_u32, unsigned, warp_scan(value, CALL(ExclusiveSum(item, item))))
IN_PLACE(warp_exclusive_max, int, exclusive_max(value, operand))
IN_PLACE(warp_match_any, uint64_t, __match_any_sync(~0u, value))
IN_PLACE(warp_match_all, unsigned, all_equal(value))
IN_PLACE(block_sum_u32, unsigned, block_sum(value))
IN_PLACE(block_sum_f32, float, block_sum(value))
IN_PLACE(block_inclusive_f32, float, block_scan(value, CALL(InclusiveSum(item, item))))
IN_PLACE(block_exclusive_u32, unsigned, block_scan(value, CALL(ExclusiveSum(item, item))))
IN_PLACE(block_broadcast, unsigned, then_sync(from_first_thread(value)))
