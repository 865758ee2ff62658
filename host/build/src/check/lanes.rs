//! Finds the branches that the lanes of a warp can take differently.

use std::collections::HashMap;

use super::flow::{self, Block, Name, name};
use super::outline::{Function, words};
use super::statements::Statement;

/// How many of a value's low bits can differ between lanes. So `tid.x / 32` is seen to be the same.
type Spread = u32;
const ALL: Spread = 64;
const LANE: Spread = 5;

struct Values<'a> {
    spreads: HashMap<Name<'a>, Spread>,
    is_kernel: bool,
    /// Whether the block's shape is known to put several rows into one warp.
    has_short_rows: bool,
}

fn number(operand: &[&str]) -> Option<u64> {
    let [word] = operand else { return None };
    word.strip_prefix("0x")
        .map_or_else(|| word.parse(), |digits| u64::from_str_radix(digits, 16))
        .ok()
}

impl<'a> Values<'a> {
    fn of_word(&self, word: &'a str, statement: &Statement<'a>) -> Spread {
        match word {
            "%tid.x" | "%tid.y" | "%tid.z" if self.has_short_rows => ALL,
            "%tid.x" | "%laneid" => LANE,
            _ if word.starts_with("%lanemask") => ALL,
            _ => self.spreads.get(&name(word, statement)).copied().unwrap_or(0),
        }
    }

    fn of_result(&self, statement: &Statement<'a>) -> Spread {
        let of_operand = |index: usize| {
            let words = statement.operands.get(index).into_iter().flatten();
            words.map(|word| self.of_word(word, statement)).max().unwrap_or(0)
        };
        let of_rest =
            |from: usize| (from..statement.operands.len()).map(of_operand).max().unwrap_or(0);
        let constant = statement.operands.get(2).and_then(|operand| number(operand));
        let is_integer = !statement.opcode.contains(".f") && !statement.opcode.contains(".bf");
        let first = of_operand(1);
        // A number loses its sign in the reading, which leaves its trailing zeros as they were.
        let is_above = |number: u64| number.trailing_zeros() >= first && first < ALL;
        let has_any = |modifiers: &[&str]| modifiers.iter().any(|modifier| statement.has(modifier));
        let (same, anything) = (0, ALL);
        match (statement.family(), constant.filter(|_| is_integer)) {
            ("vote" | "redux" | "activemask", _)
                if of_operand(statement.operands.len() - 1) == 0 =>
            {
                same
            }
            ("shfl", _) if statement.has("idx") && of_rest(2) == 0 => same,
            ("atom" | "elect" | "ldmatrix" | "mma" | "wgmma" | "call", _) => anything,
            ("ld", _) if statement.has("param") => {
                let is_argument =
                    self.is_kernel && statement.words().any(|word| word.contains("_param_"));
                if is_argument { same } else { anything }
            }
            ("ld", _) if statement.has("local") => anything,
            ("mov" | "cvt", _)
                if is_integer && statement.operands.iter().all(|it| it.len() == 1) =>
            {
                first
            }
            ("shr" | "bfe", Some(shift)) if first < ALL => first.saturating_sub(shift as u32),
            ("and", Some(mask)) if is_above(mask) => same,
            ("add" | "sub", Some(term)) if is_above(term) => first,
            ("and" | "or" | "xor", _) => of_rest(1),
            ("setp", Some(bound))
                if of_rest(2) == 0 && has_any(&["lt", "ge", "lo", "hs"]) && is_above(bound) =>
            {
                same
            }
            ("setp", Some(bound))
                if of_rest(2) == 0
                    && has_any(&["gt", "le", "hi", "ls"])
                    && is_above(bound.wrapping_add(1)) =>
            {
                same
            }
            _ if of_rest(1) == 0 => same,
            _ => anything,
        }
    }

    /// Says whether that is news.
    fn widen(&mut self, register: Name<'a>, spread: Spread) -> bool {
        let known = self.spreads.entry(register).or_default();
        std::mem::replace(known, spread.max(*known)) < spread
    }

    fn is_guard_uneven(&self, statement: &Statement<'a>) -> bool {
        statement.guard.is_some_and(|guard| self.of_word(guard, statement) > 0)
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

fn has_short_rows(function: &Function<'_>) -> bool {
    let shape = function.header.iter().find_map(|line| line.strip_prefix(".reqntid"));
    let shape: Vec<u32> = shape.into_iter().flat_map(words).flat_map(str::parse).collect();
    matches!(&shape[..], [x, rest @ ..] if x % 32 != 0 && rest.iter().any(|&size| size > 1))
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
        has_short_rows: has_short_rows(function),
    };
    let mut writers = HashMap::<Name<'_>, Vec<usize>>::new();
    for (index, block) in blocks.iter().enumerate() {
        for register in statements[block.statements.clone()].iter().flat_map(results) {
            writers.entry(register).or_default().push(index);
        }
    }
    writers.retain(|_, blocks| blocks.len() > 1);

    let (mut is_uneven, mut has_changed) = (vec![false; blocks.len()], true);
    while std::mem::take(&mut has_changed) {
        for statement in statements {
            let spread =
                if values.is_guard_uneven(statement) { ALL } else { values.of_result(statement) };
            results(statement).for_each(|register| has_changed |= values.widen(register, spread));
        }
        for (index, block) in
            blocks.iter().enumerate().filter(|(_, block)| block.successors.len() > 1)
        {
            let last = &statements[block.statements.end - 1];
            let differs = values.is_guard_uneven(last)
                || last.words().any(|word| values.of_word(word, last) > 0);
            if differs && !std::mem::replace(&mut is_uneven[index], true) {
                // What one arm sets, and other code too, depends on the way that a lane took.
                let arms = flow::arms(blocks, index);
                for (&register, blocks) in &writers {
                    if blocks.iter().any(|&block| arms[block] != arms[blocks[0]]) {
                        has_changed |= values.widen(register, ALL);
                    }
                }
            }
        }
    }
    (0..blocks.len()).filter(|&index| is_uneven[index]).collect()
}
