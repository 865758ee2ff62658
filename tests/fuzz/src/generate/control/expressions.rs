//! Numbers and conditions of at most a given spread.

use super::{Spread, Writer};

impl Writer {
    /// For code around collectives, which most often must leave the threads together.
    pub(super) fn any_spread(&mut self) -> Spread {
        self.draft.pick_weighted(&[(5, Spread::Block), (3, Spread::Warp), (2, Spread::Lane)])
    }

    pub(super) fn variable(&mut self, spread: Spread) -> String {
        self.draft.pick(&self.scope.numbers.with(spread))
    }

    fn operand(&mut self, spread: Spread) -> String {
        if spread == Spread::Lane && self.draft.one_in(3) {
            return self.draft.pick(&["x", "y"]).to_owned();
        }
        self.variable(spread)
    }

    /// A `u32` that a method call can follow.
    pub(super) fn number(&mut self, spread: Spread) -> String {
        let a = self.operand(spread);
        let narrower = self.any_spread().min(spread);
        let b = self.operand(narrower);
        let constant = self.draft.rng.u32(1..32);
        match self.draft.rng.u32(..6) {
            0 => format!("{a}.wrapping_add({b})"),
            1 => format!("({a} ^ {b}.rotate_left({constant}))"),
            2 => format!("({a}.wrapping_mul(0x9e37_79b9) >> {})", constant / 2),
            3 => format!("{a}.wrapping_sub({constant})"),
            _ => a,
        }
    }

    fn comparison(&mut self, spread: Spread) -> String {
        let a = self.number(spread);
        match self.draft.rng.u32(..6) {
            0 => format!("{a} < {}", self.number(spread)),
            1 => format!("{a} % 3 != 0"),
            2 | 3 if spread == Spread::Lane => {
                format!("rank < {} % THREADS", self.variable(Spread::Block))
            }
            4 if spread == Spread::Lane => format!("rank % 32 == {}", self.draft.pick(&[0, 31])),
            _ => format!("{a} & {} == 0", 1 << self.draft.rng.u32(..3)),
        }
    }

    /// The name of a `bool`, which is often one that has been tested before.
    pub(super) fn condition(&mut self, spread: Spread) -> String {
        let known = self.scope.conditions.with(spread);
        if !known.is_empty() && self.draft.rng.bool() {
            return self.draft.pick(&known);
        }
        let mut test = self.comparison(spread);
        if self.draft.one_in(5) {
            test = format!("{test} {} {}", self.draft.pick(&["&&", "||"]), self.comparison(spread));
        }
        let name = self.draft.fresh_name("c");
        self.draft.line(format!("let {name} = {test};"));
        self.scope.conditions.add(name.clone(), spread);
        name
    }
}
