//! The generic jobs, with the instances of `tests/kernels/src/jobs.rs`.

mod fold;
mod histogram;
mod huge;
mod refusals;
mod select;
mod sort;
mod top_k;

use std::fmt::{self, Debug};
use std::ops::Range;
use std::slice;

use anyhow::Result;
use fastrand::Rng;
use ptxkit::mem::Plain;
use ptxkit_algorithms::{Algorithms, Split};
use ptxkit_check_kernels::jobs::{Affine, JOBS};
use ptxkit_host::{Buffer, Device};

use crate::compare::same_items;
use crate::{Check, Rig};

pub fn all() -> Vec<Check> {
    [
        fold::CHECKS,
        sort::CHECKS,
        select::CHECKS,
        histogram::CHECKS,
        top_k::CHECKS,
        refusals::CHECKS,
        huge::CHECKS,
    ]
    .concat()
}

fn load(rig: &Rig) -> Result<Algorithms> {
    let module = rig.module("job_reduce_f32_Sum")?;
    // SAFETY: that is the module which has these instances.
    Ok(unsafe { super::load(rig)?.with_instances(module, JOBS) })
}

/// Equal if these runs of bytes are, which are all but the padding.
struct Exact<'a, T>(T, &'a [Range<usize>]);

impl<T: Debug> Debug for Exact<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl<T: Plain> PartialEq for Exact<'_, T> {
    fn eq(&self, other: &Self) -> bool {
        // SAFETY: the bytes are in the value, and none is padding.
        let bytes = |of: &Self, run: &Range<usize>| unsafe {
            slice::from_raw_parts((&raw const of.0).cast::<u8>().add(run.start), run.len())
        };
        self.1.iter().all(|run| bytes(self, run) == bytes(other, run))
    }
}

fn same_bits<T: Plain + Debug>(
    device: Vec<T>,
    model: impl IntoIterator<Item = T>,
    what: &str,
) -> Result<()> {
    let data = Vec::from_iter((0..size_of::<T>()).filter(|&at| T::is_data(at)));
    let runs =
        Vec::from_iter(data.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len()));
    let exact = |item: T| Exact(item, &runs);
    let device = Vec::from_iter(device.into_iter().map(exact));
    same_items(&device, model.into_iter().map(exact), |index| format!("item {index} of {what}"))
}

fn random_map(rng: &mut Rng) -> Affine {
    Affine { scale: rng.u32(..) | 1, offset: rng.u32(..), depth: rng.u8(..) }
}

/// A split, on the host.
#[derive(Clone, Debug)]
enum Shape {
    Whole(usize),
    Rows { rows: usize, len: usize },
    Segments(Vec<usize>),
}

impl Shape {
    /// Segments of all these lengths, each of the short ones many times, in a random order.
    fn ragged(rng: &mut Rng, lens: &[usize], short: usize) -> Self {
        let mut lens =
            Vec::from_iter(lens.iter().copied().chain((0..short).map(|index| index * index % 41)));
        rng.shuffle(&mut lens);
        // Empty segments at the ends start where no tile does.
        Self::Segments([&[0], &lens[..], &[0, 0]].concat())
    }

    fn ranges(&self) -> Vec<Range<usize>> {
        let lens = match *self {
            Self::Whole(len) => vec![len],
            Self::Rows { rows, len } => vec![len; rows],
            Self::Segments(ref lens) => lens.clone(),
        };
        let mut end = 0;
        let range = |len: usize| {
            end += len;
            end - len..end
        };
        lens.into_iter().map(range).collect()
    }

    fn len(&self) -> usize {
        self.ranges().last().map_or(0, |last| last.end)
    }

    /// Offsets of both widths take turns.
    fn upload(&self, device: &Device) -> Result<Uploaded> {
        let offsets = Vec::from_iter(
            [0].into_iter().chain(self.ranges().into_iter().map(|it| it.end as u64)),
        );
        Ok(match *self {
            Self::Whole(_) => Uploaded::Regular(Split::Whole),
            Self::Rows { len, .. } => Uploaded::Regular(Split::Rows(len)),
            _ if offsets.len() % 2 == 0 => Uploaded::Wide(device.upload(&offsets)?),
            _ => Uploaded::Narrow(
                device.upload(&Vec::from_iter(offsets.iter().map(|&it| it as u32)))?,
            ),
        })
    }

    fn describe<T>(&self) -> String {
        let name = std::any::type_name::<T>();
        match self {
            Self::Segments(lens) => format!("{} `{name}` in {} segments", self.len(), lens.len()),
            other => format!("`{name}` in {other:?}"),
        }
    }
}

enum Uploaded {
    Regular(Split<'static>),
    Narrow(Buffer<u32>),
    Wide(Buffer<u64>),
}

impl Uploaded {
    fn split(&self) -> Split<'_> {
        match self {
            Self::Regular(split) => *split,
            Self::Narrow(offsets) => offsets.into(),
            Self::Wide(offsets) => offsets.into(),
        }
    }
}
