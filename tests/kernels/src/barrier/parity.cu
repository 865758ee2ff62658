// Barriers.

#include "../parity/twin.cuh"

PASS(barrier_warp, __syncwarp())
PASS(barrier_block, __syncthreads())
PASS(barrier_named, __barrier_sync_count(1, 256))
PASS(barrier_arrive, asm volatile("bar.arrive 2, 256;" ::: "memory"))
PASS(barrier_run_time, __barrier_sync_count(operand, 256))
IN_PLACE(barrier_count, unsigned, __syncthreads_count(value > operand))
IN_PLACE(barrier_all, unsigned, __syncthreads_and(value > operand))
IN_PLACE(barrier_any, unsigned, __syncthreads_or(value > operand))

TWIN(256) barrier_between_branches(unsigned* data, unsigned live) {
  __shared__ unsigned slots[256];
  if (threadIdx.x < live) slots[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  if (threadIdx.x < live) data[threadIdx.x] = slots[threadIdx.x / 2];
}
