//! Barriers, shuffles, votes and reductions.

use super::{Spread, Writer};

/// An expression that must be evaluated once, where it stands.
pub struct Value {
    pub expression: String,
    /// The Rust that makes a `u32` of it, where `{}` is its variable.
    pub as_number: &'static str,
    pub spread: Spread,
}

impl Value {
    pub fn number(expression: String, spread: Spread) -> Self {
        Self { expression, as_number: "{}", spread }
    }

    fn with(self, as_number: &'static str) -> Self {
        Self { as_number, ..self }
    }
}

/// A [`Value`] that has been evaluated.
pub struct Evaluated {
    number: String,
    value: Value,
}

const FROM_BOOL: &str = "u32::from({})";
const RAW_SAFETY: &str = "/* SAFETY: the whole block takes this path. */";

impl Writer {
    /// Whatever the path allows; on one that lanes disagree about, that is a plain number.
    pub(super) fn collective(&mut self) -> Value {
        match (self.scope.path, self.draft.rng.u32(..10)) {
            (Spread::Lane, _) => Value::number(self.number(Spread::Lane), Spread::Lane),
            (Spread::Block, 0..4) => self.of_block(),
            (_, 7..) => self.mma(),
            (_, 6) => self.of_part_of_warp(),
            _ => self.of_warp(),
        }
    }

    /// Stores the value as it is, so that nothing but the call comes between its neighbours.
    pub(super) fn evaluate(&mut self, value: Value) -> Evaluated {
        let name = self.draft.fresh_name("r");
        self.draft.line(format!("let {name} = {};", value.expression));
        Evaluated { number: value.as_number.replace("{}", &name), value }
    }

    /// Logs the result, and lets later statements use it.
    pub(super) fn consume(&mut self, result: &Evaluated) {
        let name = self.bind(&result.number, result.value.spread);
        self.log_as(&name, &result.value.expression);
    }

    pub(super) fn logged_collective(&mut self) {
        let collective = self.collective();
        let result = self.evaluate(collective);
        self.consume(&result);
    }

    pub(super) fn block_barrier(&mut self) -> String {
        match self.draft.rng.bool() {
            true => "block.sync()".to_owned(),
            false => {
                let id = self.draft.pick(&[0, 0, 1, 15]);
                format!("{RAW_SAFETY} unsafe {{ raw::barrier_sync_all::<raw::Aligned, {id}>() }}")
            }
        }
    }

    fn operator(&mut self) -> String {
        format!("operator::{}", self.draft.pick(&["Sum", "Sum", "Min", "Max", "And", "Or", "Xor"]))
    }

    fn of_block(&mut self) -> Value {
        let value = self.variable(Spread::Lane);
        let vote = self.condition(Spread::Lane);
        let uniform = |expression| Value::number(expression, Spread::Block);
        match self.draft.rng.u32(..9) {
            0 => uniform(format!("block.sync_count({vote})")),
            1 => uniform(format!("block.sync_{}({vote})", self.draft.pick(&["all", "any"])))
                .with(FROM_BOOL),
            2 => uniform(format!("block.reduce({value}, {})", self.operator())),
            3 => uniform(format!("block.broadcast({value})")),
            4 | 5 => uniform(format!(
                "{RAW_SAFETY} unsafe {{ raw::barrier_red_popc_all::<raw::Aligned, 0>({vote}) }}"
            )),
            _ => uniform(self.block_barrier()).with("1"),
        }
    }

    fn of_warp(&mut self) -> Value {
        let value = self.variable(Spread::Lane);
        let uniform = |expression| Value::number(expression, Spread::Warp);
        match self.draft.rng.u32(..12) {
            0 => uniform("warp.sync()".to_owned()).with("1"),
            1 => {
                uniform(format!("warp.ballot({})", self.condition(Spread::Lane))).with("{}.bits()")
            }
            2 => {
                let vote = self.draft.pick(&["all", "any", "agree"]);
                uniform(format!("warp.{vote}({})", self.condition(Spread::Lane))).with(FROM_BOOL)
            }
            3 => uniform(format!("warp.all_equal({value} / 48)")).with(FROM_BOOL),
            4 => uniform(format!("warp.broadcast({value})")),
            5 | 6 => uniform(format!("warp.reduce({value}, {})", self.operator())),
            _ => self.of_group("warp", 32),
        }
    }

    fn of_part_of_warp(&mut self) -> Value {
        let kind = self.draft.pick(&["sub_warp", "segment"]);
        let width = self.draft.pick(&[2, 4, 8, 16]);
        self.of_group(&format!("warp.{kind}::<{width}>()"), width)
    }

    /// A collective whose result may differ between the lanes of a warp.
    fn of_group(&mut self, group: &str, width: u32) -> Value {
        let value = self.variable(Spread::Lane);
        let distance = self.draft.rng.u32(1..width);
        let direction = self.draft.pick(&["up", "down"]);
        let call = |method| Value::number(format!("{group}.{method}"), Spread::Lane);
        match self.draft.rng.u32(..8) {
            0 => call(format!("shuffle({value}, {})", self.variable(Spread::Lane))),
            1 => call(format!("shuffle(u64::from({value}) << 20, {distance})"))
                .with("({} >> 17) as u32"),
            2 | 3 => call(format!("shuffle_xor({value}, {distance})")),
            4 => call(format!("shuffle_{direction}({value}, {distance})")),
            5 => call(format!("checked_shuffle_{direction}({value}, {distance})"))
                .with("{}.unwrap_or(7)"),
            6 => call(format!("scan({value}, {}).inclusive", self.operator())),
            _ => call(format!("reduce({value}, {})", self.operator())),
        }
    }
}
