// Shuffles through libcu++'s `cuda::ptx`, and the other warp intrinsics of CUDA C++.
#include <cuda/ptx>

#include "common.cuh"

constexpr u32 ALL = ~0u;

// Shuffles by 2 within segments of `in[0]` lanes.
KERNEL all_modes(const u32* in, u32* out) {
    const u32 value = 100 + threadIdx.x;
    const u32 segments = (32 - in[0]) << 8;
    bool indexed_ok, up_ok, down_ok, crossed_ok;
    const u32 indexed = cuda::ptx::shfl_sync_idx(value, indexed_ok, 2, segments | 31, ALL);
    const u32 up = cuda::ptx::shfl_sync_up(value, up_ok, 2, segments, ALL);
    const u32 down = cuda::ptx::shfl_sync_down(value, down_ok, 2, segments | 31, ALL);
    const u32 crossed = cuda::ptx::shfl_sync_bfly(value, crossed_ok, 2, segments | 31, ALL);
    write_row(out, indexed, up, down, crossed, indexed_ok, up_ok, down_ok, crossed_ok);
}

KERNEL all_modes_without_predicates(const u32* in, u32* out) {
    const u32 value = 100 + threadIdx.x;
    const u32 segments = (32 - in[0]) << 8;
    const u32 indexed = cuda::ptx::shfl_sync_idx(value, 2, segments | 31, ALL);
    const u32 up = cuda::ptx::shfl_sync_up(value, 2, segments, ALL);
    const u32 down = cuda::ptx::shfl_sync_down(value, 2, segments | 31, ALL);
    const u32 crossed = cuda::ptx::shfl_sync_bfly(value, 2, segments | 31, ALL);
    write_row(out, indexed, up, down, crossed);
}

KERNEL four_lanes(const u32* in, u32* out) {
    if (threadIdx.x < 4) {
        bool in_range;
        const u32 value = cuda::ptx::shfl_sync_idx(in[threadIdx.x], in_range, 2, 31, 0b1111);
        write_row(out, value, in_range);
    }
}

// The two arms meet at different instructions, which is legal since SM70.
KERNEL across_branches(const u64* in, u64* out) {
    const u64 value = in[threadIdx.x];
    if (threadIdx.x % 2 == 0) {
        out[threadIdx.x] = __shfl_xor_sync(ALL, value, 1) / 3;
    } else {
        out[threadIdx.x] = __shfl_xor_sync(ALL, value / 5, 1);
    }
}

KERNEL votes(const u32* in, u32* out) {
    const u32 value = in[threadIdx.x];
    int all_equal;
    const u32 odd = __ballot_sync(ALL, value % 2);
    const u32 peers = __match_any_sync(ALL, value % 5);
    __match_all_sync(ALL, value, &all_equal);
    const u32 peers_sum = __reduce_add_sync(peers, value);
    write_row(out, odd, peers, all_equal, peers_sum, __syncthreads_count(value % 2));
}
