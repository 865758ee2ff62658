//! Kernels of branches, loops and calls around collectives.
//!
//! Each value has a [`Spread`], and so has the path to each statement. A collective stands only where
//! all of its threads take the same path. The mutable state is two variables of each thread, `x` and
//! `y`, and a `tile` of shared memory that is at rest between statements.

mod branches;
mod calls;
mod collectives;
mod expressions;
mod loops;
mod memory;
mod mma;
mod retests;
mod scope;

use fastrand::Rng;

use super::Shape;
use super::draft::{Draft, pick};
use super::scalar::{U32, U64};
use calls::Helper;
use scope::{Scope, Spread};

const MAX_DEPTH: usize = 3;

struct Writer {
    draft: Draft,
    scope: Scope,
    helpers: Vec<Helper>,
    /// How many more statements may hold others.
    compounds_left: u32,
}

type Statement = fn(&mut Writer);

const SIMPLE: &[(usize, Statement)] = &[
    (3, Writer::update),
    (1, Writer::new_number),
    (4, Writer::logged_collective),
    (2, Writer::exchange),
    (2, Writer::early_exit),
];

const COMPOUND: &[(usize, Statement)] = &[
    (8, Writer::retest),
    (3, Writer::if_else),
    (1, Writer::match_arms),
    (3, Writer::repeat),
    (2, Writer::closure),
    (2, Writer::logged_call),
];

pub fn generate(mut rng: Rng) -> Draft {
    let (blocks, block_size) =
        pick(&mut rng, &[(1, 32), (1, 64), (1, 64), (1, 96), (2, 32), (2, 64)]);
    let mut draft = Draft::new(rng, Shape { blocks, block_size });
    let compounds_left = draft.rng.u32(3..8);
    let scope = Scope::of_function(Spread::Block);
    let mut writer = Writer { draft, scope, helpers: Vec::new(), compounds_left };
    writer.prologue();
    while writer.compounds_left > 0 {
        writer.statement();
    }
    writer.log("x");
    writer.log("y");
    writer.draft
}

impl Writer {
    fn prologue(&mut self) {
        self.draft.line("let (warp, rank) = (block.warp(), block.rank());");
        for (spread, words) in [
            (Spread::Lane, "own"),
            (Spread::Lane, "own"),
            (Spread::Warp, "&input[thread / 32 * 32 * INPUTS..]"),
            (Spread::Block, "input"),
            (Spread::Block, "input"),
        ] {
            let name = self.draft.input(U32, words);
            self.scope.numbers.add(name, spread);
        }
        let first = self.variable(Spread::Lane);
        self.draft.line(format!("let (mut x, mut y) = ({first}, rank);"));
        self.declare_tile();
    }

    fn statement(&mut self) {
        let may_nest = self.compounds_left > 0 && self.scope.depth < MAX_DEPTH;
        let statement = if may_nest && !self.draft.one_in(3) {
            self.compounds_left -= 1;
            self.draft.pick_weighted(COMPOUND)
        } else {
            self.draft.pick_weighted(SIMPLE)
        };
        statement(self);
    }

    fn statements(&mut self) {
        for _ in 0..self.draft.rng.u32(1..3) {
            self.statement();
        }
    }

    /// Writes the inside of a pair of braces, which a value of this spread decides to enter.
    fn nested(&mut self, entry: Spread, write: impl FnOnce(&mut Self)) {
        let outer = self.scope.clone();
        self.scope.path = outer.path.max(entry);
        self.scope.depth += 1;
        write(self);
        self.scope = outer;
    }

    /// A word of the output for the digest of every value that `expression` gives.
    fn slot(&mut self, expression: &str) -> usize {
        self.draft.output_layout.push(None, expression, U64)
    }

    fn log(&mut self, value: &str) {
        self.log_as(value, value);
    }

    /// Logs a value, which a report will say came from `origin`.
    fn log_as(&mut self, value: &str, origin: &str) {
        let slot = self.slot(origin);
        self.draft.line(format!("log.mix({slot}, {value});"));
    }

    fn bind(&mut self, expression: &str, spread: Spread) -> String {
        let name = self.draft.fresh_name("v");
        self.draft.line(format!("let {name}: u32 = {expression};"));
        self.scope.numbers.add(name.clone(), spread);
        name
    }

    fn new_number(&mut self) {
        let spread = self.any_spread();
        let number = self.number(spread);
        self.bind(&number, spread);
    }

    fn update(&mut self) {
        let target = self.draft.pick(&["x", "y"]);
        let number = self.number(Spread::Lane);
        let update = format!("{target} = {target}.wrapping_mul(5) ^ {number}");
        self.draft.line(format!("{update};"));
        // With no store in it, a branch may become a `selp`.
        if self.draft.rng.bool() {
            self.log_as(target, &update);
        }
    }
}
