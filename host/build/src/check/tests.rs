use super::*;

/// A kernel that computes `%p1` from `%r1`, and then has an `mma` in each arm of a branch on it.
fn branch(header: &str, condition: &str, second_place: &str) -> String {
    let mma = |place: &str| {
        format!(
            "\t.loc\t1 {place}\n\t.loc\t2 7 1, function_name $L__name0, inlined_at 1 {place}\n\tmma.sync.aligned {{%r8}}, {{%r9}};\n"
        )
    };
    format!(
        ".version 8.0\n.target sm_80\n.visible .entry k(\n\t.param .u32 k_param_0\n)\n{header}\n{{\n\
         \tmov.u32 %r1, %tid.x;\n\t{condition}\n\t@%p1 bra $L__BB0_2;\n{}\tbra.uni $L__BB0_3;\n$L__BB0_2:\n{}$L__BB0_3:\n\tret;\n}}\n\
         \t.file\t1 \"k.rs\"\n\t.file\t2 \"mma.rs\" // library\n",
        mma("20 5"),
        mma(second_place)
    )
}

fn is_refused(ptx: &str) -> bool {
    !problems(&Outline::of(ptx)).is_empty()
}

#[test]
fn a_copy_is_reported_at_the_users_line() {
    let found = problems(&Outline::of(&branch("", "setp.lt.u32 %p1, %r1, 20;", "20 5")));
    assert_eq!(found.len(), 1);
    assert!(found[0].to_string().contains(" --> k.rs:20:5\n"), "{}", found[0]);
}

#[test]
fn two_calls_and_code_without_lines_pass() {
    assert!(!is_refused(&branch("", "setp.lt.u32 %p1, %r1, 20;", "20 9")));
    let copied = branch("", "setp.lt.u32 %p1, %r1, 20;", "20 5");
    assert!(!is_refused(
        &copied.split_inclusive('\n').filter(|line| !line.contains(".loc")).collect::<String>()
    ));
}

#[test]
fn only_a_branch_that_can_differ_between_lanes_counts() {
    let test = "setp.eq.b32 %p1, %r2, 0;";
    for (condition, can_differ) in [
        ("setp.lt.u32 %p1, %r1, 64;", false),
        ("setp.gt.u32 %p1, %r1, 63;", false),
        ("setp.gt.u32 %p1, %r1, 64;", true),
        ("setp.eq.b32 %p1, %r1, 0;", true),
        ("shr.u32 %r2, %r1, 5;", false),
        ("shr.u32 %r2, %r1, 4;", true),
        ("and.b32 %r2, %r1, -32;", false),
        ("and.b32 %r2, %r1, 48;", true),
        ("mov.u32 %r2, %ctaid.x;", false),
        ("mov.u32 %r3, %ctaid.x; mad.lo.s32 %r4, %r3, 384, %r1; shr.u32 %r2, %r4, 5;", false),
        ("mov.u32 %r3, %ctaid.x; mad.lo.s32 %r4, %r3, 48, %r1; shr.u32 %r2, %r4, 5;", true),
        ("ld.param.b32 %r2, [k_param_0];", false),
        ("ld.global.b32 %r2, [%rd1];", false),
        ("cvt.u64.u32 %rd1, %r1; ld.global.b32 %r2, [%rd1+4];", true),
        ("atom.global.add.u32 %r2, [%rd1], 1;", true),
        ("shfl.sync.idx.b32 %r2, %r1, 0, 31, -1;", false),
        ("shfl.sync.bfly.b32 %r2, %r1, 1, 31, -1;", true),
        ("{ .reg .pred p; setp.eq.b32 p, %r1, 3; vote.sync.ballot.b32 %r2, p, -1; }", false),
        ("{ .reg .pred p; elect.sync _|p, -1; selp.b32 %r2, 1, 0, p; }", true),
        (
            "mov.b32 %r2, 0; setp.eq.b32 %p2, %r1, 0; @%p2 bra $L__BB0_1; mov.b32 %r2, 1; $L__BB0_1:",
            true,
        ),
    ] {
        let condition = if condition.contains("%r2") {
            format!("{condition} {test}")
        } else {
            condition.to_owned()
        };
        assert_eq!(is_refused(&branch("", &condition, "20 5")), can_differ, "{condition}");
    }
    let by_warp = format!(
        "mov.u32 %r3, %tid.y; shl.b32 %r4, %r3, 4; or.b32 %r5, %r4, %r1; shr.u32 %r2, %r5, 5; {test}"
    );
    assert!(!is_refused(&branch(".reqntid 16, 16, 1", &by_warp, "20 5")));
    assert!(is_refused(&branch(".reqntid 12, 16, 1", &by_warp, "20 5")));
    let by_row = format!("mov.u32 %r2, %tid.y; {test}");
    assert!(is_refused(&branch(".reqntid 16, 4, 1", &by_row, "20 5")));
    assert!(!is_refused(&branch(".reqntid 32, 4, 1", &by_row, "20 5")));
}

#[test]
fn copies_that_follow_each_other_pass() {
    let in_turn =
        branch("", "setp.lt.u32 %p1, %r1, 20;", "20 5").replace("\tbra.uni $L__BB0_3;\n", "");
    assert!(!is_refused(&in_turn));
}

#[test]
fn shared_memory_counts_for_each_kernel_with_its_padding_and_its_functions() {
    let module = |target: &str, last: u32| {
        format!(
            ".version 8.0\n.target {target}\n.shared .align 1 .b8 a[1];\n.shared .align 1024 .b8 b[{last}];\n\
             .shared .align 4 .b8 c[40000];\n.func f()\n{{\n\tmov.u32 %r1, b;\n}}\n\
             .visible .entry one()\n{{\n\tmov.u32 %r1, a;\n\tcall f;\n}}\n.visible .entry two()\n{{\n\tmov.u32 %r1, c;\n}}\n"
        )
    };
    assert!(!is_refused(&module("sm_90", 47 << 10)));
    assert!(is_refused(&module("sm_90", (47 << 10) + 1)));
    assert!(!is_refused(&module("sm_90a", 226 << 10)));
    assert!(is_refused(&module("sm_90a", 227 << 10)));
}
