//! A typo in an `asm!` string shows only when ptxas reads it.

use std::sync::Mutex;
use std::thread;

use ptxkit_build::Arch;
use ptxkit_test_tools::kernels::{self, CORE, DEBUG_PANICS};
use ptxkit_test_tools::workspace;

use crate::{assemble, ptxas};

ptxkit_test_tools::tests_with_cuda![
    ptxas_accepts_the_core_groups_for_sm_75_and_sm_80,
    ptxas_accepts_every_form,
    ptxas_refuses_a_launch_bound_that_missed_the_build_step,
];

fn ptxas_accepts_the_core_groups_for_sm_75_and_sm_80() {
    assemble(CORE, Arch::SM_75);
    assemble(CORE, Arch::SM_80);
}

/// A build and ptxas each use one core, so the modules are shared out among threads.
fn ptxas_accepts_every_form() {
    let modules = Mutex::new(kernels::all());
    let next = || modules.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(module) = next() {
                    assemble(module, Arch::SM_90A);
                }
            });
        }
    });

    // These are the kernels that panic in the most ways, so the usual setting gets them too.
    let usual = workspace::builder(DEBUG_PANICS).unwrap().debug_panics(false);
    ptxas(usual.build(Arch::SM_90A).unwrap().text(), Arch::SM_90A).unwrap();
}

/// A kernel assumes its block's shape, so it must not load without the directive that enforces that.
fn ptxas_refuses_a_launch_bound_that_missed_the_build_step() {
    let source = include_str!("../../../../device/src/raw/marker.rs");
    let marker = source.split_once("concat!(\"").unwrap().1.split('"').next().unwrap();
    let kernel =
        |line: &str| format!(".version 7.0\n.target sm_80\n.entry k() {{\n{line}\nret;\n}}");
    assert!(ptxas(&kernel(""), Arch::SM_80).is_ok());
    assert!(ptxas(&kernel(&format!("{marker}.reqntid 32, 1, 1")), Arch::SM_80).is_err());
}
