//! Kernels as the build step embeds them.

use std::fmt;
use std::ops::Range;

use crate::PtxSource;

/// A kernel crate's PTX and machine code, as [`include_kernels!`](crate::include_kernels) gives them.
///
/// [`Device::load`](crate::Device::load) takes the machine code if the card and its driver can run it.
/// Otherwise the driver compiles the PTX, and only that of the kernels which are launched. Either way a
/// kernel is loaded at its first launch, which may then wait for the card's other work.
///
/// ```
/// use ptxkit_host::{Device, Kernels};
///
/// let kernels: Kernels = ptxkit_examples::kernels(); // from `include_kernels!`
/// let module = Device::simulator(Default::default()).load(&kernels)?;
/// assert!(!module.kernels().is_empty());
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Kernels {
    texts: &'static [&'static str],
    builds: &'static [Build],
}

/// What the build step has made of the PTX for one architecture.
#[doc(hidden)]
#[derive(Debug)]
pub struct Build {
    /// The PTX with all left out but its kernels' headers and what says how they panic or need stack.
    pub headers: &'static str,
    /// Empty if there was no assembler.
    pub cubin: &'static [u8],
    /// One for each kernel of `headers`.
    pub entries: &'static [Entry],
}

#[doc(hidden)]
#[derive(Debug)]
pub struct Entry {
    /// The kernel's place in the PTX.
    pub text: Range<usize>,
    /// Kernels that share a global variable have the same number, and must be loaded together.
    pub part: usize,
    pub spill_bytes: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct Embedded {
    pub ptx: &'static str,
    pub build: &'static Build,
}

impl Embedded {
    /// The PTX without the kernels of other parts.
    pub fn part(self, part: usize) -> String {
        let Self { ptx, build } = self;
        let mut text = String::new();
        let mut start = 0;
        for other in build.entries.iter().filter(|entry| entry.part != part) {
            text += &ptx[start..other.text.start];
            start = other.text.end;
        }
        text + &ptx[start..]
    }
}

impl Kernels {
    /// # Safety
    /// The build step must have made `texts`, and each of `builds` from the text in the same place of `texts`.
    #[doc(hidden)]
    pub const unsafe fn new(texts: &'static [&'static str], builds: &'static [Build]) -> Self {
        Self { texts, builds }
    }

    /// The PTX for each architecture, as [`include_ptx!`](crate::include_ptx) gives it.
    pub const fn ptx(self) -> &'static [&'static str] {
        self.texts
    }

    /// Whether the build step had ptxas, and has embedded machine code.
    pub fn has_cubins(self) -> bool {
        self.builds.iter().any(|build| !build.cubin.is_empty())
    }

    /// This text, if it is the whole of one of its own.
    pub(crate) fn text_of(self, ptx: &str) -> Option<&'static str> {
        self.texts.iter().copied().find(|text| {
            text.as_ptr() == ptx.as_ptr() && text.trim_end().len() == ptx.trim_end().len()
        })
    }

    /// What was built from this text, which is one of its own.
    pub(crate) fn embedded(self, ptx: &str) -> Option<Embedded> {
        let index = self.texts.iter().position(|text| text.as_ptr() == ptx.as_ptr())?;
        Some(Embedded { ptx: self.texts[index], build: self.builds.get(index)? })
    }
}

impl PtxSource for Kernels {
    fn texts(&self) -> Vec<&str> {
        self.texts.to_vec()
    }

    fn as_kernels(&self) -> Option<Kernels> {
        Some(*self)
    }
}

impl fmt::Debug for Kernels {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let code = if self.has_cubins() { "PTX and cubins" } else { "PTX" };
        write!(formatter, "Kernels({code} for {} architectures)", self.texts.len())
    }
}
