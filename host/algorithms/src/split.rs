//! Rows and segments.

use ptxkit_host::{Argument, Buffer, Error, Launch, RawSlice, View, ViewMut};
use ptxkit_jobs::segments::{Segments, SegmentsArguments, Survey, SurveyArguments};

use crate::Algorithms;
use crate::carver::{cast, nothing, raw};
use crate::kernels::Wanted;

pub(crate) const BAD_OFFSETS: &str = "a job's offsets do not rise from 0 to the number of items, so it wrote \
                                      no result: pass the start of each segment, and then the end of the last";

/// How a job's items are split into parts that it treats one by one.
///
/// A buffer or a view of `u32` or `u64` converts to offsets. They are the start of each segment and then the
/// end of the last, so they rise from 0 to the number of items, and a segment may be empty. If they do not, the
/// job writes nothing, and the next wait gives [`Error::BadData`].
///
/// ```
/// use ptxkit_algorithms::Split;
///
/// let device = ptxkit_host::Device::simulator(Default::default());
/// // Three segments of five items: 0..2, an empty one, and 2..5.
/// let offsets = device.upload(&[0_u32, 2, 2, 5])?;
/// assert_eq!(Split::from(&offsets).parts(5), 3);
/// assert_eq!(Split::Rows(4).parts(8), 2);
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Split<'a> {
    /// All items together.
    Whole,
    /// Rows of this many items.
    Rows(usize),
    /// Segments of any lengths.
    Offsets(View<'a, u32>),
    /// The same, for any number of items.
    WideOffsets(View<'a, u64>),
}

macro_rules! offsets {
    ($($variant:ident: $ty:ty),*) => {$(
        impl<'a> From<View<'a, $ty>> for Split<'a> {
            fn from(offsets: View<'a, $ty>) -> Self {
                Self::$variant(offsets)
            }
        }

        impl<'a> From<&'a Buffer<$ty>> for Split<'a> {
            fn from(offsets: &'a Buffer<$ty>) -> Self {
                Self::$variant(offsets.as_view())
            }
        }
    )*};
}

offsets!(Offsets: u32, WideOffsets: u64);

impl Split<'_> {
    /// How many rows or segments it makes of `len` items.
    pub fn parts(self, len: usize) -> usize {
        match self {
            Self::Whole => 1,
            Self::Rows(row_len) => len.checked_div(row_len).unwrap_or(0),
            Self::Offsets(offsets) => offsets.len().saturating_sub(1),
            Self::WideOffsets(offsets) => offsets.len().saturating_sub(1),
        }
    }

    /// The length that all parts have, if the host knows it.
    pub(crate) fn row_len(self, len: usize) -> Option<usize> {
        match self {
            Self::Whole => Some(len),
            Self::Rows(row_len) => Some(row_len),
            _ => None,
        }
    }

    /// The words of scratch memory in which the offsets are checked, and tiles of `tile_len` placed.
    pub(crate) fn survey_words(self, len: usize, tile_len: usize) -> usize {
        if self.row_len(len).is_some() { 0 } else { 2 + len.div_ceil(tile_len) }
    }

    /// The number of parts, if nothing that the host can see is wrong.
    pub(crate) fn check(self, len: usize) -> Result<usize, Error> {
        let offsets = match self {
            Self::Rows(row_len) if !len.is_multiple_of(row_len) => {
                return Err(Error::Launch(format!(
                    "{len} items are not whole rows of {row_len}: slice the input"
                )));
            }
            Self::Whole | Self::Rows(_) => return Ok(self.parts(len)),
            Self::Offsets(_) if len > u32::MAX as usize => {
                return Err(Error::Launch(format!(
                    "offsets of `u32` cannot reach {len} items: use `u64`"
                )));
            }
            Self::Offsets(offsets) => offsets.len(),
            Self::WideOffsets(offsets) => offsets.len(),
        };
        if offsets < 1 + usize::from(len > 0) {
            return Err(Error::Launch(format!(
                "{offsets} offsets make no segment of {len} items: pass the start of each segment, and then the \
                 end of the last"
            )));
        }
        Ok(offsets - 1)
    }
}

/// A split, as the kernels get it.
#[derive(Clone, Copy)]
pub(crate) struct Surveyed {
    len: usize,
    count: usize,
    row_len: usize,
    narrow: RawSlice<u32>,
    wide: RawSlice<u64>,
    survey: RawSlice<u64>,
}

impl Surveyed {
    pub fn argument(self) -> impl Argument<Segments> {
        let Self { len, count, row_len, narrow, wide, survey } = self;
        Segments::argument(SegmentsArguments { len, count, row_len, narrow, wide, survey })
    }
}

impl Algorithms {
    /// Queues the survey of a split that has been checked and has a part. `memory` has its
    /// [`survey_words`](Split::survey_words).
    pub(crate) fn survey(
        &self,
        split: Split<'_>,
        len: usize,
        tile_len: usize,
        memory: &mut ViewMut<'_, u8>,
    ) -> Result<Surveyed, Error> {
        let (count, row_len) = (split.parts(len), split.row_len(len).unwrap_or(0));
        let mut surveyed = Surveyed {
            len,
            count,
            row_len,
            narrow: nothing(),
            wide: nothing(),
            survey: raw(memory),
        };
        match split {
            Split::Whole | Split::Rows(_) => return Ok(surveyed),
            Split::Offsets(offsets) => surveyed.narrow = self.own(offsets, "offsets")?,
            Split::WideOffsets(offsets) => surveyed.wide = self.own(offsets, "offsets")?,
        }
        let step = self.find::<Survey>(Wanted::BASICS)?;
        self.clear(cast(memory).slice_mut(..1))?;
        let launch = Launch::threads(split.survey_words(len, tile_len).max(count + 1)).dependent();
        let arguments =
            SurveyArguments { segments: surveyed.argument(), tile_len, status: &self.bad_offsets };
        // SAFETY: there is a segment, and the verdict has just been cleared.
        unsafe { step.launch(launch, Survey::argument(arguments)) }?;
        Ok(surveyed)
    }
}
