// Lanes, indices and the other special registers.

#include <cuda/ptx>

#include "../parity/twin.cuh"

namespace ptx = cuda::ptx;

IN_PLACE(lane_active, unsigned, value & __activemask())
IN_PLACE(lane_id, unsigned, value + ptx::get_sreg_laneid())
IN_PLACE(lane_masks, unsigned,
    (value & ptx::get_sreg_lanemask_eq() | ptx::get_sreg_lanemask_lt()) +
        (ptx::get_sreg_lanemask_le() ^ ptx::get_sreg_lanemask_gt() ^ ptx::get_sreg_lanemask_ge()))
IN_PLACE(lane_first, unsigned, value ? __ffs(value) - 1 : operand)
IN_PLACE(index_global, size_t, value + size_t{blockIdx.x} * 256 + threadIdx.x + size_t{gridDim.x} * 256)
IN_PLACE(index_rank, unsigned, value + (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x)

TWIN(128) sreg_place_and_time(const unsigned* from, uint64_t* to) {
  const unsigned x = from[threadIdx.x];
  to[threadIdx.x] = ptx::get_sreg_clock64() + (x + ptx::get_sreg_smid() + ptx::get_sreg_warpid());
}
