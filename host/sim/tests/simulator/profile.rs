//! What `profile` counts for one warp.

use ptxkit_sim::{Counts, Settings, Simulator};

use crate::snippet::snippet;

fn counts(body: &str) -> Counts {
    let (test, mut simulator) =
        (snippet(1, 32, body), Simulator::new(Settings::default().profile(true).checks(false)));
    test.run_on(&mut simulator, &test.ptx()).unwrap();
    let mut total = Counts::default();
    simulator.take_profile().into_iter().for_each(|line| total += line.counts);
    total
}

#[test]
fn lanes_conflict_only_on_different_words_of_one_bank() {
    for (stride, kind, expected) in [
        (0, "u32", 0),
        (1, "u8", 0),
        (4, "u32", 0),
        (8, "u32", 1),
        (128, "u32", 31),
        (132, "u32", 0),
        (8, "u64", 0),
        (16, "u64", 2),
    ] {
        let body = format!(
            ".shared .align 16 .b8 big[8192]; mov.u32 %z, big; mad.lo.u32 %z, %t, {stride}, %z; ld.shared.{kind} %a, [%z];"
        );
        assert_eq!(
            (counts(&body).shared_requests, counts(&body).bank_conflicts),
            (1, expected),
            "{body}"
        );
    }
}

#[test]
fn a_stride_or_an_offset_fetches_more_sectors_than_it_uses() {
    for (stride, offset, expected) in
        [(4, 0, (4, 4)), (4, 4, (4, 5)), (8, 0, (4, 8)), (32, 0, (4, 32)), (0, 0, (1, 1))]
    {
        let found = counts(&format!(
            "mad.wide.u32 %a, %t, {stride}, %g; ld.global.u32 %x, [%a + {offset}];"
        ));
        assert_eq!((found.sectors_used, found.sectors_fetched), expected);
    }
}

#[test]
fn local_bytes_and_split_branches_are_counted() {
    let branch = |limit: u32| {
        counts(&format!(
            ".local .b32 kept; setp.lt.u32 %p, %t, {limit}; @%p bra past; st.local.u32 [kept], 1; past:"
        ))
    };
    assert_eq!(
        [0, 8, 32].map(branch).map(|it| (it.divergent_branches, it.local_bytes)),
        [(0, 128), (1, 96), (0, 0)]
    );
}
