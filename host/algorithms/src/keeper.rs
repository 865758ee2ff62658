//! The scratch memory of jobs whose caller brings none.

use std::sync::{Mutex, PoisonError};

use ptxkit::mem::Plain;
use ptxkit_host::{Buffer, Device, Error, Stream, ViewMut};

#[derive(Debug)]
pub enum Keeper {
    /// One buffer that grows. The stream keeps its users apart.
    Own(Mutex<Buffer<u8>>),
    /// The device's pool, in the order of the stream.
    Pool,
}

impl Keeper {
    pub fn own(device: &Device) -> Result<Self, Error> {
        Ok(Self::Own(Mutex::new(device.alloc(0)?)))
    }

    /// Memory for a result, from where the scratch memory comes.
    pub fn alloc<T: Plain>(&self, stream: &Stream, len: usize) -> Result<Buffer<T>, Error> {
        match self {
            Self::Own(_) => stream.device().alloc(len),
            Self::Pool => stream.alloc(len),
        }
    }

    /// Lends `job` at least `bytes`, for work that it queues on `stream`.
    pub fn lend(
        &self,
        stream: &Stream,
        bytes: usize,
        job: impl FnOnce(ViewMut<'_, u8>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Self::Own(kept) = self else { return job(stream.alloc(bytes)?.as_view_mut()) };
        let mut scratch = kept.lock().unwrap_or_else(PoisonError::into_inner);
        if scratch.len() < bytes {
            // The old memory goes first, in case there is no room for both.
            *scratch = stream.device().alloc(0)?;
            *scratch = stream.device().alloc(bytes)?;
        }
        job(scratch.as_view_mut())
    }

    /// [`lend`](Self::lend) for a job that may have been `given` its memory, and that often needs none.
    pub fn lend_unless_given(
        &self,
        stream: &Stream,
        given: Option<ViewMut<'_, u8>>,
        bytes: usize,
        job: impl FnOnce(ViewMut<'_, u8>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        match given {
            Some(memory) => job(memory),
            // SAFETY: it has no bytes.
            None if bytes == 0 => job(unsafe { ViewMut::from_raw(stream.device(), 0, 0) }),
            None if stream.is_captured_by_others()? => Err(Error::Launch(format!(
                "this job needs {bytes} bytes of scratch memory, which another library's graph would not keep: pass them to `scratch`"
            ))),
            None => self.lend(stream, bytes, job),
        }
    }
}
