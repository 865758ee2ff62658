//! The results, on the terminal and as TSV.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

use crate::clock::Timing;

/// What one run of a case must do.
#[derive(Clone, Copy, Debug)]
pub enum Work {
    /// The fewest bytes to read and write.
    Bytes(usize),
    /// Floating-point operations.
    Flops(f64),
    /// The host's own work, which has no rate.
    Host,
}

pub struct Row<'a> {
    pub case: &'a str,
    pub work: Work,
    pub ours: Timing,
    pub peer: &'a str,
    pub theirs: Timing,
}

pub struct Table {
    tsv: Option<File>,
    /// In GB/s, reads and writes together.
    copy_rate: f64,
    pub rows: usize,
}

impl Table {
    pub fn start(card: &str, copy_rate: f64, tsv: Option<&Path>) -> Result<Self> {
        let create = |path: &Path| {
            File::create(path).with_context(|| format!("cannot write {}", path.display()))
        };
        let mut table = Self { tsv: tsv.map(create).transpose()?, copy_rate, rows: 0 };
        println!("{card}, which copies at {copy_rate:.0} GB/s (reads and writes together)\n");
        table.line([
            "case",
            "ours_ms",
            "peer",
            "peer_ms",
            "speedup",
            "our_spread",
            "peer_spread",
            "rate",
            "of_copy",
        ])?;
        Ok(table)
    }

    fn line(
        &mut self,
        cells @ [case, ours, peer, theirs, speedup, a, b, rate, share]: [&str; 9],
    ) -> Result<()> {
        println!(
            "{case:<34}{ours:>9}  {peer:<11}{theirs:>9}{speedup:>9}{a:>12}{b:>12}{rate:>14}{share:>9}"
        );
        Ok(self.tsv.iter_mut().try_for_each(|file| writeln!(file, "{}", cells.join("\t")))?)
    }

    pub fn add(&mut self, Row { case, work, ours, peer, theirs }: Row<'_>) -> Result<()> {
        let percent = |share: f64| format!("{:.1}%", 100.0 * share);
        let (rate, share) = match work {
            Work::Bytes(bytes) => {
                let rate = bytes as f64 / ours.median / 1e6;
                (format!("{rate:.0} GB/s"), percent(rate / self.copy_rate))
            }
            Work::Host => ("-".to_owned(), "-".to_owned()),
            Work::Flops(flops) => {
                (format!("{:.0} TFLOP/s", flops / ours.median / 1e9), "-".to_owned())
            }
        };
        let [our_time, their_time] = [ours, theirs].map(|timing| format!("{:.4}", timing.median));
        let speedup = format!("{:.3}", theirs.median / ours.median);
        self.rows += 1;
        self.line([
            case,
            &our_time,
            peer,
            &their_time,
            &speedup,
            &percent(ours.spread),
            &percent(theirs.spread),
            &rate,
            &share,
        ])
    }
}
