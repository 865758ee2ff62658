//! One call of a function of the driver.

use ptxkit_host::sim::{Error, Finding, FindingKind};

use super::client::Client;
use super::process::{Handle, Process, Rules, Thread};
use super::protocol::ARGUMENTS;
use super::status::{self, Done, INVALID_CONTEXT, refuse};
use super::symbols::Symbol;

/// The names of some forms, with a space between them, and what they do.
pub type Functions = &'static [(&'static str, fn(&mut Call) -> Done)];

pub struct Call<'a> {
    pub rules: &'a Rules,
    pub process: &'a mut Process,
    pub client: &'a Client,
    pub symbol: &'static Symbol,
    pub thread: u64,
    pub words: [u64; ARGUMENTS],
}

impl Call<'_> {
    /// The upper half of an argument of 32 bits may hold anything.
    pub fn arguments<const N: usize>(&self) -> [u64; N] {
        std::array::from_fn(|index| self.words[index])
    }

    /// Stores the result that the first argument points to.
    pub fn answer(&self, value: impl bytemuck::NoUninit) -> Done {
        self.client.put(self.words[0], value)
    }

    pub fn thread(&mut self) -> &mut Thread {
        self.process.threads.entry(self.thread).or_default()
    }

    pub fn require_health(&self) -> Done {
        self.process.fault.map_or(Ok(()), |status| Err(status.into()))
    }

    /// The thread's current context.
    pub fn context(&mut self) -> Done<Handle> {
        let current = self.thread().contexts.last().copied();
        match current.filter(|context| self.process.contexts.0.contains_key(context)) {
            Some(context) => self.require_health().map(|()| context),
            None => refuse(INVALID_CONTEXT, "this thread has no current context"),
        }
    }

    /// Reports findings, which make later calls fail as a card's fault does.
    pub fn find(&mut self, findings: &[Finding], is_complete: bool) {
        let is_allowed = |it: &Finding| {
            self.rules.allow_traps && matches!(it.kind, FindingKind::Trap | FindingKind::Assertion)
        };
        self.rules.report.add(findings.iter().filter(|it| !is_allowed(it)));
        let is_survived =
            is_complete && findings.iter().all(|finding| finding.kind.is_survivable());
        if let Some(first) = findings.first().filter(|_| !(self.rules.keep_going && is_survived)) {
            self.process.fault.get_or_insert(status::of_finding(first.kind));
        }
    }

    /// The same for the findings of something that the simulator has done.
    pub fn survive<T>(&mut self, outcome: Result<T, Error>) -> Done {
        let Err(Error::Findings(findings)) = &outcome else { return Ok(outcome.map(drop)?) };
        self.find(
            findings,
            findings.len() < self.process.simulator.settings().max_findings as usize,
        );
        Ok(())
    }

    /// The address of a copy of the text in the program, which lasts.
    pub fn lend(&mut self, text: &str) -> Done<u64> {
        if let Some(&address) = self.process.texts.get(text) {
            return Ok(address);
        }
        let address = self.client.allocate(text.len() as u64 + 1)?;
        self.client.write_from(address, text.as_bytes())?;
        self.process.texts.insert(text.to_owned(), address);
        Ok(address)
    }
}
