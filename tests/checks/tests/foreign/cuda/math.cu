// CUDA's mathematical library and its narrow floating-point types.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "common.cuh"

// Sines of large arguments take a path with tables and a local array.
template <typename T> __device__ void functions(const T* in, T* out) {
    const T x = in[global_index()];
    const T small = fmod(x, T(10));
    write_row(out, sin(x), cos(x), tan(x), log(x), sqrt(x), cbrt(x), atan2(x, T(3)), small,
              exp(small), pow(small, T(2.5)), tanh(small), hypot(x, small), round(x));
}

KERNEL single_functions(const float* in, float* out) { functions(in, out); }
KERNEL double_functions(const double* in, double* out) { functions(in, out); }

KERNEL fast_functions(const float* in, float* out) {
    const float x = in[global_index()];
    write_row(out, __sinf(x), __expf(x), __logf(x), __fdividef(1, x), rsqrtf(x), __saturatef(x));
}

template <typename Half, typename Pair> __device__ void narrow(const float* in, float* out) {
    const Half a = in[2 * global_index()], b = in[2 * global_index() + 1];
    const Pair products = __hmul2(Pair(a, b), Pair(b, b));
    const Half neighbour = __shfl_xor_sync(~0u, a, 1);
    write_row(out, a, a + b, products.x, products.y, __hfma(a, b, a), __hmax(a, b), -a, a < b,
              int(a), neighbour);
}

KERNEL halves(const float* in, float* out) { narrow<half, half2>(in, out); }
KERNEL bfloats(const float* in, float* out) { narrow<nv_bfloat16, nv_bfloat162>(in, out); }

KERNEL eight_bit_floats(const float* in, float* out) {
    const float x = in[global_index()];
    write_row(out, float(__nv_fp8_e4m3(x)), float(__nv_fp8_e5m2(x)));
}

KERNEL add_halves_atomically(const float* in, half2* out) {
    const float x = in[global_index()];
    atomicAdd(&out[0], __floats2half2_rn(x, -x));
    atomicAdd(&out[1].y, half(x));
}
