//! Misuse of the tensor cores, beside the nearest kernel that is right.

use ptxkit_sim::FindingKind::*;

use crate::snippet::{Snippet, snippet};

const LOAD: &str = "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%x}, [%y];";
const ROWS: &str = "and.b32 %y, %t, 7; mov.u32 %z, tile; mad.lo.u32 %y, %y, 16, %z;";

#[test]
fn a_warp_comes_whole_and_to_one_place() {
    let split = "setp.lt.u32 %p, %t, 16;";
    snippet(1, 32, format!("{ROWS} {LOAD}")).passes();
    snippet(1, 32, format!("{ROWS} {split} @%p {LOAD} @!%p {LOAD}")).finds(DivergentAligned);
    snippet(1, 32, format!("{ROWS} {split} @%p ret; {LOAD}")).finds(DivergentAligned);
    snippet(1, 48, format!("{ROWS} {LOAD}")).finds(DivergentAligned);
}

#[test]
fn rows_are_aligned_and_shared() {
    snippet(1, 32, format!("{ROWS} add.u32 %y, %y, 8; {LOAD}")).finds(Misaligned);
    snippet(1, 32, "ldmatrix.sync.aligned.m8n8.x1.b16 {%x}, [%g];").finds(InvalidAccess);
}

#[test]
fn a_load_needs_a_barrier_after_other_lanes_stores() {
    let store = "mov.u32 %z, tile; mad.lo.u32 %z, %t, 4, %z; st.shared.u32 [%z], %t;";
    snippet(1, 32, format!("{store} bar.warp.sync -1; {ROWS} {LOAD}")).passes();
    snippet(1, 32, format!("{store} {ROWS} {LOAD}")).finds(DataRace);
}

#[test]
fn an_undefined_factor_spoils_only_its_own_row() {
    // Lane 4 has part of row 1.
    let product = |lane: u32| {
        let body = format!(
            ".reg .b32 %d<2>; setp.eq.u32 %p, %t, 4; mov.u32 %x, 1; @%p ld.shared.u32 %x, [tile];
             mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {{%d0, %d1}}, {{%x}}, {{2}}, {{5, 5}};
             setp.eq.u32 %p, %t, {lane}; @%p st.u32 [%g], %d0;"
        );
        snippet(1, 32, body)
    };
    product(0).gives(&[5 + 4 * 2]);
    product(7).finds(UndefinedValue);
}

const FENCE: &str = "wgmma.fence.sync.aligned;";
const MULTIPLY: &str =
    "wgmma.mma_async.sync.aligned.m64n8k32.s32.u8.u8 {%d0, %d1, %d2, %d3}, {1, 1, 1, 1}, %a, 1;";
const COMMIT: &str = "wgmma.commit_group.sync.aligned;";
const WAIT: &str = "wgmma.wait_group.sync.aligned 0;";
const REPORT: &str = "setp.eq.u32 %p, %t, 0; @%p st.u32 [%g], %d0;";
const OVERWRITE: &str = "setp.eq.u32 %p, %t, 0; @%p st.shared.u32 [tile], 9;";

/// Fills B with threes and the sums with 5, so that each product adds 24. `%a` describes B.
fn warpgroup(threads: u32, proxy_fence: &str, steps: &[&str]) -> Snippet {
    let body = format!(
        ".reg .b32 %d<4>; mov.u32 %d0, 5; mov.u32 %d1, 5; mov.u32 %d2, 5; mov.u32 %d3, 5;
         mov.u32 %z, tile; mad.lo.u32 %y, %t, 4, %z; setp.lt.u32 %p, %t, 64;
         @%p st.shared.u32 [%y], 0x03030303; {proxy_fence} bar.sync 0;
         shr.u32 %z, %z, 4; cvt.u64.u32 %a, %z; or.b64 %a, %a, 0x80000; {}",
        steps.join("\n")
    );
    snippet(1, threads, body)
}

fn steps(steps: &[&str]) -> Snippet {
    warpgroup(128, "fence.proxy.async;", steps)
}

#[test]
fn sums_are_undefined_until_their_wait() {
    steps(&[FENCE, MULTIPLY, MULTIPLY, COMMIT, WAIT, REPORT]).gives(&[53]);
    steps(&[FENCE, MULTIPLY, COMMIT, REPORT, WAIT]).finds(UndefinedValue);
    steps(&[FENCE, MULTIPLY, WAIT, REPORT, COMMIT, WAIT]).finds(UndefinedValue);
    steps(&[FENCE, MULTIPLY, COMMIT, "add.u32 %d0, %d0, 1;", WAIT, REPORT]).finds(UndefinedValue);

    let all_but_one = "wgmma.wait_group.sync.aligned 1;";
    steps(&[FENCE, MULTIPLY, COMMIT, COMMIT, all_but_one, REPORT]).gives(&[29]);
    steps(&[FENCE, MULTIPLY, COMMIT, all_but_one, REPORT, WAIT]).finds(UndefinedValue);
}

#[test]
fn a_compiler_may_copy_sums_in_flight() {
    let (away, back) = ("mov.u32 %x, %d0; mov.u32 %d0, 0;", "mov.u32 %d0, %x;");
    steps(&[FENCE, MULTIPLY, away, back, MULTIPLY, away, COMMIT, WAIT, back, REPORT]).gives(&[53]);
}

#[test]
fn a_warpgroup_is_whole_and_of_one_mind() {
    let finish = [COMMIT, WAIT].concat();
    steps(&[MULTIPLY, &finish]).finds(MatrixMisuse);
    warpgroup(96, "fence.proxy.async;", &[FENCE, MULTIPLY, &finish]).finds(MatrixMisuse);
    for first in [16, 32] {
        let skew = format!("setp.ge.u32 %p, %t, {first}; @%p xor.b64 %a, %a, 0x80000;");
        steps(&[&skew, FENCE, MULTIPLY, &finish]).finds(MatrixMisuse);
    }
    let split = "setp.lt.u32 %p, %t, 64;";
    steps(&[split, FENCE, "@%p", MULTIPLY, "@!%p", MULTIPLY, &finish]).finds(DivergentAligned);
    steps(&[split, "@%p ret;", FENCE, MULTIPLY, &finish]).finds(Deadlock);
}

#[test]
fn factors_are_read_in_the_background() {
    steps(&[FENCE, MULTIPLY, COMMIT, WAIT, "bar.sync 0;", OVERWRITE]).passes();
    steps(&[FENCE, MULTIPLY, COMMIT, "bar.sync 0;", OVERWRITE, WAIT]).finds(InFlight);
    warpgroup(128, "", &[FENCE, MULTIPLY, COMMIT, WAIT]).finds(ProxyFence);
}

#[test]
fn the_registers_of_a_are_read_in_the_background() {
    let multiply = &MULTIPLY.replace("{1, 1, 1, 1}", "{%x, %x, %x, %x}");
    let set = "mov.u32 %x, 1;";
    let change = "mov.u32 %x, 2;";
    steps(&[set, FENCE, multiply, COMMIT, WAIT, change, FENCE, multiply, COMMIT, WAIT]).passes();
    steps(&[set, FENCE, multiply, COMMIT, set, FENCE, multiply, COMMIT, WAIT]).passes();
    steps(&[set, FENCE, multiply, COMMIT, change, WAIT]).finds(InFlight);
    let all_but_one = "wgmma.wait_group.sync.aligned 1;";
    steps(&[set, FENCE, multiply, COMMIT, all_but_one, change, FENCE, multiply, COMMIT, WAIT])
        .finds(InFlight);
}
