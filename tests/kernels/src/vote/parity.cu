// Votes.

#include <cuda/ptx>

#include "../parity/twin.cuh"

namespace ptx = cuda::ptx;

__device__ unsigned rank_on_side(bool vote) {
  unsigned voters = __ballot_sync(~0u, vote);
  return __popc((vote ? voters : ~voters) & ptx::get_sreg_lanemask_lt());
}

IN_PLACE(vote_ballot, unsigned, __ballot_sync(~0u, value > operand))
IN_PLACE(vote_all, unsigned, __all_sync(~0u, value > operand))
IN_PLACE(vote_any, unsigned, __any_sync(~0u, value > operand))
IN_PLACE(vote_agree, unsigned, __uni_sync(~0u, value > operand))
IN_PLACE(vote_rank, unsigned, rank_on_side(value > operand))
