// Fences.

#include <cuda/atomic>

#include "../parity/twin.cuh"

PASS(fence_block, cuda::atomic_thread_fence(cuda::memory_order_release, cuda::thread_scope_block))
PASS(fence_gpu, cuda::atomic_thread_fence(cuda::memory_order_acq_rel, cuda::thread_scope_device))
PASS(fence_gpu_seq_cst, __threadfence())
PASS(fence_system, __threadfence_system())

#if __CUDA_ARCH__ >= 900
PASS(fence_cluster, asm volatile("fence.acq_rel.cluster;" ::: "memory"))
#endif
