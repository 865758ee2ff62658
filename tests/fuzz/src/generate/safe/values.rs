//! Expressions on which the threads of a level agree, unless the writer slips.

use super::scope::{BLOCK, Level, THREAD, WARP, Writer};

impl Writer {
    /// An expression of type `u32`, to which a method can be applied.
    pub fn value(&mut self, level: Level, depth: u32) -> String {
        if depth == 0 {
            return self.leaf(level);
        }
        let depth = depth - 1;
        match self.draft.rng.u32(..14) {
            0..3 => {
                let [a, b] = [depth, 0].map(|depth| self.value(level, depth));
                match self.draft.pick(&["wrapping_add", "wrapping_mul", "wrapping_sub", "min", "^"])
                {
                    "^" => format!("({a} ^ {b})"),
                    method => format!("{a}.{method}({b})"),
                }
            }
            3 | 4 => {
                let index = self.value(level, depth);
                match self.draft.rng.bool() {
                    true => format!("data[{index} as usize % 61]"),
                    false => format!("input.at({index} % 61)"),
                }
            }
            5 => {
                let condition = self.condition(level, depth);
                let [a, b] =
                    [depth, 0].map(|depth| self.within(level, |it| it.value(level, depth)));
                format!("(if {condition} {{ {a} }} else {{ {b} }})")
            }
            6 | 7 if let Some((loan, len)) = self.draft.rng.choice(&self.scope.loans).cloned() => {
                format!("{loan}.at({} % {len})", self.value(level, depth))
            }
            6 | 7 if let Some((array, _)) = self.pick_named(|it| &it.arrays, |it| it <= level) => {
                format!("{array}[{} as usize % 4]", self.value(level, depth))
            }
            8 | 9 if let Some(result) = self.collective(level) => result,
            10 if level == THREAD || self.slips() => self.atomic(),
            _ => self.leaf(level),
        }
    }

    pub fn condition(&mut self, level: Level, depth: u32) -> String {
        match self.draft.rng.u32(..10) {
            0 if depth > 0 => {
                let first = self.condition(level, depth - 1);
                let second = self.within(level, |it| it.condition(level, depth - 1));
                format!("({first} {} {second})", self.draft.pick(&["&&", "||"]))
            }
            1 if depth > 0
                && let Some(vote) = self.vote(level) =>
            {
                vote
            }
            2 | 3 if level >= WARP || self.slips() => {
                let bound = match level == THREAD || self.slips() {
                    true => self.draft.pick(&[1, 16, 31, 33, 48]),
                    false => self.draft.pick(&[32, 64]),
                };
                format!("block.rank() {} {bound}", self.draft.pick(&["<", ">="]))
            }
            _ => {
                let test =
                    self.draft.pick(&["& 1 == 0", "& 1 != 0", "% 3 != 1", "& 2 == 0", "% 8 < 5"]);
                format!("{} {test}", self.value(level, depth))
            }
        }
    }

    fn leaf(&mut self, level: Level) -> String {
        if self.draft.rng.bool()
            && let Some((name, _)) = self.pick_named(|it| &it.values, |it| it <= level)
        {
            return name;
        }
        let level = if self.slips() { self.draft.pick(&[level + 1, THREAD]) } else { level };
        match level {
            _ if self.draft.one_in(6) => format!("{}_u32", self.draft.rng.u32(..9)),
            BLOCK => {
                self.draft.pick(&["n", "block.index().x", "data[block.index().x as usize]"]).into()
            }
            THREAD.. => {
                let own = ["block.rank()", "lane::id()", "block.thread_index().x", "digest"];
                match self.draft.one_in(3) {
                    true => "data[block.global_index() % 61]".to_owned(),
                    false => self.draft.pick(&own).to_owned(),
                }
            }
            _ if self.draft.one_in(3) => "block.warp_index()".to_owned(),
            _ => self.index_bits(),
        }
    }

    /// Bits of the thread's index that a warp shares, or very nearly does.
    fn index_bits(&mut self) -> String {
        if (self.shape[0].is_multiple_of(32) && self.draft.one_in(4)) || self.slips() {
            let parts = [
                "block.thread_index().y",
                "block.thread_index().z",
                "(block.thread_index().x / 32)",
            ];
            return self.draft.pick(&parts).to_owned();
        }
        let index = match self.slips() {
            true => self.draft.pick(&[
                "(block.rank() + 1)",
                "(block.rank() + 16)",
                "block.rank().wrapping_add(n)",
                "block.rank().wrapping_add(n << 4)",
                "block.rank().wrapping_sub(1)",
                "(block.rank() * 2)",
                "(block.rank() * 3)",
                "(block.rank() + lane::id())",
                "(block.rank() as i8 as u32)",
            ]),
            false => self.draft.pick(&[
                "block.rank()",
                "(block.rank() + 32)",
                "(block.rank() ^ n)",
                "(block.rank() | 7)",
                "block.rank().wrapping_add(n << 5)",
                "(block.global_index() as u32)",
            ]),
        };
        let part = match self.slips() {
            true => self.draft.pick(&["/ 16", ">> 4", "/ 48", "/ 33", "& 48"]),
            false => self.draft.pick(&["/ 32", ">> 5", ">> 6", "& 96"]),
        };
        format!("({index} {part})")
    }

    /// Declares a variable, or sometimes an array.
    pub fn variable(&mut self, level: Level) -> String {
        let name = self.draft.fresh_name("v");
        let mut value = self.value(level, 1);
        if self.draft.one_in(5) {
            value = format!("[{value}, {}, 1, n]", self.value(level, 0));
            self.scope.arrays.push((name.clone(), level));
        } else {
            self.scope.values.push((name.clone(), level));
            self.scope.variables.push((name.clone(), level));
        }
        format!("let mut {name} = {value};\n")
    }

    /// Where only some threads assign to a variable, the others keep another value.
    pub fn assignment(&mut self) -> Option<String> {
        let control = self.scope.control;
        if let Some((array, level)) = self.pick_named(|it| &it.arrays, |it| it >= control) {
            let [index, value] = [0, 1].map(|depth| self.value(level, depth));
            return Some(format!("{array}[{index} as usize % 4] = {value};\n"));
        }
        let (name, level) = self.pick_named(|it| &it.variables, |it| it >= control)?;
        Some(match self.draft.rng.bool() {
            true => format!("{name} = {name}.wrapping_add(1);\n"),
            false => format!("{name} = {};\n", self.value(level, 1)),
        })
    }
}

/// The statement that makes the output depend on a value, so that it is computed and checked.
pub fn digest(value: &str) -> String {
    format!("digest = digest.wrapping_mul(3) ^ {value};\n")
}
