//! Queues the kernels of one sort.

use std::ops::Range;

use ptxkit::mem::{Packed, Plain};
use ptxkit_host::{Argument, Error, Launch, RawSlice, View, ViewMut};
use ptxkit_jobs::sort::{
    COUNTS, Classify, ClassifyArguments, Coding, Count, CountArguments, DIGITS, Digit, MAX_LEN,
    Pass, PassArguments, Short, ShortArguments, Tile, Tiles, TilesArguments, Values,
    ValuesArguments,
};
use ptxkit_jobs::step::{Source, SourceArguments, Step};
use ptxkit_jobs::{Bits, SortKey};

use super::plan::Plan;
use super::{Direction, Order, check_lengths};
use crate::algorithms::start_of;
use crate::carver::{Memory, cast, nothing, raw, raw_as};
use crate::kernels::{Found, Wanted};
use crate::split::Surveyed;
use crate::{Algorithms, Split};

/// Each block of the histogram ends with a global atomic for each digit, so they should be few.
pub(super) const MAX_HISTOGRAM_BLOCKS: usize = 1024;
/// Enough for many rounds on a large card. With offsets, the host cannot tell how many are needed.
const MAX_SHORT_BLOCKS: usize = 8192;

/// The keys or the values. With no input, the values are indices.
#[derive(Clone, Copy)]
pub(crate) struct Column<T: Plain> {
    pub input: RawSlice<T>,
    pub output: RawSlice<T>,
}

impl<T: Plain> Default for Column<T> {
    fn default() -> Self {
        Self::of_indices(nothing())
    }
}

impl<T: Plain> Column<T> {
    /// The same bytes, which are aligned for `T`.
    pub fn of<U: Plain>(input: View<'_, U>, output: &ViewMut<'_, U>) -> Self {
        Self { input: raw_as(input), output: raw_as(output.as_view()) }
    }

    pub fn of_indices(output: RawSlice<T>) -> Self {
        Self { input: nothing(), output }
    }

    /// The source and the target of a pass. They take turns, so that the last pass writes the output.
    fn ends(
        self,
        spare: RawSlice<T>,
        pass: u32,
        passes: u32,
    ) -> (impl Argument<Source<T>>, RawSlice<T>) {
        let (other, target) =
            if (passes - pass) % 2 == 1 { (spare, self.output) } else { (self.output, spare) };
        let (constant, changing) =
            if pass == 0 { (self.input, nothing()) } else { (nothing(), other) };
        (Source::<T>::argument(SourceArguments { constant, changing }), target)
    }

    fn values(
        self,
        spare: RawSlice<T>,
        pass: u32,
        passes: u32,
        are_positions: bool,
    ) -> impl Argument<Values<T>> {
        let (source, target) = self.ends(spare, pass, passes);
        Values::<T>::argument(ValuesArguments { source, target, are_positions })
    }
}

/// A sort whose keys, split and order have been checked, and whose kernels are there.
pub(crate) struct Sorter<'a, B: Bits, V: Plain> {
    algorithms: &'a Algorithms,
    pub plan: Plan<'a, B, V>,
    keys: Column<B>,
    coding: Coding<B>,
    bits: Range<u32>,
    count: Found<'a, Count<B>>,
    pass: Found<'a, Pass<B, V>>,
    short: Found<'a, Short<B, V>>,
}

impl Algorithms {
    pub(super) fn has_sort<B: Bits, V: Plain>(&self) -> bool {
        self.lookup::<Pass<B, V>>().is_some()
    }

    pub(crate) fn sorter<'a, K: SortKey, V: Plain>(
        &'a self,
        keys: View<'_, K>,
        split: Split<'a>,
        order: Order,
        sorted: ViewMut<'_, K>,
    ) -> Result<Sorter<'a, K::Bits, V>, Error> {
        const {
            let is_alike =
                size_of::<K>() == size_of::<K::Bits>() && align_of::<K>() >= align_of::<K::Bits>();
            assert!(
                is_alike && !K::HAS_PADDING,
                "a key must have the size and the alignment of its `Bits`"
            );
        }
        check_lengths(keys.len(), keys.len())?;
        let parts = split.check(keys.len())?;
        if parts > MAX_LEN {
            return Err(Error::Launch(format!(
                "{parts} segments are above the limit of {MAX_LEN}: sort them in parts"
            )));
        }
        let sorted = start_of(sorted, keys.len(), "sorted")?;
        self.own(keys, "keys").and(self.own(sorted.as_view(), "sorted"))?;
        let wanted = match size_of::<V>() {
            0 => Wanted::of::<K, ()>("Sort", "sort"),
            _ => Wanted::of::<K, V>("SortPairs", "sort-pairs"),
        };
        Ok(Sorter {
            algorithms: self,
            plan: Plan::new(keys.len(), split),
            keys: Column::of(keys, &sorted),
            coding: Coding::new(K::KIND, order.direction == Direction::Descending),
            bits: order.bits_of::<K>()?,
            count: self.find(wanted)?,
            pass: self.find(wanted)?,
            short: self.find(wanted)?,
        })
    }
}

