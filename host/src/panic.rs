//! Reads the record that a kernel's panic leaves. docs/architecture.md has the format.

use std::fmt;

use crate::Error;

/// The global that a module's panics read the address of their record from.
pub(crate) const SLOT_SYMBOL: &str = "__ptxkit_panic_slot";

/// Refuses a slot of this size if an address does not fit in it.
pub(crate) fn check_slot(bytes: usize) -> Result<(), Error> {
    if bytes < size_of::<u64>() {
        return Err(Error::Load(format!(
            "`{SLOT_SYMBOL}` has {bytes} bytes, and must hold an address of 8: declare it as `.u64`"
        )));
    }
    Ok(())
}

/// The number of the panic in the module's table, the thread, and the block.
pub(crate) type Record = [u32; 4];

/// A panic in a kernel. If several threads panic, it is one of them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Panic {
    /// The `assert!` or `panic!` as it is written, or else the cause. No values are filled in.
    pub message: String,
    /// The source file.
    pub file: String,
    /// The line in that file.
    pub line: u32,
    /// The block's position in the grid.
    pub block: [u32; 3],
    /// The thread's position in the block.
    pub thread: [u32; 3],
}

impl fmt::Display for Panic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { message, file, line, block, thread } = self;
        write!(
            formatter,
            "thread {thread:?} of block {block:?} panicked at {file}:{line}:\n{message}"
        )
    }
}

/// The places where a module can panic: the rest of each `ptxkit-panic` comment.
pub(crate) struct PanicTable(Vec<String>);

impl PanicTable {
    /// `None` if the module cannot panic.
    pub fn of(ptx: &str) -> Option<Self> {
        let rows = ptx.lines().filter_map(|line| line.strip_prefix("// ptxkit-panic: "));
        let rows: Vec<String> = rows.map(str::to_owned).collect();
        (!rows.is_empty()).then_some(Self(rows))
    }

    /// `None` if nothing has been recorded.
    pub fn read(&self, [number, thread, block_x, block_yz]: Record) -> Option<Panic> {
        let number = format!("{number} ");
        let mut fields = self.0.iter().find_map(|row| row.strip_prefix(&number))?.split(' ');
        let mut text =
            || Some(percent_encoding::percent_decode_str(fields.next()?).decode_utf8_lossy());
        Some(Panic {
            file: text()?.into(),
            line: text()?.parse().ok()?,
            message: text()?.into(),
            block: [block_x, block_yz & 0xffff, block_yz >> 16],
            thread: [thread & 1023, thread >> 10 & 1023, thread >> 20],
        })
    }
}
