//! Loops of a few rounds.

use super::Writer;

impl Writer {
    pub(super) fn repeat(&mut self) {
        let spread = self.any_spread();
        let rounds = match self.draft.one_in(4) {
            true => "2_u32".to_owned(),
            false => format!("({} % 3 + {})", self.number(spread), self.draft.rng.u32(..2)),
        };
        let round = self.draft.fresh_name("i");
        let left = self.draft.fresh_name("left");
        // Each form counts at its head, so that `continue` cannot make it endless.
        let count = format!("{left} -= 1;\nlet {round} = {left};");
        let head = match self.draft.rng.u32(..4) {
            0 => format!("let mut {left} = {rounds};\nwhile {left} > 0 {{\n{count}"),
            1 => format!(
                "let mut {left} = {rounds};\nloop {{\nif {left} == 0 {{\nbreak;\n}}\n{count}"
            ),
            2 => format!("for {round} in (0..={rounds}).rev() {{"),
            _ => format!("for {round} in 0..{rounds} {{"),
        };
        self.draft.line(head);
        self.nested(spread, |this| {
            let path = this.scope.path;
            this.scope.numbers.add(round, spread);
            // They would now leave this loop, and not the one that they were meant for.
            this.scope.exits.retain(|(exit, _)| !["break", "continue"].contains(exit));
            this.scope.exits.extend([("break", path), ("continue", path)]);
            this.statement();
            this.statements();
        });
        self.draft.line("}");
    }
}
