use ptxkit_build::Arch;
use ptxkit_test_tools::kernels::ATOMICS;

use crate::{kernel, kernel_names, opcodes, ptx};

#[test]
fn every_update_has_the_ordering_scope_space_and_operation_asked_for() {
    let text = ptx(ATOMICS, Arch::SM_90A);
    let names: Vec<&str> =
        kernel_names(text).into_iter().filter(|name| name.starts_with("forms")).collect();
    assert_eq!(names.len(), 128);
    for name in names {
        let parts: Vec<&str> = name.rsplit('_').collect();
        let operation = parts[2].to_lowercase().replace("sum", "add");
        let space = match parts[0] {
            "InGlobal" => "global",
            "InShared" => "shared",
            _ => "shared::cluster",
        };
        let forms = [
            "atom.relaxed",
            "atom.acquire",
            "atom.release",
            "atom.acq_rel",
            "red.relaxed",
            "red.release",
        ];
        let forms = &forms[..if operation == "exch" || operation == "cas" { 4 } else { 6 }];
        let mut found =
            opcodes(kernel(text, name), &["atom.", "red.", "fence.", "membar."]).into_iter();
        for (scope, form) in ["cta", "gpu", "sys", "cluster"]
            .iter()
            .flat_map(|scope| forms.iter().map(move |form| (scope, form)))
        {
            let opcode = found.next().unwrap();
            let expected = format!("{form}.{scope}.{space}.{operation}.");
            assert!(opcode.starts_with(&expected), "{name} has {opcode} for {expected}");
        }
        assert_eq!(found.next(), None, "{name}");
    }
}

#[test]
fn seq_cst_adds_a_fence_and_a_failure_ordering_joins_in() {
    let found = opcodes(
        kernel(ptx(ATOMICS, Arch::SM_90A), "joined_orderings"),
        &["atom.", "red.", "fence."],
    );
    let expected = [
        "fence.sc.gpu",
        "red.relaxed.gpu.global.add.u32",
        "fence.sc.gpu",
        "atom.acquire.gpu.global.add.u32",
        "fence.sc.gpu",
        "atom.acquire.gpu.global.exch.b32",
        "atom.acq_rel.gpu.global.cas.b32",
        "atom.acquire.gpu.global.cas.b32",
        "fence.sc.gpu",
        "atom.acquire.gpu.global.cas.b32",
    ];
    assert_eq!(found, expected);
}
