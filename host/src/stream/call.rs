//! What a message says about queued work.

use std::panic::Location;

/// The call that queued some work.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    /// Such as "a copy".
    pub what: &'static str,
    pub location: &'static Location<'static>,
}

impl Call {
    #[track_caller]
    pub fn here(what: &'static str) -> Self {
        Self { what, location: Location::caller() }
    }
}

impl Default for Call {
    fn default() -> Self {
        Self::here("call")
    }
}
