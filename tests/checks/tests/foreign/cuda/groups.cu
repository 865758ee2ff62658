// Cooperative groups.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "common.cuh"

namespace cg = cooperative_groups;

template <typename Group> __device__ void describe(const Group& group, const u32* in, u32* out) {
    const u32 value = in[global_index()];
    const u32 sum = cg::reduce(group, value, cg::plus<u32>());
    const double greatest = cg::reduce(group, double(value), cg::greater<double>());
    const u32 before = cg::exclusive_scan(group, value);
    const u32 first = group.shfl(value, 0);
    write_row(out, group.thread_rank(), group.num_threads(), sum, greatest, before, first);
}

template <int SIZE> __device__ void tiles(const u32* in, u32* out) {
    describe(cg::tiled_partition<SIZE>(cg::this_thread_block()), in, out);
}

KERNEL tiles_of_4(const u32* in, u32* out) { tiles<4>(in, out); }
KERNEL tiles_of_32(const u32* in, u32* out) { tiles<32>(in, out); }
// Tiles of several warps meet in shared memory.
KERNEL tiles_of_64(const u32* in, u32* out) { tiles<64>(in, out); }

KERNEL split_by_parity(const u32* in, u32* out) {
    const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    describe(cg::binary_partition(warp, in[global_index()] % 2), in, out);
}

KERNEL split_by_label(const u32* in, u32* out) {
    const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    describe(cg::labeled_partition(warp, in[global_index()] % 5), in, out);
}

// Appends the odd values after a count, with one atomic for each group that arrives together.
KERNEL keep_odd(const u32* in, u32* out) {
    const u32 value = in[global_index()];
    if (value % 2) {
        const cg::coalesced_group keepers = cg::coalesced_threads();
        const u32 start =
            cg::invoke_one_broadcast(keepers, [&] { return atomicAdd(out, keepers.num_threads()); });
        out[1 + start + keepers.thread_rank()] = value;
    }
}

// Each block reads its successor's tile, and adds its own into the first block's total.
KERNEL __cluster_dims__(4) pass_around_cluster(const u32* in, u32* out) {
    __shared__ u32 tile[64];
    __shared__ u32 total;
    const cg::cluster_group cluster = cg::this_cluster();
    tile[threadIdx.x] = in[global_index()];
    if (threadIdx.x == 0) {
        total = 0;
    }
    cluster.sync();
    const u32 successor = (cluster.block_rank() + 1) % cluster.num_blocks();
    const u32 passed = cluster.map_shared_rank(tile, successor)[threadIdx.x];
    u32* first_total = cluster.map_shared_rank(&total, 0);
    atomicAdd(first_total, tile[threadIdx.x]);
    cluster.sync();
    write_row(out, passed, *first_total, cluster.thread_rank());
    // No block may exit while another still reads its memory.
    cluster.sync();
}

// Three times, every value moves 100 places towards the start.
KERNEL rotate_in_grid(const u32* in, u32* out) {
    const cg::grid_group grid = cg::this_grid();
    out[grid.thread_rank()] = in[grid.thread_rank()];
    for (int round = 0; round < 3; round++) {
        grid.sync();
        const u32 value = out[(grid.thread_rank() + 100) % grid.num_threads()];
        grid.sync();
        out[grid.thread_rank()] = value;
    }
}
