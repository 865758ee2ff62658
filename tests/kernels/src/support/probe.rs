//! Expressions that the host and a kernel both evaluate.

use core::fmt::{self, Write};
use core::hash::Hasher;

use ptxkit::launch::Kernel;
use ptxkit::prelude::*;

/// Two operands, of which a probe takes the low bits.
pub type Operands = [u128; 2];

/// Some expressions, and a kernel with a row of their results for each pair of operands.
pub struct Probes {
    pub texts: &'static [&'static str],
    /// Whether Rust-CUDA miscompiles each. Its kernel then has no result for that one.
    pub needs_stock: &'static [bool],
    pub on_host: fn(Operands, &mut dyn FnMut(u64)),
    pub kernel: Kernel<(&'static [Operands], Global<[u64]>)>,
}

/// FNV-1a, which takes text too.
pub struct Digest(u64);

impl Hasher for Digest {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes
            .iter()
            .fold(self.0, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    }
}

impl Write for Digest {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.write(text.as_bytes());
        Ok(())
    }
}

pub fn digest(fill: impl FnOnce(&mut Digest)) -> u64 {
    let mut digest = Digest(0xcbf2_9ce4_8422_2325);
    fill(&mut digest);
    digest.finish()
}

pub fn formatted(text: fmt::Arguments<'_>) -> u64 {
    digest(|digest| digest.write_fmt(text).expect("a digest takes any text"))
}

/// A float's bits, but for the sign and the payload of a NaN, which Rust leaves open.
pub fn bits(value: impl Into<f64>) -> u64 {
    Some(value.into()).filter(|value| !value.is_nan()).map_or(u64::MAX, f64::to_bits)
}

/// Declares a module with `PROBES`. Each result must be `Hash`. `@stock(condition)` marks one that
/// Rust-CUDA miscompiles.
#[macro_export]
macro_rules! probes {
    ($name:ident |$a:ident, $b:ident| { $($prelude:tt)* } $($(@stock($when:expr))? $probe:expr;)*) => {
        pub mod $name {
            use core::hash::Hash;

            use ptxkit::prelude::{Block, Global, kernel};
            #[allow(unused_imports)]
            use {super::*, $crate::support::probe::*};

            #[inline(always)]
            fn evaluate([$a, $b]: Operands, mut emit: impl FnMut(u64)) {
                $($prelude)*
                $(emit(match const { false $(|| cfg!(target_feature = "compute_50") && $when)? } {
                    true => 0,
                    false => digest(|digest| Hash::hash(&$probe, digest)),
                });)*
            }

            #[kernel]
            fn $name(block: Block<32>, operands: &[Operands], results: Global<[u64]>) {
                let Some(&operands) = operands.get(block.global_index()) else { return };
                let mut next = block.global_index() * PROBES.texts.len();
                evaluate(operands, |result| {
                    unsafe { results.at(next).write(result) };
                    next += 1;
                });
            }

            pub const PROBES: Probes = Probes {
                texts: &[$(stringify!($probe)),*],
                needs_stock: &[$(false $(|| $when)?),*],
                on_host: |operands, emit| evaluate(operands, emit),
                kernel: $name(),
            };
        }
    };
}
