//! The findings of one launch, and whether it goes on after each.

use std::collections::{BTreeSet, HashSet};

use super::flow::Checked;
use crate::{Finding, FindingKind, Settings};

pub struct Log {
    settings: Settings,
    findings: Vec<Finding>,
    identities: HashSet<(FindingKind, BTreeSet<String>)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    GoOn,
    /// There are enough findings, but a data race that is yet to show may be the cause of this one.
    LastSuspicion,
}

impl Log {
    pub fn new(settings: &Settings) -> Self {
        Self { settings: settings.clone(), findings: Vec::new(), identities: HashSet::new() }
    }

    fn is_full_with(&self, more: usize) -> bool {
        self.findings.len() + more >= self.settings.max_findings.max(1) as usize
    }

    pub fn is_empty(&self) -> bool {
        self.findings.is_empty()
    }

    /// Takes a finding that the launch can survive, or gives it back if it is the last.
    pub fn add(&mut self, finding: Finding) -> Checked<Verdict> {
        if self.settings.allows(&finding) || !self.identities.insert(finding.identity()) {
            return Ok(Verdict::GoOn);
        }
        let finding = finding.with_allowance();
        if !self.is_full_with(1) {
            self.findings.push(finding);
            return Ok(Verdict::GoOn);
        }
        if !matches!(finding.kind, FindingKind::UndefinedValue | FindingKind::SameValueRace) {
            return Err(finding.into());
        }
        if !self.is_full_with(0) || self.findings.iter().all(|it| it.kind != finding.kind) {
            self.findings.push(finding);
        }
        Ok(Verdict::LastSuspicion)
    }

    /// Puts the likeliest cause first, and drops a `last` finding that only followed from the others.
    pub fn finish(self, last: Option<Finding>) -> Vec<Finding> {
        let was_cut_short = self.is_full_with(0);
        let Self { settings, mut findings, .. } = self;
        let second_line = |finding: &Finding| finding.sites.get(1).map(|site| site.ptx_line);
        let undefined =
            findings.iter().find(|it| it.kind == FindingKind::UndefinedValue).map(second_line);
        // A read that lost a race with the first write finds nothing there.
        let is_cause = |finding: &Finding| {
            finding.kind == FindingKind::DataRace
                && undefined.is_none_or(|origin| origin == second_line(finding))
        };
        findings.extend(last.filter(|last| {
            is_cause(last)
                || undefined.is_none() && !(last.kind == FindingKind::StepLimit && was_cut_short)
        }));
        findings.sort_by_key(|finding| !is_cause(finding));
        for finding in findings.iter_mut().filter(|_| settings.hunt) {
            let seed = settings.seed;
            finding.seed = Some(seed);
            finding.help.push(format!(
                "replay it with `--seed {seed} --hunt`, or with `.seed({seed}).hunt(true)`"
            ));
        }
        findings
    }
}
