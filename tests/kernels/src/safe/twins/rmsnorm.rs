//! RMSNorm.

use ptxkit::math::{self, Bf16, Float};
use ptxkit::prelude::*;

use super::rows::{THREADS, walk};

/// Divides each row by its root mean square, and multiplies by `weights`, which set the length of a
/// row. One block does one row. `N` is the number of `T` in 16 bytes.
#[kernel(instances(<f32, 4>, <Bf16, 8>))]
pub fn twin_rmsnorm<T: Float, const N: usize>(
    block: Block<THREADS>,
    input: ReadOnly<[T]>,
    weights: ReadOnly<[T]>,
    epsilon: f32,
    output: Global<[T]>,
) {
    let len = weights.len();
    let start = block.index().x as usize * weights.len();
    let (input, output) = (input.subslice(start..start + len), output.subslice(start..start + len));
    let scale_for = |squares: f32| {
        math::fast::rsqrt(math::fast::div(block.reduce(squares, Sum), len as f32) + epsilon)
    };
    let add_square = |sum: f32, x: f32| math::fma(x, x, sum);

    // A row that does not start and end at multiples of 16 bytes goes item by item.
    let (Some(input), Some(weights), Some(output)) =
        (input.packed(), weights.packed(), output.packed())
    else {
        let scale =
            scale_for(block.stride(len).map(|at| input.at(at).to_f32()).fold(0.0, add_square));
        for at in block.stride(len) {
            let result = input.at(at).to_f32() * scale * weights.at(at).to_f32();
            // SAFETY: each index is one thread's.
            unsafe { output.at(at).write(T::from_f32(result)) };
        }
        return;
    };

    let widen = |packed: Packed<T>| T::to_f32s::<N>(packed.to_array());
    let zeros = Packed::splat(T::ZERO);
    let mut squares = 0.0;
    walk::<_, 2>(block, input, zeros, |batch, _| {
        squares = batch.map(widen).into_iter().flatten().fold(squares, add_square);
    });
    let scale = scale_for(squares);
    // This pass reads from the cache.
    for at in block.stride(input.len()) {
        let x = widen(input.at(at));
        let weight = widen(weights.at(at));
        let result = T::from_f32s(unroll!(for i in 0..N {
            x[i] * scale * weight[i]
        }));
        // SAFETY: as above.
        unsafe { output.at(at).write(Packed::from_array(result)) };
    }
}
