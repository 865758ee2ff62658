//! Finds an `.aligned` instruction that a compiler has copied into both arms of a branch.
//!
//! All lanes of a warp must run the same one, so the copies give wrong results or hang. A copy has the
//! call site of its original, which two calls that the user wrote do not.

use std::collections::{HashMap, HashSet};

use rustc_demangle::demangle;

use super::lanes;
use crate::outline::flow;
use crate::outline::statements::{self, Statement};
use crate::outline::{Function, Outline, code};
use crate::problem::Problem;

/// `bar` is short for `barrier.aligned`, but `bar.warp.sync` is another instruction.
fn is_aligned(statement: &Statement<'_>) -> bool {
    statement.has("aligned") || (statement.family() == "bar" && !statement.has("warp"))
}

fn in_function<'a>(
    module: &Outline<'a>,
    function: &Function<'a>,
    holders: &HashSet<&str>,
    may_be_pointed_at: bool,
) -> Vec<Problem> {
    let statements = statements::of(function);
    let blocks = flow::blocks(&statements);
    let mut sites = HashMap::<_, Vec<(usize, &Statement<'_>)>>::new();
    for (index, block) in blocks.iter().enumerate() {
        for statement in
            statements[block.statements.clone()].iter().filter(|it| !it.chain.is_empty())
        {
            let callee = statement
                .words()
                .find(|word| statement.family() == "call" && holders.contains(word));
            let callee = callee.or((may_be_pointed_at
                && statement.family() == "call"
                && statement.words().any(|word| word.starts_with("prototype_")))
            .then_some("a function pointer"));
            if let Some(what) = callee.or(is_aligned(statement).then_some(statement.opcode)) {
                sites
                    .entry((&statement.chain, statement.full_chain, what))
                    .or_default()
                    .push((index, statement));
            }
        }
    }
    let mut sites = Vec::from_iter(
        sites.into_iter().filter(|(_, copies)| copies.iter().any(|copy| copy.0 != copies[0].0)),
    );
    if sites.is_empty() {
        return Vec::new();
    }
    sites.sort_by_key(|(site, _)| *site);

    let mut problems = Vec::new();
    for branch in lanes::uneven_branches(function, &statements, &blocks) {
        let arm_of = flow::arms(&blocks, branch);
        for ((.., what), copies) in &sites {
            let mut arms = copies.iter().filter_map(|&(block, _)| arm_of[block]);
            if arms.next().is_some_and(|first| arms.any(|arm| arm != first)) {
                problems.push(Problem::new(
                    format!(
                        "this one call of `{:#}` has been copied into both arms of a branch that can differ \
                         between lanes, but a warp must make it together",
                        demangle(what)
                    ),
                    module.location(copies[0].1),
                    "do not test one condition both before and after the call: pass it through \
                     `core::hint::black_box` the second time. If all lanes agree on it, take it from a vote",
                ));
            }
        }
    }
    problems
}

pub fn find(module: &Outline<'_>) -> Vec<Problem> {
    let may_be_aligned =
        |line: &&str| code(line).contains(".aligned") || code(line).contains("bar.");
    let holds = |function: &&Function<'_>| {
        function.body.iter().any(may_be_aligned)
            && (function.is_kernel || statements::of(function).iter().any(is_aligned))
    };
    let mut next: Vec<&str> =
        module.functions.iter().filter(holds).map(|function| function.name).collect();
    let mut holders = HashSet::new();
    while let Some(name) = next.pop() {
        if holders.insert(name) {
            next.extend(module.users_of(name));
        }
    }
    let may_be_pointed_at =
        module.functions.iter().any(|it| !it.is_kernel && holders.contains(it.name));
    let functions =
        module.functions.iter().filter(|it| may_be_pointed_at || holders.contains(it.name));
    functions
        .flat_map(|function| in_function(module, function, &holders, may_be_pointed_at))
        .collect()
}
