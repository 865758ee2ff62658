// Clusters.

#include "../parity/twin.cuh"

#if __CUDA_ARCH__ >= 900
__device__ unsigned* remote(unsigned index, unsigned rank) {
  __shared__ unsigned slots[256];
  return static_cast<unsigned*>(__cluster_map_shared_rank(&slots[index], rank));
}

PASS(cluster_barrier, __cluster_barrier_arrive(); __cluster_barrier_wait())
IN_PLACE(cluster_rank, unsigned, value * __clusterSizeInBlocks() + __clusterRelativeBlockRank())
IN_PLACE(cluster_read, unsigned, value + *remote(threadIdx.x, operand))
IN_PLACE(cluster_owner, unsigned, __cluster_query_shared_rank(remote(0, value)))
#endif
