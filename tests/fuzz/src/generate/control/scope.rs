//! What a statement may use.

/// The threads that may disagree about a value, or about a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spread {
    /// None in one block.
    Block,
    /// Those of different warps.
    Warp,
    /// Any two.
    Lane,
}

/// Immutable variables of one type.
#[derive(Clone, Default)]
pub struct Variables(Vec<(String, Spread)>);

impl Variables {
    pub fn add(&mut self, name: impl Into<String>, spread: Spread) {
        self.0.push((name.into(), spread));
    }

    pub fn with(&self, spread: Spread) -> Vec<String> {
        self.0.iter().filter(|one| one.1 == spread).map(|one| one.0.clone()).collect()
    }
}

#[derive(Clone)]
pub struct Scope {
    /// Who may disagree about getting here.
    pub path: Spread,
    /// How many branches, loops and calls are around the statement.
    pub depth: usize,
    pub numbers: Variables,
    pub conditions: Variables,
    /// Statements that leave a loop or a function, each with the path that they cut short.
    pub exits: Vec<(&'static str, Spread)>,
}

impl Scope {
    pub fn of_function(path: Spread) -> Self {
        let mut numbers = Variables::default();
        numbers.add("rank", Spread::Lane);
        numbers.add("block.warp_index()", Spread::Warp);
        Self { path, depth: 0, numbers, conditions: Variables::default(), exits: Vec::new() }
    }
}
