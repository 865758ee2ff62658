//! The video instructions, on a word or a part of one, or on its four bytes or two half-words at once.

use crate::Type::{self, *};
use crate::compare::{ORDERINGS, relation};
use crate::table::Table;
use crate::types::Integer;

type Function = fn(i128, i128) -> i128;

const FUNCTIONS: [(&str, Function); 6] = [
    ("vadd", |a, b| a + b),
    ("vsub", |a, b| a - b),
    // Halves round away from zero.
    ("vavrg", |a, b| (a + b + (a + b).signum()) / 2),
    ("vabsdiff", |a, b| (a - b).abs()),
    ("vmin", i128::min),
    ("vmax", i128::max),
];

#[derive(Clone, Copy, Debug)]
enum Primary {
    Function(Function),
    Compare(&'static str),
    Shift { is_left: bool, wraps: bool },
    MultiplyAdd { negates_product: bool, negates_addend: bool, adds_one: bool, shift: u32 },
}

/// Which elements an operand stands for, the lowest first. A scalar has one.
#[derive(Clone, Copy, Debug)]
struct Selection {
    of: Integer,
    indices: [u32; 4],
    len: usize,
}

impl Selection {
    /// Reads a selector such as `b1` or `h10`.
    fn parse(selector: &str, of: Type) -> Option<Self> {
        let (unit, digits) = selector.split_at_checked(1)?;
        let bits = [("b", 8), ("h", 16), ("w", 32)].into_iter().find(|it| it.0 == unit)?.1;
        let mut indices = [0; 4];
        for (position, digit) in digits.chars().rev().enumerate() {
            *indices.get_mut(position)? = digit.to_digit(64 / bits)?;
        }
        Some(Self { of: Integer::new(bits, of.is_signed()), indices, len: digits.len() })
    }

    fn fits(&self, count: usize) -> bool {
        self.len > 0 && (count == 1 || self.of.bits as usize * count == 32)
    }

    fn is_in_one_word(&self) -> bool {
        self.indices.iter().all(|index| index * self.of.bits < 32)
    }

    fn merged(&self, into: u64, position: u32, value: i128) -> u64 {
        let shift = position * self.of.bits;
        into & !(self.of.wrap(-1) << shift) | self.of.wrap(value) << shift
    }
}

/// A video instruction, with what is written on its operands.
///
/// ```
/// let add = ptxkit_alu::Video::decode("vadd.u32.u32.u32", ["h1", "b0", ""], [false; 3]).unwrap();
/// assert_eq!(add.run([0x1102, 3, 0xffff_ffff]), 0x0005_ffff);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Video {
    primary: Primary,
    /// The result, and the first two sources.
    selections: [Selection; 3],
    /// Of elements.
    count: usize,
    saturates: bool,
    secondary: Option<Function>,
}

impl Video {
    /// Takes the selectors of the result and the first two sources, which may be empty, and which of the three
    /// sources are negated.
    pub fn decode(opcode: &str, selectors: [&str; 3], negated: [bool; 3]) -> Option<Self> {
        let mut words: Vec<&str> = opcode.split('.').collect();
        let family = words.remove(0);
        let name = family.trim_end_matches(['2', '4']);
        let count = if name == family { 1 } else { family[name.len()..].parse().ok()? };
        let mut types: Vec<Type> = words
            .extract_if(.., |it| matches!(*it, "u32" | "s32"))
            .flat_map(Type::from_name)
            .collect();
        let mut take = |word: &str| words.extract_if(.., |it| *it == word).count() > 0;
        let primary = match name {
            "vset" => {
                types.insert(0, U32);
                Primary::Compare(ORDERINGS.iter().find(|(name, _)| take(name))?.0)
            }
            "vshl" | "vshr" if count == 1 => {
                let wraps = take("wrap");
                (wraps != take("clamp"))
                    .then_some(Primary::Shift { is_left: name == "vshl", wraps })?
            }
            "vmad" if count == 1 => Primary::MultiplyAdd {
                negates_product: negated[0] != negated[1],
                negates_addend: negated[2],
                adds_one: take("po"),
                shift: if take("shr7") { 7 } else { 15 * u32::from(take("shr15")) },
            },
            _ => Primary::Function(FUNCTIONS.iter().find(|it| it.0 == name)?.1),
        };
        let secondaries = [("add", FUNCTIONS[0].1), ("min", i128::min), ("max", i128::max)];
        let secondary = secondaries.into_iter().find(|(name, _)| take(name)).map(|it| it.1);
        let saturates = take("sat");
        let defaults = match count {
            1 => ["w0"; 3],
            2 => ["h10", "h10", "h32"],
            _ => ["b3210", "b3210", "b7654"],
        };
        let types: [Type; 3] = types.try_into().ok()?;
        let select = |at: usize| {
            let selector = if selectors[at].is_empty() { defaults[at] } else { selectors[at] };
            let selection = Selection::parse(selector, types[at]).filter(|it| it.fits(count))?;
            let is_whole = selection.len == count || at == 0 && selection.len < count;
            (is_whole && (selection.is_in_one_word() || at > 0 && count > 1)).then_some(selection)
        };
        let selections = [select(0)?, select(1)?, select(2)?];
        (words.is_empty() && (name == "vmad" || negated == [false; 3])).then_some(Self {
            primary,
            selections,
            count,
            saturates,
            secondary,
        })
    }

