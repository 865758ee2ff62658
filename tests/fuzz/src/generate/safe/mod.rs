//! From a seed to a `#[kernel(safe)]`.
//!
//! The generator tracks which threads agree on each value and run each statement together, so that most
//! kernels keep the rules. Now and then it slips on purpose. Whether a kernel is sound is for the build
//! to say, so nothing rests on this tracking.

mod calls;
mod control;
mod groups;
mod memory;
mod scope;
mod values;

use fastrand::Rng;
use ptxkit::__private::Extent2;
use ptxkit::safe::{GridStride, Layout, PerBlock, PerThread, PerWarp, Rows, Tiles};

use self::scope::{BLOCK, Scope, THREAD, WARP, Writer};
use super::draft::{Draft, pick};
use super::source::indent;
use super::{Shape, Source};

const WHOLE_WARPS: [[u32; 3]; 10] = [
    [32, 1, 1],
    [64, 1, 1],
    [64, 1, 1],
    [96, 1, 1],
    [32, 2, 1],
    [64, 2, 1],
    [16, 4, 1],
    [8, 8, 1],
    [48, 2, 1],
    [8, 4, 2],
];
const PARTIAL_WARPS: [[u32; 3]; 3] = [[20, 1, 1], [40, 1, 1], [12, 6, 1]];

/// The parameters that no thread writes but with atomics. Helper functions take them too.
const INPUTS: &str =
    "n: u32, data: &[u32], input: ReadOnly<[u32]>, counters: Global<[Atomic<u32, Gpu>]>";

/// The function by which a safe launch finds the grid for a layout.
#[derive(Clone, Copy, Debug)]
pub enum Cover {
    Line(fn(usize, usize, usize) -> [usize; 2]),
    Matrix(fn(Extent2, usize, usize) -> [usize; 2]),
}

/// A generated safe kernel. It takes [`INPUTS`], an `Out`, and two `Appender`s.
#[derive(Clone, Debug)]
pub struct SafeKernel {
    pub seed: u64,
    pub source: String,
    pub threads: usize,
    pub cover: Cover,
}

fn layout(draft: &mut Draft, [x, y, z]: [u32; 3]) -> (&'static str, Cover) {
    let fits_tiles = 32 % x == 0 && y > 1 && z == 1;
    // Those that move 16 bytes at a time take the longest to compile.
    draft.pick_weighted(&[
        (16, ("PerThread", Cover::Line(PerThread::blocks))),
        (4, ("PerWarp", Cover::Line(PerWarp::<1>::blocks))),
        (2, ("PerWarp<3>", Cover::Line(PerWarp::<3>::blocks))),
        (10, ("PerBlock", Cover::Line(PerBlock::blocks))),
        (1, ("GridStride", Cover::Line(GridStride::blocks))),
        (1, ("Rows", Cover::Matrix(Rows::blocks))),
        (6 * usize::from(fits_tiles), ("Tiles<8, 32>", Cover::Matrix(Tiles::<8, 32>::blocks))),
    ])
}

impl SafeKernel {
    /// The same kernel for the same seed, until the generator changes.
    pub fn generate(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let shapes: &[_] = if rng.u32(..6) == 0 { &PARTIAL_WARPS } else { &WHOLE_WARPS };
        let shape @ [x, y, z] = pick(&mut rng, shapes);
        let threads = (x * y * z) as usize;
        let mut draft = Draft::new(rng, Shape { blocks: 0, block_size: threads });
        let (layout, cover) = layout(&mut draft, shape);
        // Without the block's collectives, a warp may return by itself.
        let level = draft.pick(&[BLOCK, BLOCK, WARP]);
        let slip_odds = draft.pick(&[u32::MAX, 16, 6]);
        let scope = Scope::of_kernel(threads, level);
        let mut writer = Writer { draft, scope, shape, layout, slip_odds, fuel: 4 };
        let mut body = writer.variable(level) + &writer.variable(THREAD);
        body += &writer.statements(2);

        let mut parameters = format!("block: Block<{x}, {y}, {z}>, {INPUTS}");
        let mut loans = String::new();
        for name in scope::RESOURCES {
            let is_used = name == "out" || body.contains(name);
            // The host passes nothing for a `Scratch`, so a kernel can do without.
            if is_used || name.starts_with("list") {
                parameters += &format!(", mut {name}: {}", writer.type_of(name));
            }
            loans.extend(is_used.then(|| format!("let {name} = &mut {name};\n")));
        }
        let source = indent(&format!(
            "//! Generated from the seed {seed}.
            #![forbid(unsafe_code)]

            use ptxkit::prelude::*;
            use ptxkit::safe::*;
            use ptxkit::warp::Lanes;

            {functions}#[kernel(safe)]
            pub fn safe_{seed}({parameters}) {{
                {loans}let mut digest = n;
                {body}out.fill(block, |_| digest);
            }}",
            functions = writer.draft.functions,
        ));
        Self { seed, source, threads, cover }
    }
}

impl Source for SafeKernel {
    fn name(&self) -> String {
        format!("safe_{}", self.seed)
    }

    fn text(&self) -> &str {
        &self.source
    }
}
