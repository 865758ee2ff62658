//! A typo in an `asm!` string shows only when ptxas reads it.

use ptxkit_build::Arch;
use ptxkit_runner::kernels::packages;

use crate::{assemble, ptxas};

ptxkit_runner::tests_with_cuda![
    ptxas_accepts_the_core_groups_for_sm_75_and_sm_80,
    ptxas_accepts_every_form,
    ptxas_refuses_a_launch_bound_that_missed_the_build_step,
];

fn ptxas_accepts_the_core_groups_for_sm_75_and_sm_80() {
    assemble("ptxkit-check-kernels", Arch::SM_75);
    assemble("ptxkit-check-kernels", Arch::SM_80);
}

fn ptxas_accepts_every_form() {
    packages(90, "").for_each(|package| drop(assemble(package, Arch::SM_90A)));
}

/// A kernel assumes its block's shape, so it must not load without the directive that enforces that.
fn ptxas_refuses_a_launch_bound_that_missed_the_build_step() {
    let source = include_str!("../../../device/src/raw/marker.rs");
    let marker = source.split_once("concat!(\"").unwrap().1.split('"').next().unwrap();
    let kernel =
        |line: &str| format!(".version 7.0\n.target sm_80\n.entry k() {{\n{line}\nret;\n}}");
    assert!(ptxas(&kernel(""), Arch::SM_80).is_ok());
    assert!(ptxas(&kernel(&format!("{marker}.reqntid 32, 1, 1")), Arch::SM_80).is_err());
}
