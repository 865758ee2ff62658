#pragma once

#include <cstddef>
#include <cstdint>

// A kernel with the name of its Rust namesake, for blocks of this many threads.
#define TWIN(threads) extern "C" __global__ void __launch_bounds__(threads)

// Replaces each thread's item with an expression of `value` and `operand`, as `in_place!` does in Rust.
#define IN_PLACE(name, Type, ...)                    \
  TWIN(256) name(Type* data, unsigned operand) { \
    Type value = data[threadIdx.x];             \
    data[threadIdx.x] = (__VA_ARGS__);          \
  }

// Passes `value` to the next thread through shared memory, with a barrier or a fence between.
template <class Barrier>
__device__ unsigned pass(unsigned value, Barrier barrier) {
  __shared__ unsigned slots[256];
  slots[threadIdx.x] = value;
  barrier();
  return slots[threadIdx.x ^ 1];
}

#define PASS(name, ...) IN_PLACE(name, unsigned, pass(value, [=] { __VA_ARGS__; }))
