//! What the card and its driver can run.

use anyhow::{Result, anyhow};
use ptxkit_host::{Error, driver};

/// The first card.
#[derive(Clone, Debug)]
pub struct Card {
    /// Its product name.
    pub name: String,
    /// Its compute capability, such as 90.
    pub sm: u32,
    /// The newest CUDA release that its driver supports, such as 12040.
    pub cuda: u32,
}

/// Each version of PTX, and the CUDA release and the driver that first took it.
const PTX_RELEASES: [(&str, u32, u32); 18] = [
    ("7.0", 11000, 450),
    ("7.1", 11010, 455),
    ("7.2", 11020, 460),
    ("7.3", 11030, 465),
    ("7.4", 11040, 470),
    ("7.5", 11050, 495),
    ("7.6", 11060, 510),
    ("7.7", 11070, 515),
    ("7.8", 11080, 520),
    ("8.0", 12000, 525),
    ("8.1", 12010, 530),
    ("8.2", 12020, 535),
    ("8.3", 12030, 545),
    ("8.4", 12040, 550),
    ("8.5", 12050, 555),
    ("8.6", 12070, 565),
    ("8.7", 12080, 570),
    ("8.8", 12090, 575),
];

fn dotted(cuda: u32) -> String {
    format!("{}.{}", cuda / 1000, cuda % 1000 / 10)
}

/// Why a driver for this CUDA release cannot load the PTX, if it is too old for it.
pub fn too_old_for(ptx: &str, cuda: u32) -> Option<String> {
    let version = ptx.lines().find_map(|line| line.strip_prefix(".version "))?.trim();
    let &(_, needed, driver) = PTX_RELEASES.iter().find(|row| row.0 == version && row.1 > cuda)?;
    Some(format!(
        "its kernels are PTX {version}, which needs driver r{driver} (CUDA {}), and this one is for CUDA {}",
        dotted(needed),
        dotted(cuda)
    ))
}

/// The first card, or why there is none.
pub fn find_card() -> Result<Card> {
    let found = driver::cards().and_then(|cards| Ok((cards, driver::version()?)));
    let (mut cards, (major, minor)) = found.map_err(|error| match error {
        Error::NoGpu(why) => anyhow!(why),
        other => other.into(),
    })?;
    let driver::Card { name, sm, .. } = cards.swap_remove(0);
    Ok(Card { name, sm, cuda: 1000 * major + 10 * minor })
}
