use ptxkit_algorithms_device::top_k::top_k;
use ptxkit_host::{Buffer, Error, Launch, RawSlice, View, ViewMut};
use ptxkit_jobs::Ranked;
use ptxkit_jobs::top_k::{
    self as kernels, Keys, KeysArguments, MAX_K_WITH_BAR, Pick, PickArguments, Sift, SiftArguments,
    TILE, Take, TakeArguments, shared_bytes,
};

use crate::algorithms::grid;
use crate::carver::{cast, nothing, raw};
use crate::kernels::Wanted;
use crate::sort::Column;
use crate::{Algorithms, Direction, Split, scratch};

/// The greatest `k` of [`Algorithms::top_k`]: 1024.
pub const MAX_K: usize = kernels::MAX_K;
/// The most items in a row of [`Algorithms::top_k`] and [`Algorithms::top_k_by`]: 2³¹.
pub const MAX_ROW_LEN: usize = kernels::MAX_ROW_LEN;

/// Enough to fill a large card.
const WANTED_BLOCKS: usize = 1024;
/// A shorter part would not pay for the second kernel.
const MIN_PART_LEN: usize = 2 * TILE;

/// How few long rows are shared among blocks. A second kernel picks from the best of each part.
#[derive(Clone, Copy)]
struct Shares {
    rows: usize,
    k: usize,
    parts: usize,
    part_len: usize,
}

impl Shares {
    fn of(rows: usize, row_len: usize, k: usize) -> Self {
        // With more parts than the square root, the second kernel would be the slower.
        let most = (row_len / MIN_PART_LEN).min((row_len / k.max(1)).isqrt());
        let wanted = most.min(WANTED_BLOCKS / rows.max(1)).max(1);
        let part_len = (row_len / wanted).div_ceil(TILE).max(1).saturating_mul(TILE);
        // A rest of `k` or more is a part of its own, and a shorter one joins the last.
        let parts = row_len / part_len + usize::from(row_len % part_len >= k.max(1));
        Self { rows, k, parts: parts.max(1), part_len }
    }

    /// The items that pass from the first kernel to the second.
    fn finalists(self) -> usize {
        if self.parts == 1 { 0 } else { (self.rows * self.parts).saturating_mul(self.k) }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Method {
    Sift,
    Pick,
    Sort,
}

impl Method {
    fn of(row_len: usize, k: usize) -> Self {
        match k {
            _ if k > MAX_K_WITH_BAR as usize && Pick::<f32>::fits(row_len, k) => Self::Pick,
            ..=MAX_K => Self::Sift,
            _ => Self::Sort,
        }
    }
}

/// The bytes of the finalists' values and origins; or of the keys, the sorted keys, their order and their sort.
pub(crate) fn part_bytes(rows: usize, row_len: usize, k: usize) -> [usize; 4] {
    let (len, finalists) = (rows.saturating_mul(row_len), Shares::of(rows, row_len, k).finalists());
    let (words, sort) = match Method::of(row_len, k) {
        Method::Sift => ([finalists, finalists, 0], 0),
        Method::Pick => ([0; 3], 0),
        Method::Sort => ([len; 3], scratch::argsort::<u32>(len, Split::Rows(row_len))),
    };
    let [a, b, c] = words.map(|words| words.saturating_mul(4));
    [a, b, c, sort]
}

/// The number of rows.
fn check_shape(len: usize, row_len: usize, k: usize, max_k: usize) -> Result<usize, Error> {
    let refuse = |why: String| Err(Error::Launch(why));
    if k > row_len {
        return refuse(format!("k is {k}, but a row has only {row_len} items: ask for fewer"));
    }
    if k > max_k {
        return refuse(format!(
            "k is {k}, above the limit of {max_k}: ask for fewer, or call `top_k_by`"
        ));
    }
    if row_len > MAX_ROW_LEN {
        return refuse(format!("a row of {row_len} is above the limit of {MAX_ROW_LEN}: split it"));
    }
    Split::Rows(row_len).check(len)
}

/// A top-k whose shape and outputs have been checked.
#[derive(Clone, Copy)]
struct Job<T: Ranked> {
    input: RawSlice<T>,
    rows: usize,
    row_len: usize,
    k: usize,
    direction: kernels::Direction,
    values: RawSlice<T>,
    indices: RawSlice<u32>,
}

/// One launch of the sift: its input, their origins, the length of a row and of a part, and its outputs.
type Round<T> = (RawSlice<T>, RawSlice<u32>, u32, u32, u32, RawSlice<T>, RawSlice<u32>);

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
        let rows = check_shape(input.len(), row_len, k, MAX_K)?;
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
        let job = self.job(
            input.into(),
            (row_len, k, MAX_K),
            Direction::Descending,
            values.into(),
            indices.into(),
        )?;
        // SAFETY: each round is right for the kernel.
        let sift =
            |launch, round| unsafe { self.stream.launch(&self.module, top_k, launch, round) };
        self.run_top_k(job, scratch.into(), sift)
    }

