//! Going on after a finding, and the settings that change what is one.

use ptxkit_sim::FindingKind::*;
use ptxkit_sim::{Allowance, Error, FindingKind, Settings};

use crate::snippet::{Snippet, snippet};

/// Two data races and one of the same value, each made 10 times.
fn three_races(settings: Settings) -> Snippet {
    let body = "mov.u32 %x, 0; again:
        .loc 1 11 1
        st.u32 [%g], %t;
        .loc 1 12 1
        st.u32 [%g + 4], %t;
        .loc 1 13 1
        st.u32 [%g + 8], 5;
        bar.sync 0; add.u32 %x, %x, 1; setp.lt.u32 %p, %x, 10; @%p bra again;";
    snippet(1, 64, body).with(".file 1 \"src/three.rs\"").settings(settings)
}

fn places(settings: Settings) -> Vec<(FindingKind, u32)> {
    match three_races(settings).run(0) {
        Err(Error::Findings(all)) => {
            all.iter().map(|it| (it.kind, it.sites[0].frames[0].line)).collect()
        }
        other => other.map(|_| Vec::new()).unwrap(),
    }
}

#[test]
fn each_place_is_reported_once_up_to_the_limit() {
    assert_eq!(places(Settings::default()), [(DataRace, 11)]);
    assert_eq!(places(Settings::default().max_findings(2)), [(DataRace, 11), (DataRace, 12)]);
    assert_eq!(
        places(Settings::default().max_findings(9)),
        [(DataRace, 11), (DataRace, 12), (SameValueRace, 13)]
    );
}

#[test]
fn an_allowance_covers_only_its_kind_and_its_line() {
    let allowing = |texts: &[&str]| {
        places(
            texts
                .iter()
                .map(|text| text.parse().unwrap())
                .fold(Settings::default().max_findings(9), Settings::allow),
        )
    };
    assert_eq!(allowing(&["data-race"]), [(SameValueRace, 13)]);
    assert_eq!(allowing(&["data-race@three.rs:11", "same-value-race"]), [(DataRace, 12)]);
    assert_eq!(allowing(&["data-race@ee.rs:11", "data-race@three.rs:13"]).len(), 3);
    assert_eq!(allowing(&["data-race", "same-value-race@./src/three.rs:13"]), []);
    for text in ["deadlock", "race", "data-race@three.rs", "data-race@:3", "data-race@a:0"] {
        assert!(text.parse::<Allowance>().is_err(), "{text}");
    }
}

#[test]
fn volatile_races_only_on_request() {
    let test = || snippet(1, 64, "st.volatile.u32 [%g], %t;");
    test().passes();
    test().settings(Settings::default().volatile_is_ordinary(true)).finds(DataRace);
    snippet(1, 64, "st.relaxed.gpu.u32 [%g], %t;")
        .settings(Settings::default().volatile_is_ordinary(true))
        .passes();
}

#[test]
fn equal_bulk_stores_of_one_warp_are_a_race_of_the_same_value() {
    let store = |source: &str| {
        let body = format!(
            "mov.u32 %z, tile; mad.lo.u32 %y, %t, 4, %z; st.shared.u32 [%y], %t; fence.proxy.async; bar.sync 0;
             {source} cp.async.bulk.global.shared::cta.bulk_group [%g], [%z], 16;
             cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
        );
        snippet(1, 32, body)
    };
    let allowed = || Settings::default().allow_same_value_races(true);
    store("").finds(SameValueRace);
    store("").settings(allowed()).gives(&[0, 1, 2, 3]);
    store("and.b32 %y, %t, 16; add.u32 %z, %z, %y;").settings(allowed()).finds(InFlight);
}

#[test]
fn neighbouring_bytes_race_only_with_themselves() {
    let bytes = |other: u32| {
        snippet(
            2,
            64,
            format!(
                "mad.lo.u32 %x, %b, 64, %t; cvt.u64.u32 %a, %x; add.u64 %a, %a, %g; st.u8 [%a], %x; ld.u8 %y, [%a + {other}];"
            ),
        )
    };
    bytes(0).gives(&[0x0302_0100]);
    bytes(1).finds(DataRace);
}
