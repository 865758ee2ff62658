//! Cuts scratch memory into typed parts.

use std::fmt::Display;

use ptxkit::mem::Plain;
use ptxkit_host::{Device, Error, RawSlice, View, ViewMut};

use crate::Algorithms;
use crate::algorithms::require_own;

/// Each part starts a line of the cache.
const ALIGN: usize = 128;

/// The bytes of scratch memory, at any address, that hold parts of these sizes.
pub fn bytes_for(parts: &[usize]) -> usize {
    let with_gap = |&bytes: &usize| if bytes == 0 { 0 } else { bytes.saturating_add(ALIGN) };
    parts.iter().map(with_gap).fold(0, usize::saturating_add)
}

/// Aligned parts of scratch memory.
pub type Memory<'a, const N: usize> = [ViewMut<'a, u8>; N];

/// `needed` is what the function `scratch::{job}` gives.
pub fn require(scratch: &ViewMut<'_, u8>, needed: usize, job: &str) -> Result<(), Error> {
    require_for(scratch, needed, format_args!("`scratch::{job}`"))
}

fn require_for(scratch: &ViewMut<'_, u8>, needed: usize, sizer: impl Display) -> Result<(), Error> {
    match scratch.as_view().len() {
        bytes if bytes < needed => Err(Error::Launch(format!(
            "the scratch memory has {bytes} bytes, and this job needs {needed}: size it with {sizer}"
        ))),
        _ => Ok(()),
    }
}

/// Parts of these sizes in bytes. `sizer` names the function that gives their total.
pub fn carve<'a, const N: usize>(
    device: &Device,
    scratch: ViewMut<'a, u8>,
    parts: [usize; N],
    sizer: impl Display,
) -> Result<Memory<'a, N>, Error> {
    require_for(&scratch, bytes_for(&parts), sizer)?;
    if parts != [0; N] {
        require_own(device, scratch.as_view(), "scratch")?;
    }
    let mut rest = Some(scratch);
    Ok(parts.map(|bytes| {
        let memory = rest.take().expect("each round leaves a rest");
        let gap = memory.as_view().address().wrapping_neg() as usize % ALIGN;
        let aligned = memory.split_at_mut(if bytes == 0 { 0 } else { gap }).1;
        let (part, after) = aligned.split_at_mut(bytes);
        rest = Some(after);
        part
    }))
}

impl Algorithms {
    /// Parts of these sizes in bytes.
    pub(crate) fn carve<'a, const N: usize>(
        &self,
        scratch: impl Into<ViewMut<'a, u8>>,
        parts: [usize; N],
        job: &str,
    ) -> Result<Memory<'a, N>, Error> {
        carve(self.device(), scratch.into(), parts, format_args!("`scratch::{job}`"))
    }
}

/// Aligned memory as items of another type, for as many launches as need it.
pub fn raw_as<T: Plain, U: Plain>(memory: View<'_, T>) -> RawSlice<U> {
    let len = (memory.len() * size_of::<T>()).checked_div(size_of::<U>());
    RawSlice::new(memory.address(), len.unwrap_or(0))
}

pub fn raw<T: Plain>(part: &ViewMut<'_, u8>) -> RawSlice<T> {
    raw_as(part.as_view())
}

pub fn nothing<T: Plain>() -> RawSlice<T> {
    RawSlice::new(0, 0)
}

/// Lends aligned memory as items of another type.
pub fn cast<'a, T: Plain, U: Plain>(memory: &'a mut ViewMut<'_, T>) -> ViewMut<'a, U> {
    let view = memory.as_view();
    // SAFETY: it is the same memory, which stays borrowed, and any bits are a `U`.
    unsafe {
        ViewMut::from_raw(
            view.device(),
            view.address(),
            view.len() * size_of::<T>() / size_of::<U>(),
        )
    }
}

/// [`cast`] for memory that is only read.
pub fn cast_view<T: Plain, U: Plain>(view: View<'_, T>) -> View<'_, U> {
    // SAFETY: as in `cast`.
    unsafe {
        View::from_raw(view.device(), view.address(), view.len() * size_of::<T>() / size_of::<U>())
    }
}
