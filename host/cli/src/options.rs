//! The command line of `sim` and `launch`. Both take all of it, so that one word turns one into the other.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{OsStringValueParser, TypedValueParser};
use ptxkit_host::Launch;

use crate::argument::{Argument, Buffer};
use crate::checking::Checking;

const ARGUMENTS: &str = "\
Give one --arg for each of the kernel's PTX parameters, in order:
  in:FILE            the address of a buffer filled from FILE
  out:BYTES:FILE     the address of a zeroed buffer, written to FILE afterwards
  uninit:BYTES:FILE  the same for a buffer that nothing has written
  inout:FILE         the address of a buffer filled from FILE, and written back to it
  ptr:NAME[+BYTES]   an address in the buffer that --buffer NAME=... makes
  TYPE:VALUE         u8 to u128, i8 to i128, f16, bf16, f32, f64 or bool, such as u32:7 or f32:0.5;
                     a value that starts with 0x or 0b gives the bits
  struct:A,B,...     values and pointers, laid out as in C, such as struct:ptr:a,u32:7
  bytes:HEX          any other parameter, lowest address first
A Rust slice is two parameters: its buffer, then u64:LENGTH in items. A file that ends in .npy is a NumPy
array, and a shape such as f32[4,8] can stand for BYTES.

Files are written only if the kernel succeeds. The status is 0 then, 1 for a finding or a failed
kernel, and 2 for bad input.";

#[derive(clap::Args)]
#[command(after_help = ARGUMENTS)]
pub struct Options {
    /// The module
    #[arg(value_name = "FILE.ptx")]
    pub file: PathBuf,
    /// The kernel's name in it; without one, the kernels are listed
    #[arg(requires = "grid")]
    pub kernel: Option<String>,
    /// Blocks in the grid: N, X,Y or X,Y,Z
    #[arg(long, value_name = "G", value_parser = shape)]
    grid: Option<[u32; 3]>,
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
    /// Make a buffer for ptr:NAME, as in a=inout:FILE
    #[arg(long = "buffer", value_name = "NAME=ARG", value_parser = OsStringValueParser::new().try_map(Argument::parse_buffer))]
    pub buffers: Vec<(String, Buffer)>,
    /// Set a variable of the module to a value, a pointer or a struct, or to the bytes of in:FILE
    #[arg(long = "set", value_name = "NAME=ARG", value_parser = OsStringValueParser::new().try_map(Argument::parse_named))]
    pub variables: Vec<(String, Argument)>,

    /// The card's number
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Only for `launch`")]
    pub card: u32,
    /// Give up after this long
    #[arg(long, value_name = "SECONDS", help_heading = "Only for `launch`")]
    #[arg(default_value = "60", value_parser = seconds)]
    pub time_limit: Duration,

    #[command(flatten, next_help_heading = "Only for `sim`")]
    pub checking: Checking,
}

impl Options {
    pub fn launch(&self) -> Launch {
        let launch = Launch::blocks(self.grid.unwrap_or([1; 3])).dynamic_shared(self.shared);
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
