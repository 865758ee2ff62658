//! `warp.mma`, in the forms that every architecture has and whose results are exact.

use super::collectives::Value;
use super::{Spread, Writer};

impl Writer {
    pub(super) fn mma(&mut self) -> Value {
        let (expression, as_number) = match self.draft.rng.u32(..5) {
            0 | 1 => {
                (self.float_mma(), "{ let r = {}.to_registers(); (r[0] + 3.0 * r[1]) as u32 }")
            }
            _ => (self.integer_mma(), "digest({}.to_registers()) as u32"),
        };
        Value { expression, as_number, spread: Spread::Lane }
    }

    /// Declares an operand of `count` registers, each a number that goes through `conversion`.
    fn matrix(&mut self, of_type: &str, count: usize, conversion: &str) -> String {
        let registers = (0..count).map(|_| conversion.replace("{}", &self.number(Spread::Lane)));
        let registers = registers.collect::<Vec<_>>().join(", ");
        let name = self.draft.fresh_name("m");
        self.draft.line(format!("let {name} = {of_type}::from_registers([{registers}]);"));
        name
    }

    fn float_mma(&mut self) -> String {
        let small = "f64::from({} % 1024)";
        let a = self.matrix("Fragment::<f64, 8, 4>", 1, small);
        let b = self.matrix("Fragment::<f64, 8, 4>", 1, small);
        let sum = self.matrix("Accumulator::<f64, 8, 8>", 2, small);
        format!("warp.mma({a}, {b}, {sum})")
    }

    fn integer_mma(&mut self) -> String {
        let (rows, k) = self.draft.pick(&[(8, 16), (8, 16), (16, 16), (16, 32)]);
        let [a, b] = [rows, 8].map(|rows| {
            let item = self.draft.pick(&["i8", "u8"]);
            self.matrix(&format!("Fragment::<{item}, {rows}, {k}>"), rows * k / 128, "{}")
        });
        let sum = self.matrix(&format!("Accumulator::<i32, {rows}, 8>"), rows / 4, "{} as i32");
        format!("warp.mma({a}, {b}, {sum})")
    }
}
