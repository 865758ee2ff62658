//! The operations of reductions, scans and atomics.

use super::tags;

tags! {
    /// Adds. Integers wrap.
    #[doc(alias("plus", "Add"))]
    Sum = [".add"];
    /// Keeps the lesser value. Of a number and a NaN, it keeps the number.
    Min = [".min"];
    /// Keeps the greater value. Of a number and a NaN, it keeps the number.
    Max = [".max"];
    /// Keeps the bits that are set in both values.
    And = [".and"];
    /// Keeps the bits that are set in either value.
    Or = [".or"];
    /// Keeps the bits that are set in just one of the values.
    Xor = [".xor"];
    /// Adds 1, or gives 0 if the value has reached the operand. It is not associative, so only
    /// atomics and asynchronous reductions take it.
    Inc = [".inc"];
    /// Subtracts 1, or gives the operand if the value is 0 or above the operand. Only atomics and
    /// asynchronous reductions take it.
    Dec = [".dec"];
}
