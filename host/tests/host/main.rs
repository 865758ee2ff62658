//! The launch API. With `PTXKIT_DEVICE=0`, the tests that use `Device::new` run on a card.

mod buffers;
mod dependent;
mod deprecated;
mod launches;
mod loading;
mod streams;

use ptxkit_host::Error;

/// The text of the error that `outcome` must be.
#[track_caller]
fn refusal<T: std::fmt::Debug>(outcome: Result<T, Error>) -> String {
    outcome.expect_err("it should be refused").to_string()
}
