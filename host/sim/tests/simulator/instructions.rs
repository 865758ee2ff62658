//! Forms that rustc never emits, each with a result that was worked out from the ISA.

use ptxkit_sim::FindingKind::*;

use crate::snippet::snippet;

#[track_caller]
fn gives(code: &str, expected: u32) {
    let test = snippet(1, 1, format!(".reg .b16 %h; .reg .b8 %c; {code} st.u32 [%g], %x;"));
    let ptx = test.ptx().replace("8.7", "8.8").replace("sm_90", "sm_100a");
    assert_eq!(test.run_text(&ptx, 0).unwrap()[0], expected, "{code}");
}

#[test]
fn the_arithmetic_of_sm_100() {
    gives("max.f32 %x, 1.0, 3.0, 2.0;", 3_f32.to_bits());
    gives("min.abs.f32 %x, -4.0, 3.0, -2.0;", 2_f32.to_bits());
    gives(
        "mov.b64 %a, 0x400000003f800000; add.f32x2 %a, %a, %a; mov.b64 {%y, %x}, %a;",
        4_f32.to_bits(),
    );
    gives("mov.b16 %h, 0x3e00; fma.rn.f32.f16 %x, %h, %h, 1.0;", 3.25_f32.to_bits());
    // 2.5 is a tie, which goes to the even 2, and -100 saturates to -6.
    gives("cvt.rn.satfinite.e2m1x2.f32 %c, 2.5, -100.0; cvt.rn.f16x2.e2m1x2 %x, %c;", 0x4000_c600);
    gives("cvt.rp.satfinite.ue8m0x2.f32 %h, 3.0, 0.5; cvt.u32.u16 %x, %h;", 0x817e);
}

#[test]
fn video_instructions_select_and_merge() {
    gives("mov.u32 %y, 0xff0102; vadd.u32.u32.u32.sat %x.b1, %y.b2, %y.b0, %y;", 0xff_ff02);
    gives("mov.u32 %y, 0x01020304; vsub4.s32.s32.s32.add %x, %y, %y.b0123, 10;", 10);
}

#[test]
fn an_operand_may_be_a_sum_or_a_vector() {
    gives("mov.u32 %y, 6; mov.u32 %x, %y + 1;", 7);
    let sum = ".func (.reg .u32 sum) both(.reg .v2 .u32 pair) { add.u32 sum, pair.x, pair.y; }";
    let call =
        ".reg .v2 .u32 two; mov.v2.u32 two, {30, 4}; call (%x), both, (two); st.u32 [%g], %x;";
    snippet(1, 1, call).with(sum).gives(&[34]);
}

#[test]
fn alloca_gives_fresh_aligned_memory_until_the_stack_is_restored() {
    let take = ".reg .b64 %top, %b2; stacksave.u64 %top; alloca.u64 %a, 20, 16; alloca.u64 %b2, 4;";
    let both = "st.local.u32 [%a + 16], 5; st.local.u32 [%b2], 6; ld.local.u32 %x, [%a + 16]; st.u32 [%g], %x;";
    snippet(
        1,
        1,
        format!("{take} {both} and.b64 %a, %a, 15; st.u32 [%g + 4], %a; stackrestore.u64 %top;"),
    )
    .gives(&[5, 0]);
    snippet(1, 1, format!("{take} ld.local.u32 %x, [%a]; st.u32 [%g], %x;")).finds(UndefinedValue);
    snippet(1, 1, "alloca.u64 %a, 1000000;").finds(StackOverflow);
}

#[test]
fn a_kernel_can_build_a_tensor_map_from_zeros() {
    let fields = [
        "global_address [%a], %g",
        "rank [%a], 0",
        "box_dim [%a], 0, 4",
        "global_dim [%a], 0, 3",
        "element_stride [%a], 0, 1",
        "elemtype [%a], 2",
    ];
    let set = |field: &str| {
        let bits = if field.ends_with("%g") { 64 } else { 32 };
        format!(
            "tensormap.replace.tile.{};",
            field.replacen(' ', &format!(".global.b1024.b{bits} "), 1)
        )
    };
    let body = format!(
        "add.u64 %a, %g, 128; {} fence.proxy.tensormap::generic.release.gpu; fence.proxy.tensormap::generic.acquire.gpu [%a], 128;
         st.shared.v4.u32 [tile], {{9, 8, 7, 6}}; fence.proxy.async;
         cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%a, {{0}}], [tile];
         cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;",
        fields.map(set).concat()
    );
    snippet(1, 1, body).gives(&[9, 8, 7]);
}

#[test]
fn sparse_metadata_must_name_two_places() {
    let product = |metadata: &str| {
        let body = format!(
            ".reg .b32 %d<4>; mov.u32 %z, {metadata};
             mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {{%d0, %d1, %d2, %d3}}, {{1, 1}}, {{0x07050302, 0}}, {{0, 0, 0, 0}}, %z, 0;
             setp.eq.u32 %p, %t, 0; @%p st.u32 [%g], %d0;"
        );
        snippet(1, 32, body)
    };
    product("0x44444444").gives(&[2 + 2]);
    product("0xeeeeeeee").gives(&[5 + 5]);
    product("0x44444445").finds(MatrixMisuse);
}