    /// Whether it has a third source.
    pub fn has_addend(&self) -> bool {
        self.secondary.is_some()
            || self.selections[0].of.bits < 32
            || matches!(self.primary, Primary::MultiplyAdd { .. })
    }

    /// Computes it for one lane.
    pub fn run(&self, [a, b, c]: [u32; 3]) -> u32 {
        let [to, left, right] = &self.selections;
        let both = u64::from(b) << 32 | u64::from(a);
        let of_right = if self.count == 1 { b.into() } else { both };
        let addend = Integer::new(32, to.of.min() < 0).value(c.into());
        let fold = |result: i128, &position: &u32| {
            let at = if self.count == 1 { 0 } else { position as usize };
            let operands = [
                left.of.element(both, left.indices[at]),
                right.of.element(of_right, right.indices[at]),
            ];
            let (value, range) = self.primary(operands, c);
            let value = if self.saturates { value.clamp(range.min(), range.max()) } else { value };
            match self.secondary {
                Some(secondary) => secondary(value, result),
                None => to.merged(result as u64, position, value).into(),
            }
        };
        to.indices[..to.len].iter().fold(addend, fold) as u32
    }

    /// Also gives the type that the value saturates to.
    fn primary(&self, [a, b]: [i128; 2], c: u32) -> (i128, Integer) {
        let [to, left, right] = &self.selections;
        let value = match self.primary {
            Primary::Function(function) => function(a, b),
            Primary::Compare(name) => ORDERINGS
                .iter()
                .any(|&(it, accepted)| it == name && relation(a, b) & accepted != 0)
                .into(),
            Primary::Shift { is_left, wraps } => {
                let bits = if wraps { b & 31 } else { b.clamp(0, 32) };
                if is_left { a << bits } else { a >> bits }
            }
            Primary::MultiplyAdd { negates_product, negates_addend, adds_one, shift } => {
                let is_signed =
                    negates_product || negates_addend || left.of.min() < 0 || right.of.min() < 0;
                let range = Integer::new(32, is_signed);
                let product = if negates_product { -a * b } else { a * b };
                let addend = if negates_addend {
                    range.value((!c).into()) + 1
                } else {
                    range.value(c.into())
                };
                return ((product + addend + i128::from(adds_one)) >> shift, range);
            }
        };
        (value, to.of)
    }
}

/// Lists the SIMD forms, with the default selectors.
pub(crate) fn define(table: &mut Table) {
    let mut form = |opcode: String, [result, left, right]: [Type; 3]| {
        let video = Video::decode(&opcode, [""; 3], [false; 3]).expect("it is such a form");
        table.scalar(opcode, result, [left, right, result], move |words| {
            video.run(words.map(|it| it as u32)).into()
        });
    };
    for count in [2, 4] {
        for (left, right) in [(U32, U32), (U32, S32), (S32, U32), (S32, S32)] {
            for (name, _) in FUNCTIONS {
                for result in [U32, S32] {
                    for modifier in ["", ".sat", ".add"] {
                        form(
                            format!("{name}{count}.{result}.{left}.{right}{modifier}"),
                            [result, left, right],
                        );
                    }
                }
            }
            for (name, _) in ORDERINGS {
                for modifier in ["", ".add"] {
                    form(
                        format!("vset{count}.{left}.{right}.{name}{modifier}"),
                        [U32, left, right],
                    );
                }
            }
        }
    }
}