impl<B: Bits, V: Plain> Sorter<'_, B, V> {
    /// Gives the split, unless there is nothing to sort. `values` is on this device, and as long as the keys.
    pub fn run(
        &self,
        values: Column<V>,
        are_positions: bool,
        memory: Memory<'_, 8>,
    ) -> Result<Option<Surveyed>, Error> {
        let Self { algorithms, plan, coding, .. } = self;
        let Plan { len, split, layout, .. } = *plan;
        let [
            mut counters,
            mut survey,
            lists,
            table,
            progress,
            next_progress,
            spare_keys,
            spare_values,
        ] = memory;
        let (parts, mask) = (split.parts(len), Coding::<B>::mask(self.bits.clone()));
        if parts == 0 || len == 0 && !plan.has_offsets() {
            return Ok(None);
        }
        // The sort has no tiles for the survey to place.
        let segments = algorithms.survey(split, len, usize::MAX, &mut survey)?;
        if plan.has_offsets() || plan.long > 0 {
            algorithms.clear(cast(&mut counters))?;
        }
        let counters = cast::<_, u32>(&mut counters);
        let words = |range: Range<usize>| RawSlice::from(counters.as_view().slice(range));
        let counts =
            words(size_of::<B>()..size_of::<B>() + if plan.has_offsets() { COUNTS } else { 0 });
        let starts =
            |pass: usize| words(Plan::<B, V>::HEAD_WORDS + pass * DIGITS..counters.as_view().len());
        let (lists, table, tile_len) =
            (raw::<u32>(&lists), raw::<Tile>(&table), Pass::<B, V>::TILE as u32);

        if plan.has_offsets() {
            let arguments = ClassifyArguments {
                segments: segments.argument(),
                layout,
                tile_len,
                counts,
                lists,
                table,
            };
            let classify = algorithms.find::<Classify>(Wanted::BASICS)?;
            // SAFETY: the survey and the clearing come first.
            unsafe {
                classify.launch(Launch::threads(parts).dependent(), Classify::argument(arguments))
            }?;
        }
        if plan.long > 0 {
            let tiles = || {
                let (rows, row_len) = (parts as u32, split.row_len(len).unwrap_or(0) as u32);
                Tiles::argument(TilesArguments { rows, row_len, table, counts })
            };
            let launch = Launch::blocks(plan.tiles.min(MAX_HISTOGRAM_BLOCKS) as u32);
            let arguments = CountArguments {
                keys: self.keys.input,
                coding: *coding,
                mask,
                shift: self.bits.start,
                tiles: tiles(),
                tile_len,
                starts: starts(0),
                progress: raw::<Packed<u32>>(&progress),
            };
            let launch = launch.dynamic_shared(Count::<B>::SHARED_BYTES).dependent();
            // SAFETY: the kernels before it clear the counters and fill the table.
            unsafe { self.count.launch(launch, Count::<B>::argument(arguments)) }?;

            let launch = Launch::blocks(plan.tiles as u32)
                .dynamic_shared(Pass::<B, V>::SHARED_BYTES)
                .dependent();
            let (passes, progress) =
                (self.bits.len().div_ceil(8) as u32, [&progress, &next_progress].map(raw::<u32>));
            for (pass, shift) in (0..passes).zip(self.bits.clone().step_by(8)) {
                let ((keys, sorted), index) =
                    (self.keys.ends(raw(&spare_keys), pass, passes), pass as usize);
                let arguments = PassArguments {
                    keys,
                    sorted,
                    values: values.values(raw(&spare_values), pass, passes, are_positions),
                    codings: [0, passes - 1]
                        .map(|end| if pass == end { *coding } else { Coding::none() }),
                    digit: Digit { shift, mask: (1 << (self.bits.end - shift).min(8)) - 1 },
                    must_be_stable: self.bits.len() < 8 * size_of::<B>(),
                    tiles: tiles(),
                    starts: starts(index),
                    claimed: words(index..index + 1),
                    progress: progress[index % 2],
                    next_progress: progress[1 - index % 2],
                };
                // SAFETY: the lengths have been checked, and the kernels before it have made the rest.
                unsafe { self.pass.launch(launch, Pass::<B, V>::argument(arguments)) }?;
            }
        }
        if plan.has_offsets() || plan.long == 0 {
            let blocks = match split.row_len(len) {
                Some(row_len) => {
                    parts.div_ceil(Short::<B, V>::THREADS as usize >> layout.class(row_len as u32))
                }
                None => parts.min(MAX_SHORT_BLOCKS),
            };
            let launch = Launch::blocks(blocks as u32).dynamic_shared(Short::<B, V>::SHARED_BYTES);
            let arguments = ShortArguments {
                keys: self.keys.input,
                sorted: self.keys.output,
                values: values.values(nothing(), 0, 1, are_positions),
                coding: *coding,
                mask,
                segments: segments.argument(),
                layout,
                lists,
                counts,
            };
            let launch = if plan.has_offsets() { launch.dependent() } else { launch };
            // SAFETY: the lengths have been checked, and rows are short or the segments have been classified.
            unsafe { self.short.launch(launch, Short::<B, V>::argument(arguments)) }?;
        }
        Ok(Some(segments))
    }
}
