use ptxkit::mem::Plain;
use ptxkit_host::{Argument, Buffer, Error, Launch, RawSlice, View, ViewMut};
use ptxkit_jobs::Predicate;
use ptxkit_jobs::select::{
    ByChange, ByFlags, ByFlagsArguments, ByPredicate, ByPredicateArguments, Rule, Select,
    SelectArguments,
};

use crate::algorithms::{grid, start_of};
use crate::carver::{cast, nothing, raw};
use crate::kernels::Wanted;
use crate::{Algorithms, scratch};

/// Keeps the items whose flags are not 0. There is one flag for each item.
#[derive(Clone, Copy, Debug)]
pub struct Flags<'a>(pub View<'a, u8>);

/// Which items to keep: [`Flags`], or a [`Predicate`] such as [`Between`](crate::Between).
pub trait Keep<T: Plain>: sealed::Keep<T> {}

impl<T: Plain, K: sealed::Keep<T>> Keep<T> for K {}

mod sealed {
    use super::*;

    /// Other crates can call a supertrait's functions, so these only describe the rule.
    pub trait Keep<T: Plain>: Copy {
        type Rule: Rule<T>;
        /// The predicate, or `()`.
        type Named;
        const JOB: &'static str;

        fn rule(self, len: usize) -> Result<impl Argument<Self::Rule>, Error>;
    }

    impl<T: Plain, P: Predicate<T> + Plain> Keep<T> for P {
        type Rule = ByPredicate<P>;
        type Named = P;
        const JOB: &'static str = "Select";

        fn rule(self, _: usize) -> Result<impl Argument<Self::Rule>, Error> {
            Ok(ByPredicate::<P>::argument(ByPredicateArguments { predicate: self }))
        }
    }

    impl<T: Plain> Keep<T> for Flags<'_> {
        type Rule = ByFlags;
        type Named = ();
        const JOB: &'static str = "SelectFlagged";

        fn rule(self, len: usize) -> Result<impl Argument<ByFlags>, Error> {
            match self.0.len() {
                flags if flags == len => Ok(ByFlags::argument(ByFlagsArguments { flags: self.0 })),
                flags => Err(Error::Launch(format!(
                    "there are {len} items and {flags} flags: pass one flag for each item"
                ))),
            }
        }
    }
}

/// Items at the start of a buffer. Their number stays on the device, so that nothing has to wait for it.
#[derive(Debug)]
pub struct Selected<T: Plain> {
    /// It is as long as the input, and what follows the selected items is undefined.
    pub items: Buffer<T>,
    /// How many were selected, in a buffer of one.
    pub count: Buffer<usize>,
}

impl<T: Plain> Selected<T> {
    /// Waits for the count, and gives the selected items.
    pub fn view(&self) -> Result<View<'_, T>, Error> {
        Ok(self.items.slice(..self.count.to_vec()?[0]))
    }
}

pub(crate) fn state_bytes<T: Plain, const LAST: usize>(len: usize) -> usize {
    8 * Select::<T, ByFlags, LAST>::state_words(len)
}

/// What a selection writes besides the items that it keeps.
enum Extra<'a, T: Plain> {
    Nothing,
    Others(ViewMut<'a, T>),
    Lengths(ViewMut<'a, usize>),
}

struct Outputs<'a, T: Plain> {
    kept: ViewMut<'a, T>,
    extra: Extra<'a, T>,
    count: ViewMut<'a, usize>,
    scratch: ViewMut<'a, u8>,
}

