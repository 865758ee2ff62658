//! The options of the simulator, which `sim` and `run` share.

use std::path::PathBuf;

use clap::value_parser;
use ptxkit_host::sim::{Allowance, Settings};

#[derive(clap::Args)]
pub struct Checking {
    /// Pick another schedule
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Make the schedule hunt: switch threads at atomics and fences, split warps, and return stale values
    #[arg(long)]
    hunt: bool,
    /// Run this many hunting schedules, from --seed on, on all cores
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1 << 20))]
    seeds: Option<u32>,
    /// Stop a launch at this many findings
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = value_parser!(u32).range(1..))]
    max_findings: u32,
    /// Let a kind of finding pass, everywhere or at one line
    #[arg(long, value_name = "KIND[@FILE:LINE]")]
    allow: Vec<Allowance>,
    /// Let unordered writes of one value pass
    #[arg(long)]
    allow_same_value_races: bool,
    /// Let undefined bytes in an output pass, such as a struct's padding
    #[arg(long)]
    pub allow_undefined_output: bool,
    /// Let `volatile` accesses race as ordinary ones do
    #[arg(long)]
    volatile_is_ordinary: bool,
    /// Let shuffles and votes order memory, which cooperative groups' wide tiles rely on
    #[arg(long)]
    collectives_order_memory: bool,
    /// Do not look for races and undefined values, which is faster
    #[arg(long)]
    no_checks: bool,
    /// Count bank conflicts, wasted sectors, local memory and divergence, for each source line
    #[arg(long)]
    pub profile: bool,
    /// Also write the findings and the counts to this file
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Give up after this many instructions of warps
    #[arg(long, value_name = "N")]
    #[arg(default_value_t = Settings::default().step_limit, value_parser = value_parser!(u64).range(1..))]
    step_limit: u64,
    /// The most blocks that run at once [default: 132, and under `run` what the card holds]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub resident_blocks: Option<u32>,
}

impl Checking {
    pub fn settings(&self) -> Settings {
        let default = self.allow.iter().cloned().fold(Settings::default(), Settings::allow);
        let resident_blocks = self.resident_blocks.unwrap_or(default.resident_blocks);
        default
            .seed(self.seed)
            .hunt(self.hunt)
            .seeds(self.seeds.unwrap_or(0))
            .max_findings(self.max_findings)
            .checks(!self.no_checks)
            .allow_same_value_races(self.allow_same_value_races)
            .volatile_is_ordinary(self.volatile_is_ordinary)
            .collectives_order_memory(self.collectives_order_memory)
            .profile(self.profile)
            .step_limit(self.step_limit)
            .resident_blocks(resident_blocks)
    }

    /// What "no finding" is worth.
    pub fn describe(&self) -> String {
        let first = self.seed;
        let schedules = match self.seeds {
            Some(seeds @ 2..) => {
                format!("the hunting seeds {first} to {}", first.wrapping_add(u64::from(seeds) - 1))
            }
            None if !self.hunt => format!("seed {first}"),
            _ => format!("the hunting seed {first}"),
        };
        format!(
            "with {schedules}{}",
            if self.no_checks { "; races were not looked for" } else { "" }
        )
    }
}
