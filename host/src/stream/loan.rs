//! The borrows under which a graph runs with no `unsafe`.

use std::ops::Range;

use ptxkit::mem::Plain;
use ptxkit_ptx::Usage;

use super::Access;
use crate::{Device, Error, View, ViewMut};

/// Memory that is lent to [`Graph::run`](crate::Graph::run).
///
/// ```
/// use ptxkit_host::Loan;
///
/// # let device = ptxkit_host::Device::simulator(Default::default());
/// let from = device.upload(&[1, 2, 3])?;
/// let mut to = device.zeroed(3)?;
/// let graph = device.capture(|[stream]| stream.copy(&mut to, &from))?;
///
/// let stream = device.main_stream();
/// assert!(graph.run(&stream, &[Loan::to_read(&from), Loan::to_read(&to)]).is_err());
/// graph.run(&stream, &[Loan::to_read(&from), Loan::to_write(&mut to)])?;
/// assert_eq!(to.to_vec()?, [1, 2, 3]);
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
#[derive(Debug)]
pub struct Loan<'a> {
    device: &'a Device,
    addresses: Range<u64>,
    is_mutable: bool,
    /// Two threads must not run graphs under one mutable loan.
    not_sync: std::marker::PhantomData<std::cell::Cell<()>>,
}

impl<'a> Loan<'a> {
    /// Memory that the graph only reads.
    pub fn to_read<T: Plain>(items: impl Into<View<'a, T>>) -> Self {
        let items = items.into();
        let addresses = items.access(Usage::Read).addresses;
        Self { device: items.device(), addresses, is_mutable: false, not_sync: Default::default() }
    }

    /// Memory that the graph may read and write.
    pub fn to_write<T: Plain>(items: impl Into<ViewMut<'a, T>>) -> Self {
        Self { is_mutable: true, ..Self::to_read(items.into().into_view()) }
    }

    /// Whether the loans, taken together, allow each access.
    pub(super) fn cover(loans: &[Self], device: &Device, accesses: &[Access]) -> Result<(), Error> {
        let mut own: Vec<&Self> = loans.iter().filter(|loan| loan.device.is(device)).collect();
        own.sort_unstable_by_key(|loan| loan.addresses.start);
        let merged = |only_mutable: bool| {
            let mut runs: Vec<Range<u64>> = Vec::new();
            for loan in own.iter().filter(|loan| loan.is_mutable || !only_mutable) {
                match runs.last_mut().filter(|run| loan.addresses.start <= run.end) {
                    Some(run) => run.end = run.end.max(loan.addresses.end),
                    None => runs.push(loan.addresses.clone()),
                }
            }
            runs
        };
        let (readable, writable) = (merged(false), merged(true));
        for Access { addresses, usage, .. } in accesses.iter().filter(|it| !it.addresses.is_empty())
        {
            let (runs, verb) = if *usage <= Usage::AtomicRead {
                (&readable, "read")
            } else {
                (&writable, "write")
            };
            let run = runs.get(runs.partition_point(|run| run.end < addresses.end));
            if run.is_none_or(|run| addresses.start < run.start) {
                return Err(Error::Stream(format!(
                    "the graph {verb}s the {} bytes at {:#x}, which are not lent for that: add \
                     `Loan::to_{verb}` of their buffer",
                    addresses.end - addresses.start,
                    addresses.start
                )));
            }
        }
        Ok(())
    }
}