impl Algorithms {
    /// The items that `keep` chooses, in their order.
    ///
    /// ```
    /// # #[cfg(feature = "embed")] {
    /// use ptxkit_algorithms::{Between, Flags};
    ///
    /// # let device = ptxkit_host::Device::simulator(Default::default());
    /// # let algorithms = ptxkit_algorithms::Algorithms::new(&device)?;
    /// let (items, flags) = (device.upload(&[3, -1, 12, 0])?, device.upload(&[0, 1, 1, 0])?);
    /// let digits = algorithms.select(&items, Between { least: 0, most: 9 })?;
    /// assert_eq!(digits.view()?.to_vec()?, [3, 0]);
    /// assert_eq!(algorithms.select(&items, Flags(flags.as_view()))?.view()?.to_vec()?, [-1, 12]);
    /// # }
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    #[doc(alias("DeviceSelect", "filter", "compact", "masked_select"))]
    pub fn select<'a, T: Plain>(
        &self,
        input: impl Into<View<'a, T>>,
        keep: impl Keep<T>,
    ) -> Result<Selected<T>, Error> {
        let input = input.into();
        self.selected(input.len(), scratch::select::<T>(input.len()), |kept, count, scratch| {
            self.select_into(input, keep, kept, count, scratch)
        })
    }

    /// [`select`](Self::select) in the caller's memory, with [`scratch::select`] bytes of scratch. `kept` has
    /// room for all items, and only those that are kept are written.
    pub fn select_into<'a, T: Plain>(
        &self,
        input: impl Into<View<'a, T>>,
        keep: impl Keep<T>,
        kept: impl Into<ViewMut<'a, T>>,
        count: impl Into<ViewMut<'a, usize>>,
        scratch: impl Into<ViewMut<'a, u8>>,
    ) -> Result<(), Error> {
        let outputs = Outputs {
            kept: kept.into(),
            extra: Extra::Nothing,
            count: count.into(),
            scratch: scratch.into(),
        };
        self.keep(input.into(), keep, outputs)
    }

    /// [`select`](Self::select), and a buffer that starts with the other items, in their order too.
    #[doc(alias = "DevicePartition")]
    pub fn partition<'a, T: Plain>(
        &self,
        input: impl Into<View<'a, T>>,
        keep: impl Keep<T>,
    ) -> Result<(Selected<T>, Buffer<T>), Error> {
        let input = input.into();
        let mut others = self.alloc(input.len())?;
        let kept = self.selected(
            input.len(),
            scratch::select::<T>(input.len()),
            |kept, count, scratch| {
                self.partition_into(input, keep, kept, &mut others, count, scratch)
            },
        )?;
        Ok((kept, others))
    }

    /// [`partition`](Self::partition) in the caller's memory, with [`scratch::select`] bytes of scratch. Both
    /// `kept` and `others` have room for all items.
    pub fn partition_into<'a, T: Plain>(
        &self,
        input: impl Into<View<'a, T>>,
        keep: impl Keep<T>,
        kept: impl Into<ViewMut<'a, T>>,
        others: impl Into<ViewMut<'a, T>>,
        count: impl Into<ViewMut<'a, usize>>,
        scratch: impl Into<ViewMut<'a, u8>>,
    ) -> Result<(), Error> {
        let extra = Extra::Others(others.into());
        self.keep(
            input.into(),
            keep,
            Outputs { kept: kept.into(), extra, count: count.into(), scratch: scratch.into() },
        )
    }

    /// The first item of each run of equal neighbours. Sort first to get each distinct item once. It compares
    /// with `==`, so the two zeros are equal, and each NaN is a run of its own.
    #[doc(alias("dedup", "unique_consecutive"))]
    pub fn unique<'a, T: Plain + PartialEq>(
        &self,
        input: impl Into<View<'a, T>>,
    ) -> Result<Selected<T>, Error> {
        let input = input.into();
        self.selected(input.len(), scratch::unique::<T>(input.len()), |firsts, count, scratch| {
            self.unique_into(input, firsts, count, scratch)
        })
    }

    /// [`unique`](Self::unique) in the caller's memory, with [`scratch::unique`] bytes of scratch. `firsts` has
    /// room for all items.
    pub fn unique_into<'a, T: Plain + PartialEq>(
        &self,
        input: impl Into<View<'a, T>>,
        firsts: impl Into<ViewMut<'a, T>>,
        count: impl Into<ViewMut<'a, usize>>,
        scratch: impl Into<ViewMut<'a, u8>>,
    ) -> Result<(), Error> {
        let outputs = Outputs {
            kept: firsts.into(),
            extra: Extra::Nothing,
            count: count.into(),
            scratch: scratch.into(),
        };
        self.runs(input.into(), outputs)
    }

    /// [`unique`](Self::unique), and a buffer that starts with the length of each run.
    ///
    /// ```
    /// # #[cfg(feature = "embed")] {
    /// # let device = ptxkit_host::Device::simulator(Default::default());
    /// # let algorithms = ptxkit_algorithms::Algorithms::new(&device)?;
    /// let (firsts, lengths) = algorithms.run_lengths(&device.upload(&[4, 4, 4, 1, 4])?)?;
    /// assert_eq!(firsts.view()?.to_vec()?, [4, 1, 4]);
    /// assert_eq!(lengths.slice(..3).to_vec()?, [3, 1, 1]);
    /// # }
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    #[doc(alias = "DeviceRunLengthEncode")]
    pub fn run_lengths<'a, T: Plain + PartialEq>(
        &self,
        input: impl Into<View<'a, T>>,
    ) -> Result<(Selected<T>, Buffer<usize>), Error> {
        let input = input.into();
        let mut lengths = self.alloc(input.len())?;
        let firsts = self.selected(
            input.len(),
            scratch::unique::<T>(input.len()),
            |firsts, count, scratch| {
                self.run_lengths_into(input, firsts, &mut lengths, count, scratch)
            },
        )?;
        Ok((firsts, lengths))
    }

    /// [`run_lengths`](Self::run_lengths) in the caller's memory, with [`scratch::unique`] bytes of scratch. Both
    /// `firsts` and `lengths` have room for all items.
    pub fn run_lengths_into<'a, T: Plain + PartialEq>(
        &self,
        input: impl Into<View<'a, T>>,
        firsts: impl Into<ViewMut<'a, T>>,
        lengths: impl Into<ViewMut<'a, usize>>,
        count: impl Into<ViewMut<'a, usize>>,
        scratch: impl Into<ViewMut<'a, u8>>,
    ) -> Result<(), Error> {
        let extra = Extra::Lengths(lengths.into());
        self.runs(
            input.into(),
            Outputs { kept: firsts.into(), extra, count: count.into(), scratch: scratch.into() },
        )
    }

    fn selected<T: Plain>(
        &self,
        len: usize,
        bytes: usize,
        job: impl FnOnce(&mut Buffer<T>, &mut Buffer<usize>, ViewMut<'_, u8>) -> Result<(), Error>,
    ) -> Result<Selected<T>, Error> {
        let (mut items, mut count) = (self.alloc(len)?, self.alloc(1)?);
        self.with_scratch(bytes, |scratch| job(&mut items, &mut count, scratch))?;
        Ok(Selected { items, count })
    }

    fn keep<T: Plain, K: Keep<T>>(
        &self,
        input: View<'_, T>,
        keep: K,
        outputs: Outputs<'_, T>,
    ) -> Result<(), Error> {
        let wanted = Wanted::of::<T, K::Named>(K::JOB, "select");
        self.compact::<T, K::Rule, 0>(input, keep.rule(input.len())?, outputs, wanted)
    }

    fn runs<T: Plain + PartialEq>(
        &self,
        input: View<'_, T>,
        outputs: Outputs<'_, T>,
    ) -> Result<(), Error> {
        self.compact::<T, ByChange, 1>(
            input,
            ByChange,
            outputs,
            Wanted::of::<T, ()>("Unique", "select"),
        )
    }

    /// If the rule has flags, they are as many as the items.
    fn compact<T: Plain, R: Rule<T>, const LAST: usize>(
        &self,
        items: View<'_, T>,
        rule: impl Argument<R>,
        outputs: Outputs<'_, T>,
        wanted: Wanted,
    ) -> Result<(), Error> {
        let (len, is_unique) = (items.len(), LAST > 0);
        let kept = self.output(outputs.kept, len, if is_unique { "firsts" } else { "kept" })?;
        let (others, lengths): (RawSlice<T>, RawSlice<usize>) = match outputs.extra {
            Extra::Nothing => (nothing(), nothing()),
            Extra::Others(others) => (self.output(others, len, "others")?, nothing()),
            Extra::Lengths(lengths) => (nothing(), self.output(lengths, len, "lengths")?),
        };
        let count = start_of(outputs.count, 1, "count")?;
        let job = if is_unique { "unique" } else { "select" };
        let [mut memory] = self.carve(outputs.scratch, [state_bytes::<T, LAST>(len)], job)?;
        let step = self.find::<Select<T, R, LAST>>(wanted)?;
        let launch = Launch::blocks(grid(len.div_ceil(Select::<T, R, LAST>::TILE), "tiles")?);
        if len == 0 {
            return self.stream.fill_bytes(count, 0);
        }
        self.clear(cast(&mut memory))?;
        let arguments = SelectArguments {
            items,
            rule,
            kept,
            others,
            lengths,
            count,
            state: raw::<u64>(&memory),
        };
        // SAFETY: the lengths have been checked, and the state has just been cleared.
        unsafe { step.launch(launch.dependent(), Select::<T, R, LAST>::argument(arguments)) }
    }
}
