//! Top-p sampling and the routing of tokens to experts. The algorithms do nearly all of it, so this lesson has
//! one line that builds them for its types, and two small kernels.

use ptxkit::math::fast;
use ptxkit::prelude::*;
use ptxkit_jobs::Even;

ptxkit_jobs::instances!(pub JOBS: SortPairs<f32, u32>, Histogram<u32, Even<u32>>, Scan<u64, Sum>);

/// What one row is sampled with.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Request {
    /// It divides the logits.
    pub temperature: f32,
    /// The share of the probability that the nucleus must have.
    pub top_p: f32,
    /// A random number in `0.0..1.0`.
    pub uniform: f32,
}

/// The first index at which the running sum of `weight` reaches `goal`, and that sum.
#[inline(always)]
fn reach(block: Block<256>, len: usize, goal: f32, weight: impl Fn(usize) -> f32) -> (usize, f32) {
    let mut before = 0.0;
    for start in (0..len).step_by(256) {
        let index = start + block.rank() as usize;
        let scan = block.scan(if index < len { weight(index) } else { 0.0 }, Sum);
        let sum = before + scan.inclusive;
        let has_reached = index < len && sum >= goal;
        if block.sync_any(has_reached) {
            let own = (if has_reached { index } else { usize::MAX }, sum);
            return block
                .reduce(own, |a: (usize, f32), b: (usize, f32)| if b.0 < a.0 { b } else { a });
        }
        before += scan.total;
    }
    (len - 1, before)
}

/// Draws from the fewest tokens whose probability reaches `top_p`. Each row of `logits` is in descending order.
///
/// # Safety
/// The grid has one dimension, and one block for each request.
#[kernel]
pub unsafe fn pick_from_nucleus(
    block: Block<256>,
    logits: ReadOnly<[f32]>,
    tokens: ReadOnly<[u32]>,
    row_len: usize,
    requests: ReadOnly<[Request]>,
    picked: Global<[u32]>,
) {
    let row = block.index().x as usize;
    let (logits, request) = (logits.subslice(row * row_len..(row + 1) * row_len), requests.at(row));
    let (top, sharpness) = (logits.at(0), fast::recip(request.temperature));
    let weight = |index: usize| fast::exp((logits.at(index) - top) * sharpness);

    let total = block.reduce(block.stride(row_len).map(weight).sum::<f32>(), Sum);
    let (last, mass) = reach(block, row_len, request.top_p * total, weight);
    let (drawn, _) = reach(block, last + 1, request.uniform * mass, weight);
    if block.rank() == 0 {
        // SAFETY: each row is one block's.
        unsafe { picked.at(row).write(tokens.at(row * row_len + drawn)) };
    }
}

/// A softmax in place over each run of `k` logits, of which the first is the greatest.
///
/// # Safety
/// The grid has one dimension.
#[kernel]
pub unsafe fn normalise_gates(block: Block<256>, k: usize, gates: Global<[f32]>) {
    let start = block.global_index() * k;
    let Some(run) = gates.get_subslice(start..start + k) else { return };
    // SAFETY: each run is one thread's.
    unsafe {
        let top = run.at(0).read();
        let weight = |index: usize| fast::exp(run.at(index).read() - top);
        let scale = fast::recip((0..k).map(weight).sum());
        for index in 0..k {
            run.at(index).write(weight(index) * scale);
        }
    }
}
