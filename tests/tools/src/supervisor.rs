use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use crate::protocol::{Event, Job, Status};
use crate::record::Record;
use crate::report::Report;

/// Runs a job to its end, through as many workers as it takes.
#[derive(Debug)]
pub struct Supervisor {
    /// The worker's executable.
    pub worker: PathBuf,
    /// What to run.
    pub job: Job,
    /// How long a worker may stay silent. Its own limit for a kernel is shorter.
    pub patience: Duration,
    /// A file for the names of the kernels that were launched by checks that did not fail.
    pub record: Option<PathBuf>,
}

impl Supervisor {
    /// Writes the report to `out`, and says whether no check failed.
    pub fn run(mut self, out: &mut dyn Write) -> Result<bool> {
        let Some(seconds) = self.job.selection.soak else { return self.run_once(out) };
        let start = Instant::now();
        let mut rounds = 0;
        loop {
            rounds += 1;
            let passed = self.run_once(out)?;
            let elapsed = start.elapsed().as_secs();
            if !passed || elapsed >= seconds {
                let outcome = if passed { "none failed" } else { "the last one failed" };
                writeln!(out, "\nSoaked for {elapsed} s. Of {rounds} rounds, {outcome}.")?;
                return Ok(passed);
            }
            writeln!(out)?;
            (self.job.seed, self.job.done) = (self.job.seed.wrapping_add(1), 0);
        }
    }

    fn run_once(&mut self, out: &mut dyn Write) -> Result<bool> {
        let mut report = Report::new(out);
        let mut record = Record::default();
        loop {
            let mut worker = Worker::start(self)?;
            let checks = match worker.next(self.patience, &mut report) {
                Ok(Event::Ready { device, checks }) => {
                    let filter = self.job.selection.filter.as_deref().unwrap_or_default();
                    let advice = match self.job.selection.soak {
                        Some(_) => " in the group `load`, which is all that a soak runs",
                        None => "; try a group, such as `shuffle`",
                    };
                    ensure!(!checks.is_empty(), "no check's name contains {filter:?}{advice}");
                    record.source = format!("{device}, built for {}", self.job.arch);
                    if self.job.done == 0 {
                        report.start(checks.len(), &device, &self.job.arch)?;
                    }
                    checks
                }
                Ok(Event::Unable(why)) => bail!("{why}"),
                Ok(event) => bail!("the worker began with {event:?}"),
                Err(why) => bail!("the checks did not start: {why}"),
            };
            for name in checks.iter().skip(self.job.done) {
                let start = Instant::now();
                let (status, details, is_last) = match worker.next(self.patience, &mut report) {
                    Ok(Event::Ended { status, details, launched, is_last }) => {
                        record
                            .kernels
                            .extend(launched.into_iter().filter(|_| status != Status::Failed));
                        (status, details, is_last)
                    }
                    Ok(event) => bail!("the worker sent {event:?} during {name}"),
                    Err(why) => (Status::Failed, why, true),
                };
                report.check(name, status, &details, start.elapsed())?;
                self.job.done += 1;
                if is_last {
                    break;
                }
            }
            if self.job.done >= checks.len() {
                let passed = report.finish()?;
                self.record.iter().try_for_each(|file| record.write(file))?;
                return Ok(passed);
            }
        }
    }
}

struct Worker {
    child: Child,
    lines: Receiver<String>,
}

impl Worker {
    fn start(supervisor: &Supervisor) -> Result<Self> {
        let mut child = Command::new(&supervisor.worker)
            .args(supervisor.job.arguments())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot start {}", supervisor.worker.display()))?;
        let output = BufReader::new(child.stdout.take().context("the worker has no output")?);
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            let mut lines = output.split(b'\n').map_while(Result::ok);
            lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()))
        });
        Ok(Self { child, lines })
    }

    /// The next event, or what became of the worker.
    fn next(&mut self, patience: Duration, report: &mut Report<'_>) -> Result<Event, String> {
        let deadline = Instant::now() + patience;
        loop {
            match self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(line) => {
                    let (text, event) = Event::split(&line);
                    report.printed(text);
                    if let Some(event) = event {
                        return Ok(event);
                    }
                }
                Err(RecvTimeoutError::Timeout) => {
                    return Err(format!(
                        "no result within the time limit of {patience:?}, so its process was ended"
                    ));
                }
                Err(RecvTimeoutError::Disconnected) => {
                    let status =
                        self.child.wait().map_or_else(|error| error.to_string(), |s| s.to_string());
                    return Err(format!("its process ended early, with {status}"));
                }
            }
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
