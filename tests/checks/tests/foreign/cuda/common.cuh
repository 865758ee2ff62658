// Every kernel here takes an input pointer and an output pointer; ../tests/foreign has the models.
#pragma once

#include <cstdint>

#define KERNEL extern "C" __global__ void

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = unsigned long long;
using i64 = long long;

__device__ inline u32 global_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Writes one row of results for each thread of the grid.
template <typename T, typename... Values> __device__ void write_row(T* out, Values... values) {
    T* next = out + global_index() * sizeof...(values);
    ((*next++ = static_cast<T>(values)), ...);
}
