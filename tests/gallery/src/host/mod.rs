//! Runs the cases of the gallery.

mod case;
mod marks;
pub mod sanitizer;

use anyhow::Result;
pub(crate) use case::gives;
pub use case::{Case, Plan, cases};
pub use marks::Marks;
use ptxkit_build::{Arch, Builder, toolchain};
use ptxkit_host::{Buffer, Error, Launch, Module};

/// The length of each buffer after the output.
const SCRATCH_WORDS: usize = 256;

/// The PTX of every case.
pub fn build() -> Result<String> {
    toolchain::ensure_rust_src()?;
    let manifest = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
    let builder = Builder::new(env!("CARGO_PKG_NAME")).manifest_path(manifest);
    Ok(builder.build(Arch::SM_90A)?.text().to_owned())
}

/// One half of a case.
#[derive(Clone, Copy)]
pub struct Kernel {
    /// The case.
    pub case: &'static Case,
    /// Whether this is the twin.
    pub is_fixed: bool,
}

impl Kernel {
    /// Every kernel that is sure to end on a card.
    pub fn all_that_end() -> impl Iterator<Item = Self> {
        let both = cases().flat_map(|case| [false, true].map(|is_fixed| Self { case, is_fixed }));
        both.filter(|kernel| kernel.is_fixed || !kernel.case.plan.may_hang)
    }

    /// Its name in the PTX.
    pub fn name(self) -> String {
        format!("{}_{}", self.case.name, self.is_fixed)
    }

    /// What the twin must give.
    pub fn expected(self) -> Vec<u32> {
        (0..self.case.plan.words).map(self.case.plan.expected).collect()
    }

    /// Launches it, and reads its output.
    ///
    /// # Safety
    /// On a card a faulty kernel may do anything, so the process must use that card for nothing else.
    pub unsafe fn run(self, module: &Module) -> Result<Vec<u32>, Error> {
        let device = module.device();
        let name = self.name();
        let plan = self.case.plan;
        let words = plan.words as usize;
        let mut buffers: Vec<Buffer<u32>> =
            vec![if plan.is_zeroed { device.zeroed(words)? } else { device.alloc(words)? }];
        for _ in 1..module.kernel(&name)?.parameters.len() / 2 {
            buffers.push(device.zeroed(SCRATCH_WORDS)?);
        }
        let slices = buffers.iter().flat_map(|buffer| [buffer.address(), buffer.len() as u64]);
        let arguments: Vec<_> = slices.map(u64::to_le_bytes).collect();
        let arguments: Vec<_> = arguments.iter().map(<[u8; 8]>::as_slice).collect();
        let launch = Launch::blocks(plan.blocks).dynamic_shared(plan.dynamic_shared);
        // SAFETY: the buffers outlive the launch; the rest is the caller's promise.
        unsafe { module.launch_raw(&name, launch, &arguments)? };
        buffers[0].to_vec()
    }
}
