//! `if`, `match`, and ways out of loops and functions.

use super::Writer;

impl Writer {
    pub(super) fn if_else(&mut self) {
        let spread = self.any_spread();
        let condition = self.condition(spread);
        self.draft.line(format!("if {condition} {{"));
        self.nested(spread, Self::statements);
        if self.draft.rng.bool() {
            self.draft.line("} else {");
            self.nested(spread, Self::statements);
        }
        self.draft.line("}");
    }

    pub(super) fn match_arms(&mut self) {
        let spread = self.any_spread();
        let number = self.number(spread);
        self.draft.line(format!("match {number} % 6 {{"));
        let patterns: [&[&str]; 3] =
            [&["0", "1 | 4", "_"], &["0..=2", "5", "_"], &["0", "1", "2", "3", "_"]];
        for pattern in self.draft.pick(&patterns) {
            self.draft.line(format!("{pattern} => {{"));
            self.nested(spread, Self::statement);
            self.draft.line("}");
        }
        self.draft.line("}");
    }

    /// The threads that share the path of the loop or the function leave it together.
    pub(super) fn early_exit(&mut self) {
        let mut exits = self.scope.exits.clone();
        exits.retain(|&(_, path)| path == self.scope.path);
        if exits.is_empty() {
            return self.logged_collective();
        }
        let (exit, spread) = self.draft.pick(&exits);
        let condition = self.condition(spread);
        self.draft.line(format!("if {condition} {{\n{exit};\n}}"));
    }
}
