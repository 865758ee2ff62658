//! Outputs, scratch memory, appenders and atomics.

use super::scope::{BLOCK, THREAD, Writer};
use super::values::digest;

const TILE_ITEMS: usize = 5 * 16;

impl Writer {
    fn free_among(&mut self, prefix: &str) -> Option<&'static str> {
        let names = self.scope.free.iter().copied().filter(|name| name.starts_with(prefix));
        self.draft.rng.choice(Vec::from_iter(names))
    }

    /// Both resources of a kind, if neither is borrowed.
    fn pair(&self, prefix: &str) -> Option<[&'static str; 2]> {
        let names = self.scope.free.iter().copied().filter(|name| name.starts_with(prefix));
        Vec::from_iter(names).try_into().ok()
    }

    /// One resource, or a choice between two. It stays borrowed until the scope ends.
    fn borrow(&mut self, prefix: &str) -> Option<String> {
        if self.draft.one_in(5)
            && let Some([a, b]) = self.pair(prefix)
        {
            self.scope.free.retain(|name| !name.starts_with(prefix));
            return Some(format!(
                "(if {} {{ &mut *{a} }} else {{ &mut *{b} }})",
                self.condition(BLOCK, 0)
            ));
        }
        let name = self.free_among(prefix)?;
        self.scope.free.retain(|&other| other != name);
        Some(name.to_owned())
    }

    pub fn exchange(&mut self) -> Option<String> {
        let prefix = self.draft.pick(&["slots", "list"]);
        let [a, b] = self.pair(prefix).filter(|_| self.allows(BLOCK))?;
        Some(format!("if {} {{ core::mem::swap({a}, {b}); }}\n", self.condition(BLOCK, 0)))
    }

    /// Writes scratch memory, and reads it in the statements after.
    pub fn scratch(&mut self) -> Option<String> {
        if !self.allows(BLOCK) {
            return None;
        }
        self.within(BLOCK, |it| {
            let loan = it.draft.fresh_name("loan");
            let kind = it.draft.rng.u32(..8);
            let (prefix, len) =
                if kind == 0 { ("tile", TILE_ITEMS) } else { ("slots", it.threads()) };
            let memory = it.borrow(prefix)?;
            let call = match kind {
                0..3 => format!("fill(block, |[row, column]| row ^ column ^ {})", it.item()),
                3..6 => format!("share(block, {})", it.value(THREAD, 1)),
                6 => {
                    let body = it.function_body(BLOCK, THREAD, None);
                    let count =
                        format!("let bin = (|| {{\n{body}\n}})();\nbins.add(bin % {len}, 1);");
                    format!("tally(block, |bins| {{\n{count}\n}})")
                }
                _ => {
                    let other = it.borrow("tile")?;
                    let [a, b] = [(); 2].map(|()| it.within(THREAD, |it| it.value(THREAD, 1)));
                    let second = it.draft.fresh_name("loan");
                    it.scope.loans.push((second.clone(), TILE_ITEMS));
                    let call = format!("fill_with(block, |_| {a}, {other}, |_| {b})");
                    return Some(it.reading(
                        &format!("({loan}, {second}) = {memory}.{call}"),
                        loan,
                        len,
                    ));
                }
            };
            Some(it.reading(&format!("{loan} = {memory}.{call}"), loan, len))
        })
    }

    fn reading(&mut self, binding: &str, loan: String, len: usize) -> String {
        // Another warp's item, so that a missing barrier is a race.
        let read = digest(&format!("{loan}.at((block.rank() + 33) % {len})"));
        let item = format!("{loan}.at({} % {len})", self.value(BLOCK, 0));
        self.scope.values.push((item, BLOCK));
        self.scope.loans.push((loan, len));
        let body = if self.draft.rng.bool() { self.statements(1) } else { String::new() };
        format!("{{\nlet {binding};\n{body}{read}}}\n")
    }

    pub fn output(&mut self) -> Option<String> {
        self.within(BLOCK, |it| {
            it.borrow("out")?;
            let takes_turns = matches!(it.layout, "GridStride" | "Rows");
            let head = match (it.draft.rng.u32(..3), takes_turns) {
                (0, _) => "fill(block, |_|",
                (_, false) => "update(block, |_, old| old ^",
                (1, true) => "map(block, input, |item| item ^",
                (_, true) => "map_in_place(block, input, |old, item| old ^ item ^",
            };
            Some(format!("out.{head} {});\n", it.item()))
        })
    }

    pub fn append(&mut self) -> Option<String> {
        self.within(BLOCK, |it| {
            let list = it.borrow("list")?;
            let (keep, value) = (it.condition(THREAD, 0), it.value(THREAD, 0));
            let call = match it.draft.rng.u32(..6) {
                0 if it.threads().is_multiple_of(32) && it.allows(BLOCK) => {
                    format!("extend(block, [({keep}).then_some({value}), Some(n)])")
                }
                0..4 if let Some(group) = it.group(THREAD) => {
                    format!("push_if({}, {keep}, {value})", group.text)
                }
                _ => format!("push({value})"),
            };
            Some(format!("{list}.{call};\n"))
        })
    }

    /// An atomic operation. Its result can differ between threads even at one address.
    pub fn atomic(&mut self) -> String {
        let level = self.draft.pick(&[BLOCK, THREAD]);
        let calls = [
            "fetch_add(1, Relaxed)",
            "swap(block.rank(), AcqRel)",
            "load(Relaxed)",
            "load(Acquire)",
        ];
        format!("counters.at({} % 4).{}", self.value(level, 0), self.draft.pick(&calls))
    }
}
