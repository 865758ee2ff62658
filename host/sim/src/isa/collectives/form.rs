//! What each collective computes from the operands of the lanes that met.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::lanes::{self, Lanes, Mask};
use crate::machine::Poisons;
use crate::poison::Poison;

/// Lanes meet only in the same form.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    Up,
    Down,
    Butterfly,
    Index,
    All,
    Any,
    Uniform,
    Ballot,
    MatchAny32,
    MatchAny64,
    MatchAll32,
    MatchAll64,
    Add,
    And,
    Or,
    Xor,
    MinSigned,
    MinUnsigned,
    MaxSigned,
    MaxUnsigned,
    /// The minimum or the maximum of `f32`s, or of their magnitudes.
    Float {
        is_max: bool,
        is_abs: bool,
        keeps_nan: bool,
    },
    Elect,
    Barrier,
}

/// The operands of all the lanes that met.
#[derive(Default)]
pub struct Gathered {
    pub lanes: Mask,
    pub inputs: [Lanes; 3],
    pub poisons: [Poisons; 3],
}

/// The result and the predicate of each lane.
#[derive(Default)]
pub struct Outcome {
    pub values: [Lanes; 2],
    pub poisons: [Poisons; 2],
    /// Lanes whose shuffle reads a lane that did not take part.
    pub strays: Mask,
}

impl Form {
    /// A number that no other form has.
    pub fn variant(self) -> u32 {
        FxBuildHasher.hash_one(self) as u32
    }

    pub fn compute(self, gathered: &Gathered) -> Outcome {
        if matches!(self, Self::Up | Self::Down | Self::Butterfly | Self::Index) {
            return self.shuffle(gathered);
        }
        let members = gathered.lanes;
        let values = &gathered.inputs[0];
        let words = || lanes::each(members).map(|lane| values[lane] as u32);
        let ayes = || members & lanes::select(values, |value| value & 1 != 0);
        let first = values[lanes::first(members)];
        let is_uniform = || lanes::each(members).all(|lane| values[lane] == first);
        let word = match self {
            Self::All => (ayes() == members).into(),
            Self::Any => (ayes() != 0).into(),
            Self::Uniform => is_uniform().into(),
            Self::Ballot => ayes(),
            Self::MatchAll32 | Self::MatchAll64 if is_uniform() => members,
            Self::Add => words().fold(0, u32::wrapping_add),
            Self::And => words().fold(u32::MAX, |all, word| all & word),
            Self::Or => words().fold(0, |any, word| any | word),
            Self::Xor => words().fold(0, |odd, word| odd ^ word),
            Self::MinUnsigned => words().fold(u32::MAX, u32::min),
            Self::MaxUnsigned => words().fold(0, u32::max),
            Self::MinSigned => words().map(u32::cast_signed).fold(i32::MAX, i32::min) as u32,
            Self::MaxSigned => words().map(u32::cast_signed).fold(i32::MIN, i32::max) as u32,
            Self::Float { is_max, is_abs, keeps_nan } => {
                let singles =
                    words().map(f32::from_bits).map(|it| if is_abs { it.abs() } else { it });
                let numbers = singles.clone().filter(|it| !it.is_nan());
                let extreme = if is_max {
                    numbers.max_by(f32::total_cmp)
                } else {
                    numbers.min_by(f32::total_cmp)
                };
                let is_nan = keeps_nan && singles.into_iter().any(f32::is_nan);
                extreme.filter(|_| !is_nan).map_or(0x7fff_ffff, f32::to_bits)
            }
            Self::Elect => lanes::first(members) as u32,
            _ => 0,
        };
        let mut outcome =
            Outcome { values: [[word.into(); 32], [(word != 0).into(); 32]], ..Outcome::default() };
        if matches!(self, Self::MatchAny32 | Self::MatchAny64) {
            for (_, peers) in lanes::by_value(values, members) {
                lanes::each(peers).for_each(|lane| outcome.values[0][lane] = peers.into());
            }
        }
        if self == Self::Elect {
            outcome.values[1] = std::array::from_fn(|lane| (lane as u32 == word).into());
        }
        if let Some(&(_, cause)) = gathered.poisons[0].first() {
            let unsure = gathered.poisons[0].iter().fold(0, |unsure, (lane, _)| unsure | 1 << lane);
            let bits = match self {
                Self::Ballot => u64::from(unsure),
                Self::All if members & !ayes() & !unsure != 0 => 0,
                Self::Any if ayes() & !unsure != 0 => 0,
                _ => u64::MAX,
            };
            // A defined lane's peers among the other defined lanes are certain.
            let is_sure = |lane| {
                matches!(self, Self::MatchAny32 | Self::MatchAny64)
                    && !lanes::contains(unsure, lane)
            };
            let bits_of = |lane| if is_sure(lane) { u64::from(unsure) } else { bits };
            let poisons: Poisons = lanes::each(members)
                .map(|lane| (lane, Poison { bits: bits_of(lane), ..cause }))
                .collect();
            outcome.poisons = [poisons.clone(), poisons];
        }
        outcome
    }

    /// Fills in a shuffle's values and predicates, and returns the lanes that read an absent one.
    pub fn route(self, inputs: [&Lanes; 3], members: Mask, results: &mut [Lanes; 2]) -> Mask {
        let [values, operands, controls] = inputs;
        let mut strays = 0;
        lanes::for_each(members, |lane| {
            let found = self.source_lane(lane as u32, operands[lane] as u32, controls[lane] as u32);
            let source = found.unwrap_or(lane) % 32;
            results[1][lane] = found.is_some().into();
            if lanes::contains(members, source) {
                results[0][lane] = values[source] & u64::from(u32::MAX);
            } else {
                // Not 0, with which a sum over absent lanes would pass when checks are off.
                results[0][lane] = 0xdead_beef;
                strays |= 1 << lane;
            }
        });
        strays
    }

    fn shuffle(self, gathered: &Gathered) -> Outcome {
        let inputs @ [_, operands, controls] = gathered.inputs.each_ref();
        let mut outcome = Outcome::default();
        outcome.strays = self.route(inputs, gathered.lanes, &mut outcome.values);
        let source_of = |lane: usize| {
            let found = self.source_lane(lane as u32, operands[lane] as u32, controls[lane] as u32);
            found.unwrap_or(lane)
        };
        for &(source, poison) in &gathered.poisons[0] {
            let readers = lanes::each(gathered.lanes).filter(|&lane| source_of(lane) == source);
            outcome.poisons[0].extend(readers.map(|lane| (lane, poison)));
        }
        for (poisons, used) in gathered.poisons[1..].iter().zip([0x1f, 0x1f1f]) {
            for &(lane, poison) in poisons {
                outcome
                    .poisons
                    .iter_mut()
                    .for_each(|out| out.push((lane, poison.masked(used).everywhere())));
            }
        }
        outcome
    }

    /// `None` if the lane is out of range, so that the reader keeps its own value.
    fn source_lane(self, lane: u32, operand: u32, control: u32) -> Option<usize> {
        let operand = operand & 31;
        let segment_bits = control >> 8 & 31;
        let segment_start = lane & segment_bits;
        let bound = segment_start | (control & 31 & !segment_bits);
        let source = match self {
            Self::Up => {
                return lane.checked_sub(operand).filter(|&it| it >= bound).map(|it| it as usize);
            }
            Self::Down => lane + operand,
            Self::Butterfly => lane ^ operand,
            _ => segment_start | (operand & !segment_bits),
        };
        (source <= bound).then_some(source as usize)
    }
}
