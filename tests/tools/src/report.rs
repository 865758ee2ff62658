//! The text that the user sees.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use crate::protocol::Status;

pub struct Report<'a> {
    out: &'a mut dyn Write,
    start: Instant,
    statuses: Vec<Status>,
    printed: String,
}

impl<'a> Report<'a> {
    pub fn new(out: &'a mut dyn Write) -> Self {
        Self { out, start: Instant::now(), statuses: Vec::new(), printed: String::new() }
    }

    pub fn start(&mut self, count: usize, device: &str, arch: &str) -> io::Result<()> {
        writeln!(self.out, "Running {count} checks, built for {arch}, on {device}")
    }

    /// Keeps what a kernel printed, to show it under its check.
    pub fn printed(&mut self, text: &str) {
        if !text.is_empty() {
            self.printed += &format!("printed: {text}\n");
        }
    }

    pub fn check(
        &mut self,
        name: &str,
        status: Status,
        details: &str,
        time: Duration,
    ) -> io::Result<()> {
        self.statuses.push(status);
        let word = match status {
            Status::Passed => "ok",
            Status::Failed => "FAILED",
            Status::Inconclusive => "inconclusive",
            Status::Skipped => return writeln!(self.out, "{:<12} {name}: {details}", "skipped"),
        };
        writeln!(self.out, "{word:<12} {name:<58} {:6.2} s", time.as_secs_f64())?;
        let printed = std::mem::take(&mut self.printed);
        printed
            .lines()
            .chain(details.lines())
            .try_for_each(|line| writeln!(self.out, "{:15}{line}", ""))
    }

    /// Prints the totals, and says whether no check failed.
    pub fn finish(self) -> io::Result<bool> {
        let [passed, failed, skipped, inconclusive] =
            [Status::Passed, Status::Failed, Status::Skipped, Status::Inconclusive]
                .map(|kind| self.statuses.iter().filter(|&&status| status == kind).count());
        writeln!(self.out, "\nFinished in {:.1} s", self.start.elapsed().as_secs_f64())?;
        write!(self.out, "{passed} passed, {failed} failed, {skipped} skipped")?;
        if inconclusive > 0 {
            write!(self.out, ", {inconclusive} inconclusive")?;
        }
        writeln!(self.out)?;
        Ok(failed == 0)
    }
}
