//! The sorts of any keys and values.

mod order;
pub(crate) mod plan;
mod run;
pub(crate) mod words;

pub use order::{Direction, Order};
use plan::Plan;
use ptxkit::mem::Plain;
use ptxkit_host::{Buffer, Error, RawSlice, View, ViewMut};
use ptxkit_jobs::SortKey;
use ptxkit_jobs::sort::{Gather, GatherArguments, MAX_LEN, NoValue};
pub(crate) use run::Column;

use crate::algorithms::start_of;
use crate::carver::{raw, require};
use crate::kernels::Wanted;
use crate::{Algorithms, Split, scratch};

/// The most keys in one sort: 2³² − 65537.
pub const MAX_SORT_LEN: usize = MAX_LEN;

fn check_lengths(keys: usize, values: usize) -> Result<(), Error> {
    if keys > MAX_LEN {
        let why = format!("{keys} keys are above the limit of {MAX_LEN}: sort them in parts");
        return Err(Error::Launch(why));
    }
    if keys != values {
        let why = format!("there are {keys} keys and {values} values: pass one value for each key");
        return Err(Error::Launch(why));
    }
    Ok(())
}

/// Whether an instance for `u32` can move such values as they are.
pub(crate) const fn is_like_u32<V>() -> bool {
    size_of::<V>() == 4 && align_of::<V>() == 4
}

/// The bytes of the sort of positions that precedes a gather, and of those positions.
pub(crate) fn gather_bytes<K: SortKey>(len: usize, split: Split<'_>) -> [usize; 2] {
    [scratch::argsort::<K>(len, split), len.saturating_mul(4)]
}

