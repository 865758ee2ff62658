//! The ways through a kernel.

use std::collections::HashMap;

use super::ir::Label;
use crate::llvm::value::{Instruction, Symbol, opcode};

pub struct Flow {
    /// The entry is first.
    pub blocks: Vec<Vec<Instruction>>,
    /// Without those that only lead to a trap. A trap ends the whole launch, so no thread that goes there is
    /// missed by another.
    pub successors: Vec<Vec<usize>>,
    pub numbers: HashMap<Label, usize>,
    /// The block of each instruction, and its place there.
    places: HashMap<Instruction, (usize, usize)>,
    dominators: Vec<Option<usize>>,
    /// The first block at which all ways from each block meet again, unless that is the kernel's end.
    pub meetings: Vec<Option<usize>>,
}

fn reversed(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut reversed = vec![Vec::new(); edges.len()];
    for (from, targets) in edges.iter().enumerate() {
        targets.iter().for_each(|&to| reversed[to].push(from));
    }
    reversed
}

/// The nodes that `root` leads to, each after those that it leads to first.
fn postorder(edges: &[Vec<usize>], root: usize) -> Vec<usize> {
    let mut is_seen = vec![false; edges.len()];
    let mut order = Vec::new();
    let mut path = vec![(root, edges[root].iter())];
    is_seen[root] = true;
    while let Some((node, rest)) = path.last_mut() {
        match rest.find(|&&next| !is_seen[next]) {
            Some(&next) => {
                is_seen[next] = true;
                path.push((next, edges[next].iter()));
            }
            None => {
                order.push(*node);
                path.pop();
            }
        }
    }
    order
}

/// The immediate dominator of each node, by the method of Cooper, Harvey and Kennedy. The root has itself.
fn dominators(edges: &[Vec<usize>], root: usize) -> Vec<Option<usize>> {
    let order = postorder(edges, root);
    let mut rank = vec![0; edges.len()];
    order.iter().enumerate().for_each(|(index, &node)| rank[node] = index);
    let predecessors = reversed(edges);
    let mut parents = vec![None; edges.len()];
    parents[root] = Some(root);
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &node in order.iter().rev().skip(1) {
            let common = |mut a: usize, mut b: usize| {
                while a != b {
                    let lower = if rank[a] < rank[b] { &mut a } else { &mut b };
                    *lower = parents[*lower].unwrap_or(root);
                }
                a
            };
            let parent = predecessors[node]
                .iter()
                .copied()
                .filter(|&it| parents[it].is_some())
                .reduce(common);
            has_changed |= std::mem::replace(&mut parents[node], parent) != parent;
        }
    }
    parents
}

impl Flow {
    /// `matters` tells the instructions that keep a way to a trap from being ignored.
    pub fn of(kernel: Symbol, matters: impl Fn(Instruction) -> bool) -> Self {
        let all: Vec<Instruction> = kernel.instructions().collect();
        let blocks: Vec<Vec<Instruction>> =
            all.chunk_by(|a, b| a.block() == b.block()).map(<[_]>::to_vec).collect();
        let numbers: HashMap<Label, usize> =
            blocks.iter().map(|block| block[0].block()).zip(0..).collect();
        let last = |block: usize| blocks[block][blocks[block].len() - 1];
        let targets =
            |block: usize| last(block).targets().iter().map(|label| numbers[label]).collect();
        let mut successors: Vec<Vec<usize>> = (0..blocks.len()).map(targets).collect();

        let mut is_doomed = vec![false; blocks.len()];
        for block in postorder(&successors, 0) {
            is_doomed[block] = last(block).opcode() != opcode::RETURN
                && successors[block].iter().all(|&next| is_doomed[next])
                && !blocks[block].iter().any(|&it| matters(it));
        }
        let dominators = dominators(&successors, 0);
        for targets in &mut successors {
            targets.retain(|&next| !is_doomed[next]);
            targets.sort_unstable();
            targets.dedup();
        }

        // A block with no way on, or with no way out of a loop, ends its thread's part in the kernel.
        let end = blocks.len();
        let mut backwards = reversed(&successors);
        backwards.push((0..end).filter(|&block| successors[block].is_empty()).collect());
        let mut can_end = vec![false; end + 1];
        postorder(&backwards, end).into_iter().for_each(|block| can_end[block] = true);
        backwards[end].extend((0..end).filter(|&block| !can_end[block]));
        let meetings = self::dominators(&backwards, end)
            .into_iter()
            .map(|it| it.filter(|&it| it != end))
            .collect();

        let places = blocks.iter().enumerate().flat_map(|(number, block)| {
            block.iter().zip(0..).map(move |(&it, at)| (it, (number, at)))
        });
        Self { places: places.collect(), blocks, successors, numbers, dominators, meetings }
    }

    pub fn block_of(&self, instruction: Instruction) -> usize {
        self.places[&instruction].0
    }

    pub fn branch_of(&self, block: usize) -> Instruction {
        self.blocks[block][self.blocks[block].len() - 1]
    }

    /// Whether every way to `later` passes `earlier`.
    pub fn dominates(&self, earlier: Instruction, later: Instruction) -> bool {
        let ((first, first_place), (mut block, place)) =
            (self.places[&earlier], self.places[&later]);
        if first == block {
            return first_place < place;
        }
        while let Some(parent) =
            self.dominators[block].filter(|&parent| parent != block && block != first)
        {
            block = parent;
        }
        block == first
    }

    /// The blocks that can run after a branch, and before its ways have met again.
    pub fn region(&self, branch: usize) -> Vec<usize> {
        let mut is_seen = vec![false; self.blocks.len()];
        let mut region = Vec::new();
        let mut next = self.successors[branch].clone();
        while let Some(block) = next.pop() {
            if Some(block) != self.meetings[branch] && !std::mem::replace(&mut is_seen[block], true)
            {
                region.push(block);
                next.extend(&self.successors[block]);
            }
        }
        region
    }

    /// The instructions that can run after `start`, up to any for which `ends` holds.
    pub fn after(
        &self,
        start: Instruction,
        ends: impl Fn(Instruction) -> bool,
    ) -> Vec<Instruction> {
        let (first, place) = self.places[&start];
        let mut is_seen = vec![false; self.blocks.len()];
        let mut found = Vec::new();
        let mut next = vec![(first, place + 1)];
        while let Some((block, place)) = next.pop() {
            let rest = &self.blocks[block][place..];
            let end = rest.iter().position(|&it| ends(it));
            found.extend(&rest[..end.unwrap_or(rest.len())]);
            let onward = self.successors[block].iter().filter(|_| end.is_none());
            next.extend(
                onward.filter(|&&it| !std::mem::replace(&mut is_seen[it], true)).map(|&it| (it, 0)),
            );
        }
        found
    }
}
