//! From a seed to a kernel: its Rust source, its input, and the meaning of its output.
//!
//! Every [`Kernel`] takes `input: &[u64]` and `output: Global<[u64]>`, of which each thread has an equal
//! share. It never panics, keeps the promises of a launch, and has one defined result.

mod arithmetic;
mod control;
mod draft;
mod edges;
mod safe;
mod scalar;
mod source;

use fastrand::Rng;
use ptxkit_build::Arch;

pub use safe::{Cover, SafeKernel};
pub use scalar::Scalar;

/// The architectures that the seeds take turns with.
pub const ARCHS: [Arch; 3] = [Arch::SM_80, Arch::SM_90, Arch::SM_90A];

/// A named value in each thread's share of the input or the output.
#[derive(Clone, Debug)]
pub struct Field {
    /// The variable that holds it. A digest of values has none.
    pub variable: Option<String>,
    /// The Rust that makes it.
    pub expression: String,
    pub scalar: Scalar,
    /// Where it starts in the share.
    pub word: usize,
}

/// The fields of one thread's share, in the order of the source.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub fields: Vec<Field>,
    pub words: usize,
}

impl Layout {
    /// Gives where the new field starts.
    fn push(&mut self, variable: Option<&str>, expression: &str, scalar: Scalar) -> usize {
        let word = self.words;
        let variable = variable.map(str::to_owned);
        self.fields.push(Field { variable, expression: expression.to_owned(), scalar, word });
        self.words += scalar.words();
        word
    }

    /// The bits of one thread's field in a whole buffer.
    pub fn read(&self, buffer: &[u64], thread: usize, field: &Field) -> u128 {
        let words = &buffer[thread * self.words + field.word..][..field.scalar.words()];
        words.iter().rev().fold(0, |bits, &word| bits << 64 | u128::from(word))
    }
}

/// The size of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub blocks: usize,
    pub block_size: usize,
}

impl Shape {
    pub fn threads(self) -> usize {
        self.blocks * self.block_size
    }
}

/// A module that holds one kernel.
pub trait Source {
    /// The name of both.
    fn name(&self) -> String;
    /// Its Rust.
    fn text(&self) -> &str;
}

/// A generated kernel.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// What it was made from.
    pub seed: u64,
    /// A module that compiles against `ptxkit`, and against the model in its place.
    pub source: String,
    pub(crate) shape: Shape,
    pub(crate) input: Vec<u64>,
    pub(crate) input_layout: Layout,
    pub(crate) output_layout: Layout,
}

impl Kernel {
    /// The same kernel for the same seed, until the generator changes.
    pub fn generate(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let draft = if rng.bool() { arithmetic::generate(rng) } else { control::generate(rng) };
        draft.finish(seed)
    }

    /// The name of its module and of its entry point.
    pub fn name(&self) -> String {
        name(self.seed)
    }

    pub(crate) fn output_words(&self) -> usize {
        self.shape.threads() * self.output_layout.words
    }
}

impl Source for Kernel {
    fn name(&self) -> String {
        name(self.seed)
    }

    fn text(&self) -> &str {
        &self.source
    }
}

pub fn name(seed: u64) -> String {
    format!("seed_{seed}")
}

/// The architecture that a seed is built for, unless the user names one.
pub fn arch_of(seed: u64) -> Arch {
    ARCHS[(seed % ARCHS.len() as u64) as usize]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_always_gives_one_kernel() {
        for seed in (0..500).chain([u64::MAX]) {
            let [first, second] = [seed; 2].map(Kernel::generate);
            assert_eq!((first.source, first.input), (second.source, second.input));
        }
    }
}
