//! Launches a kernel that takes an input pointer and an output pointer.

use std::fmt::Debug;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use ptxkit_sim::{Error, Finding, LaunchShape, Settings, Simulator};

use super::Source;

/// Blocks start in order, in reverse and scattered.
pub const SEEDS: [u64; 4] = [0, 1, 2, 3];

/// A kernel with its launch shape.
pub struct Kernel<'a> {
    source: &'a Source,
    name: &'a str,
    launch: LaunchShape,
    settings: Settings,
    prelude: Option<&'a str>,
}

impl Source {
    /// A kernel of this file, for `blocks` blocks of `threads` threads.
    pub fn kernel<'a>(&'a self, name: &'a str, blocks: u32, threads: u32) -> Kernel<'a> {
        let launch = LaunchShape::new([blocks, 1, 1], [threads, 1, 1]);
        Kernel { source: self, name, launch, settings: Settings::default(), prelude: None }
    }
}

impl<'a> Kernel<'a> {
    /// Replaces the default settings, apart from the seed.
    pub fn settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    /// Makes the launch cooperative.
    pub fn cooperative(self) -> Self {
        Self { launch: self.launch.cooperative(true), ..self }
    }

    /// Launches another kernel first, with the same shape and arguments.
    pub fn after(self, prelude: &'a str) -> Self {
        Self { prelude: Some(prelude), ..self }
    }

    /// The `len` outputs, which start as zeros, and what the kernel printed.
    pub fn run<I: Pod, O: Pod>(
        &self,
        seed: u64,
        input: &[I],
        len: usize,
    ) -> Result<(Vec<O>, String), Error> {
        let mut simulator = Simulator::new(self.settings.clone().seed(seed));
        let module = simulator.load(self.source.ptx())?;
        let mut output = vec![O::zeroed(); len];
        let mut upload = |bytes: &[u8]| {
            let address = simulator.alloc(bytes.len())?;
            simulator.write(address, bytes).map(|()| address)
        };
        let from = upload(cast_slice(input))?;
        let to = upload(cast_slice(&output))?;
        let arguments: [&[u8]; 2] = [&from.to_le_bytes(), &to.to_le_bytes()];
        for name in self.prelude.into_iter().chain([self.name]) {
            simulator.launch(&module, name, &self.launch, &arguments)?;
        }
        simulator.read(to, cast_slice_mut(&mut output), &|_| true)?;
        Ok((output, simulator.take_output()))
    }

    /// The outputs of each seed, none of which may have a finding.
    pub fn outputs<I: Pod, O: Pod>(&self, input: &[I], len: usize) -> [Vec<O>; SEEDS.len()] {
        SEEDS.map(|seed| match self.run(seed, input, len) {
            Ok((output, _)) => output,
            Err(error) => panic!("`{}` with seed {seed}:\n{error}", self.name),
        })
    }

    /// Asserts that every seed gives `expected`, with no finding.
    #[track_caller]
    pub fn gives<I: Pod, O: Pod + PartialEq + Debug>(&self, input: &[I], expected: &[O]) {
        for (output, seed) in self.outputs::<I, O>(input, expected.len()).iter().zip(SEEDS) {
            assert_eq!(output, expected, "`{}` with seed {seed}", self.name);
        }
    }

    /// The first finding of each seed, every one of which must have one.
    pub fn findings(&self, input: &[u32], len: usize) -> [Finding; SEEDS.len()] {
        SEEDS.map(|seed| match self.run::<u32, u32>(seed, input, len) {
            Err(Error::Findings(mut findings)) => findings.swap_remove(0),
            other => panic!("`{}` with seed {seed} has no finding: {other:?}", self.name),
        })
    }
}
