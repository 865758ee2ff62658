// Kernels whose waste `--profile` and ncu both count. Each takes two buffers of 1 MiB, and runs in 4 blocks of 256.

#define KERNEL(name) extern "C" __global__ void name(const unsigned* in, unsigned* out)
#define INDEX (blockIdx.x * 256 + threadIdx.x)

KERNEL(copy) { out[INDEX] = in[INDEX]; }
KERNEL(copy_shifted) { out[INDEX + 3] = in[INDEX + 1]; }
KERNEL(copy_strided) { out[2 * INDEX] = in[9 * INDEX]; }
KERNEL(copy_bytes) { ((char*)out)[INDEX] = ((const char*)in)[3 * INDEX]; }
KERNEL(copy_vectors) { ((uint4*)out)[INDEX] = ((const uint4*)in)[2 * INDEX]; }
KERNEL(gather) { out[INDEX] = in[INDEX * 2654435761u >> 22]; }

template <int PITCH> __device__ void transpose(const unsigned* in, unsigned* out) {
    __shared__ unsigned tile[32][PITCH];
    unsigned x = threadIdx.x % 32;
    for (unsigned y = threadIdx.x / 32; y < 32; y += 8) tile[y][x] = in[blockIdx.x * 1024 + y * 32 + x];
    __syncthreads();
    for (unsigned y = threadIdx.x / 32; y < 32; y += 8) out[blockIdx.x * 1024 + y * 32 + x] = tile[x][y];
}
KERNEL(transpose_plain) { transpose<32>(in, out); }
KERNEL(transpose_padded) { transpose<33>(in, out); }

template <class T> __device__ void exchange(const unsigned* in, unsigned* out, unsigned source) {
    __shared__ T tile[256];
    tile[threadIdx.x] = ((const T*)in)[INDEX];
    __syncthreads();
    ((T*)out)[INDEX] = tile[source % 256];
}
KERNEL(shared_doubles) { exchange<double>(in, out, 2 * threadIdx.x); }
KERNEL(shared_vectors) { exchange<uint4>(in, out, 4 * threadIdx.x); }
KERNEL(shared_pairs) { exchange<uint4>(in, out, threadIdx.x / 2 * 2); }
KERNEL(shared_scattered) { exchange<unsigned>(in, out, threadIdx.x * 2654435761u >> 20); }

KERNEL(interleaved_sum) {
    __shared__ volatile unsigned part[256];
    part[threadIdx.x] = in[INDEX];
#pragma unroll 1
    for (unsigned gap = 1; gap < 256; gap *= 2) {
        __syncthreads();
        unsigned at = 2 * gap * threadIdx.x;
        if (at < 256) part[at] += part[at + gap];
    }
    if (threadIdx.x == 0) out[blockIdx.x] = part[0];
}

KERNEL(matrix_rows) {
    __shared__ uint4 tile[256];
    tile[threadIdx.x] = ((const uint4*)in)[INDEX];
    __syncthreads();
    unsigned a, b, c, d, row = __cvta_generic_to_shared(&tile[threadIdx.x % 32 * 4]);
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "r"(row));
    out[INDEX] = a + b + c + d;
}

KERNEL(local_table) {
    unsigned table[24];
#pragma unroll 1
    for (unsigned at = 0; at < 24; at++) table[(at + threadIdx.x) % 24] = at;
    out[INDEX] = table[(in[INDEX] + threadIdx.x) % 24];
}

KERNEL(uneven_loop) {
    unsigned value = in[INDEX];
#pragma unroll 1
    for (unsigned turn = 0; turn < threadIdx.x % 7; turn++) value = value * value + in[turn];
    out[INDEX] = value;
}
