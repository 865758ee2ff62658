//! The rules of the memory model. In most tests one thread writes word 1, and another reads it.

use ptxkit_sim::{FindingKind, Settings};

use crate::snippet::{Snippet, snippet};

const WRITE: &str = "st.global.u32 [%g+4], 7;";
const READ: &str = "ld.global.u32 %y, [%g+4];";

/// Thread or block `n` runs `roles[n]`, and then exits.
fn roles(selector: &str, roles: &[&str]) -> String {
    let arm = |(index, role)| {
        format!(
            "setp.ne.u32 %q, {selector}, {index}; @%q bra NOT_{index}; {{ {role} }} ret; NOT_{index}:\n"
        )
    };
    roles.iter().enumerate().map(arm).collect()
}

fn blocks(parts: &[&str]) -> Snippet {
    snippet(parts.len() as u32, 1, roles("%b", parts))
}

fn lanes(parts: &[&str]) -> Snippet {
    snippet(1, parts.len() as u32, roles("%t", parts))
}

fn warps(parts: &[&str]) -> Snippet {
    snippet(1, 32 * parts.len() as u32, "shr.u32 %z, %t, 5;".to_owned() + &roles("%z", parts))
}

/// Repeats an instruction that reads word 0 into `%x`, until that holds `value`.
fn wait(read: &str, value: u32) -> String {
    format!("{{ AGAIN: {read}; setp.ne.u32 %p, %x, {value}; @%p bra AGAIN; }}")
}

fn by_lane_0(instruction: &str) -> String {
    format!("mov.u32 %x, %laneid; setp.eq.u32 %p, %x, 0; @%p {instruction}")
}

#[test]
fn lanes_do_not_run_in_lockstep() {
    let exchanges = [
        ("", false),
        ("shfl.sync.idx.b32 %x, %t, 0, 31, 3;", false),
        ("vote.sync.ballot.b32 %x, %q, 3;", false),
        ("match.any.sync.b32 %x, %t, 3;", false),
        ("redux.sync.add.u32 %x, %t, 3;", false),
        ("elect.sync _|%p, 3;", false),
        ("fence.sc.sys;", false),
        ("bar.warp.sync 3;", true),
        ("barrier.sync 0;", true),
    ];
    for (between, orders) in exchanges {
        lanes(&[&format!("{WRITE} {between}"), &format!("{between} {READ}")]).is_ordered(orders);
    }
}

#[test]
fn a_warp_barrier_orders_only_its_members_but_is_transitive() {
    let writer = format!("{WRITE} bar.warp.sync 3;");
    let reader = format!("bar.warp.sync 6; {READ}");
    lanes(&[&writer, "bar.warp.sync 3; bar.warp.sync 6;", &reader]).is_ordered(true);
    lanes(&[&writer, "bar.warp.sync 6; bar.warp.sync 3;", &reader]).is_ordered(false);
}

#[test]
fn arrive_only_releases() {
    let (write, read) = (by_lane_0(WRITE), by_lane_0(READ));
    let arrive = "barrier.arrive 1, 64;";
    let sync = "barrier.sync 1, 64;";
    warps(&[&format!("{write} {arrive}"), &format!("{sync} {read}")]).is_ordered(true);
    warps(&[&format!("{arrive} {write}"), &format!("{sync} {read}")]).is_ordered(false);
    warps(&[&format!("{write} {sync}"), &format!("{arrive} {read}")]).is_ordered(false);
    warps(&[&format!("{write} {sync}"), sync, &read]).is_ordered(false);
}

#[test]
fn a_counted_barrier_does_not_order_a_warp_that_has_exited() {
    let (write, read) = (by_lane_0(WRITE), by_lane_0(READ));
    warps(&[&write, &format!("barrier.sync 1, 32; {read}")]).is_ordered(false);
    warps(&[&write, &format!("barrier.sync 1; {read}")]).is_ordered(true);
}

#[test]
fn release_and_acquire_need_each_other_and_scopes_that_cover_both() {
    let scopes = ["cta", "cluster", "gpu", "sys"];
    let orders = [("release", "acquire"), ("relaxed", "acquire"), ("release", "relaxed")];
    for (ours, theirs) in (0..16).map(|pair| (pair / 4, pair % 4)) {
        for (store, load) in orders {
            let writer = format!("{WRITE} st.{store}.{}.u32 [%g], 1;", scopes[ours]);
            let reader = wait(&format!("ld.{load}.{}.u32 %x, [%g]", scopes[theirs]), 1) + READ;
            let parts = [writer.as_str(), &reader];
            let distances = [lanes(&parts), blocks(&parts).cluster(2), blocks(&parts)];
            for (distance, pair) in distances.iter().enumerate() {
                pair.is_ordered((store, load) == orders[0] && ours.min(theirs) >= distance);
            }
        }
    }
}

