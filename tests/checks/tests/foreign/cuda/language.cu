// What the C++ language itself needs: calls, stacks, variables, `printf` and `assert`.
#include <cassert>
#include <cstdio>

#include "common.cuh"

KERNEL print(const int* in, u32*) {
    const int value = in[threadIdx.x];
    printf("%s %u: %5d|%-4x|%.2f|%lld|%c%%\n", "lane", threadIdx.x, value, value & 0xff,
           value / 4.0, i64(value) << 32, 'a' + threadIdx.x);
}

KERNEL require_small(const u32* in, u32* out) {
    assert(in[threadIdx.x] < 1000);
    out[threadIdx.x] = in[threadIdx.x];
}

KERNEL divide(const i64* in, i64* out) {
    const i64 a = in[2 * global_index()], b = in[2 * global_index() + 1];
    const __int128 square = __int128(a) * a;
    write_row(out, a / b, a % b, u64(a) / u64(b), u64(a) % u64(b), a / 7, square % b);
}

__device__ __noinline__ u32 fibonacci(u32 n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

// Each frame's address outlives the call below it.
struct Link {
    const Link* next;
    u32 value;
};

__device__ __noinline__ u32 sum_of_squares(u32 n, const Link* list) {
    if (n > 0) {
        const Link link{list, n * n};
        return sum_of_squares(n - 1, &link);
    }
    u32 sum = 0;
    for (; list; list = list->next) {
        sum += list->value;
    }
    return sum;
}

KERNEL recurse(const u32* in, u32* out) {
    const u32 n = in[global_index()] % 12;
    write_row(out, fibonacci(n), sum_of_squares(n, nullptr));
}

__device__ u32 twice(u32 value) { return 2 * value; }
__device__ u32 squared(u32 value) { return value * value; }
__device__ u32 inverted(u32 value) { return ~value; }
__device__ u32 (*functions[])(u32) = {twice, squared, inverted};

struct Shape {
    __device__ virtual u32 area() const = 0;
};

struct Square : Shape {
    u32 side;
    __device__ Square(u32 side) : side(side) {}
    __device__ u32 area() const override { return side * side; }
};

struct Strip : Shape {
    u32 length;
    __device__ Strip(u32 length) : length(length) {}
    __device__ u32 area() const override { return length; }
};

__device__ __noinline__ u32 area_of(const Shape& shape) { return shape.area(); }

KERNEL call_indirectly(const u32* in, u32* out) {
    const u32 value = in[global_index()];
    const Square square(value);
    const Strip strip(value);
    const Shape* shapes[] = {&square, &strip};
    write_row(out, functions[value % 3](value), area_of(*shapes[value % 2]));
}

struct Padded {
    u8 tag;
    double weight;
    short counts[3];
};

__device__ __noinline__ Padded advanced(Padded record, int index) {
    record.tag++;
    record.weight *= 2;
    record.counts[index] = -1;
    return record;
}

KERNEL pass_structs(const u32* in, int* out) {
    const u32 value = in[global_index()];
    const Padded record = advanced({u8(value), value + 0.5, {1, 2, 3}}, value % 3);
    write_row(out, record.tag, record.weight, record.counts[0], record.counts[1], record.counts[2]);
}

__constant__ short primes[] = {2, 3, 5, -7};
__device__ u32 powers[] = {1, 10, 100, 1000};
__device__ const u32* last_power = &powers[3];
__device__ const char* words[] = {"zero", "one", "two", "three"};

// The pointer is generic, since the function cannot know its state space.
__device__ __noinline__ u32 read_anywhere(const u32* pointer) { return *pointer; }

KERNEL read_every_space(const u32* in, int* out) {
    __shared__ u32 tile[32];
    const u32 value = in[threadIdx.x], index = value % 4;
    tile[threadIdx.x] = value;
    __syncwarp();
    u32 multiples[4];
    for (u32 factor = 0; factor < 4; factor++) {
        multiples[factor] = factor * value;
    }
    write_row(out, primes[index], words[index][1], read_anywhere(last_power - index),
              read_anywhere(&tile[31 - threadIdx.x]), read_anywhere(&multiples[index]));
}

KERNEL branch_many_ways(const u32* in, u32* out) {
    u32 value = in[global_index()];
    for (int round = 0; round < 4; round++) {
        switch (value % 9) {
        case 0: value += 17; break;
        case 1: value = __brev(value); break;
        case 2: value = __popc(value); break;
        case 3: value = __byte_perm(value, 0, 0x0123); break;
        case 4: value = __funnelshift_l(value, value, 7); break;
        case 5: value = __umulhi(value, 0xdeadbeef); break;
        case 6: value = __vaddus4(value, 0x80808080); break;
        case 7: value = __clz(value); break;
        default: value /= 3;
        }
    }
    out[global_index()] = value;
}
