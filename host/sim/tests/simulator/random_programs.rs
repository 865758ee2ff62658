//! The race checker, with all its shortcuts, against plain vector clocks on random programs.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ptxkit_sim::{Error, FindingKind};

use crate::snippet::snippet;

/// The threads that take part: four lanes of one warp, and two of the next.
const THREADS: [u32; 6] = [0, 1, 2, 3, 32, 33];

/// One bit for each of [`THREADS`].
type Set = u8;

#[derive(Clone, Copy, Debug)]
enum Step {
    Access { by: Set, is_write: bool, is_atomic: bool, offset: u32, size: u32 },
    WarpBarrier(Set),
    BlockBarrier,
}

fn step() -> impl Strategy<Value = Step> {
    let access = |by: BoxedStrategy<Set>, is_write, is_atomic| {
        (by, 0..8_u32, 0..4).prop_map(move |(by, offset, log)| {
            let size = 1 << if is_atomic { 2 } else { log };
            Step::Access { by, is_write, is_atomic, offset: offset / size * size, size }
        })
    };
    let (one, many) = ((0..6).prop_map(|index| 1_u8 << index).boxed(), (1..64_u8).boxed());
    prop_oneof![
        2 => access(one.clone(), true, false),
        2 => access(one, false, false),
        2 => access(many.clone(), false, false),
        1 => access(many, true, true),
        5 => (1..16_u8).prop_map(Step::WarpBarrier),
        4 => Just(Step::BlockBarrier),
    ]
}

fn members(set: Set) -> impl Iterator<Item = usize> {
    (0..THREADS.len()).filter(move |index| set >> index & 1 != 0)
}

/// An access happened before a thread's next step if the thread's clock has reached its stamp.
fn has_race(steps: &[Step]) -> bool {
    let mut clocks = [[0; THREADS.len()]; THREADS.len()];
    let mut past = Vec::new();
    for (stamp, &step) in (1..).zip(steps) {
        let set = match step {
            Step::Access { by, is_write, is_atomic, offset, size } => {
                let bytes = ((1_u32 << size) - 1) << offset;
                for thread in members(by) {
                    clocks[thread][thread] = stamp;
                    let races = |&(other, when, touched, wrote, was_atomic): &(
                        usize,
                        _,
                        u32,
                        bool,
                        bool,
                    )| {
                        let conflicts = (wrote || is_write) && !(was_atomic && is_atomic);
                        conflicts && touched & bytes != 0 && clocks[thread][other] < when
                    };
                    if past.iter().any(races) {
                        return true;
                    }
                    past.push((thread, stamp, bytes, is_write, is_atomic));
                }
                continue;
            }
            Step::WarpBarrier(set) => set,
            Step::BlockBarrier => Set::MAX,
        };
        let latest = |other: usize| members(set).map(|it| clocks[it][other]).max().unwrap();
        let joined = std::array::from_fn(latest);
        members(set).for_each(|thread| clocks[thread] = joined);
    }
    false
}

fn instructions(step: Step, base: &str) -> String {
    let guard = |set| {
        let threads = members(set).fold(0_u64, |mask, index| mask | 1 << THREADS[index]);
        format!("shr.u64 %a, {threads}, %t; and.b64 %a, %a, 1; setp.ne.u64 %p, %a, 0; @%p")
    };
    match step {
        Step::Access { by, is_write, is_atomic, offset, size } => {
            let guard = guard(by);
            let bits = size * 8;
            let address = format!("[{base}+{offset}]");
            match (is_atomic, is_write) {
                (true, _) => format!("{guard} red.add.u32 {address}, 1;\n"),
                (_, true) => format!("{guard} st.u{bits} {address}, 1;\n"),
                _ => format!("{guard} ld.u{bits} %a, {address};\n"),
            }
        }
        Step::WarpBarrier(set) => format!("{} bar.warp.sync {set};\n", guard(set)),
        Step::BlockBarrier => "barrier.sync 0;\n".to_owned(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn races_are_found_exactly_when_there_are_any(
        steps in prop::collection::vec(step(), 2..16),
        base in prop::sample::select(&["%g", "tile"][..]),
        seed in 0..4_u64,
    ) {
        let body: String = steps.iter().map(|&step| instructions(step, base)).collect();
        let result = snippet(1, 34, body).run(seed);
        let kind = result.as_ref().err().map(Error::findings).map(|findings| findings[0].kind);
        match has_race(&steps) {
            true => prop_assert!(matches!(kind, Some(FindingKind::DataRace | FindingKind::SameValueRace))),
            false => prop_assert_eq!(kind, None),
        }
    }
}
