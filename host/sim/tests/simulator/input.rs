//! Bad input is refused at once, and says where; files as editors save them work.

use ptxkit_sim::{Error, LaunchShape, Simulator};

use crate::snippet::snippet;

const STORE: &str = "st.u32 [%g], 7;";

/// The line of the PTX that an error names, from its column on, and its message.
#[track_caller]
fn refusal(items: &str, body: &str) -> (String, String) {
    let kernel = snippet(1, 1, body).with(items);
    match kernel.run(0) {
        Err(Error::Ptx { line, column, message }) => {
            let ptx = kernel.ptx();
            let line = ptx.lines().nth(line as usize - 1).unwrap();
            (line.chars().skip(column as usize - 1).collect(), message)
        }
        other => panic!("{items:.80} {body:.80}: {other:?}"),
    }
}

#[test]
fn errors_point_at_the_fault() {
    let cases = [
        ("/* é */ add.u32 %x, %nope, 1;", "add.u32", "`%nope` is not declared"),
        ("add.u32 %x, 1;", "add.u32", "takes 3 operands, not 2"),
        ("add.u64 %x, %x, 1;", "add.u64", "does not fit"),
        ("bra NOWHERE;", "bra", "`NOWHERE` is not declared"),
        ("mov.u32 %x, 1 mov.u32 %y, 2;", "mov.u32 %y", "expected `,` or `;`"),
        ("mov.u32 %x, 1/0;", "/0", "not zero"),
        ("mov.u64 %a, 99999999999999999999;", "9999", "not a valid number"),
        ("TWICE: TWICE: ret;", "TWICE: ret", "defined twice"),
        ("ret; /* never closed", "/*", "no `*/`"),
    ];
    for (body, place, words) in cases {
        let (rest, message) = refusal("", body);
        assert!(rest.starts_with(place) && message.contains(words), "{body}: {rest}: {message}");
    }
}

#[test]
fn absurd_sizes_are_refused() {
    let deep = |open: &str| open.repeat(100_000);
    let tables = format!("T: .branchtargets {}L; L:", deep("L,")) + &deep("brx.idx %t, T;");
    let cases = [
        ("", ".reg .b32 %r<4000000000>;"),
        ("", ".local .b8 big[4000000000];"),
        ("", ".shared .b8 big[1000000]; mov.u32 %x, big;"),
        (".global .b64 big[4294967296][4294967296];", ""),
        (".global .b8 a[4294967296], b[4294967296], c[4294967296], d[4294967296], e[1];", ""),
        (".global .align 1099511627776 .b8 far;", ""),
        (&format!(".global .b8 deep{};", deep("[1]")), ""),
        ("", &deep("{")),
        ("", &format!("mov.u32 %x, {}", deep("("))),
        ("", &format!("mov.u32 %x, {}", deep("-"))),
        ("", &format!("mov.u32 %x, {}", deep("[{"))),
        ("", &tables),
    ];
    for (items, body) in cases {
        let (_, message) = refusal(items, body);
        assert!(
            ["limit", "up to", "over", "in use"].iter().any(|it| message.contains(it)),
            "{message}"
        );
    }
    snippet(1, 1, format!(".reg .b32 %r<16000000>; mov.u32 %r15999999, 1; {STORE}")).gives(&[7]);
}

#[test]
fn every_truncation_is_an_error() {
    let kernel = snippet(1, 1, STORE).with(".global .b32 table[2] = {1, 2}; // é");
    let ptx = kernel.ptx();
    for (end, _) in ptx.trim_end().char_indices() {
        let result = kernel.run_text(&ptx[..end], 0);
        assert!(matches!(result, Err(Error::Ptx { .. } | Error::Launch(_))), "{end}: {result:?}");
    }
}

#[test]
fn files_as_they_are_saved() {
    let kernel = snippet(1, 1, "st.u32 /* to */ [%g], // the value:\n7;");
    let ptx = kernel.ptx();
    let windows = ptx.replace('\n', "\r\n");
    for text in [format!("\u{feff}{windows}"), format!("{ptx}\0"), format!("// é\n{windows}\0\r\n")]
    {
        assert_eq!(kernel.run_text(&text, 0).unwrap()[0], 7);
        assert_eq!(ptxkit_ptx::signatures(&text).unwrap()[0].name, "test");
    }
}

