// Shuffles.

#include <cuda/ptx>

#include "../parity/twin.cuh"

namespace ptx = cuda::ptx;

struct Padded {
  float real;
  int64_t integer;
};

struct Bytes {
  uint8_t items[4];
};

__device__ uint4 swapped(uint4 v, unsigned bits) {
  return {__shfl_xor_sync(~0u, v.x, bits), __shfl_xor_sync(~0u, v.y, bits),
          __shfl_xor_sync(~0u, v.z, bits), __shfl_xor_sync(~0u, v.w, bits)};
}

__device__ Bytes swapped(Bytes bytes) {
  unsigned word;
  memcpy(&word, &bytes, 4);
  word = __shfl_xor_sync(~0u, word, 1);
  memcpy(&bytes, &word, 4);
  return bytes;
}

__device__ unsigned from_below_or(unsigned value, unsigned otherwise) {
  bool found;
  unsigned lower = ptx::shfl_sync_up(value, found, 4, 0, ~0u);
  return found ? lower : otherwise;
}

__device__ unsigned from_first_voter(unsigned value, bool vote) {
  unsigned voters = __ballot_sync(~0u, vote);
  return vote ? __shfl_sync(voters, value, __ffs(voters) - 1) : 0;
}

IN_PLACE(shuffle, unsigned, __shfl_sync(~0u, value, operand))
IN_PLACE(shuffle_up, float, __shfl_up_sync(~0u, value, operand))
IN_PLACE(shuffle_down, uint64_t, __shfl_down_sync(~0u, value, operand))
IN_PLACE(shuffle_xor, uint4, swapped(value, operand))
IN_PLACE(shuffle_byte, uint8_t, __shfl_xor_sync(~0u, value, 1))
IN_PLACE(shuffle_bytes, Bytes, swapped(value))
IN_PLACE(shuffle_struct, Padded, Padded{__shfl_xor_sync(~0u, value.real, 1), __shfl_xor_sync(~0u, value.integer, 1)})
IN_PLACE(shuffle_segment, unsigned, __shfl_down_sync(~0u, value, operand, 8))
IN_PLACE(shuffle_tile, unsigned, __shfl_sync(0xffu << (ptx::get_sreg_laneid() & 24), value, operand, 8))
IN_PLACE(shuffle_checked, unsigned, from_below_or(value, operand))
IN_PLACE(shuffle_broadcast, unsigned, from_first_voter(value, value > operand))
