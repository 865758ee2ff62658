//! The rules of mbarriers and asynchronous copies, each on both sides of its line.

use ptxkit_sim::FindingKind::{self, *};

use crate::snippet::{Snippet, snippet};

const LOAD: &str = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes";
const STORE: &str = "cp.async.bulk.global.shared::cta.bulk_group [%g], [tile], 16;";
const FINISH: &str = "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;";
const CLUSTER_SYNC: &str = "barrier.cluster.arrive; barrier.cluster.wait;";

/// `full` and `empty` each expect one arrival, and `%q` holds in each block's first thread.
fn with_barriers(blocks: u32, threads: u32, body: &str) -> Snippet {
    let body = format!(
        "setp.eq.u32 %q, %t, 0;
         @%q mbarrier.init.shared.b64 [full], 1; @%q mbarrier.init.shared.b64 [empty], 1;
         {CLUSTER_SYNC} {body}"
    );
    snippet(blocks, threads, body).with(".shared .b64 full; .shared .b64 empty;").cluster(blocks)
}

fn wait(order: &str, barrier: &str, parity: u32) -> String {
    format!(
        "{{ again: mbarrier.try_wait.parity{order}.shared.b64 %p, [{barrier}], {parity}; @!%p bra again; }}"
    )
}

/// Loads 16 bytes into `tile`, where `full` expects `bytes`.
fn load(bytes: u32) -> String {
    format!(
        "mbarrier.arrive.expect_tx.shared.b64 _, [full], {bytes}; {LOAD} [tile], [%g], 16, [full];"
    )
}

#[track_caller]
fn judge(snippet: Snippet, fault: Option<FindingKind>) {
    match fault {
        Some(kind) => drop(snippet.finds(kind)),
        None => snippet.passes(),
    }
}

#[test]
fn only_an_acquiring_wait_ends_a_load() {
    let plain = wait("", "full", 0);
    let relaxed = wait(".relaxed.cta", "full", 0);
    for (between, fault) in [
        (plain.clone(), None),
        (format!("{relaxed} fence.acquire.cta;"), None),
        (format!("fence.acquire.cta; {relaxed}"), Some(InFlight)),
        ("fence.sc.sys;".to_owned(), Some(InFlight)),
    ] {
        for touch in
            ["ld.shared.u32 %x, [tile+12];", "st.shared.u8 [tile], 1;", "st.global.u32 [%g], 1;"]
        {
            judge(with_barriers(1, 1, &format!("{} {between} {touch} {plain}", load(16))), fault);
        }
    }
    let beside = "st.shared.u32 [tile+16], 1; ld.global.u32 %x, [%g];";
    with_barriers(1, 1, &format!("{} {beside} {plain}", load(16))).passes();
}

#[test]
fn wrong_bytes_are_named() {
    for (bytes, words) in [(8, "expects 8 bytes, but its copies bring 16"), (32, "expects 32")] {
        let body = format!("{} {}", load(bytes), wait("", "full", 0));
        let message = with_barriers(1, 1, &body).finds(TransactionCount).message;
        assert!(message.contains(words), "{message}");
    }
    let lonely = with_barriers(1, 1, &wait("", "full", 0)).finds(Deadlock).to_string();
    assert!(lonely.contains("lacks 1 of 1 arrivals"), "{lonely}");
}

#[test]
fn a_copy_publishes_nothing_else_of_its_thread() {
    for (first, second, fault) in [
        ("st.shared.u32 [tile+32], 1;", "", None),
        ("", "st.shared.u32 [tile+32], 1;", Some(DataRace)),
    ] {
        let body = format!(
            "@!%q bra consume; {first} mbarrier.arrive.expect_tx.shared.b64 _, [full], 16; {second}
             {LOAD} [tile], [%g], 16, [full]; consume: {} ld.shared.u32 %x, [tile+32];",
            wait("", "full", 0)
        );
        judge(with_barriers(1, 2, &body), fault);
    }
}

#[test]
fn a_read_wait_frees_only_the_source() {
    for (kind, touch, fault) in [
        (".read", "st.shared.u32 [tile], 2;", None),
        (".read", "ld.global.u32 %x, [%g];", Some(InFlight)),
        ("", "ld.global.u32 %x, [%g];", None),
    ] {
        let body = format!(
            "st.shared.v4.u32 [tile], {{1, 1, 1, 1}}; fence.proxy.async; {STORE}
             cp.async.bulk.commit_group; cp.async.bulk.wait_group{kind} 0; {touch}"
        );
        judge(snippet(1, 1, body), fault);
    }
}