impl Algorithms {
    /// The keys of each part of the input, in order. There are at most [`MAX_SORT_LEN`] in all.
    ///
    /// `order` is a [`Direction`], or an [`Order`] with a range of bits. Keys that tie keep their order, in both
    /// directions. Floats keep their bits: −0 is less than +0, and NaNs of either sign are greater than infinity.
    #[doc(alias("DeviceRadixSort", "DeviceSegmentedSort", "SortKeysDescending"))]
    pub fn sort_keys<'a, K: SortKey>(
        &self,
        keys: impl Into<View<'a, K>>,
        split: impl Into<Split<'a>>,
        order: impl Into<Order>,
    ) -> Result<Buffer<K>, Error> {
        let (keys, split) = (keys.into(), split.into());
        check_lengths(keys.len(), keys.len())?;
        let mut sorted = self.alloc(keys.len())?;
        let bytes = scratch::sort_keys::<K>(keys.len(), split);
        self.with_scratch(bytes, |scratch| {
            self.sort_keys_into(keys, split, order, &mut sorted, scratch)
        })?;
        Ok(sorted)
    }

    /// [`sort_keys`](Self::sort_keys) in the caller's memory, with [`scratch::sort_keys`] bytes of scratch.
    pub fn sort_keys_into<'a, K: SortKey>(
        &self,
        keys: impl Into<View<'a, K>>,
        split: impl Into<Split<'a>>,
        order: impl Into<Order>,
        sorted: impl Into<ViewMut<'a, K>>,
        scratch: impl Into<ViewMut<'a, u8>>,
    ) -> Result<(), Error> {
        let sorter =
            self.sorter::<K, NoValue>(keys.into(), split.into(), order.into(), sorted.into())?;
        let memory = self.carve(scratch, sorter.plan.part_bytes(), "sort_keys")?;
        sorter.run(Column::default(), false, memory).map(drop)
    }

    /// [`sort_keys`](Self::sort_keys), and for each sorted key, the index that it had in its row or segment.
    ///
    /// ```
    /// # #[cfg(feature = "embed")] {
    /// use ptxkit_algorithms::{Direction, Split};
    ///
    /// # let device = ptxkit_host::Device::simulator(Default::default());
    /// # let algorithms = ptxkit_algorithms::Algorithms::new(&device)?;
    /// let keys = device.upload(&[3, -1, 3, 0, 9, 4])?;
    /// let (sorted, indices) = algorithms.argsort(&keys, Split::Rows(3), Direction::Descending)?;
    /// assert_eq!(sorted.to_vec()?, [3, 3, -1, 9, 4, 0]);
    /// assert_eq!(indices.to_vec()?, [0, 2, 1, 1, 2, 0]);
    /// # }
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    #[doc(alias = "torch.sort")]
    pub fn argsort<'a, K: SortKey>(
        &self,
        keys: impl Into<View<'a, K>>,
        split: impl Into<Split<'a>>,
        order: impl Into<Order>,
    ) -> Result<(Buffer<K>, Buffer<u32>), Error> {
        let (keys, split) = (keys.into(), split.into());
        check_lengths(keys.len(), keys.len())?;
        let (mut sorted, mut indices) = (self.alloc(keys.len())?, self.alloc(keys.len())?);
        self.with_scratch(scratch::argsort::<K>(keys.len(), split), |scratch| {
            self.argsort_into(keys, split, order, &mut sorted, &mut indices, scratch)
        })?;
        Ok((sorted, indices))
    }

    /// [`argsort`](Self::argsort) in the caller's memory, with [`scratch::argsort`] bytes of scratch.
    pub fn argsort_into<'a, K: SortKey>(
        &self,
        keys: impl Into<View<'a, K>>,
        split: impl Into<Split<'a>>,
        order: impl Into<Order>,
        sorted: impl Into<ViewMut<'a, K>>,
        indices: impl Into<ViewMut<'a, u32>>,
        scratch: impl Into<ViewMut<'a, u8>>,
    ) -> Result<(), Error> {
        let keys = keys.into();
        let sorter = self.sorter::<K, u32>(keys, split.into(), order.into(), sorted.into())?;
        let indices = Column::of_indices(self.output(indices, keys.len(), "indices")?);
        let memory = self.carve(scratch, sorter.plan.part_bytes(), "argsort")?;
        sorter.run(indices, false, memory).map(drop)
    }

    /// [`sort_keys`](Self::sort_keys), and the values of the keys in the same order.
    ///
    /// Values like `u32` travel with their keys, and so do those that have an instance `SortPairs<K, V>`. All
    /// others are fetched once, after the sort.
    ///
    /// ```
    /// # #[cfg(feature = "embed")] {
    /// use ptxkit_algorithms::{Direction, Split};
    ///
    /// # let device = ptxkit_host::Device::simulator(Default::default());
    /// # let algorithms = ptxkit_algorithms::Algorithms::new(&device)?;
    /// let (keys, names) = (device.upload(&[2, -5, 1])?, device.upload(&[*b"two", *b"low", *b"one"])?);
    /// let (_, names) = algorithms.sort_by_key(&keys, &names, Split::Whole, Direction::Ascending)?;
    /// assert_eq!(names.to_vec()?.concat(), b"lowonetwo");
    /// # }
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    #[doc(alias = "SortPairs")]
    pub fn sort_by_key<'a, K: SortKey, V: Plain>(
        &self,
        keys: impl Into<View<'a, K>>,
        values: impl Into<View<'a, V>>,
        split: impl Into<Split<'a>>,
        order: impl Into<Order>,
    ) -> Result<(Buffer<K>, Buffer<V>), Error> {
        let (keys, values, split) = (keys.into(), values.into(), split.into());
        check_lengths(keys.len(), values.len())?;
        let (mut sorted, mut moved) = (self.alloc(keys.len())?, self.alloc(keys.len())?);
        self.with_scratch(scratch::sort_by_key::<K, V>(keys.len(), split), |scratch| {
            self.sort_by_key_into(keys, values, split, order, &mut sorted, &mut moved, scratch)
        })?;
        Ok((sorted, moved))
    }

    /// [`sort_by_key`](Self::sort_by_key) in the caller's memory, with [`scratch::sort_by_key`] bytes of scratch.
    #[allow(
        clippy::too_many_arguments,
        reason = "it is `sort_by_key`, its two results, and the scratch memory"
    )]
    pub fn sort_by_key_into<'a, K: SortKey, V: Plain>(
        &self,
        keys: impl Into<View<'a, K>>,
        values: impl Into<View<'a, V>>,
        split: impl Into<Split<'a>>,
        order: impl Into<Order>,
        sorted_keys: impl Into<ViewMut<'a, K>>,
        sorted_values: impl Into<ViewMut<'a, V>>,
        scratch: impl Into<ViewMut<'a, u8>>,
    ) -> Result<(), Error> {
        const JOB: &str = "sort_by_key";
        let (keys, values, split, order) = (keys.into(), values.into(), split.into(), order.into());
        let (len, sorted, scratch) = (keys.len(), sorted_keys.into(), scratch.into());
        check_lengths(len, values.len())?;
        let moved = start_of(sorted_values, len, "sorted_values")?;
        self.own(values, "values").and(self.own(moved.as_view(), "sorted_values"))?;
        require(&scratch, scratch::sort_by_key::<K, V>(len, split), JOB)?;

        if Plan::<K::Bits, V>::CAN_CARRY && self.has_sort::<K::Bits, V>() {
            let sorter = self.sorter::<K, V>(keys, split, order, sorted)?;
            let memory = self.carve(scratch, sorter.plan.part_bytes(), JOB)?;
            return sorter.run(Column::of(values, &moved), false, memory).map(drop);
        }
        let sorter = self.sorter::<K, u32>(keys, split, order, sorted)?;
        if is_like_u32::<V>() {
            let memory = self.carve(scratch, sorter.plan.part_bytes(), JOB)?;
            return sorter.run(Column::of(values, &moved), false, memory).map(drop);
        }
        let gather = self.find::<Gather>(Wanted::BASICS)?;
        let [memory, positions] = self.carve(scratch, gather_bytes::<K>(len, split), JOB)?;
        let memory = self.carve(memory, sorter.plan.part_bytes(), JOB)?;
        let positions: RawSlice<u32> = raw(&positions);
        let Some(segments) = sorter.run(Column::of_indices(positions), true, memory)? else {
            return Ok(());
        };

        let Column { input: from, output: to } = Column::<u8>::of(values, &moved);
        let alignment = values.address() | moved.as_view().address() | size_of::<V>() as u64 | 16;
        let word_bytes = 1_u32 << alignment.trailing_zeros();
        let words = size_of::<V>() / word_bytes as usize;
        let segments = segments.argument();
        let arguments =
            GatherArguments { segments, positions, values: from, moved: to, word_bytes, words };
        if words == 0 {
            return Ok(());
        }
        // SAFETY: both addresses and the size are multiples of the word, and the sort has written the positions.
        unsafe {
            gather.launch(
                self.any_grid::<Gather>(len * words).dependent(),
                Gather::argument(arguments),
            )
        }
    }
}
