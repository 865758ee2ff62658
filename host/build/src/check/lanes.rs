//! Finds the branches that the lanes of a warp can take differently.

use std::collections::HashMap;
use std::ops::Range;

use crate::outline::flow::{self, Block, Name, name};
use crate::outline::statements::Statement;
use crate::outline::{Function, words};
use crate::spread::{self, Spread};

struct Values<'a> {
    spreads: HashMap<Name<'a>, Spread>,
    is_kernel: bool,
    /// Those of `tid.x`, `tid.y` and `tid.z`.
    thread_index: [Spread; 3],
}

/// A number loses its sign in the reading, which leaves its trailing zeros as they were.
fn number(word: &str) -> Option<u64> {
    word.strip_prefix("0x")
        .map_or_else(|| word.parse(), |digits| u64::from_str_radix(digits, 16))
        .ok()
}

impl<'a> Values<'a> {
    fn of_word(&self, word: &'a str, statement: &Statement<'a>) -> Spread {
        match word {
            "%tid.x" => self.thread_index[0],
            "%tid.y" => self.thread_index[1],
            "%tid.z" => self.thread_index[2],
            "%laneid" => Spread::low(5),
            _ if word.starts_with("%lanemask") => Spread::ANY,
            _ => match number(word) {
                Some(number) => Spread { uneven: 0, zeros: number.trailing_zeros() },
                None => self.spreads.get(&name(word, statement)).copied().unwrap_or(Spread::SAME),
            },
        }
    }

    fn of_result(&self, statement: &Statement<'a>) -> Spread {
        let of_operands = |range: Range<usize>| {
            let words = statement.operands.iter().take(range.end).skip(range.start).flatten();
            words.map(|word| self.of_word(word, statement)).fold(Spread::UNSET, Spread::or)
        };
        let count = statement.operands.len();
        let [a, b, c] = [1, 2, 3].map(|index| of_operands(index..index + 1));
        let is_same = |range: Range<usize>| of_operands(range).uneven == 0;
        let has_any = |modifiers: &[&str]| modifiers.iter().any(|modifier| statement.has(modifier));
        let is_plain = !statement.opcode.contains(".f")
            && !statement.opcode.contains(".bf")
            && statement.operands.iter().all(|operand| operand.len() == 1);
        let constant =
            statement.operands.get(2).filter(|_| is_plain).and_then(|operand| number(operand[0]));
        let is_before_a_multiple = |bound: u64| bound.trailing_ones() >= a.uneven && a.uneven < 64;
        match (statement.family(), constant) {
            ("vote" | "redux" | "activemask", _) if is_same(count - 1..count) => Spread::SAME,
            ("shfl", _) if statement.has("idx") && is_same(2..count) => Spread::SAME,
            ("atom" | "elect" | "ldmatrix" | "mma" | "wgmma" | "call", _) => Spread::ANY,
            ("ld", _) if statement.has("param") => {
                let is_argument =
                    self.is_kernel && statement.words().any(|word| word.contains("_param_"));
                if is_argument { Spread::SAME } else { Spread::ANY }
            }
            ("ld", _) if statement.has("local") => Spread::ANY,
            ("mov" | "cvt", _) if is_plain => a,
            ("shr" | "bfe", Some(bits)) if a.uneven < 64 => {
                Spread::low(a.uneven.saturating_sub(bits as u32))
            }
            ("shl", Some(bits)) => a.shifted_left(bits as u32),
            ("and", _) if is_plain && b.is_above(a) => b,
            ("and" | "or" | "xor", _) => a.or(b),
            ("add", _) if is_plain => a.plus(b),
            ("mul", _) if is_plain && !statement.has("hi") => a.times(b, constant),
            ("mad", _) if is_plain && !statement.has("hi") => a.times(b, constant).plus(c),
            ("setp", _)
                if is_plain
                    && count == 3
                    && has_any(&["lt", "ge", "lo", "hs"])
                    && b.is_above(a) =>
            {
                Spread::SAME
            }
            ("setp", Some(bound))
                if count == 3
                    && has_any(&["gt", "le", "hi", "ls"])
                    && is_before_a_multiple(bound) =>
            {
                Spread::SAME
            }
            _ if is_same(1..count) => Spread::SAME,
            _ => Spread::ANY,
        }
    }

    /// Says whether that is news.
    fn widen(&mut self, register: Name<'a>, spread: Spread) -> bool {
        let known = self.spreads.entry(register).or_insert(Spread::UNSET);
        std::mem::replace(known, known.or(spread)) != *known
    }

    fn is_guard_uneven(&self, statement: &Statement<'a>) -> bool {
        statement.guard.is_some_and(|guard| self.of_word(guard, statement).uneven > 0)
    }
}

fn results<'a>(statement: &Statement<'a>) -> impl Iterator<Item = Name<'a>> {
    let reads_first =
        matches!(statement.family(), "" | "bra" | "brx" | "bar" | "barrier" | "nanosleep");
    let has_result = !statement.starts_with_address && (!reads_first || statement.has("red"));
    let words = statement.operands.first().filter(|_| has_result).into_iter().flatten();
    words
        .filter(|word| !word.starts_with(|first: char| first.is_ascii_digit()))
        .map(|word| name(word, statement))
}

fn thread_index(function: &Function<'_>) -> [Spread; 3] {
    let shape = function.header.iter().find_map(|line| line.strip_prefix(".reqntid"));
    let shape: Vec<u32> = shape.into_iter().flat_map(words).flat_map(str::parse).collect();
    spread::of_thread_index(&shape)
}

/// The blocks that end in such a branch.
pub fn uneven_branches<'a>(
    function: &Function<'a>,
    statements: &[Statement<'a>],
    blocks: &[Block],
) -> Vec<usize> {
    let mut values = Values {
        spreads: HashMap::new(),
        is_kernel: function.is_kernel,
        thread_index: thread_index(function),
    };
    let mut writers = HashMap::<Name<'_>, Vec<usize>>::new();
    for (index, block) in blocks.iter().enumerate() {
        for register in statements[block.statements.clone()].iter().flat_map(results) {
            writers.entry(register).or_default().push(index);
        }
    }
    writers.retain(|_, blocks| blocks.len() > 1);

    let mut is_uneven = vec![false; blocks.len()];
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for statement in statements {
            let spread = if values.is_guard_uneven(statement) {
                Spread::ANY
            } else {
                values.of_result(statement)
            };
            results(statement).for_each(|register| has_changed |= values.widen(register, spread));
        }
        for (index, block) in
            blocks.iter().enumerate().filter(|(_, block)| block.successors.len() > 1)
        {
            let last = &statements[block.statements.end - 1];
            let differs = values.is_guard_uneven(last)
                || last.words().any(|word| values.of_word(word, last).uneven > 0);
            if differs && !std::mem::replace(&mut is_uneven[index], true) {
                // What one arm sets, and other code too, depends on the way that a lane took.
                let arms = flow::arms(blocks, index);
                for (&register, blocks) in &writers {
                    if blocks.iter().any(|&block| arms[block] != arms[blocks[0]]) {
                        has_changed |= values.widen(register, Spread::ANY);
                    }
                }
            }
        }
    }
    (0..blocks.len()).filter(|&index| is_uneven[index]).collect()
}
