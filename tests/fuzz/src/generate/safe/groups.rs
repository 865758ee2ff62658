//! Collectives, and the groups that make them.

use super::scope::{BLOCK, Group, Level, THREAD, WARP, Writer};
use super::values::digest;

impl Writer {
    /// A group whose members are all here, and that includes the threads of `level`.
    pub fn group(&mut self, level: Level) -> Option<Group> {
        let widest = if self.slips() { WARP } else { self.scope.control.max(WARP) };
        let narrowest = if self.slips() { THREAD } else { level }.min(self.scope.groups.len());
        let chosen = [(); 2].map(|()| self.draft.rng.choice(widest..narrowest + 1));
        Some(self.scope.groups[chosen[0].max(chosen[1])? - WARP].clone())
    }

    fn prefers_block(&mut self, level: Level) -> bool {
        (level == BLOCK || self.scope.groups.len() == 1 && self.draft.rng.bool())
            && self.allows(BLOCK)
    }

    /// An operator runs in only some threads, and a closure can hide a collective there.
    fn operator(&mut self) -> String {
        match self.draft.one_in(5) {
            true => {
                format!("|a: u32, b: u32| a ^ b ^ {}", self.within(THREAD, |it| it.value(BLOCK, 1)))
            }
            false => self.draft.pick(&["Sum", "Max", "Min"]).to_owned(),
        }
    }

    pub fn vote(&mut self, level: Level) -> Option<String> {
        let vote = self.condition(THREAD, 0);
        if self.prefers_block(level) {
            return Some(format!("block.{}({vote})", self.draft.pick(&["sync_any", "sync_all"])));
        }
        let group = self.group(level)?.text;
        let part = if level == THREAD || self.slips() { self.segment() } else { "" };
        Some(format!("{group}{part}.{}({vote})", self.draft.pick(&["any", "all", "agree"])))
    }

    fn segment(&mut self) -> &'static str {
        if self.draft.one_in(6) { ".segment::<4>()" } else { "" }
    }

    /// A collective whose result is the same for the threads of `level`.
    pub fn collective(&mut self, level: Level) -> Option<String> {
        let value = self.value(THREAD, 0);
        let may_vary = level == THREAD || self.slips();
        let field = if may_vary { "inclusive" } else { "total" };
        if self.prefers_block(level) {
            return Some(match self.draft.rng.u32(..18) {
                // Reductions and scans take the longest to compile, so they are the rarest.
                0..4 | 10.. => format!("block.sync_count({value} & 1 == 0)"),
                4 | 5 => format!("block.broadcast({value})"),
                6 => format!("block.once(|| {})", self.within(THREAD, |it| it.value(THREAD, 1))),
                7 | 8 => format!("block.reduce({value}, {})", self.operator()),
                _ => format!("block.scan({value}, {}).{field}", self.operator()),
            });
        }
        let Group { text, is_lanes } = self.group(level)?;
        let part = if may_vary { self.segment() } else { "" };
        let call = match self.draft.rng.u32(..if may_vary { 36 } else { 28 }) {
            0..18 => format!("ballot({value} & 1 == 0).len()"),
            18..21 => format!("broadcast({value})"),
            21 | 22 => format!("once(|| {})", self.within(THREAD, |it| it.value(THREAD, 1))),
            23 | 24 => format!("reduce({value}, {})", self.operator()),
            25 => format!("scan({value}, {}).{field}", self.operator()),
            26 | 27 => format!("all_equal({value}).then_some(n).unwrap_or(1)"),
            28 => format!("compact({value}, {}).unwrap_or(0)", self.condition(THREAD, 0)),
            29 => "reserve_one(counters.at(0_u32))".to_owned(),
            _ => {
                let kind =
                    self.draft.pick(&["shuffle", "shuffle_up", "shuffle_down", "shuffle_xor"]);
                let lane = self.value(THREAD, 0);
                match self.draft.one_in(if is_lanes { 2 } else { 4 }) {
                    true => format!("checked_{kind}({value}, {lane} % 32).unwrap_or(0)"),
                    false => format!("{kind}({value}, {lane} % 32)"),
                }
            }
        };
        Some(format!("{text}{part}.{call}"))
    }

    /// A barrier, or a collective whose result goes into the output.
    pub fn meeting(&mut self) -> Option<String> {
        if !self.draft.one_in(3) {
            return self.collective(THREAD).map(|result| digest(&result));
        }
        let group =
            if self.prefers_block(THREAD) { "block".into() } else { self.group(THREAD)?.text };
        Some(format!("{group}.sync();\n"))
    }

    fn partition(&mut self, parent: &str) -> String {
        match self.draft.one_in(3) {
            true => format!("{parent}.partition_by({} % 3)", self.value(THREAD, 0)),
            false => format!("{parent}.partition({})", self.condition(THREAD, 0)),
        }
    }

    /// Makes a group within the narrowest, and statements that use it.
    pub fn subgroup(&mut self) -> Option<String> {
        let level = self.scope.groups.len() + 1;
        if !self.allows(level - 1) {
            return None;
        }
        let parent = self.scope.groups.last()?.text.clone();
        let name = self.draft.fresh_name("group");
        let key = self.draft.fresh_name("key");
        let (mut control, mut is_lanes) = (BLOCK, true);
        // The key is a value on which the new group agrees.
        let head = match self.draft.rng.u32(..8) {
            0..3 if parent == "block.warp()" => {
                is_lanes = false;
                let width = self.draft.pick(&[4, 8, 16]);
                let run = if self.slips() { width / 2 } else { width };
                format!(
                    "{{\nlet {name} = {parent}.sub_warp::<{width}>();\nlet {key} = {name}.ballot(lane::id() / {run} % 2 == 0).len() / {width};"
                )
            }
            0..5 => {
                control = level;
                let vote = self.condition(THREAD, 1);
                format!(
                    "if let Some(mut {name}) = {parent}.filter({vote}) {{\nlet {key} = {name}.size();"
                )
            }
            5 => {
                let vote = self.condition(THREAD, 0);
                format!(
                    "{{\nlet vote = {vote};\nlet mut {name} = {parent}.partition(vote);\nlet {key} = vote as u32;"
                )
            }
            _ => format!(
                "{{\nlet mut {name} = {};\nlet {key} = {name}.size();",
                self.partition(&parent)
            ),
        };
        let body = self.within(control, |it| {
            it.scope.groups.push(Group { text: name, is_lanes });
            it.scope.values.push((key, level));
            it.statements(1)
        });
        Some(format!("{head}\n{body}}}\n"))
    }

    /// Replaces a group, which its members may not all do.
    pub fn regroup(&mut self) -> Option<String> {
        let [.., parent, Group { text, is_lanes: true }] = &self.scope.groups.clone()[..] else {
            return None;
        };
        let parent = if self.draft.rng.bool() { text } else { &parent.text };
        Some(format!("{text} = {};\n", self.partition(parent)))
    }
}
