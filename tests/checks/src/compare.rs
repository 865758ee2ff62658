use std::fmt::Debug;

use anyhow::{Result, bail, ensure};
use ptxkit_host::Error;

/// Fails unless the device's items equal the model's. `describe` names the item at an index.
pub fn same_items<T: PartialEq + Debug>(
    device: &[T],
    model: impl IntoIterator<Item = T>,
    describe: impl Fn(usize) -> String,
) -> Result<()> {
    let model: Vec<T> = model.into_iter().collect();
    let count = model.len();
    ensure!(device.len() == count, "the device gave {} items, and the model {count}", device.len());
    let mut wrong = (0..count).filter(|&index| device[index] != model[index]);
    if let Some(first) = wrong.next() {
        bail!(
            "{} of {count} results differ. The first is {}:\n  device: {:?}\n  model:  {:?}",
            wrong.count() + 1,
            describe(first),
            device[first],
            model[first],
        );
    }
    Ok(())
}

/// [`same_items`], for one item from each thread.
pub fn same_per_thread<T: PartialEq + Debug>(device: &[T], model: impl Fn(u32) -> T) -> Result<()> {
    ensure!(!device.is_empty(), "there are no results to compare");
    same_items(device, (0..device.len() as u32).map(model), |thread| format!("thread {thread}"))
}

/// Fails unless a launch was refused with these words.
pub fn refused<T>(outcome: Result<T, Error>, words: &str) -> Result<()> {
    match outcome {
        Err(Error::Launch(why)) if why.contains(words) => Ok(()),
        Err(other) => bail!("the error should say {words:?}, and says: {other}"),
        Ok(_) => bail!("there is no error that says {words:?}"),
    }
}