    /// [`top_k`](Self::top_k) for `f32`, `F16` or `Bf16`, with any `k` up to `row_len`. With
    /// [`Ascending`](Direction::Ascending) it gives the least values, least first, and NaN comes last.
    ///
    /// A `k` above 1024 can take a sort of the rows, and so at most [`MAX_SORT_LEN`](crate::MAX_SORT_LEN) items.
    pub fn top_k_by<'a, T: Ranked>(
        &self,
        input: impl Into<View<'a, T>>,
        row_len: usize,
        k: usize,
        direction: Direction,
    ) -> Result<(Buffer<T>, Buffer<u32>), Error> {
        let input = input.into();
        let rows = check_shape(input.len(), row_len, k, usize::MAX)?;
        let mut best = (self.alloc(rows * k)?, self.alloc(rows * k)?);
        self.with_scratch(scratch::top_k(rows, row_len, k), |scratch| {
            self.top_k_by_into(input, row_len, k, direction, &mut best.0, &mut best.1, scratch)
        })?;
        Ok(best)
    }

    /// [`top_k_by`](Self::top_k_by) in the caller's memory, with [`scratch::top_k`] bytes of scratch.
    #[allow(
        clippy::too_many_arguments,
        reason = "it is `top_k_by`, its two results, and the scratch memory"
    )]
    pub fn top_k_by_into<'a, T: Ranked>(
        &self,
        input: impl Into<View<'a, T>>,
        row_len: usize,
        k: usize,
        direction: Direction,
        values: impl Into<ViewMut<'a, T>>,
        indices: impl Into<ViewMut<'a, u32>>,
        scratch: impl Into<ViewMut<'a, u8>>,
    ) -> Result<(), Error> {
        let job = self.job(
            input.into(),
            (row_len, k, usize::MAX),
            direction,
            values.into(),
            indices.into(),
        )?;
        let (step, direction) = (self.find::<Sift<T>>(wanted::<T>())?, job.direction);
        self.run_top_k(
            job,
            scratch.into(),
            |launch, (input, origins, row_len, part_len, k, values, indices)| {
                let arguments = SiftArguments {
                    input,
                    origins,
                    row_len,
                    part_len,
                    k,
                    direction,
                    values,
                    indices,
                };
                // SAFETY: each round is right for the step.
                unsafe { step.launch(launch, Sift::<T>::argument(arguments)) }
            },
        )
    }

    fn job<T: Ranked>(
        &self,
        input: View<'_, T>,
        (row_len, k, max_k): (usize, usize, usize),
        direction: Direction,
        values: ViewMut<'_, T>,
        indices: ViewMut<'_, u32>,
    ) -> Result<Job<T>, Error> {
        let rows = check_shape(input.len(), row_len, k, max_k)?;
        let (values, indices) =
            (self.output(values, rows * k, "values")?, self.output(indices, rows * k, "indices")?);
        let direction = match direction {
            Direction::Ascending => kernels::Direction::LEAST,
            Direction::Descending => kernels::Direction::GREATEST,
        };
        Ok(Job { input: self.own(input, "input")?, rows, row_len, k, direction, values, indices })
    }

    fn run_top_k<T: Ranked>(
        &self,
        job: Job<T>,
        scratch: ViewMut<'_, u8>,
        sift: impl Fn(Launch, Round<T>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Job { input, rows, direction, values, indices, .. } = job;
        let [mut first, mut second, third, rest] =
            self.carve(scratch, part_bytes(rows, job.row_len, job.k), "top_k")?;
        if rows * job.k == 0 {
            return Ok(());
        }
        let (blocks, row_len, k) = (grid(rows, "rows")?, job.row_len as u32, job.k as u32);
        match Method::of(job.row_len, job.k) {
            Method::Sift => {
                // The shares leave `k` items or more in each part.
                let shares = Shares::of(rows, job.row_len, job.k);
                let launch =
                    |parts: u32| Launch::blocks((blocks, parts)).dynamic_shared(shared_bytes(k));
                let (parts, part_len) = (shares.parts as u32, shares.part_len as u32);
                if parts == 1 {
                    return sift(
                        launch(1),
                        (input, nothing(), row_len, part_len, k, values, indices),
                    );
                }
                let (finalists, origins) = (raw(&first), raw(&second));
                sift(launch(parts), (input, nothing(), row_len, part_len, k, finalists, origins))?;
                sift(launch(1), (finalists, origins, parts * k, part_len, k, values, indices))
            }
            Method::Pick => {
                let arguments = Pick::<T>::argument(PickArguments {
                    input,
                    row_len,
                    k,
                    direction,
                    values,
                    indices,
                });
                // SAFETY: the shape fits.
                unsafe {
                    self.find::<Pick<T>>(wanted::<T>())?.launch(Launch::blocks(blocks), arguments)
                }
            }
            Method::Sort => {
                let (len, keys, order) =
                    (rows * job.row_len, raw::<u32>(&first), raw::<u32>(&third));
                let (split, by) =
                    (Split::Rows(job.row_len), Direction::Ascending.bits(T::KEY_BITS));
                let sorter = self.sorter::<u32, u32>(
                    cast(&mut first).as_view(),
                    split,
                    by,
                    cast(&mut second),
                )?;
                let memory = self.carve(rest, sorter.plan.part_bytes(), "top_k")?;
                let (before, after) =
                    (self.find::<Keys<T>>(wanted::<T>())?, self.find::<Take<T>>(wanted::<T>())?);
                let arguments = Keys::<T>::argument(KeysArguments { input, direction, keys });
                // SAFETY: there is a key for each item.
                unsafe { before.launch(self.any_grid::<Keys<T>>(len), arguments) }?;
                sorter.run(Column::of_indices(order), false, memory)?;
                let arguments = Take::<T>::argument(TakeArguments {
                    input,
                    order,
                    row_len,
                    k,
                    values,
                    indices,
                });
                // SAFETY: the sort has written the order.
                unsafe {
                    after.launch(self.any_grid::<Take<T>>(rows * job.k).dependent(), arguments)
                }
            }
        }
    }
}

fn wanted<T>() -> Wanted {
    Wanted::of::<T, ()>("TopK", "top-k")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_part_of_a_split_has_k_items() {
        let edges =
            (2..40).flat_map(|tiles| [0, 1, 1023, 1024, TILE - 1].map(|rest| tiles * TILE + rest));
        for row_len in edges.chain([1024, MAX_ROW_LEN - 1, MAX_ROW_LEN]) {
            for (rows, k) in [(1, 1), (1, 1024), (3, 33), (500, 1024), (5000, 1)] {
                let Shares { parts, part_len, .. } = Shares::of(rows, row_len, k);
                assert!((parts - 1) * part_len + k <= row_len, "{rows} × {row_len}, k = {k}");
                assert!(parts <= 65535 && u32::try_from(part_len).is_ok());
            }
        }
    }
}
