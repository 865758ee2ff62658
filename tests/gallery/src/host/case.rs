//! What the host knows about a case.

/// A faulty kernel and its twin.
pub struct Case {
    /// The name of the generic kernel.
    pub name: &'static str,
    /// The source file, from the root of the workspace.
    pub file: &'static str,
    /// The line of its `case!`.
    pub line: u32,
    /// How to run it.
    pub plan: Plan,
}

inventory::collect!(Case);

/// Every case, in the order of the sources.
pub fn cases() -> impl Iterator<Item = &'static Case> {
    let mut cases: Vec<_> = inventory::iter::<Case>().collect();
    cases.sort_by_key(|case| (case.file, case.line));
    cases.into_iter()
}

/// The launch of a case, and what its twin must give.
#[derive(Clone, Copy)]
pub struct Plan {
    /// The length of the output.
    pub words: u32,
    /// The right output at an index.
    pub expected: fn(u32) -> u32,
    /// The size of the grid.
    pub blocks: u32,
    /// In bytes.
    pub dynamic_shared: u32,
    /// Whether the output starts as zeros.
    pub is_zeroed: bool,
    /// Whether the fault could keep a card busy for ever.
    pub may_hang: bool,
    /// Whether the fault shows only when blocks start in reverse.
    pub needs_reverse_start: bool,
    /// Whether the fault shows only on some of the schedules that hunt.
    pub needs_hunting: bool,
}

/// One block, whose twin leaves `expected(index)` in each of `words` outputs.
pub const fn gives(words: u32, expected: fn(u32) -> u32) -> Plan {
    Plan {
        words,
        expected,
        blocks: 1,
        dynamic_shared: 0,
        is_zeroed: true,
        may_hang: false,
        needs_reverse_start: false,
        needs_hunting: false,
    }
}

impl Plan {
    pub(crate) const fn blocks(self, blocks: u32) -> Self {
        Self { blocks, ..self }
    }

    pub(crate) const fn dynamic_shared(self, dynamic_shared: u32) -> Self {
        Self { dynamic_shared, ..self }
    }

    pub(crate) const fn not_zeroed(self) -> Self {
        Self { is_zeroed: false, ..self }
    }

    pub(crate) const fn may_hang(self) -> Self {
        Self { may_hang: true, ..self }
    }

    pub(crate) const fn needs_reverse_start(self) -> Self {
        Self { needs_reverse_start: true, ..self }
    }

    pub(crate) const fn needs_hunting(self) -> Self {
        Self { needs_hunting: true, ..self }
    }
}
