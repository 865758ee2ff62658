//! Which bits of an arithmetic result are undefined, given those of its sources.
//!
//! Compilers pack fields and padding into one register, and take them apart with shifts, masks and
//! sums, so this has to be exact to the bit for those. The method is to run the operation with the
//! undefined bits of each source all clear and all set, and see which bits of the result move.

use ptxkit_alu::{Operation, Type};

use super::MOST_SOURCES;
use crate::decode::Source;
use crate::lanes::{self, Lanes, Mask};
use crate::machine::{Executor, Poisons};
use crate::poison::Poison;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    /// Each bit of the result comes from at most one bit of each of the first `data` sources. The
    /// other sources choose which.
    Routed {
        data: usize,
    },
    Sum,
    /// The low half of a product, or all of it, perhaps plus a third source.
    Product,
    Equality,
    Order,
    /// Any bit may reach any other.
    Opaque,
}

type Inputs<T> = [T; MOST_SOURCES];

impl Rule {
    pub fn of(operation: Operation) -> Self {
        use Type::{B16, B32, B64, S8, S16, S32, S64, U8, U16, U32, U64};
        let is_integer = |of: &Type| {
            matches!(of, Type::Pred | B16 | B32 | B64 | U8 | U16 | U32 | U64 | S8 | S16 | S32 | S64)
        };
        let mut words = operation.opcode().split('.');
        let mnemonic = words.next().unwrap_or("");
        let modifiers = words.collect::<Vec<_>>();
        let has = |names: &[&str]| modifiers.iter().any(|modifier| names.contains(modifier));
        let is_plain = operation.sources().iter().chain(operation.results()).all(is_integer)
            && !has(&["sat", "cc", "pack"]);
        match mnemonic {
            "and" | "or" | "xor" | "not" | "lop3" | "selp" => Self::Routed { data: MOST_SOURCES },
            "shf" | "prmt" | "bfi" | "slct" => Self::Routed { data: 2 },
            "shl" | "shr" | "bfe" | "brev" | "szext" => Self::Routed { data: 1 },
            _ if !is_plain => Self::Opaque,
            "cvt" => Self::Routed { data: 1 },
            "add" | "sub" | "neg" => Self::Sum,
            "mul" | "mad" if !has(&["hi"]) => Self::Product,
            "setp" if has(&["eq", "ne"]) => Self::Equality,
            "setp" => Self::Order,
            _ => Self::Opaque,
        }
    }

    /// The poison of both results, in the lanes where some source is tainted.
    pub fn apply(
        self,
        operation: Operation,
        sources: &[Source],
        executor: &Executor,
        tainted: Mask,
    ) -> [Poisons; 2] {
        let types = operation.sources();
        let mut values: Inputs<Lanes> = [[0; 32]; MOST_SOURCES];
        let mut unknown = values;
        let mut causes = [Poison::NONE; 32];
        for (index, &source) in sources.iter().enumerate() {
            values[index] = *executor.value(source);
            for lane in lanes::each(tainted & executor.tainted(source)) {
                let poison = executor.poison(source, lane).masked(types[index].mask());
                unknown[index][lane] = poison.bits;
                causes[lane] = causes[lane].or(poison);
            }
        }
        let moved = match self {
            Self::Opaque => [[0; 32]; 2],
            _ => moving_bits(operation, &values, &unknown, tainted),
        };
        let mut poisons: [Poisons; 2] = Default::default();
        for lane in lanes::each(tainted).filter(|&lane| causes[lane].is_some()) {
            let of_lane = |inputs: &Inputs<Lanes>| inputs.each_ref().map(|input| input[lane]);
            let besides = self.beyond_trial(types[0], of_lane(&values), of_lane(&unknown));
            for (index, of) in operation.results().iter().enumerate() {
                let bits = (moved[index][lane] | besides) & of.mask();
                poisons[index].push((lane, Poison { bits, ..causes[lane] }));
            }
        }
        poisons
    }

    /// The bits that may be undefined although the extremes agree on them.
    fn beyond_trial(self, first: Type, values: Inputs<u64>, unknown: Inputs<u64>) -> u64 {
        let all_if = |condition: bool| if condition { u64::MAX } else { 0 };
        let either = unknown[0] | unknown[1];
        match self {
            Self::Routed { data } => all_if(unknown[data..].iter().any(|&bits| bits != 0)),
            Self::Sum => either,
            Self::Product => {
                let is_shift = |index: usize| {
                    unknown[index] == 0 && (values[index] & first.mask()).count_ones() <= 1
                };
                if either == 0 {
                    unknown[2]
                } else if let Some(factor) = [0, 1].into_iter().find(|&index| is_shift(index)) {
                    unknown[1 - factor].wrapping_mul(values[factor] & first.mask()) | unknown[2]
                } else {
                    Poison { bits: either | unknown[2], ..Poison::NONE }.upwards().bits
                }
            }
            Self::Equality => {
                all_if(either != 0 && (values[0] ^ values[1]) & first.mask() & !either == 0)
            }
            Self::Order => all_if(first.is_signed() && either >> (first.bits() - 1) != 0),
            Self::Opaque => u64::MAX,
        }
    }
}

/// The bits of each result that differ among the extremes of the sources.
fn moving_bits(
    operation: Operation,
    values: &Inputs<Lanes>,
    unknown: &Inputs<Lanes>,
    lanes: Mask,
) -> [Lanes; 2] {
    let varying = (0..MOST_SOURCES).filter(|&index| unknown[index] != [0; 32]);
    let varying = varying.fold(0, |set, index| set | 1 << index);
    let run = |raised: u32| {
        let mut trial = *values;
        for index in lanes::each(varying) {
            let fill = if lanes::contains(raised, index) { u64::MAX } else { 0 };
            for (value, &unknown) in trial[index].iter_mut().zip(&unknown[index]) {
                *value = *value & !unknown | fill & unknown;
            }
        }
        let mut results = [[0; 32]; 2];
        operation.run(&trial.each_ref(), &mut results, lanes);
        results
    };
    let lowest = run(0);
    let mut moved = [[0; 32]; 2];
    for results in (1..=varying).filter(|raised| raised & !varying == 0).map(run) {
        let pairs = results.as_flattened().iter().zip(lowest.as_flattened());
        moved
            .as_flattened_mut()
            .iter_mut()
            .zip(pairs)
            .for_each(|(moved, (new, old))| *moved |= new ^ old);
    }
    moved
}
