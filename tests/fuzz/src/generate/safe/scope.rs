//! What a statement may use, and which threads are meant to run it together.

use crate::generate::draft::Draft;

/// Which threads agree: the block, the warp, each group within the one before it, or none.
pub type Level = usize;
pub const BLOCK: Level = 0;
pub const WARP: Level = 1;
pub const THREAD: Level = 9;

/// The parameters that are used through a `&mut`.
pub const RESOURCES: [&str; 6] = ["out", "list_a", "list_b", "slots_a", "slots_b", "tile"];

#[derive(Clone)]
pub struct Group {
    pub text: String,
    /// Whether it is a `Lanes`, which can have gaps.
    pub is_lanes: bool,
}

#[derive(Clone)]
pub struct Scope {
    /// The threads that are all here.
    pub control: Level,
    /// Expressions of type `u32`.
    pub values: Vec<(String, Level)>,
    /// Those that can be assigned to.
    pub variables: Vec<(String, Level)>,
    /// Local arrays of four items.
    pub arrays: Vec<(String, Level)>,
    /// The `Filled`s, with their numbers of items.
    pub loans: Vec<(String, usize)>,
    /// The group of each level from `WARP` on.
    pub groups: Vec<Group>,
    /// Statements that jump, with the threads that are to take them together.
    pub exits: Vec<(String, Level)>,
    /// The resources that are not borrowed.
    pub free: Vec<&'static str>,
}

impl Scope {
    pub fn of_kernel(threads: usize, level: Level) -> Self {
        let is_lanes = !threads.is_multiple_of(32);
        let text = if is_lanes { "block.lanes()" } else { "block.warp()" }.to_owned();
        Self {
            control: level,
            values: Vec::new(),
            variables: Vec::new(),
            arrays: Vec::new(),
            loans: Vec::new(),
            groups: vec![Group { text, is_lanes }],
            exits: vec![("return".to_owned(), level)],
            free: RESOURCES.to_vec(),
        }
    }
}

pub struct Writer {
    pub draft: Draft,
    pub scope: Scope,
    pub shape: [u32; 3],
    pub layout: &'static str,
    /// One choice in this many ignores the rules.
    pub slip_odds: u32,
    /// How many more statements may hold others.
    pub fuel: u32,
}

impl Writer {
    pub fn threads(&self) -> usize {
        self.draft.shape.block_size
    }

    pub fn type_of(&self, resource: &str) -> String {
        match resource {
            "out" => format!("Out<u32, {}>", self.layout),
            "list_a" | "list_b" => "Appender<u32>".to_owned(),
            "tile" => "Scratch<u32, 5, 16, 1>".to_owned(),
            _ => format!("Scratch<u32, 1, {}>", self.threads()),
        }
    }

    pub fn slips(&mut self) -> bool {
        self.draft.one_in(self.slip_odds)
    }

    /// Whether to write something that all threads of this level must reach.
    pub fn allows(&mut self, level: Level) -> bool {
        self.scope.control <= level || self.slips()
    }

    /// A level for a new branch or loop. Most leave some collective possible.
    pub fn inner_level(&mut self) -> Level {
        let narrowest = self.scope.groups.len();
        let level =
            self.draft.pick(&[BLOCK, BLOCK, BLOCK, WARP, WARP, narrowest, narrowest, THREAD]);
        level.max(self.scope.control)
    }

    /// Writes code that only the threads of `level` run together. What it declares ends with it.
    pub fn within<T>(&mut self, level: Level, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        self.scope.control = outer.control.max(level);
        let written = write(self);
        self.scope = outer;
        written
    }

    /// One of the names whose level passes the test.
    pub fn pick_named(
        &mut self,
        names: fn(&Scope) -> &[(String, Level)],
        fits: impl Fn(Level) -> bool,
    ) -> Option<(String, Level)> {
        let slips = self.slips();
        let names = names(&self.scope).iter().filter(|(_, level)| slips || fits(*level));
        self.draft.rng.choice(Vec::from_iter(names)).cloned()
    }
}
