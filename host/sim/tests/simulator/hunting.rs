//! Litmus tests: what the PTX model allows appears on the schedules that hunt, and what it forbids never does.

use std::collections::BTreeSet;

use ptxkit_sim::FindingKind::*;
use ptxkit_sim::{Error, Settings, Simulator};

use crate::snippet::{Snippet, snippet};

/// Each program runs in a block of its own. `X`, `Y` and `Z` are words, and `%x` and `%y` are its results.
fn litmus(programs: &[&str]) -> Snippet {
    let one = |(block, program): (usize, &&str)| {
        let code =
            program.replace('X', "[%g + 64]").replace('Y', "[%g + 68]").replace('Z', "[%g + 72]");
        let code = code.replace("st ", "st.relaxed.gpu.u32 ").replace("ld ", "ld.relaxed.gpu.u32 ");
        format!("setp.ne.u32 %p, %b, {block}; @%p bra past{block}; {code} past{block}:")
    };
    let code = String::from_iter(programs.iter().enumerate().map(one));
    let body = format!(
        "mov.u32 %x, 0; mov.u32 %y, 0; {code} mad.lo.u32 %x, %x, 10, %y; mad.wide.u32 %a, %b, 4, %g; st.u32 [%a], %x;"
    );
    snippet(programs.len() as u32, 1, body)
}

/// The results of 400 schedules, with two digits for each program.
fn outcomes(programs: &[&str]) -> BTreeSet<Vec<u32>> {
    let (test, mut simulator) = (litmus(programs), Simulator::new(Settings::default().seeds(400)));
    test.run_on(&mut simulator, &test.ptx()).unwrap();
    let words = |bytes: &[u8]| {
        bytes.as_chunks().0.iter().take(programs.len()).copied().map(u32::from_le_bytes).collect()
    };
    simulator.outcomes().iter().map(|it| words(&it.written[0].start)).collect()
}

#[track_caller]
fn assert_allowed(programs: &[&str], outcome: &[u32], is_allowed: bool) {
    let all = outcomes(programs);
    assert!(all.len() > 1 && all.contains(outcome) == is_allowed, "{programs:?} give {all:?}");
}

#[test]
fn a_message_is_stale_unless_both_sides_order_it_in_a_wide_scope() {
    let fences = ["", "fence.acq_rel.cta;", "fence.sc.cta;", "fence.acq_rel.gpu;", "fence.sc.sys;"];
    for (writer, reader) in fences.iter().flat_map(|writer| fences.map(|reader| (writer, reader))) {
        let is_ordered =
            [writer, reader].iter().all(|fence| fence.contains("gpu") || fence.contains("sys"));
        assert_allowed(
            &[&format!("st X, 1; {writer} st Y, 1;"), &format!("ld %x, Y; {reader} ld %y, X;")],
            &[0, 10],
            !is_ordered,
        );
    }
}

#[test]
fn only_sc_fences_of_a_wide_scope_forbid_store_buffering() {
    for (first, second, is_allowed) in [
        ("acq_rel.gpu", "acq_rel.gpu", true),
        ("sc.gpu", "acq_rel.gpu", true),
        ("sc.gpu", "sc.cta", true),
        ("sc.gpu", "sc.sys", false),
    ] {
        assert_allowed(
            &[
                &format!("st X, 1; fence.{first}; ld %y, Y;"),
                &format!("st Y, 1; fence.{second}; ld %y, X;"),
            ],
            &[0, 0],
            is_allowed,
        );
    }
}

#[test]
fn two_readers_disagree_about_two_writes_unless_they_fence() {
    for (fence, is_allowed) in [("acq_rel", true), ("sc", false)] {
        let readers = [("X", "Y"), ("Y", "X")]
            .map(|(a, b)| format!("ld %x, {a}; fence.{fence}.gpu; ld %y, {b};"));
        assert_allowed(
            &["st X, 1;", "st Y, 1;", &readers[0], &readers[1]],
            &[0, 0, 10, 10],
            is_allowed,
        );
    }
}

#[test]
fn order_is_passed_on_through_a_third_thread() {
    for (fence, is_allowed) in [("", true), ("fence.acq_rel.gpu;", false)] {
        let relay = format!("ld %x, X; {fence} st Y, 1;");
        assert_allowed(
            &["st X, 1;", &relay, "ld.acquire.gpu.u32 %x, Y; ld %y, X;"],
            &[0, 10, 10],
            is_allowed,
        );
    }
}

#[test]
fn the_values_of_one_word_never_go_back() {
    let expected = [0, 1, 2, 11, 12, 22].map(|read| vec![0, read]);
    assert_eq!(outcomes(&["st X, 1; st X, 2;", "ld %x, X; ld %y, X;"]), expected.into());
    assert_allowed(&["st X, 1; ld %y, X;", "st X, 2; ld %y, X;"], &[2, 1], false);
}

#[test]
fn no_update_is_lost_but_two_steps_can_be_parted() {
    let update = "atom.relaxed.gpu.add.u32 %y, X, 1;";
    assert_eq!(outcomes(&[update, update]), [vec![0, 1], vec![1, 0]].into());
    let steps = "atom.add.u32 %y, X, 0; add.u32 %z, %y, 1; atom.exch.b32 %z, X, %z;";
    assert_allowed(&[steps, steps], &[0, 0], true);
}

#[test]
fn a_seed_that_does_not_hunt_reads_the_latest_value() {
    let test = litmus(&["st X, 1; ld %y, Y;", "st Y, 1; ld %y, X;"]);
    assert!((0..100).all(|seed| test.run(seed).unwrap()[..2] != [0, 0]));
}

#[test]
fn a_finding_names_a_seed_that_replays_it() {
    let test =
        litmus(&["st X, 1; st Y, 1;", "ld %x, Y; ld %y, X; setp.gt.u32 %q, %x, %y; @%q trap;"]);
    let test = test.settings(Settings::default().seeds(64));
    let Err(Error::Findings(findings)) = test.run(0) else { panic!("there is no finding") };
    let (seed, text) = (findings[0].seed.unwrap(), findings[0].to_string());
    assert!(findings[0].kind == Trap && text.contains(&format!("--seed {seed} --hunt")), "{text}");
    assert!(test.settings(Settings::default().hunt(true)).run(seed).is_err());
}

#[test]
fn a_wait_for_a_flag_ends_and_one_for_nothing_is_a_deadlock() {
    let wait =
        "again: add.u32 %z, %z, 1; ld %x, X; setp.eq.u32 %q, %x, 0; @%q bra again; st Z, %z;";
    litmus(&[wait, "st X, 1;"]).settings(Settings::default().hunt(true)).gives(&[10]);
    for hunts in [false, true] {
        litmus(&[wait])
            .settings(Settings::default().hunt(hunts).step_limit(100_000))
            .finds(Deadlock);
    }
}
