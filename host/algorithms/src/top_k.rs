use ptxkit_algorithms_device::top_k::{self as kernels, TILE, shared_bytes, top_k};
use ptxkit_host::{Buffer, Error, Launch, View, ViewMut};

use crate::algorithms::{grid, start_of};
use crate::carver::{Carver, cast};
use crate::{Algorithms, scratch};

/// The greatest `k` of [`Algorithms::top_k`]: 1024.
pub const MAX_K: usize = kernels::MAX_K;
/// The most items in a row of [`Algorithms::top_k`]: 2³¹.
pub const MAX_ROW_LEN: usize = kernels::MAX_ROW_LEN;

/// Enough to fill a large card.
const WANTED_BLOCKS: usize = 1024;
/// A shorter part would not pay for the second kernel.
const MIN_PART_LEN: usize = 2 * TILE;

/// How few long rows are shared among blocks. A second kernel picks from the best of each part.
#[derive(Clone, Copy)]
pub(crate) struct Split {
    rows: usize,
    k: usize,
    parts: usize,
    part_len: usize,
}

impl Split {
    pub(crate) fn of(rows: usize, row_len: usize, k: usize) -> Self {
        // With more parts than the square root, the second kernel would be the slower.
        let most = (row_len / MIN_PART_LEN).min((row_len / k.max(1)).isqrt());
        let wanted = most.min(WANTED_BLOCKS / rows.max(1)).max(1);
        let part_len = (row_len / wanted).div_ceil(TILE).max(1).saturating_mul(TILE);
        // A rest of `k` or more is a part of its own, and a shorter one joins the last.
        let parts = row_len / part_len + usize::from(row_len % part_len >= k.max(1));
        Self { rows, k, parts: parts.max(1), part_len }
    }

    /// The items that pass from the first kernel to the second.
    pub(crate) fn finalists(self) -> usize {
        if self.parts == 1 { 0 } else { (self.rows * self.parts).saturating_mul(self.k) }
    }
}

/// The number of rows.
fn check_shape(len: usize, row_len: usize, k: usize) -> Result<usize, Error> {
    let refuse = |why: String| Err(Error::Launch(why));
    if k > row_len {
        return refuse(format!("k is {k}, but a row has only {row_len} items: ask for fewer"));
    }
    if k > MAX_K {
        return refuse(format!("k is {k}, above the limit of {MAX_K}: ask for fewer, or sort"));
    }
    if row_len > MAX_ROW_LEN {
        return refuse(format!("a row of {row_len} is above the limit of {MAX_ROW_LEN}: split it"));
    }
    if !len.is_multiple_of(row_len) {
        return refuse(format!("{len} items are not whole rows of {row_len}: slice the input"));
    }
    Ok(len.checked_div(row_len).unwrap_or(0))
}

impl Algorithms {
    /// The `k` greatest values of each row of `row_len` items, greatest first, and their indices in
    /// the row. Both results have `k` items for each row.
    ///
    /// NaN is greater than infinity. All NaNs tie, and so do the two zeros. Of items that tie, the one
    /// with the lower index comes first. A value keeps its bits.
    ///
    /// `k` is at most `row_len` and [`MAX_K`], and `row_len` at most [`MAX_ROW_LEN`].
    ///
    /// ```
    /// # #[cfg(feature = "embed")] {
    /// # let device = ptxkit_host::Device::simulator(Default::default());
    /// # let algorithms = ptxkit_algorithms::Algorithms::new(&device)?;
    /// let two_rows = device.upload(&[0.5, 4.0, 2.0, 7.0, -1.0, 7.0])?;
    /// let (values, indices) = algorithms.top_k(&two_rows, 3, 2)?;
    /// assert_eq!(values.to_vec()?, [4.0, 2.0, 7.0, 7.0]);
    /// assert_eq!(indices.to_vec()?, [1, 2, 0, 2]);
    /// # }
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    #[doc(alias("topk", "select_k"))]
    pub fn top_k<'a>(
        &self,
        input: impl Into<View<'a, f32>>,
        row_len: usize,
        k: usize,
    ) -> Result<(Buffer<f32>, Buffer<u32>), Error> {
        let input = input.into();
        let rows = check_shape(input.len(), row_len, k)?;
        let mut best = (self.alloc(rows * k)?, self.alloc(rows * k)?);
        self.with_scratch(scratch::top_k(rows, row_len, k), |scratch| {
            self.top_k_into(input, row_len, k, &mut best.0, &mut best.1, scratch)
        })?;
        Ok(best)
    }

    /// [`top_k`](Self::top_k) in the caller's memory, with [`scratch::top_k`] bytes of scratch.
    pub fn top_k_into<'a>(
        &self,
        input: impl Into<View<'a, f32>>,
        row_len: usize,
        k: usize,
        values: impl Into<ViewMut<'a, f32>>,
        indices: impl Into<ViewMut<'a, u32>>,
        scratch: impl Into<ViewMut<'a, u8>>,
    ) -> Result<(), Error> {
        let input = input.into();
        let rows = check_shape(input.len(), row_len, k)?;
        let best = (start_of(values, rows * k, "values")?, start_of(indices, rows * k, "indices")?);
        let carver = Carver::new(scratch.into(), scratch::top_k(rows, row_len, k), "top_k")?;
        if rows * k == 0 {
            return Ok(());
        }
        let split = Split::of(rows, row_len, k);
        let rows = grid(rows, "rows")?;
        let select = |input: View<'_, f32>,
                      origins: View<'_, u32>,
                      parts: usize,
                      (values, indices): Best<'_>| {
            let launch =
                Launch::blocks((rows, parts as u32)).dynamic_shared(shared_bytes(k as u32));
            let row_len = (input.len() / rows as usize) as u32;
            let part_len = split.part_len as u32;
            let arguments = (input, origins, row_len, part_len, k as u32, values, indices);
            // SAFETY: the shape has been checked, and a split leaves `k` items or more in each part.
            unsafe { self.stream.launch(&self.module, top_k, launch, arguments) }
        };
        // SAFETY: it has no items.
        let no_origins = unsafe { View::from_raw(self.device(), 0, 0) };
        if split.parts == 1 {
            return select(input, no_origins, 1, best);
        }
        let [mut values, mut origins] = carver.parts::<u32, 2>([split.finalists(); 2]);
        select(input, no_origins, split.parts, (cast(&mut values), cast(&mut origins)))?;
        select(cast(&mut values).as_view(), cast(&mut origins).as_view(), 1, best)
    }
}

type Best<'a> = (ViewMut<'a, f32>, ViewMut<'a, u32>);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_part_of_a_split_has_k_items() {
        let edges =
            (2..40).flat_map(|tiles| [0, 1, 1023, 1024, TILE - 1].map(|rest| tiles * TILE + rest));
        for row_len in edges.chain([1024, MAX_ROW_LEN - 1, MAX_ROW_LEN]) {
            for (rows, k) in [(1, 1), (1, 1024), (3, 33), (500, 1024), (5000, 1)] {
                let Split { parts, part_len, .. } = Split::of(rows, row_len, k);
                assert!((parts - 1) * part_len + k <= row_len, "{rows} × {row_len}, k = {k}");
                assert!(parts <= 65535 && u32::try_from(part_len).is_ok());
            }
        }
    }
}
