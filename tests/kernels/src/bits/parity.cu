// Bit fields.

#include "../parity/twin.cuh"

#define BIT_FIELDS(Type, suffix, bits, constraint)                                            \
  __device__ Type extract(Type value, uint8_t pos, uint8_t len) {                             \
    asm("bfe." suffix " %0, %0, %1, %2;" : "+" constraint(value) : "r"(+pos), "r"(+len));     \
    return value;                                                                             \
  }                                                                                           \
  __device__ Type insert(Type base, Type field, uint8_t pos, uint8_t len) {                   \
    asm("bfi." bits " %0, %1, %0, %2, %3;"                                                    \
        : "+" constraint(base) : constraint(field), "r"(+pos), "r"(+len));                    \
    return base;                                                                              \
  }

BIT_FIELDS(uint32_t, "u32", "b32", "r")
BIT_FIELDS(int32_t, "s32", "b32", "r")
BIT_FIELDS(uint64_t, "u64", "b64", "l")
BIT_FIELDS(int64_t, "s64", "b64", "l")

IN_PLACE(bits_extract_u32, uint32_t, extract(value, operand, 5))
IN_PLACE(bits_extract_i32, int32_t, extract(value, 3, operand))
IN_PLACE(bits_extract_u64, uint64_t, extract(value, operand, 40))
IN_PLACE(bits_extract_i64, int64_t, extract(value, 20, 17))
IN_PLACE(bits_insert_32, uint32_t, insert(value, operand, 7, 9))
IN_PLACE(bits_insert_64, uint64_t, insert(value, ~value, operand, 9))
