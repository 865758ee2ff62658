//! The command line of `sim` and `launch`. Both take all of it, so that one word turns one into the other.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::value_parser;
use ptxkit_host::Launch;
use ptxkit_host::sim::Settings;

use crate::argument::Argument;

const ARGUMENTS: &str = "\
Give one --arg for each of the kernel's PTX parameters, in order:
  in:FILE         the address of a buffer filled from FILE
  out:BYTES:FILE  the address of a zeroed buffer, written to FILE afterwards
  inout:FILE      the address of a buffer filled from FILE, and written back to it
  TYPE:VALUE      u8 to u128, i8 to i128, f16, bf16, f32, f64 or bool, such as u32:7 or f32:0.5;
                  a value that starts with 0x or 0b gives the bits
  bytes:HEX       any other parameter, such as a struct, lowest address first
A Rust slice is two parameters: its buffer, then u64:LENGTH in items.

Files are written only if the kernel succeeds. The status is 0 then, 1 for a finding or a failed
kernel, and 2 for bad input.";

#[derive(clap::Args)]
#[command(after_help = ARGUMENTS)]
pub struct Options {
    /// The module
    #[arg(value_name = "FILE.ptx")]
    pub file: PathBuf,
    /// The kernel's name in it
    pub kernel: String,
    /// Blocks in the grid: N, X,Y or X,Y,Z
    #[arg(long, value_name = "G", value_parser = shape)]
    grid: [u32; 3],
    /// Threads in a block [default: the shape that the kernel fixes]
    #[arg(long, value_name = "B", value_parser = shape)]
    pub block: Option<[u32; 3]>,
    /// Blocks in a cluster [default: the shape that the kernel fixes, if any]
    #[arg(long, value_name = "C", value_parser = shape)]
    pub cluster: Option<[u32; 3]>,
    /// Dynamic shared memory for each block
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    shared: u32,
    /// Run all blocks at once, as a barrier across the grid needs
    #[arg(long)]
    cooperative: bool,
    /// The next argument: see below
    #[arg(
        long = "arg",
        value_name = "ARG",
        value_parser = OsStringValueParser::new().try_map(Argument::parse)
    )]
    pub arguments: Vec<Argument>,

    /// Pick another schedule
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Only for `sim`")]
    pub seed: u64,
    /// Do not look for races and undefined values, which is faster
    #[arg(long, help_heading = "Only for `sim`")]
    pub no_checks: bool,
    /// Let unordered writes of one value pass
    #[arg(long, help_heading = "Only for `sim`")]
    allow_same_value_races: bool,
    /// Let shuffles and votes order memory, which cooperative groups' wide tiles rely on
    #[arg(long, help_heading = "Only for `sim`")]
    collectives_order_memory: bool,
    /// Let undefined bytes in an output pass, such as a struct's padding
    #[arg(long, help_heading = "Only for `sim`")]
    pub allow_undefined_output: bool,
    /// Give up after this many instructions of warps
    #[arg(long, value_name = "N", help_heading = "Only for `sim`")]
    #[arg(default_value_t = Settings::default().step_limit, value_parser = value_parser!(u64).range(1..))]
    step_limit: u64,
    /// The most blocks that run at once
    #[arg(long, value_name = "N", help_heading = "Only for `sim`")]
    #[arg(default_value_t = Settings::default().resident_blocks, value_parser = value_parser!(u32).range(1..))]
    resident_blocks: u32,

    /// The card's number
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Only for `launch`")]
    pub card: u32,
    /// Give up after this long
    #[arg(long, value_name = "SECONDS", help_heading = "Only for `launch`")]
    #[arg(default_value = "60", value_parser = seconds)]
    pub time_limit: Duration,
}

impl Options {
    pub fn settings(&self) -> Settings {
        Settings::default()
            .seed(self.seed)
            .checks(!self.no_checks)
            .allow_same_value_races(self.allow_same_value_races)
            .collectives_order_memory(self.collectives_order_memory)
            .step_limit(self.step_limit)
            .resident_blocks(self.resident_blocks)
    }

    pub fn launch(&self) -> Launch {
        let launch = Launch::blocks(self.grid).dynamic_shared(self.shared);
        let launch = if self.cooperative { launch.cooperative() } else { launch };
        let launch = self.block.map_or(launch, |shape| launch.block(shape));
        self.cluster.map_or(launch, |shape| launch.cluster(shape))
    }
}

fn shape(text: &str) -> Result<[u32; 3], String> {
    let expected = || format!("expected N, X,Y or X,Y,Z, each from 0 to {}", u32::MAX);
    let mut shape = [1; 3];
    for (axis, extent) in text.split(',').enumerate() {
        let extent = extent.trim().parse().ok();
        *shape.get_mut(axis).ok_or_else(expected)? = extent.ok_or_else(expected)?;
    }
    Ok(shape)
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let limit = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    limit.filter(|limit| !limit.is_zero()).ok_or("expected a number of seconds above 0")
}
