//! What a run has found and counted, for the terminal and as JSON.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use ptxkit_host::Panic;
use ptxkit_host::sim::{Counts, Finding, FindingKind, Line, Simulator, Site, printable};
use serde_json::{Value, json};

use crate::checking::Checking;
use crate::names;
use crate::output::{self, Output};

/// Writes a line to the standard error, where no name in it can steer the terminal.
pub fn say(text: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(text));
}

#[derive(Default)]
struct Gathered {
    launches: u64,
    findings: Vec<Value>,
    identities: HashSet<(FindingKind, BTreeSet<String>)>,
    topics: HashSet<String>,
    /// By the kernel, the file and the line.
    profile: BTreeMap<(String, String, u32), Counts>,
    json: Option<Output>,
}

pub struct Report(Mutex<Gathered>);

impl Report {
    /// `others` are the files that the run writes besides.
    pub fn new(checking: &Checking, others: &[Output]) -> Result<Self> {
        let json = checking.json.as_ref().map(|path| Output::reserve(path, others)).transpose()?;
        Ok(Self(Mutex::new(Gathered { json, ..Gathered::default() })))
    }

    fn lock(&self) -> MutexGuard<'_, Gathered> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Shows each that is new.
    pub fn add<'a>(&self, findings: impl IntoIterator<Item = &'a Finding>) {
        let mut gathered = self.lock();
        for finding in findings {
            if gathered.identities.insert(finding.identity()) {
                say(&format!("{finding}\n"));
                gathered.findings.push(finding_as_json(finding));
            }
        }
    }

    /// Keeps it for the JSON.
    pub fn add_panic(&self, Panic { message, file, line, block, thread, .. }: &Panic) {
        let site = json!({ "label": "panics here", "file": file, "line": line, "block": block, "thread": thread });
        self.lock().findings.push(json!({ "kind": "panic", "message": message, "seed": null, "sites": [site], "help": [] }));
    }

    pub fn add_launch(&self, simulator: &mut Simulator) {
        let mut gathered = self.lock();
        gathered.launches += 1;
        for Line { kernel, file, line, counts, .. } in simulator.take_profile() {
            *gathered.profile.entry((names::plain(&kernel), file, line)).or_default() += counts;
        }
    }

    pub fn note_once(&self, topic: &str, text: String) {
        if self.lock().topics.insert(topic.to_owned()) {
            say(&format!("ptxkit: {text}"));
        }
    }

    pub fn note(&self, text: String) {
        self.note_once(&text.clone(), text);
    }

    /// Shows the counts and writes the JSON. Gives the numbers of launches and of findings.
    pub fn finish(&self) -> Result<(u64, usize)> {
        let Gathered { launches, findings, profile, json, .. } = std::mem::take(&mut *self.lock());
        if !profile.is_empty() {
            say(&profile_table(&profile));
        }
        if let Some(file) = json {
            let lines = profile.iter().map(|((kernel, file, line), counts)| {
                let mut row = json!({ "kernel": kernel, "file": file, "line": line });
                columns(counts).into_iter().for_each(|(name, count)| row[name] = count.into());
                row
            });
            let whole = json!({ "simulated": true, "launches": launches, "findings": findings, "profile": Vec::from_iter(lines) });
            output::write_all(vec![(file, format!("{whole:#}\n").into_bytes())])?;
        }
        Ok((launches, findings.len()))
    }
}

fn finding_as_json(finding: &Finding) -> Value {
    let site = |site: &Site| {
        let frames = site.frames.iter().map(|it| json!({ "file": it.file, "line": it.line, "column": it.column, "is_library": it.is_library }));
        json!({
            "label": site.label,
            "file": site.user_frame().map(|frame| &frame.file),
            "line": site.user_frame().map(|frame| frame.line),
            "block": site.thread.map(|thread| thread.block),
            "thread": site.thread.map(|thread| thread.index),
            "ptx_line": site.ptx_line,
            "ptx_text": site.ptx_text,
            "frames": Vec::from_iter(frames),
        })
    };
    let Finding { kind, message, sites, help, seed, .. } = finding;
    json!({ "kind": kind.name(), "message": message, "seed": seed, "sites": Vec::from_iter(sites.iter().map(site)), "help": help })
}

fn columns(counts: &Counts) -> [(&'static str, u64); 9] {
    [
        ("steps", counts.steps),
        ("thread_instructions", counts.thread_instructions),
        ("divergent_branches", counts.divergent_branches),
        ("shared_requests", counts.shared_requests),
        ("bank_conflicts", counts.bank_conflicts),
        ("global_requests", counts.global_requests),
        ("sectors_used", counts.sectors_used),
        ("sectors_fetched", counts.sectors_fetched),
        ("local_bytes", counts.local_bytes),
    ]
}

/// Each kernel's total, and its lines that touch memory or diverge.
fn profile_table(profile: &BTreeMap<(String, String, u32), Counts>) -> String {
    let row = |counts: &Counts, place: &str| {
        let Counts {
            shared_requests,
            bank_conflicts,
            sectors_used,
            sectors_fetched,
            local_bytes,
            divergent_branches,
            ..
        } = counts;
        let lanes = counts.thread_instructions as f64 / counts.steps.max(1) as f64;
        format!(
            "{shared_requests:>9} {bank_conflicts:>9} {sectors_used:>9} {sectors_fetched:>9} {local_bytes:>9} \
             {divergent_branches:>9} {lanes:>6.1}  {place}\n"
        )
    };
    let mut text = String::new();
    for lines in Vec::from_iter(profile).chunk_by(|one, next| one.0.0 == next.0.0) {
        text += &format!(
            "simulated profile of `{}`\n   shared      bank   sectors   sectors     local divergent active\n \
             requests conflicts      used   fetched     bytes  branches  lanes\n",
            lines[0].0.0
        );
        let mut total = Counts::default();
        for &((_, file, line), counts) in lines {
            total += *counts;
            if columns(counts)[2..].iter().any(|(_, count)| *count > 0) {
                text += &row(counts, &format!("{file}:{line}"));
            }
        }
        text += &row(&total, "all lines");
    }
    text
}
