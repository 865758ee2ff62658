//! The different results of one launch's seeds.

use std::collections::HashMap;
use std::fmt::Write;

use ptxkit_host::sim::{Outcome, Written};

const LISTED: usize = 32;

/// The first seed of each result, and how many gave it. Only the allocations that pass `counts` are compared.
fn distinct(outcomes: &[Outcome], counts: impl Fn(&Written) -> bool) -> Vec<(&Outcome, usize)> {
    let mut results = Vec::new();
    let mut places = HashMap::new();
    for outcome in outcomes {
        let key = Vec::from_iter(outcome.written.iter().filter(|it| counts(it)));
        let place = *places.entry(key).or_insert_with(|| {
            results.push((outcome, 0));
            results.len() - 1
        });
        results[place].1 += 1;
    }
    results
}

pub fn distinct_seeds(outcomes: &[Outcome]) -> Vec<u64> {
    distinct(outcomes, |_| true).iter().take(LISTED).map(|(outcome, _)| outcome.seed).collect()
}

/// `outputs` has the address, the size and the name of each buffer that is written to a file.
pub fn describe(outcomes: &[Outcome], outputs: &[(u64, usize, String)]) -> String {
    let results = distinct(outcomes, |written| outputs.iter().any(|it| it.0 == written.address));
    let mut text = format!("distinct outputs: {}, shown as words of 32 bits", results.len());
    for (Outcome { seed, written, .. }, count) in &results {
        let _ = write!(text, "\n  --seed {seed} --hunt ({count} of {} seeds)", outcomes.len());
        for (address, bytes, name) in outputs {
            let Some(Written { start, digest, .. }) =
                written.iter().find(|it| it.address == *address)
            else {
                let _ = write!(text, "  {name}: as it was");
                continue;
            };
            let word = |bytes: &[u8]| {
                bytes.iter().rev().fold(0_u32, |word, &byte| word << 8 | u32::from(byte))
            };
            let _ = write!(text, "  {name}: {:?}", Vec::from_iter(start.chunks(4).map(word)));
            if *bytes > start.len() {
                let _ = write!(text, " and more, with the hash {digest:016x}");
            }
        }
    }
    text
}