#[test]
fn a_block_outlives_its_copies() {
    let written = "st.shared.v4.u32 [tile], {1, 2, 3, 4}; fence.proxy.async;";
    snippet(1, 1, format!("{written} {STORE} {FINISH}")).gives(&[1, 2, 3, 4, 0]);
    snippet(1, 1, format!("{written} {STORE} cp.async.bulk.wait_group.read 0;")).finds(InFlight);
    with_barriers(1, 1, &load(16)).finds(InFlight);
}

#[test]
fn a_proxy_fence_lies_between_the_write_and_the_copy() {
    let write = "@!%q st.shared.v4.u32 [tile], {1, 1, 1, 1};";
    let fence = "fence.proxy.async";
    for (steps, fault) in [
        (format!("{write} @!%q {fence}; bar.sync 0;"), None),
        (format!("{write} bar.sync 0; @%q {fence}.shared::cta;"), None),
        (format!("{write} bar.sync 0; @!%q {fence};"), Some(ProxyFence)),
        (format!("{fence}; {write} bar.sync 0;"), Some(ProxyFence)),
        (format!("{write} {fence}.global; bar.sync 0;"), Some(ProxyFence)),
        (
            format!("{write} bar.sync 0; @%q ld.shared.u32 %x, [tile]; bar.sync 0;"),
            Some(ProxyFence),
        ),
    ] {
        judge(with_barriers(1, 2, &format!("{steps} @%q {STORE} {FINISH}")), fault);
    }
}

#[test]
fn a_proxy_fence_lies_between_any_access_and_a_copy_over_it() {
    let fence = "fence.proxy.async.shared::cta;";
    let arrive = "mbarrier.arrive.shared.b64 _, [empty];";
    let small_copy = "cp.async.ca.shared.global [tile], [%g+64], 4; cp.async.wait_all;";
    for touch in [
        "ld.shared.u32 %z, [tile+12];",
        "ld.volatile.shared.u8 %z, [tile+1];",
        "st.shared.u32 [tile], 1;",
        "red.shared.add.u32 [tile+4], 1;",
        small_copy,
    ] {
        for (consumer, producer, fault) in [
            (format!("{touch} {fence} {arrive}"), "", None),
            (format!("{touch} {arrive}"), fence, None),
            (format!("{touch} {arrive}"), "", Some(ProxyFence)),
            (format!("{fence} {touch} {arrive}"), "", Some(ProxyFence)),
            (format!("{touch} {arrive} {fence}"), "", Some(ProxyFence)),
            (format!("ld.shared.u32 %z, [tile+16]; {arrive}"), "", None),
        ] {
            let (emptied, filled) = (wait("", "empty", 0), wait("", "full", 0));
            let body = format!(
                "@%q bra produce; {consumer} ret; produce: {emptied} {producer} {} {filled}",
                load(16)
            );
            judge(with_barriers(1, 2, &body), fault);
        }
    }
}

#[test]
fn every_reader_needs_the_fence() {
    for (fencers, fault) in [(64, None), (63, Some(ProxyFence))] {
        let body = format!(
            "ld.shared.u32 %z, [tile]; setp.lt.u32 %p, %t, {fencers}; @%p fence.proxy.async; bar.sync 0;
             @!%q ret; {} {}",
            load(16),
            wait("", "full", 0)
        );
        judge(with_barriers(1, 64, &body), fault);
    }
}

/// Block 1 reads its tile and tells block 0, whose arrival has only the block's scope.
#[test]
fn a_refill_needs_the_readers_arrival_but_no_wider_scope() {
    let refill = format!(
        "mapa.shared::cluster.u32 %x, tile, 1; mapa.shared::cluster.u32 %y, full, 1; {LOAD} [%x], [%g], 16, [%y];"
    );
    let overwrite = "mapa.shared::cluster.u32 %x, tile, 1; st.shared::cluster.u32 [%x], 1;
                     mapa.shared::cluster.u32 %y, full, 1; mbarrier.complete_tx.shared::cluster.b64 [%y], 16;";
    for (action, fault) in [(&*refill, None), (overwrite, Some(DataRace))] {
        let body = format!(
            "setp.eq.u32 %q, %b, 0; @%q bra produce;
             mbarrier.arrive.expect_tx.shared.b64 _, [full], 16; ld.shared.u32 %z, [tile];
             fence.proxy.async; mapa.shared::cluster.u32 %y, empty, 0; mbarrier.arrive.shared::cluster.b64 _, [%y];
             {} bra end;
             produce: {} {action} end: {CLUSTER_SYNC}",
            wait("", "full", 0),
            wait("", "empty", 0)
        );
        judge(with_barriers(2, 1, &body), fault);
    }
}

