//! Gives each register a slot. Compilers emit thousands that each live for a few instructions, and
//! letting those share slots keeps a warp in the cache.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Register {
    /// `index` is the 7 of `%r7`, and `part` is a component of a vector or half of a `.b128`.
    Named {
        variable: usize,
        index: u32,
        part: u32,
    },
    Carry,
    /// The bytes that `alloca` has taken.
    Arena,
    Scratch {
        statement: usize,
        index: u32,
    },
}

/// One mention of a register.
#[derive(Clone, Copy)]
pub struct Mention {
    pub statement: usize,
    /// The statement at the last label before it. No jump lands between the two.
    pub stretch: usize,
    /// Whether the statement always overwrites the register, and this mention does not read it.
    pub defines: bool,
}

struct Life {
    first: Mention,
    last: usize,
    /// Written before it is read, and never carried across a label.
    is_brief: bool,
    slot: u32,
}

#[derive(Default)]
pub struct RegisterPlan {
    indices: FxHashMap<Register, usize>,
    /// In order of first mention.
    lives: Vec<Life>,
    pub slots: u32,
    pub lasting_slots: u32,
}

impl RegisterPlan {
    /// Notes a mention. The slot is meaningful once [`Self::assign`] has run.
    pub fn slot(&mut self, register: Register, mention: Mention) -> u32 {
        let index = *self.indices.entry(register).or_insert_with(|| {
            self.lives.push(Life { first: mention, last: 0, is_brief: true, slot: 0 });
            self.lives.len() - 1
        });
        let life = &mut self.lives[index];
        let is_written = mention.defines || mention.statement > life.first.statement;
        life.is_brief &= is_written && mention.stretch == life.first.stretch;
        life.last = life.last.max(mention.statement);
        life.slot
    }

    pub fn assign(&mut self) {
        for life in self.lives.iter_mut().filter(|life| !life.is_brief) {
            life.slot = self.slots;
            self.slots += 1;
        }
        self.lasting_slots = self.slots;
        let mut taken = BinaryHeap::new();
        for life in self.lives.iter_mut().filter(|life| life.is_brief) {
            life.slot = match taken.peek() {
                Some(&Reverse((until, slot))) if until < life.first.statement => {
                    taken.pop();
                    slot
                }
                _ => {
                    self.slots += 1;
                    self.slots - 1
                }
            };
            taken.push(Reverse((life.last, life.slot)));
        }
    }
}
