//! What this machine has, found without opening a card.
//!
//! ```
//! match ptxkit_host::driver::cards() {
//!     Ok(cards) => cards.iter().for_each(|card| println!("{} is sm_{}", card.name, card.sm)),
//!     Err(why) => println!("{why}"),
//! }
//! ```

use crate::Error;
use crate::gpu::Driver;

/// A card. Its place in the list is its number for [`Device::gpu`](crate::Device::gpu).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Card {
    /// Its product name.
    pub name: String,
    /// Its compute capability as one number, such as 80.
    pub sm: u32,
}

/// The newest CUDA release that the driver supports, as its major and minor number.
///
/// # Errors
/// [`Error::NoGpu`] if there is no driver, or it is too old.
pub fn version() -> Result<(u32, u32), Error> {
    Ok(Driver::get()?.version)
}

/// The cards that this process can use. There is at least one.
///
/// # Errors
/// [`Error::NoGpu`], which says why there is none.
pub fn cards() -> Result<Vec<Card>, Error> {
    let driver = Driver::get()?;
    (0..driver.count_cards()?).map(|ordinal| driver.describe(driver.card(ordinal)?)).collect()
}
