//! Picks the PTX that suits a device.

use crate::{Device, Error};

/// One text of PTX, or several for different architectures.
///
/// ```
/// # let device = ptxkit_host::Device::simulator(Default::default());
/// let builds = [
///     ".version 8.0 .target sm_80 .entry for_ampere() { ret; }",
///     ".version 8.0 .target sm_90 .entry for_hopper() { ret; }",
/// ];
/// assert_eq!(device.sm(), 90);
/// assert_eq!(device.load(&builds)?.kernels()[0].name, "for_hopper");
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
pub trait PtxSource {
    /// The texts to choose among.
    fn texts(&self) -> Vec<&str>;

    #[doc(hidden)]
    fn as_kernels(&self) -> Option<crate::Kernels> {
        None
    }
}

impl PtxSource for str {
    fn texts(&self) -> Vec<&str> {
        vec![self]
    }
}

impl PtxSource for String {
    fn texts(&self) -> Vec<&str> {
        vec![self]
    }
}

impl<T: AsRef<str>> PtxSource for [T] {
    fn texts(&self) -> Vec<&str> {
        self.iter().map(T::as_ref).collect()
    }
}

impl<T: AsRef<str>, const N: usize> PtxSource for [T; N] {
    fn texts(&self) -> Vec<&str> {
        self.as_slice().texts()
    }
}

/// The number of a `.target`, and its suffix: `a` for that card alone, `f` for its family.
pub(crate) fn target(ptx: &str) -> Option<(u32, &str)> {
    let mut code =
        ptx.lines().flat_map(|line| line.split("//").next()).flat_map(str::split_whitespace);
    code.find(|word| *word == ".target")?;
    let name = code.next()?.strip_prefix("sm_")?.split(',').next()?;
    let digits = name.trim_end_matches(char::is_alphabetic);
    Some((digits.parse().ok()?, &name[digits.len()..]))
}

fn best<'a>(texts: &[&'a str], card: u32) -> Option<&'a str> {
    let runs = |&(sm, suffix): &(u32, &str)| match suffix {
        "a" => sm == card,
        "f" => sm <= card && sm / 10 == card / 10,
        _ => sm <= card,
    };
    let suitable = texts.iter().filter_map(|&text| Some((target(text).filter(runs)?, text)));
    suitable.max_by_key(|&(target, _)| target).map(|(_, text)| text)
}

pub(crate) fn choose<'a>(texts: &[&'a str], device: &Device) -> Result<&'a str, Error> {
    if let [only] = texts {
        return Ok(only);
    }
    best(texts, device.sm()).ok_or_else(|| {
        let built = texts.iter().filter_map(|text| target(text));
        let built: Vec<String> = built.map(|(sm, suffix)| format!("sm_{sm}{suffix}")).collect();
        Error::Load(format!(
            "{} is sm_{}, and the kernels were built for [{}]: add an architecture that it runs to \
             `ptxkit_build::Builder::archs`",
            device.name(),
            device.sm(),
            built.join(", ")
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_gets_the_newest_text_that_it_runs() {
        let texts =
            [".target sm_90a", "// .target sm_120\r\n.target sm_80, debug", ".target\tsm_90"];
        assert_eq!(best(&texts, 75), None);
        assert_eq!(best(&texts, 89), Some(texts[1]));
        assert_eq!(best(&texts, 90), Some(texts[0]));
        assert_eq!(best(&texts, 120), Some(texts[2]));
    }
}
