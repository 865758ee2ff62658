// Arithmetic, conversions and the elementary functions.

#include <cuda/ptx>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <mma.h>

#include "../parity/twin.cuh"

namespace ptx = cuda::ptx;

template <class T, int N>
struct Array {
    T at[N];
};

template <class T>
struct alignas(16) Vector {
    T at[4];
};

template <class T> using Two = Array<T, 2>;
template <class T> using Three = Array<T, 3>;
template <class T> using Four = Array<T, 4>;

// A kernel in which each thread maps its own item, `x`.
#define ROW(name, From, To, ...)                \
    TWIN(128) name(const From* from, To* to) {  \
        const From x = from[threadIdx.x];       \
        to[threadIdx.x] = __VA_ARGS__;          \
    }

#define A x.at[0]
#define B x.at[1]
#define C x.at[2]
#define BYTES(name, intrinsic) ROW(name, Two<unsigned>, unsigned, intrinsic(A, B))

// The `_rn` forms, which like Rust's operators are never fused.
#define SCALAR __hmax(__hsub_rn(__hmul_rn(__hfma(A, B, __hneg(C)), A), B), __hadd_rn(C, A))
#define PAIR __hmax2(__hsub2_rn(__hmul2_rn(__hfma2(A, B, __hneg2(C)), A), B), __hadd2_rn(C, A))

__device__ inline __half2 scaled(__half2 pair) {
    const float2 wide = __half22float2(pair);
    return __floats2half2_rn(wide.x * 0.3f, wide.y * 0.3f);
}

__device__ inline __nv_bfloat162 scaled(__nv_bfloat162 pair) {
    const float2 wide = __bfloat1622float2(pair);
    return __floats2bfloat162_rn(wide.x * 0.3f, wide.y * 0.3f);
}

// Through `uint4`, since the pairs' copy constructors would split the access.
template <class Pair>
__device__ inline uint4 scaled_vector(uint4 bits) {
    for (Pair& pair : reinterpret_cast<Vector<Pair>&>(bits).at) pair = scaled(pair);
    return bits;
}

__device__ inline Two<float> sine_and_cosine(float x) {
    Two<float> both;
    sincosf(x, &both.at[0], &both.at[1]);
    return both;
}

ROW(f16_arithmetic, Three<__half>, __half, SCALAR)
ROW(f16x2_arithmetic, Three<__half2>, __half2, PAIR)
ROW(bf16_arithmetic, Three<__nv_bfloat16>, __nv_bfloat16, SCALAR)
ROW(bf16x2_arithmetic, Three<__nv_bfloat162>, __nv_bfloat162, PAIR)
ROW(f16_compare, Two<__half>, unsigned, A < B)
ROW(f16_scale_vector, uint4, uint4, scaled_vector<__half2>(x))
ROW(bf16_scale_vector, uint4, uint4, scaled_vector<__nv_bfloat162>(x))
ROW(tf32_from_f32, float, float, nvcuda::wmma::__float_to_tf32(x))
ROW(directed_rounding, Two<float>, int, __float2int_rd(__fadd_rz(A, B)))

ROW(math_fma_min_floor, Three<float>, float, floorf(fminf(fmaf(A, B, -C), fabsf(A))))
ROW(math_sqrt, float, float, sqrtf(x))
ROW(math_rsqrt, float, float, rsqrtf(x))
ROW(math_ln, float, float, logf(x))
ROW(math_log2, float, float, log2f(x))
ROW(math_sin, float, float, sinf(x))
ROW(math_cos, float, float, cosf(x))
ROW(math_sin_cos, float, Two<float>, sine_and_cosine(x))
ROW(math_tanh, float, float, tanhf(x))

// `expf` and `exp2f` are shorter than ptxkit's, but err by 1.9 and 2.4 ulp. These twins keep to 1 ulp.
constexpr float ROUNDER = 0x1.8p23f + 254;

__device__ inline float clamped(float x, float least, float most) {
    asm("max.NaN.f32 %0, %0, %1; min.NaN.f32 %0, %0, %2;" : "+f"(x) : "f"(least), "f"(most));
    return x;
}

__device__ inline float scaled_series(float x, Array<float, 7> terms, float rounded) {
    float sum = terms.at[6];
    for (int term = 5; term >= 0; --term) sum = fmaf(sum, x, terms.at[term]);
    const unsigned bits = __float_as_uint(rounded), half = bits << 22 & 0x7f800000;
    return sum * __uint_as_float(half) * __uint_as_float((bits << 23) - half);
}

