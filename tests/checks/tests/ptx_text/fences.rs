use ptxkit_build::Arch;

use crate::{CORE, kernel, kernel_names, opcodes, ptx};

fn fences(arch: Arch, name: &str) -> Vec<&'static str> {
    opcodes(kernel(ptx(CORE, arch), name), &["fence.", "membar."])
}

#[test]
fn each_ordering_and_scope_gives_its_own_instruction() {
    for arch in [Arch::SM_61, Arch::SM_75, Arch::SM_80, Arch::SM_90A] {
        for (scope, level) in [("cta", "cta"), ("cluster", ""), ("gpu", "gl"), ("sys", "sys")] {
            if scope == "cluster" && arch.sm() < 90 {
                assert!(!ptx(CORE, arch).contains(".cluster"), "{arch}");
                continue;
            }
            let [acq_rel, sc] = ["acq_rel", "sc"].map(|semantics| match arch.sm() {
                70.. => format!("fence.{semantics}.{scope}"),
                _ => format!("membar.{level}"),
            });
            let of = |order: &str| fences(arch, &format!("fence_{order}_{scope}"));
            assert_eq!(of("relaxed"), [""; 0], "{arch} {scope}");
            for (order, expected) in [
                ("acquire", &acq_rel),
                ("release", &acq_rel),
                ("acq_rel", &acq_rel),
                ("seq_cst", &sc),
            ] {
                assert_eq!(of(order), [expected], "{arch} {order} {scope}");
            }
            let mut found = of("run_time");
            let mut expected = vec![acq_rel, sc];
            found.sort_unstable();
            found.dedup();
            expected.dedup();
            assert_eq!(found, expected, "{arch} {scope}");
        }
        assert_eq!(fences(arch, "membars"), ["membar.cta", "membar.gl", "membar.sys"]);
    }
}

#[test]
fn loads_and_stores_follow_the_atomics_abi() {
    for scope in ["cta", "cluster", "gpu", "sys"] {
        let text = kernel(ptx(CORE, Arch::SM_90A), &format!("accesses_{scope}"));
        let expected = [
            "ld.relaxed",
            "st.relaxed",
            "ld.acquire",
            "st.release",
            "fence.sc",
            "ld.acquire",
            "fence.sc",
            "st.relaxed",
        ]
        .map(|start| {
            format!("{start}.{scope}{}", if start == "fence.sc" { "" } else { ".global.b32" })
        });
        assert_eq!(opcodes(text, &["ld.rel", "ld.acq", "st.", "fence."]), expected);
    }
}

#[test]
fn sm_61_gets_fences_lanes_and_bit_fields_and_nothing_newer() {
    let text = ptx(CORE, Arch::SM_61);
    assert!(text.contains(".target sm_61"));
    for name in ["fence_seq_cst_gpu", "positions", "bit_fields"] {
        assert!(kernel_names(text).contains(&name), "{name}");
    }
    for present in ["%laneid", "%lanemask_eq", "%lanemask_ge", "bfe.s64", "bfi.b32", "membar.gl"] {
        assert!(text.contains(present), "{present}");
    }
    let newer = [
        "fence.sc",
        "fence.acq",
        "shfl.",
        "vote.",
        "barrier.sync",
        "bar.",
        "discard.",
        "activemask.",
        "ld.relaxed",
    ];
    assert_eq!(opcodes(text, &newer), [""; 0]);
}
