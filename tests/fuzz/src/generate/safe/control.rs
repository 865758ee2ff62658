//! Statements, and the branches, loops and jumps around them.

use super::scope::{THREAD, Writer};
use super::values::digest;

type Maker = fn(&mut Writer) -> Option<String>;

const PLAIN: [(usize, Maker); 9] = [
    (4, Writer::assignment),
    (4, Writer::exit),
    (2, Writer::meeting),
    (2, Writer::append),
    (1, Writer::exchange),
    (1, Writer::regroup),
    (1, Writer::assertion),
    (1, |it| Some(digest(&it.value(THREAD, 2)))),
    (2, |it| {
        let level = it.inner_level();
        Some(it.variable(level))
    }),
];

const NESTED: [(usize, Maker); 8] = [
    (6, Writer::branch),
    (1, Writer::choice),
    (6, Writer::repetition),
    (4, Writer::subgroup),
    (5, Writer::scratch),
    (1, Writer::output),
    (2, Writer::closure),
    (2, Writer::helper),
];

impl Writer {
    /// At least `count` statements, and then a collective if one may stand there.
    pub fn statements(&mut self, count: u32) -> String {
        let count = count + self.draft.rng.u32(..2);
        let mut text: String = (0..count).map(|_| self.statement()).collect();
        text.extend(self.meeting());
        text
    }

    fn statement(&mut self) -> String {
        loop {
            let is_nested = self.draft.rng.u32(..6) < self.fuel + u32::from(self.fuel > 0);
            let maker = self.draft.pick_weighted(if is_nested { &NESTED } else { &PLAIN });
            self.fuel -= u32::from(is_nested);
            match maker(self) {
                Some(text) => return text,
                None => self.fuel += u32::from(is_nested),
            }
        }
    }

    fn branch(&mut self) -> Option<String> {
        let level = self.inner_level();
        let condition = self.condition(level, 1);
        let mut text = format!("if {condition} {{\n{}", self.within(level, |it| it.statements(1)));
        if self.draft.one_in(3) {
            text += &format!("}} else {{\n{}", self.within(level, |it| it.statements(0)));
        }
        Some(text + "}\n")
    }

    fn choice(&mut self) -> Option<String> {
        let level = self.inner_level();
        let mut text = format!("match {} % 4 {{\n", self.value(level, 1));
        for pattern in ["0", "1 | 3", "_"] {
            text += &format!("{pattern} => {{\n{}}}\n", self.within(level, |it| it.statements(0)));
        }
        Some(text + "}\n")
    }

    /// Each kind of loop ends after a few rounds.
    fn repetition(&mut self) -> Option<String> {
        let level = self.inner_level();
        let label = self.draft.fresh_name("'l");
        let round = self.draft.fresh_name("round");
        let bound = self.value(level, 1);
        let kind = self.draft.rng.u32(..8);
        let has_counter = kind >= 5;
        let head = match kind {
            0 | 1 => format!("{label}: for {round} in 0..{bound} % 4 {{"),
            2 => format!("{label}: for {round} in 0..2_u32 {{"),
            3 => format!("{label}: for {round} in ({bound} % 4..5).step_by(2) {{"),
            4 => format!("{label}: for {round} in [{bound}, n] {{"),
            _ => {
                let test = self.within(level, |it| it.condition(level, 1));
                let start = format!("let mut {round} = {bound} % 3;\n{label}:");
                match kind {
                    5 => format!("{start} while {round} < 3 {{\n{round} += 1;"),
                    6 => format!("{start} while {round} < 3 && {test} {{\n{round} += 1;"),
                    _ => format!(
                        "{start} loop {{\n{round} += 1;\nif {round} > 3 || {test} {{ break; }}"
                    ),
                }
            }
        };
        let body = self.within(level, |it| {
            it.scope.values.push((round.clone(), level));
            it.scope
                .exits
                .extend(["break", "continue"].map(|jump| (format!("{jump} {label}"), level)));
            it.statements(1)
        });
        // Threads that left in different rounds differ in it, though they agreed in each round.
        self.scope.values.extend(has_counter.then_some((round, level)));
        Some(format!("{head}\n{body}}}\n"))
    }

    fn exit(&mut self) -> Option<String> {
        let control = self.scope.control;
        let (jump, level) = self.pick_named(|it| &it.exits, |it| it >= control)?;
        Some(format!("if {} {{ {jump}; }}\n", self.condition(level, 1)))
    }

    /// It seldom fails, since a panic hides whatever would have come after it.
    fn assertion(&mut self) -> Option<String> {
        Some(format!("assert!({} % 256 != 39);\n", self.value(THREAD, 1)))
    }
}
