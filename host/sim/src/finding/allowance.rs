//! Findings that the user has looked at, and lets pass.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::{Finding, FindingKind, PTX_FILE, Site};

/// Lets one kind of finding pass, everywhere or where one line has a part in it.
///
/// It is written `KIND` or `KIND@FILE:LINE`. The file may be the end of a path, or `ptx` for a line of the
/// PTX itself.
///
/// ```
/// use ptxkit_sim::Settings;
///
/// let settings = Settings::default().allow("data-race@src/lib.rs:12".parse()?);
/// assert_eq!(settings.allowed.len(), 1);
/// # Ok::<(), String>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Allowance {
    kind: FindingKind,
    line: Option<(PathBuf, u32)>,
}

impl Allowance {
    /// Whether it lets this finding pass.
    pub fn covers(&self, finding: &Finding) -> bool {
        let is_at = |site: &Site, (file, line): &(PathBuf, u32)| {
            (file == Path::new(PTX_FILE) && site.ptx_line == *line)
                || site
                    .frames
                    .iter()
                    .any(|it| it.line == *line && Path::new(&it.file).ends_with(file))
        };
        finding.kind == self.kind
            && self.line.as_ref().is_none_or(|line| finding.sites.iter().any(|it| is_at(it, line)))
    }
}

impl FromStr for Allowance {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, place) = text.split_once('@').map_or((text, None), |(a, b)| (a, Some(b)));
        let kinds = || FindingKind::ALL.iter().copied().filter(|kind| kind.is_survivable());
        let kind = kinds().find(|kind| kind.name() == name).ok_or_else(|| {
            let names = Vec::from_iter(kinds().map(FindingKind::name)).join(", ");
            format!("{name:?} is no kind of finding that a kernel can survive; those are {names}")
        })?;
        let parse = |place: &str| {
            let (file, line) = place.rsplit_once(':').filter(|(file, _)| !file.is_empty())?;
            let file = Path::new(file);
            Some((
                file.strip_prefix(".").unwrap_or(file).into(),
                line.parse().ok().filter(|&it| it > 0)?,
            ))
        };
        let line =
            place.map(|place| parse(place).ok_or(format!("expected FILE:LINE, not {place:?}")));
        Ok(Self { kind, line: line.transpose()? })
    }
}