#[test]
fn a_release_covers_nothing_after_it() {
    let reader = wait("ld.acquire.gpu.u32 %x, [%g]", 1) + READ;
    blocks(&[&format!("st.release.gpu.u32 [%g], 1; {WRITE}"), &reader]).is_ordered(false);
    let late = format!("fence.acq_rel.gpu; {WRITE} st.relaxed.gpu.u32 [%g], 1;");
    blocks(&[&late, &reader]).is_ordered(false);
}

#[test]
fn fences_order_through_a_strong_access() {
    let cases = [
        ("fence.acq_rel.gpu;", "fence.acq_rel.gpu;", true),
        ("fence.sc.sys;", "membar.gl;", true),
        ("fence.release.gpu;", "fence.acquire.gpu;", true),
        ("fence.acquire.gpu;", "fence.acq_rel.gpu;", false),
        ("fence.acq_rel.gpu;", "fence.release.gpu;", false),
        ("membar.cta;", "fence.acq_rel.gpu;", false),
        ("fence.acq_rel.gpu;", "fence.sc.cluster;", false),
        ("", "fence.sc.gpu;", false),
        ("fence.sc.gpu;", "", false),
    ];
    for (before, after, orders) in cases {
        for strong in ["relaxed.gpu", "volatile"] {
            let writer = format!("{WRITE} {before} st.{strong}.u32 [%g], 1;");
            let reader = wait(&format!("ld.{strong}.u32 %x, [%g]"), 1) + after + READ;
            blocks(&[&writer, &reader]).is_ordered(orders);
        }
    }
    let weak_flag = format!("{WRITE} fence.sc.gpu; st.u32 [%g], 1;");
    blocks(&[&weak_flag, &wait("ld.acquire.gpu.u32 %x, [%g]", 1)]).is_ordered(false);
}

#[test]
fn updates_continue_a_release_sequence_and_stores_end_it() {
    let writer = format!("{WRITE} st.release.gpu.u32 [%g], 1;");
    // Only the read that sees 2 acquires.
    let reader = wait("ld.relaxed.gpu.u32 %x, [%g]", 2) + "ld.acquire.gpu.u32 %x, [%g];" + READ;
    let middles = [
        ("atom.relaxed.gpu.add.u32 %x, [%g], 1;", true),
        ("red.relaxed.gpu.add.u32 [%g], 1;", true),
        ("st.relaxed.gpu.u32 [%g], 2;", false),
    ];
    for (middle, orders) in middles {
        let middle = wait("ld.relaxed.gpu.u32 %x, [%g]", 1) + middle;
        blocks(&[&writer, &middle, &reader]).is_ordered(orders);
    }
}

#[test]
fn red_never_acquires() {
    let writer = format!("{WRITE} red.release.gpu.add.u32 [%g], 1; st.relaxed.gpu.u32 [%g+8], 1;");
    for (update, orders) in [("atom.add.u32 %x, [%g], 1;", true), ("red.add.u32 [%g], 1;", false)] {
        let reader = wait("ld.relaxed.gpu.u32 %x, [%g+8]", 1) + update + "fence.sc.gpu;" + READ;
        blocks(&[&writer, &reader]).is_ordered(orders);
    }
}

#[test]
fn a_read_observes_a_write_through_updates_but_not_through_a_later_store() {
    let signal = |word: u32| format!("st.relaxed.gpu.u32 [%g+{word}], 1;");
    let after = |word: u32| wait(&format!("ld.relaxed.gpu.u32 %x, [%g+{word}]"), 1);
    let first = format!("st.relaxed.gpu.u32 [%g], 1; {}", signal(4));
    let last = after(8) + &wait("ld.relaxed.gpu.u32 %x, [%g]", 2) + "st.u32 [%g], 3;";
    for (second, orders) in [("red.add.u32 [%g], 1;", true), ("st.relaxed.gpu.u32 [%g], 2;", false)]
    {
        blocks(&[&first, &(after(4) + second + &signal(8)), &last]).is_ordered(orders);
    }
}