#[test]
fn a_refill_races_with_a_read_that_nothing_orders() {
    let body =
        format!("@!%q ld.shared.u32 %z, [tile]; @!%q exit; {} {}", load(16), wait("", "full", 0));
    for seed in crate::snippet::SEEDS {
        let error = with_barriers(1, 2, &body).run(seed).unwrap_err();
        assert!(matches!(error.findings()[0].kind, DataRace | InFlight), "{error}");
    }
}

#[test]
fn a_block_waits_for_arrivals_from_others() {
    let arrive = "xor.b32 %x, %b, 1; mapa.shared::cluster.u32 %y, full, %x;
                  mbarrier.arrive.shared::cluster.b64 _, [%y];";
    with_barriers(2, 1, &format!("{arrive} {}", wait("", "full", 0))).passes();
    with_barriers(2, 1, &format!("{arrive} {CLUSTER_SYNC}")).passes();
    with_barriers(2, 1, arrive).finds(AbsentBlock);
}

#[test]
fn a_relaxed_cluster_barrier_needs_the_init_fence() {
    for (fence, fault) in [("fence.mbarrier_init.release.cluster;", None), ("", Some(DataRace))] {
        let body = format!(
            "mbarrier.init.shared.b64 [tile], 1; {fence} barrier.cluster.arrive.relaxed;
             barrier.cluster.wait; xor.b32 %x, %b, 1; mapa.shared::cluster.u32 %y, tile, %x;
             mbarrier.arrive.shared::cluster.b64 _, [%y]; {CLUSTER_SYNC}"
        );
        judge(snippet(2, 1, body).cluster(2), fault);
    }
}

#[test]
fn misuse_is_reported() {
    let arrive = "mbarrier.arrive.shared.b64 _, [full]";
    let tensor = "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes";
    for (body, kind) in [
        ("mbarrier.arrive.shared.b64 _, [tile];".to_owned(), InvalidAccess),
        (format!("mbarrier.inval.shared.b64 [full]; {arrive};"), InvalidAccess),
        (format!("st.shared.u32 [full], 0; {arrive};"), InvalidAccess),
        ("mbarrier.init.b64 [%g], 1;".to_owned(), InvalidAccess),
        ("mbarrier.init.shared.b64 [tile], 0;".to_owned(), BarrierMismatch),
        (format!("{arrive}, 2;"), BarrierMismatch),
        (format!("{arrive}; {arrive};"), BarrierMismatch),
        ("mbarrier.arrive.noComplete.shared.b64 _, [full], 1;".to_owned(), BarrierMismatch),
        ("mbarrier.expect_tx.shared.b64 [full], 1048576;".to_owned(), TransactionCount),
        (format!("{LOAD} [tile], [%g], 24, [full];"), Misaligned),
        (format!("{LOAD} [tile], [%g+8], 16, [full];"), Misaligned),
        (format!("{LOAD} [tile], [%g], 272, [full];"), OutOfBounds),
        (format!("{LOAD} [tile], [%g], 0xfffffff0, [full];"), OutOfBounds),
        (format!("{LOAD}.multicast::cluster [tile], [%g], 16, [full], 2;"), OutOfBounds),
        ("cp.async.ca.shared.global [tile], [%g], 4, 5;".to_owned(), InvalidAccess),
        ("cp.async.ca.shared.global [tile], [%g+4], 8;".to_owned(), Misaligned),
        ("cp.async.ca.shared.global [tile], [%g+4], 8, 0;".to_owned(), Misaligned),
        (format!("{tensor} [tile], [%g, {{0}}], [full];"), InvalidAccess),
        (format!("st.global.u32 [%g], 1; {tensor} [tile], [%g, {{0}}], [full];"), ProxyFence),
    ] {
        with_barriers(1, 1, &body).finds(kind);
    }
}
