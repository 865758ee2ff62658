// Tensor cores. C++ has `wmma`, and for the rest inline PTX.

#include <cuda_bf16.h>
#include <mma.h>

#include "../parity/twin.cuh"

__device__ uint32_t shared_address(const void* pointer) {
    return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

// A 16-byte chunk of a tile whose rows of 128 bytes are swizzled.
__device__ uint32_t chunk(const void* tile, uint32_t row, uint32_t index) {
    return shared_address(tile) + row * 128 + (index ^ row % 8) * 16;
}

TWIN(32) matrix_mma_bf16(float4* out) {
    __shared__ alignas(1024) uint16_t tile[32][64];
    const uint32_t lane = threadIdx.x;
    float4 d = {};
#pragma unroll
    for (uint32_t k = 0; k < 8; k += 2) {
        uint32_t a[4], b[2];
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(a[0]), "=r"(a[1]), "=r"(a[2]), "=r"(a[3])
                     : "r"(chunk(tile, lane % 16, k + lane / 16)));
        asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                     : "=r"(b[0]), "=r"(b[1])
                     : "r"(chunk(tile, 16 + lane % 8, k + lane / 8 % 2)));
        asm volatile(
            "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
            "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+f"(d.x), "+f"(d.y), "+f"(d.z), "+f"(d.w)
            : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
    }
    out[lane] = d;
}

TWIN(32) matrix_wmma_f16(float4* out) {
    using namespace nvcuda::wmma;
    __shared__ alignas(128) half a[16][24], b[16][24];
    fragment<matrix_a, 16, 16, 16, half, row_major> left;
    fragment<matrix_b, 16, 16, 16, half, row_major> right;
    fragment<accumulator, 16, 16, 16, float> d;
    load_matrix_sync(left, a[0], 24);
    load_matrix_sync(right, b[0], 24);
    fill_fragment(d, 0.0f);
    mma_sync(d, left, right, d);
    out[2 * threadIdx.x] = {d.x[0], d.x[1], d.x[2], d.x[3]};
    out[2 * threadIdx.x + 1] = {d.x[4], d.x[5], d.x[6], d.x[7]};
}

TWIN(32) matrix_mma_s8(uint4 a, uint2 b, int4* sums) {
    int4 d = sums[threadIdx.x];
    asm volatile(
        "mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+r"(d.x), "+r"(d.y), "+r"(d.z), "+r"(d.w)
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
    sums[threadIdx.x] = d;
}

__device__ uint32_t transposed(uint32_t block) {
    asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(block));
    return block;
}

TWIN(32) matrix_transpose(uint4* data) {
    const uint4 in = data[threadIdx.x];
    data[threadIdx.x] = {transposed(in.x), transposed(in.z), transposed(in.y), transposed(in.w)};
}

#if __CUDA_ARCH__ >= 900
__device__ uint32_t rounded(float low, float high) {
    const __nv_bfloat162 pair = __floats2bfloat162_rn(low, high);
    return reinterpret_cast<const uint32_t&>(pair);
}

TWIN(32) matrix_round_and_store(const float4* sums) {
    __shared__ alignas(1024) uint16_t tile[16][64];
    const uint32_t lane = threadIdx.x;
    const float4 a = sums[2 * lane], b = sums[2 * lane + 1];
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
                 :
                 : "r"(chunk(tile, lane % 16, 2 + lane / 16)), "r"(rounded(a.x, a.y)),
                   "r"(rounded(a.z, a.w)), "r"(rounded(b.x, b.y)), "r"(rounded(b.z, b.w))
                 : "memory");
}
#endif

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
__device__ uint64_t descriptor(const void* tile) {
    return (shared_address(tile) & 0x3ffff) >> 4 | uint64_t{64} << 32 | uint64_t{1} << 62;
}

TWIN(128) matrix_wgmma(float4* out) {
    __shared__ alignas(1024) uint16_t a[64][64], b[16][64];
    float4 d = {}, e = {};
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int step = 0; step < 4; step++) {
        asm volatile(
            "{ .reg .pred p; setp.ne.b32 p, %10, 0; "
            "wgmma.mma_async.sync.aligned.m64n16k16.f32.bf16.bf16 "
            "{%0, %1, %2, %3, %4, %5, %6, %7}, %8, %9, p, 1, 1, 0, 0; }"
            : "+f"(d.x), "+f"(d.y), "+f"(d.z), "+f"(d.w), "+f"(e.x), "+f"(e.y), "+f"(e.z), "+f"(e.w)
            : "l"(descriptor(a) + 2 * step), "l"(descriptor(b) + 2 * step), "r"(step));
    }
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                 : "+f"(d.x), "+f"(d.y), "+f"(d.z), "+f"(d.w), "+f"(e.x), "+f"(e.y), "+f"(e.z),
                   "+f"(e.w)
                 :
                 : "memory");
    out[2 * threadIdx.x] = d;
    out[2 * threadIdx.x + 1] = e;
}
#endif

__device__ float4 product(uint4 a, uint32_t near, uint32_t far) {
    float4 d = {};
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(d.x), "+f"(d.y), "+f"(d.z), "+f"(d.w)
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(near), "r"(far));
    return d;
}

__device__ float row_max(float a, float b, float c, float d) {
    float max = fmaxf(fmaxf(a, b), fmaxf(c, d));
    max = fmaxf(max, __shfl_xor_sync(~0u, max, 1));
    return fmaxf(max, __shfl_xor_sync(~0u, max, 2));
}

TWIN(32) matrix_tiles_and_rows(uint4 a, uint4 b, float4* out) {
    const float4 d = product(a, b.x, b.z), e = product(a, b.y, b.w);
    const float upper = row_max(d.x, d.y, e.x, e.y), lower = row_max(d.z, d.w, e.z, e.w);
    out[2 * threadIdx.x] = {d.x - upper, d.y - upper, d.z - lower, d.w - lower};
    out[2 * threadIdx.x + 1] = {e.x - upper, e.y - upper, e.z - lower, e.w - lower};
}

__device__ float column_sum(float sum) {
#pragma unroll
    for (int bit = 4; bit < 32; bit *= 2) sum += __shfl_xor_sync(~0u, sum, bit);
    return sum;
}

TWIN(32) matrix_mask_and_columns(uint32_t limit, float4* sums) {
    float4 d = sums[threadIdx.x];
    if (threadIdx.x / 4 >= limit) d.x = d.y = 0;
    if (threadIdx.x / 4 + 8 >= limit) d.z = d.w = 0;
    const float even = column_sum(d.x + d.z), odd = column_sum(d.y + d.w);
    sums[threadIdx.x] = {d.x - even, d.y - odd, d.z - even, d.w - odd};
}

TWIN(32) matrix_mma_sparse(uint2 a, uint2 b, float4* out) {
    float4 d = {};
    asm volatile(
        "mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%4, %5}, {%6, %7}, {%0, %1, %2, %3}, %8, 0;"
        : "+f"(d.x), "+f"(d.y), "+f"(d.z), "+f"(d.w)
        : "r"(a.x), "r"(a.y), "r"(b.x), "r"(b.y), "r"(0x88888888));
    out[threadIdx.x] = d;
}