#[test]
fn a_read_of_each_store_is_remembered_through_a_long_poll() {
    let read = "ld.relaxed.gpu.u32 %x, [%g]";
    let poll = |value| wait(read, value) + &format!("{read}; fence.sc.cta;").repeat(200);
    let second = wait("ld.relaxed.gpu.u32 %x, [%g+4]", 1) + "st.relaxed.gpu.u32 [%g], 2;";
    let last = poll(1) + "st.relaxed.gpu.u32 [%g+4], 1;" + &poll(2) + "st.u32 [%g], 3;";
    blocks(&["st.relaxed.gpu.u32 [%g], 1;", &second, &last]).gives(&[3]);
}

#[test]
fn a_barrier_extends_a_release_to_the_whole_block() {
    for (barrier, orders) in [("bar.sync 0;", true), ("", false)] {
        let is_thread = |thread| format!("setp.eq.u32 %p, %t, {thread}; @%p");
        let (first, last) = (is_thread(0), is_thread(63));
        let writer = format!("{last} {WRITE} {barrier} {first} st.release.gpu.u32 [%g], 1;");
        let reader = wait("ld.acquire.gpu.u32 %x, [%g]", 1) + READ;
        snippet(2, 64, roles("%b", &[&writer, &reader])).is_ordered(orders);
    }
}

#[test]
fn a_cluster_barrier_orders_unless_it_is_relaxed() {
    let arrivals = [
        ("barrier.cluster.arrive;", true),
        ("barrier.cluster.arrive.relaxed;", false),
        ("fence.acq_rel.cluster; barrier.cluster.arrive.relaxed;", true),
        ("fence.acq_rel.cta; barrier.cluster.arrive.relaxed;", false),
    ];
    for (arrive, orders) in arrivals {
        let barrier = format!("{arrive} barrier.cluster.wait;");
        let parts = [format!("{WRITE} {barrier}"), format!("{barrier} {READ}")];
        blocks(&[&parts[0], &parts[1]]).cluster(2).is_ordered(orders);
    }
}

#[test]
fn only_like_strong_accesses_may_be_unordered() {
    let pairs = [
        ("red.add.u32 [%g], 1;", "atom.exch.b32 %x, [%g], 5;", true),
        ("st.volatile.u32 [%g], 1;", "ld.relaxed.gpu.u32 %x, [%g];", true),
        ("red.add.u32 [%g], 1;", "ld.u32 %x, [%g];", false),
        ("red.add.u32 [%g], 1;", "red.cta.add.u32 [%g], 1;", false),
        ("red.add.u32 [%g], 1;", "red.add.u64 [%g], 1;", false),
        ("ld.u32 %x, [%g];", "ld.u8 %x, [%g+1];", true),
        ("st.u8 [%g], 1;", "st.u8 [%g+1], 2;", true),
        ("st.u16 [%g], 1;", "ld.u8 %x, [%g+1];", false),
        ("st.v2.u32 [%g], {1, 2};", "ld.u32 %x, [%g+4];", false),
        ("discard.global.L2 [%g], 128;", "st.u32 [%g+124], 1;", false),
    ];
    for (first, second, is_allowed) in pairs {
        blocks(&[first, second]).is_ordered(is_allowed);
    }
}

#[test]
fn every_lane_of_a_broadcast_read_is_remembered() {
    for absent in [1, 2, 31] {
        let mask = !(1_u32 << absent);
        let body = format!(
            "{READ} setp.eq.u32 %p, %t, {absent}; @%p ret;
             bar.warp.sync {mask}; setp.eq.u32 %p, %t, 0; @%p {WRITE}"
        );
        let finding = snippet(1, 32, body).finds(FindingKind::DataRace);
        assert_eq!(finding.sites[1].thread.unwrap().index[0], absent);
    }
}

#[test]
fn writes_of_one_value_are_a_kind_that_can_be_allowed() {
    let allow = || Settings::default().allow_same_value_races(true);
    snippet(2, 64, WRITE).finds(FindingKind::SameValueRace);
    snippet(2, 64, WRITE).settings(allow()).gives(&[0, 7]);
    snippet(2, 64, "st.u32 [%g], %b;").finds(FindingKind::DataRace);
    snippet(2, 64, "st.u32 [%g], %b;").settings(allow()).finds(FindingKind::DataRace);
    snippet(2, 64, "st.u32 [%g], %b;").settings(Settings::default().checks(false)).passes();
}
