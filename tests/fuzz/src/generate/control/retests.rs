//! One condition, tested before a collective and again after it.
//!
//! Jump threading wants to copy what lies between into both arms of the first test, and so to split
//! the threads between two copies. It does that only for a few instructions, so the operands are
//! computed before the first test, and the result is used after the second.

use super::{Spread, Writer};

/// The lines around the code that runs if the condition held.
struct SecondTest {
    opening: String,
    closing: String,
}

impl SecondTest {
    fn of(condition: &str) -> Self {
        Self { opening: format!("if {condition} {{"), closing: "}".to_owned() }
    }
}

type FirstTest = fn(&mut Writer, &str) -> SecondTest;

const FIRST_TESTS: &[(usize, FirstTest)] = &[
    (3, Writer::test_for_effect),
    (2, Writer::test_for_load),
    (2, Writer::test_for_option),
    (1, Writer::test_for_match),
    (2, Writer::test_for_drop_flag),
];

impl Writer {
    pub(super) fn retest(&mut self) {
        let spread =
            self.draft.pick_weighted(&[(6, Spread::Lane), (1, Spread::Warp), (1, Spread::Block)]);
        let condition = self.condition(spread);
        let middle = match self.draft.rng.u32(..6) {
            0 => None,
            1 => Some(self.call()),
            _ => Some(self.collective()),
        };
        let first_test = self.draft.pick_weighted(FIRST_TESTS);
        let SecondTest { opening, closing } = first_test(self, &condition);
        let result = middle.map(|value| self.evaluate(value));
        if result.is_none() {
            self.statement();
        }
        self.draft.line(opening);
        self.nested(spread, |this| match &result {
            Some(result) => this.consume(result),
            None => this.update(),
        });
        self.draft.line(closing);
    }

    /// A value that takes a load, which cannot be hoisted out of its branch.
    fn load(&mut self) -> String {
        format!("own[{}] as u32", self.draft.rng.u32(..2))
    }

    fn test_for_effect(&mut self, condition: &str) -> SecondTest {
        self.draft.line(format!("if {condition} {{"));
        let number = self.number(Spread::Lane);
        self.log(&number);
        self.draft.line("}");
        let negation = self.draft.pick(&["", "", "!"]);
        SecondTest::of(&format!("{negation}{condition}"))
    }

    fn test_for_load(&mut self, condition: &str) -> SecondTest {
        let load = self.load();
        self.draft.line(format!("x = if {condition} {{ {load} }} else {{ y }};"));
        SecondTest::of(condition)
    }

    fn test_for_option(&mut self, condition: &str) -> SecondTest {
        let option = self.draft.fresh_name("option");
        let load = self.load();
        self.draft.line(format!("let {option} = {condition}.then(|| {load});"));
        let opening = format!("if let Some(value) = {option} {{\nx ^= value;");
        SecondTest { opening, closing: "}".to_owned() }
    }

    fn test_for_match(&mut self, condition: &str) -> SecondTest {
        let state = self.draft.fresh_name("state");
        let load = self.load();
        self.draft
            .line(format!("let {state} = if {condition} {{ Ok({load}) }} else {{ Err(y) }};"));
        let opening =
            format!("match {state} {{\nErr(value) => x ^= value,\nOk(value) => {{\ny ^= value;");
        SecondTest { opening, closing: "}\n}".to_owned() }
    }

    /// rustc adds the second test itself, where the guard's scope ends.
    fn test_for_drop_flag(&mut self, condition: &str) -> SecondTest {
        let guard = self.draft.fresh_name("guard");
        let number = self.number(Spread::Lane);
        let slot = self.slot(&format!("{number}, when `{guard}` is dropped"));
        let value = format!("Guard(log, {slot}, {number})");
        let declaration = match self.draft.rng.bool() {
            true => format!("let {guard} = {value};\nif {condition} {{\ndrop({guard});\n}}"),
            false => format!("let {guard};\nif {condition} {{\n{guard} = {value};\n}}"),
        };
        self.draft.line(declaration);
        SecondTest::of(condition)
    }
}