__device__ inline float close_exp(float x) {
    x = clamped(x, -105, 89);
    const float rounded = fmaf(x, 1.442695f, ROUNDER), twos = rounded - ROUNDER;
    x = fmaf(twos, 1.9046542e-9f, fmaf(twos, -0.6931472f, x));
    return scaled_series(x, {1, 1, 0.4999999f, 0.16666521f, 0.0416689f, 8.368685e-3f, 1.378866e-3f}, rounded);
}

__device__ inline float close_exp2(float x) {
    x = clamped(x, -152, 128);
    const float rounded = x + ROUNDER;
    return scaled_series(
        x - (rounded - ROUNDER),
        {1, 0.6931472f, 0.24022646f, 0.055503596f, 9.618652e-3f, 1.3390981e-3f, 1.5291998e-4f}, rounded);
}

ROW(math_exp_within_1_ulp, float, float, close_exp(x))
ROW(math_exp2_within_1_ulp, float, float, close_exp2(x))

// What `--use_fast_math` makes of the intrinsics. The flag itself would change the rows above.
#define FLUSHING(name, opcode)                               \
    __device__ inline float name(float x) {                  \
        asm(opcode ".approx.ftz.f32 %0, %0;" : "+f"(x));     \
        return x;                                            \
    }
FLUSHING(ex2, "ex2")
FLUSHING(lg2, "lg2")
FLUSHING(rcp, "rcp")

ROW(fast_exp, float, float, ex2(x * 1.442695f))
ROW(fast_ln, float, float, lg2(x) * 0.6931472f)
ROW(fast_sin, float, float, __sinf(x))
ROW(fast_tanh, float, float, __tanhf(x))
ROW(fast_div, Two<float>, float, A * rcp(B))

ROW(bytes_dot, Three<int>, int, __dp4a(A, B, __dp4a(B, C, 0)))
BYTES(bytes_add, __vadd4)
BYTES(bytes_sub, __vsub4)
BYTES(bytes_saturating_add, __vaddus4)
BYTES(bytes_saturating_sub, __vsubus4)
BYTES(bytes_signed_saturating_add, __vaddss4)
BYTES(bytes_signed_saturating_sub, __vsubss4)
BYTES(bytes_signed_abs_diff, __vabsdiffs4)
BYTES(bytes_sum_abs_diff, __vsadu4)
BYTES(bytes_average, __vavgu4)
BYTES(bytes_min, __vminu4)
BYTES(bytes_signed_max, __vmaxs4)
BYTES(bytes_equal, __vcmpeq4)
BYTES(bytes_signed_less, __vcmplts4)
ROW(bytes_permute, Two<unsigned>, unsigned, __byte_perm(A, B, 0x4071))

__device__ inline Four<unsigned> chain_add(Four<unsigned> a, Four<unsigned> b) {
    asm("add.cc.u32 %0, %0, %4; addc.cc.u32 %1, %1, %5; addc.cc.u32 %2, %2, %6; addc.u32 %3, %3, %7;"
        : "+r"(a.at[0]), "+r"(a.at[1]), "+r"(a.at[2]), "+r"(a.at[3])
        : "r"(b.at[0]), "r"(b.at[1]), "r"(b.at[2]), "r"(b.at[3]));
    return a;
}

__device__ inline Two<uint64_t> chain_sub(Two<uint64_t> a, Two<uint64_t> b) {
    asm("sub.cc.u64 %0, %0, %2; subc.u64 %1, %1, %3;"
        : "+l"(a.at[0]), "+l"(a.at[1])
        : "l"(b.at[0]), "l"(b.at[1]));
    return a;
}

ROW(prmt_forward, Three<unsigned>, unsigned, ptx::prmt_f4e(A, B, C))
ROW(bfind_highest, int64_t, unsigned, ptx::bfind(x))
ROW(bmsk_mask, Two<unsigned>, unsigned, ptx::bmsk_clamp(A, B))
ROW(shl_shr, Three<unsigned>, int, ptx::shr(int(ptx::shl(A, B)), C))
ROW(funnel_shift, Three<unsigned>, unsigned, __funnelshift_lc(B, A, C))
ROW(lop3_table, Three<unsigned>, unsigned, A & B | C)
ROW(carry_chain_add, Two<Four<unsigned>>, Four<unsigned>, chain_add(A, B))
ROW(carry_chain_sub, Two<Two<uint64_t>>, Two<uint64_t>, chain_sub(A, B))

#if __CUDA_ARCH__ >= 890
__device__ inline Two<float> through_fp8(Two<float> x) {
    const float2 back = float2(__nv_fp8x2_e4m3(make_float2(A, B)));
    return {back.x, back.y};
}

ROW(fp8_round_trip, Two<float>, Two<float>, through_fp8(x))
#endif
