//! The ways through a function.

use std::collections::HashMap;
use std::ops::Range;

use super::statements::Statement;

/// A name, with its [scope](Statement::scope) unless the whole function shares it.
pub type Name<'a> = (&'a str, usize);

pub fn name<'a>(word: &'a str, statement: &Statement<'_>) -> Name<'a> {
    let is_llvms = word.starts_with("$L_")
        || (word.starts_with('%') && word.ends_with(|last: char| last.is_ascii_digit()));
    (word, if is_llvms { 0 } else { statement.scope })
}

/// Statements that run one after the other.
pub struct Block {
    pub statements: Range<usize>,
    pub successors: Vec<usize>,
}

fn leaves(statement: &Statement<'_>) -> bool {
    matches!(statement.family(), "bra" | "brx" | "ret" | "exit" | "trap")
}

pub fn blocks(statements: &[Statement<'_>]) -> Vec<Block> {
    let starts_block = |&index: &usize| {
        index == 0 || !statements[index].labels.is_empty() || leaves(&statements[index - 1])
    };
    let starts: Vec<usize> = (0..statements.len()).filter(starts_block).collect();
    let mut labelled = HashMap::new();
    for (block, first) in starts.iter().map(|&start| &statements[start]).enumerate() {
        labelled.extend(first.labels.iter().map(|label| (name(label, first), block)));
    }
    let targets = |statement: &Statement<'_>| -> Vec<usize> {
        statement.words().filter_map(|word| labelled.get(&name(word, statement)).copied()).collect()
    };
    let block = |index: usize| {
        let range = starts[index]..starts.get(index + 1).copied().unwrap_or(statements.len());
        let last = &statements[range.end - 1];
        let mut successors = match last.family() {
            "bra" => targets(last),
            // Its label is that of a list of labels.
            "brx" => {
                targets(last).iter().flat_map(|&list| targets(&statements[starts[list]])).collect()
            }
            _ => Vec::new(),
        };
        successors.extend(
            (range.end < statements.len() && (!leaves(last) || last.guard.is_some()))
                .then_some(index + 1),
        );
        successors.sort_unstable();
        successors.dedup();
        Block { statements: range, successors }
    };
    (0..starts.len()).map(block).collect()
}

/// For each block, the successor of `branch` that alone leads there before the branch comes again.
pub fn arms(blocks: &[Block], branch: usize) -> Vec<Option<usize>> {
    const SEVERAL: usize = usize::MAX;
    let mut arm_of = vec![None; blocks.len()];
    let mut next: Vec<(usize, usize)> =
        blocks[branch].successors.iter().map(|&arm| (arm, arm)).collect();
    while let Some((block, arm)) = next.pop() {
        let merged = if arm_of[block].is_none_or(|known| known == arm) { arm } else { SEVERAL };
        if block != branch && arm_of[block].replace(merged) != Some(merged) {
            next.extend(blocks[block].successors.iter().map(|&successor| (successor, merged)));
        }
    }
    arm_of.into_iter().map(|arm| arm.filter(|&arm| arm != SEVERAL)).collect()
}

/// The statements that can run after the one at `start`, up to any for which `ends` holds.
pub fn after(blocks: &[Block], start: usize, ends: impl Fn(usize) -> bool) -> Vec<usize> {
    let own = blocks.partition_point(|block| block.statements.end <= start);
    let mut is_entered = vec![false; blocks.len()];
    let mut found = Vec::new();
    let mut next = vec![(own, start + 1)];
    while let Some((block, first)) = next.pop() {
        let Block { statements, successors } = &blocks[block];
        let before = found.len();
        found.extend((first..statements.end).take_while(|&index| !ends(index)));
        if found.len() - before == statements.end - first {
            let new =
                successors.iter().filter(|&&it| !std::mem::replace(&mut is_entered[it], true));
            next.extend(new.map(|&it| (it, blocks[it].statements.start)));
        }
    }
    found
}
