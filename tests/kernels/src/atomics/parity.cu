// Atomics.

#include <cuda/atomic>
#include <cuda/ptx>

#include "../parity/twin.cuh"

#define ON_A_WORD(name, Type, ...)           \
  TWIN(256) name(Type* data, Type* words) {  \
    Type value = data[threadIdx.x];          \
    Type* word = words + threadIdx.x;        \
    data[threadIdx.x] = (__VA_ARGS__);       \
  }

template <class T>
__device__ auto scoped(T* word) {
  return cuda::atomic_ref<T, cuda::thread_scope_device>(*word);
}

__device__ float float_max(float* word, float value) {
  float seen = scoped(word).load(cuda::memory_order_relaxed);
  while (!scoped(word).compare_exchange_weak(seen, fmaxf(seen, value), cuda::memory_order_relaxed)) {
  }
  return seen;
}

__device__ unsigned in_shared(unsigned value) {
  __shared__ unsigned words[256];
  return atomicMax_block(&words[value % 256], value);
}

// CUDA's own functions for these two take a generic address, and test it at run time.
__device__ uint64_t add_acq_rel(uint64_t* word, uint64_t value) {
  asm volatile("atom.acq_rel.gpu.global.add.u64 %0, [%1], %0;" : "+l"(value) : "l"(word) : "memory");
  return value;
}

__device__ unsigned add_halves(unsigned* word, unsigned value) {
  asm volatile("atom.relaxed.gpu.global.add.noftz.f16x2 %0, [%1], %0;" : "+r"(value) : "l"(word) : "memory");
  return value;
}

ON_A_WORD(atomic_load_acquire, unsigned, value + scoped(word).load(cuda::memory_order_acquire))
ON_A_WORD(atomic_store_release, unsigned, scoped(word).store(value, cuda::memory_order_release), 0)
ON_A_WORD(atomic_load_seq_cst, uint64_t, value + scoped(word).load())
ON_A_WORD(atomic_add, unsigned, atomicAdd(word, value))
ON_A_WORD(atomic_add_acq_rel, uint64_t, add_acq_rel(word, value))
ON_A_WORD(atomic_add_f32, float, atomicAdd(word, value))
ON_A_WORD(atomic_add_halves, unsigned, add_halves(word, value))
ON_A_WORD(atomic_sub, int, atomicSub(word, value))
ON_A_WORD(atomic_max, long long, atomicMax(word, value))
ON_A_WORD(atomic_or_without_result, unsigned, atomicOr(word, value), 0)
ON_A_WORD(atomic_inc, unsigned, atomicInc(word, value))
ON_A_WORD(atomic_swap, unsigned, atomicExch(word, value))
ON_A_WORD(atomic_compare_exchange, unsigned, atomicCAS(word, value, 7) == value)
ON_A_WORD(atomic_update, float, float_max(word, value))
ON_A_WORD(atomic_shared, unsigned, in_shared(value))
#if __CUDA_ARCH__ >= 900
ON_A_WORD(atomic_add_vector, float4, atomicAdd(word, value))
ON_A_WORD(atomic_swap_128, uint4, atomicExch(word, value))
#endif

TWIN(256) atomic_aggregated(unsigned* data, unsigned* counter) {
  const bool keeps = data[threadIdx.x] != 0;
  const unsigned keepers = __ballot_sync(~0u, keeps);
  if (!keeps) return;
  const unsigned rank = __popc(keepers & cuda::ptx::get_sreg_lanemask_lt());
  unsigned start;
  if (rank == 0) start = atomicAdd(counter, __popc(keepers));
  data[threadIdx.x] = __shfl_sync(keepers, start, __ffs(keepers) - 1) + rank;
}