#[test]
fn what_is_unsupported_matters_only_where_the_kernel_can_reach_it() {
    let items = ".func sample { .reg .b32 %r; txq.width.b32 %r, [texture]; }
        .extern .func elsewhere; .entry other { call sample; }";
    snippet(1, 1, STORE).with(items).gives(&[7]);
    let cases = [
        ("call sample;", "txq.width.b32", 4),
        ("ld.global.novel.u32 %x, [%g];", "ld.global.novel.u32", 10),
        ("mov.u32 %x, %pm0;", "%pm0", 10),
    ];
    for (body, name, line) in cases {
        let error = snippet(1, 1, body).with(items).run(0).unwrap_err();
        assert_eq!(error, Error::Unsupported { name: name.to_owned(), line });
    }
}

#[test]
fn a_call_of_an_undefined_function_is_bad_ptx() {
    let error =
        snippet(1, 1, "call elsewhere;").with(".extern .func elsewhere;").run(0).unwrap_err();
    assert!(
        matches!(&error, Error::Ptx { message, .. } if message.contains("not defined")),
        "{error}"
    );
}

#[test]
fn only_a_target_for_one_card_has_more_than_48_kib_of_static_shared_memory() {
    let large = snippet(1, 1, ".shared .b32 large[16384]; st.shared.u32 [large + 65532], 1;");
    let error = large.run(0).unwrap_err();
    assert!(error.to_string().contains("49152"), "{error}");
    large.run_text(&large.ptx().replace("sm_90", "sm_90a"), 0).unwrap();
}

#[test]
fn impossible_launches() {
    let mut simulator = Simulator::default();
    let module = simulator.load(&snippet(1, 1, "").ptx()).unwrap();
    let one = LaunchShape::new([1; 3], [1; 3]);
    let mut refuses = |kernel, launch, arguments: &[&[u8]], words: &str| {
        let result = simulator.launch(&module, kernel, &launch, arguments);
        assert!(matches!(&result, Err(Error::Launch(why)) if why.contains(words)), "{result:?}");
    };
    refuses("tset", one, &[&[0; 8]], "it has `test`");
    refuses("test", one, &[], "got 0 arguments");
    refuses("test", one, &[&[0; 4]], "takes 8 bytes, but got 4");
    let shapes = [
        (LaunchShape::new([0, 1, 1], [1; 3]), "the grid is"),
        (LaunchShape::new([1, 65_536, 1], [1; 3]), "the grid is"),
        (LaunchShape::new([i32::MAX as u32, 65_535, 65_535], [1; 3]), "the simulator's limit"),
        (LaunchShape::new([1; 3], [u32::MAX; 3]), "the block is"),
        (LaunchShape::new([1; 3], [64, 32, 1]), "2048 threads"),
        (LaunchShape::new([200, 1, 1], [1; 3]).cooperative(true), "resident_blocks"),
        (one.cluster([2, 1, 1]), "no multiple"),
        (one.cluster([0, 1, 1]), "the cluster is"),
        (one.dynamic_shared(u32::MAX), "shared memory"),
    ];
    for (launch, words) in shapes {
        refuses("test", launch, &[&[0; 8]], words);
    }
}

#[test]
fn the_host_stays_within_its_allocations() {
    let mut simulator = Simulator::default();
    let address = simulator.alloc(8).unwrap();
    assert!(matches!(simulator.alloc(usize::MAX), Err(Error::Memory(_))));
    assert!(matches!(simulator.write(address + 1, &[0; 8]), Err(Error::Memory(_))));
    assert!(matches!(simulator.fill(address + 1, usize::MAX, 0), Err(Error::Memory(_))));
    simulator.free(address).unwrap();
    assert!(simulator.free(address).unwrap_err().to_string().contains("was freed"));
}
