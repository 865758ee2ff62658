//! Damaged PTX never causes a panic. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make this a fuzzer.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use ptxkit_sim::{Error, Settings};

use crate::snippet::{Snippet, snippet};

const ITEMS: &str = r#"
.file 1 "kernel.rs"
.extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 values);
.extern .shared .align 16 .b8 dynamic[];
.global .align 1 .b8 format[6] = {37, 42, 100, 37, 115};
.const .v2 .f32 pairs[2] = {{1.5, 0f3F800000}, {-2e3, 0}};
.func (.param .b32 result) twice(.param .b32 value, .reg .b64 spare) {
    .reg .b32 %r<2>; ld.param.u32 %r0, [value]; shl.b32 %r1, %r0, 1; st.param.u32 [result], %r1; ret;
}
.global .u64 table[] = {twice, generic(format) + 1, 0xff00(format)};"#;

const BODY: &str = "
    .local .align 16 .b8 stack[32]; .reg .v2 .b32 %v; .reg .b16 %h<2>; .reg .b128 %w;
    .loc 1 3 5
    .loc 1 4 1, function_name f + 2, inlined_at 1 3 5
    mad.lo.s32 %x, %t, (1 << 2), 0; mov.u32 %y, tile; add.cc.u32 %y, %y, %x; addc.u32 %z, 0, 0;
    st.shared.u32 [%y], %t; bar.red.popc.u32 %z, 0, 64, !%p;
    shfl.sync.bfly.b32 %z|%p, %t, 1, 31, -1; match.all.sync.b64 %z|%q, %g, 0xffffffff;
    vote.sync.ballot.b32 %z, %p, -1; redux.sync.min.s32 %z, %t, -1; elect.sync _|%q, -1;
    mov.b32 {%h0, %h1}, %t; mov.v2.b32 %v, {%t, %b}; mov.b128 %w, {%g, %g};
    cvt.rn.f16.u32 %h0, %v.x; setp.lt.and.s32 %p|%q, %t, 3, %p;
    ld.const.v2.f32 %v, [pairs + 8]; st.local.v4.u32 [stack], {3, %t, 0, 0};
    atom.acq_rel.gpu.cas.b128 %w, [%g + 16], %w, %w; red.global.add.noftz.f16x2 [%g], %t;
    fence.sc.cluster; ld.acquire.sys.s8 %x, [%g + 64]; prefetch.global.L2 [%g];
    barrier.cluster.arrive.release.aligned; barrier.cluster.wait;
    mapa.shared::cluster.u32 %y, %y, 1; getctarank.shared::cluster.u32 %z, %y;
    { .param .b32 in; .param .b32 out; st.param.b32 [in], %t; ld.global.u64 %a, [table];
      shape: .callprototype (.param .b32 _) _ (.param .b32 _, .reg .b64 _);
      call (out), %a, (in, 5), shape; ld.param.b32 %x, [out]; }
    { .param .b64 text; .param .b64 values; .param .b32 count;
      cvta.global.u64 %a, format; st.param.b64 [text], %a;
      cvta.local.u64 %a, stack; st.param.b64 [values], %a; isspacep.local %q, %a;
      @%p call.uni (count), vprintf, (text, values); }
    cases: .branchtargets EVEN, ODD; and.b32 %x, %t, 1; brx.idx %x, cases;
    EVEN: mov.u64 %a, dynamic; @!%p bra ODD; nanosleep.u32 %clock;
    ODD: bar.warp.sync -1; exit;";

/// Words that the text above lacks.
const STRANGERS: &str = "0 -1 255 65536 4294967295 2147483648 9223372036854775807 \
    -9223372036854775808 1e999 0d7FF0000000000000 é \0 \" /* _ v8 b128 pred b8 f64 texref discard \
    trap %tid %nctaid.z %laneid alias section entry reqntid {} () [] <0> [0]";

fn kernel() -> Snippet {
    snippet(2, 40, BODY).with(ITEMS).cluster(2).settings(Settings::default().step_limit(2000))
}

/// Cuts text into words, and the single characters between them.
fn pieces(text: &str) -> Vec<&str> {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || b"%_".contains(&byte);
    let runs = text.as_bytes().chunk_by(|&left, &right| is_word(left) && is_word(right));
    runs.map(|run| str::from_utf8(run).unwrap()).collect()
}

fn config() -> ProptestConfig {
    let config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    match config.rng_seed {
        RngSeed::Random => ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..config },
        RngSeed::Fixed(_) => config,
    }
}

#[test]
fn the_undamaged_kernel_runs_to_its_end() {
    kernel().passes();
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn damage_gives_a_result_or_an_error_within_the_text(
        edits in prop::collection::vec((0..6, any::<Index>(), any::<Index>()), 1..3),
        stranger in select(STRANGERS.split(' ').collect::<Vec<_>>()),
    ) {
        let kernel = kernel();
let ptx = kernel.ptx();
        let mut pieces = pieces(&ptx);
        for (edit, place, other) in edits {
            let solid = (0..pieces.len()).filter(|&index| !pieces[index].trim().is_empty());
            let place = *place.get(&solid.collect::<Vec<_>>());
            // A piece that starts alike is the likeliest to get past the parser.
            let class = |piece: &str| piece.chars().next().map(|it| match it {
                '0'..='9' => '0',
                'a'..='z' => 'a',
                other => other,
            });
            let alike = pieces.iter().filter(|piece| class(piece) == class(pieces[place]));
            pieces[place] = match edit {
                0 => "",
                1 | 2 => stranger,
                3 => *other.get(&pieces),
                _ => **other.get(&alike.collect::<Vec<_>>()),
            };
        }
        let text = pieces.concat();
        let _ = ptxkit_ptx::signatures(&text);
        if let Err(error) = kernel.run_text(&text, 1) {
            prop_assert!(!error.to_string().is_empty());
            if let Error::Ptx { line, .. } | Error::Unsupported { line, .. } = error {
                prop_assert!((1..=text.lines().count()).contains(&(line as usize)));
            }
        }
    }
}
