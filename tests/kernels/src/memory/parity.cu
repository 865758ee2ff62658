// Shared memory, views and loops.

#include "../parity/twin.cuh"

__device__ uint4 through_shared(uint4 value) {
  __shared__ uint4 slots[256];
  slots[threadIdx.x] = value;
  __syncthreads();
  return slots[threadIdx.x ^ 1];
}

__device__ unsigned through_dynamic_shared(unsigned value, unsigned source) {
  extern __shared__ unsigned dynamic[];
  dynamic[threadIdx.x] = value;
  __syncthreads();
  return dynamic[source];
}

IN_PLACE(memory_packed, float4, float4{value.x + 1, value.y + 1, value.z + 1, value.w + 1})
IN_PLACE(memory_packed_shared, uint4, through_shared(value))
IN_PLACE(memory_dynamic_shared, unsigned, through_dynamic_shared(value, operand))

TWIN(256) memory_packed_swap(float4* left, float4* right) {
  const float4 values[] = {left[threadIdx.x], right[threadIdx.x]};
  left[threadIdx.x] = values[1];
  right[threadIdx.x] = values[0];
}

TWIN(256) memory_grid_stride(const uint4* __restrict__ input, size_t len, unsigned* __restrict__ sums) {
  unsigned sum = 0;
  for (size_t index = size_t{blockIdx.x} * 256 + threadIdx.x; index < len; index += size_t{gridDim.x} * 256) {
    uint4 items = input[index];
    sum += items.x + items.y + items.z + items.w;
  }
  sums[threadIdx.x] = sum;
}

TWIN(256) memory_unrolled_tile(const unsigned* __restrict__ input, size_t len, unsigned* __restrict__ sums) {
  const size_t start = size_t{blockIdx.x} * 2048;
  if (start + 2048 > len) return;
  unsigned sum = 0;
#pragma unroll
  for (int round = 0; round < 8; ++round) sum += input[start + round * 256 + threadIdx.x];
  sums[threadIdx.x] = sum;
}
