use ptxkit_build::Arch;
use ptxkit_test_tools::kernels::COLLECTIVES;

use crate::{CORE, kernel, opcodes, ptx};

fn found(name: &str, starts: &[&str]) -> Vec<&'static str> {
    opcodes(kernel(ptx(CORE, Arch::SM_90A), name), starts)
}

#[test]
fn each_shuffle_mode_has_its_mnemonic() {
    let modes = ["idx", "idx", "up", "up", "down", "down", "bfly", "bfly"];
    assert_eq!(found("shfl_cases", &["shfl."]), modes.map(|mode| format!("shfl.sync.{mode}.b32")));
}

#[test]
fn a_value_takes_the_fewest_shuffles() {
    // The struct has 128 bytes of data. Field by field, its small parts take three words more.
    assert_eq!(found("shuffle_types", &["shfl."]).len(), 32 + 35);
    // bool, [bool; 32], (f32, i64) and (u8, (), u16).
    assert_eq!(found("shuffle_bools_and_tuples", &["shfl."]).len(), 1 + 1 + 3 + 1);
}

#[test]
fn a_barrier_or_shuffle_is_not_copied_into_branches() {
    let meetings = ["bar.", "barrier.", "shfl."];
    assert_eq!(found("block_barrier_between_branches", &meetings), ["barrier.sync"]);
    assert_eq!(found("named_barrier_between_branches", &meetings), ["barrier.sync"]);
    assert_eq!(found("shuffle_between_branches", &meetings), ["shfl.sync.bfly.b32"]);
}

/// The closure that only one thread calls leaves a drop flag, and so a second branch.
#[test]
fn a_barrier_is_not_copied_for_a_drop_flag() {
    let text = kernel(ptx(COLLECTIVES, Arch::SM_90A), "block_scans_Sum_u32_256");
    assert_eq!(opcodes(text, &["barrier."]).len(), 6);
}

#[test]
fn loads_do_not_cross_a_barrier() {
    let load = "ld.shared.b32";
    let barrier = "barrier.sync";
    assert_eq!(
        found("reload_after_barrier", &["ld.shared", "barrier."]),
        [barrier, load, barrier, barrier, load, barrier]
    );
}

#[test]
fn discard_is_nothing_below_sm_80() {
    let discards = |arch| opcodes(kernel(ptx(CORE, arch), "discard_ranges"), &["discard."]);
    assert_eq!(discards(Arch::SM_75), [""; 0]);
    assert!(discards(Arch::SM_80).contains(&"discard.global.L2"));
}

#[test]
fn bounds_and_shapes_become_directives() {
    let text = ptx(CORE, Arch::SM_90A);
    for (name, directive) in [
        ("bounded", ".maxntid 96, 1, 1"),
        ("bounded", ".minnctapersm 2"),
        ("bounded", ".maxnreg 40"),
        ("positions_in_5x3x7", ".reqntid 5, 3, 7"),
        ("cluster_places_2x1x3", ".reqnctapercluster 2, 1, 3"),
    ] {
        assert!(kernel(text, name).contains(directive), "{name} lacks {directive}");
    }
    assert!(!kernel(text, "positions").contains("ntid "));
}

#[test]
fn only_a_kernel_that_can_panic_pays_for_it() {
    let text = ptx(CORE, Arch::SM_90A);
    assert!(kernel(text, "writes_at").contains("trap;"));
    assert_eq!(found("writes_at", &["call", ".local"]), [""; 0]);
    assert_eq!(found("accesses_gpu", &["trap", "call", ".local", "%panic"]), [""; 0]);
}

#[test]
fn the_core_groups_ask_for_no_newer_driver_than_they_need() {
    assert!(ptx(CORE, Arch::SM_80).contains(".version 7.4\n"));
    assert!(ptx(CORE, Arch::SM_90A).contains(".version 8.0\n"));
}
