// Kernels with the bounds checks of the safe ones.

#include <cub/block/block_reduce.cuh>

#include "../parity/twin.cuh"

TWIN(256) safe_elementwise(float factor, const float* __restrict__ input, size_t len, float* __restrict__ output, size_t room) {
  const size_t index = size_t{blockIdx.x} * 256 + threadIdx.x;
  if (index < room) output[index] = index < len ? factor * input[index] : 0.0f;
}

TWIN(256) safe_reduction(const float* __restrict__ input, size_t len, float* __restrict__ sums, size_t room) {
  using Reduce = cub::BlockReduce<float, 256>;
  __shared__ Reduce::TempStorage scratch;
  const size_t index = size_t{blockIdx.x} * 256 + threadIdx.x;
  const float sum = Reduce(scratch).Sum(index < len ? input[index] : 0.0f);
  if (threadIdx.x == 0 && blockIdx.x < room) sums[blockIdx.x] = sum;
}

struct Axes { size_t rows, columns, row_stride, column_stride; };
struct Extent { size_t rows, columns, stride; };

extern "C" __global__ void safe_transpose(const float* __restrict__ input, Axes from, float* __restrict__ output, Extent to) {
  __builtin_assume(threadIdx.x < 32 && threadIdx.y < 8);
  __shared__ float tile[32][33];
  const size_t top = size_t{blockIdx.y} * 32, left = size_t{blockIdx.x} * 32;
#pragma unroll
  for (unsigned round = 0; round < 4; ++round) {
    const unsigned y = threadIdx.y + 8 * round;
    const size_t row = left + y, column = top + threadIdx.x;
    const bool is_inside = row < from.rows && column < from.columns;
    tile[y][threadIdx.x] = is_inside ? input[row * from.row_stride + column * from.column_stride] : 0.0f;
  }
  __syncthreads();
#pragma unroll
  for (unsigned round = 0; round < 4; ++round) {
    const unsigned y = threadIdx.y + 8 * round;
    const size_t row = top + y, column = left + threadIdx.x;
    if (row < to.rows && column < to.columns) output[row * to.stride + column] = tile[threadIdx.x][y];
  }
}
