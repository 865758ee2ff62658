//! Reads the record that a kernel's panic leaves. docs/architecture.md has the format.

use std::ffi::CStr;
use std::fmt;

use crate::Error;

/// The globals that a module's panics read the address of their record from: that of a number, and
/// that of a text.
const SLOT: &str = "__ptxkit_panic_slot";
const TEXT_SLOT: &str = "__ptxkit_panic_text_slot";

const NUMBER_BYTES: usize = 16;
const TEXT_HEADER_BYTES: usize = 20;
const TEXT_BYTES: usize = 512;

/// Both records, the number's first.
pub(crate) type Records = [u8; NUMBER_BYTES + TEXT_HEADER_BYTES + 2 * TEXT_BYTES];

/// Refuses a slot of this size if an address does not fit in it.
pub(crate) fn check_slot(name: &str, bytes: usize) -> Result<(), Error> {
    if bytes < size_of::<u64>() {
        return Err(Error::Load(format!(
            "`{name}` has {bytes} bytes, and must hold an address of 8: declare it as `.u64`"
        )));
    }
    Ok(())
}

/// A panic in a kernel. If several threads panic, it is one of them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Panic {
    /// The `assert!` or `panic!` as it is written, or else the cause. Values are filled in only
    /// if the kernels were built with `debug_panics`.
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

/// How a module reports its panics.
pub(crate) struct PanicTable {
    /// The rest of each `ptxkit-panic` comment.
    rows: Vec<String>,
    has_text: bool,
}

fn words<const N: usize>(bytes: &[u8]) -> [u32; N] {
    std::array::from_fn(|index| u32::from_le_bytes(bytes.as_chunks().0[index]))
}

impl Panic {
    fn new(
        [thread, block_x, block_yz]: [u32; 3],
        file: String,
        line: u32,
        message: String,
    ) -> Self {
        let block = [block_x, block_yz & 0xffff, block_yz >> 16];
        Self {
            message,
            file,
            line,
            block,
            thread: [thread & 1023, thread >> 10 & 1023, thread >> 20],
        }
    }
}

impl PanicTable {
    /// `None` if the module cannot panic.
    pub fn of(ptx: &str) -> Option<Self> {
        let rows = ptx.lines().filter_map(|line| line.strip_prefix("// ptxkit-panic: "));
        let rows: Vec<String> = rows.map(str::to_owned).collect();
        let has_text = ptx
            .lines()
            .any(|line| line.starts_with(".visible .global") && line.contains(TEXT_SLOT));
        (has_text || !rows.is_empty()).then_some(Self { rows, has_text })
    }

    /// The module's slots, each with the offset of its record in [`Records`].
    pub fn slots(&self) -> Vec<(&'static str, u64)> {
        let number = (!self.rows.is_empty()).then_some((SLOT, 0));
        number
            .into_iter()
            .chain(self.has_text.then_some((TEXT_SLOT, NUMBER_BYTES as u64)))
            .collect()
    }

    /// `None` if nothing has been recorded.
    pub fn read(&self, records: &Records) -> Option<Panic> {
        let (number, text) = records.split_at(NUMBER_BYTES);
        read_text(text).or_else(|| self.read_number(number))
    }

    fn read_number(&self, record: &[u8]) -> Option<Panic> {
        let [number, position @ ..] = words::<4>(record);
        let number = format!("{number} ");
        let mut fields = self.rows.iter().find_map(|row| row.strip_prefix(&number))?.split(' ');
        let mut text =
            || Some(percent_encoding::percent_decode_str(fields.next()?).decode_utf8_lossy());
        Some(Panic::new(position, text()?.into(), text()?.parse().ok()?, text()?.into()))
    }
}

fn read_text(record: &[u8]) -> Option<Panic> {
    const WRITTEN: u32 = 2;
    let [state, position @ .., line] = words::<5>(record);
    let (file, message) = record[TEXT_HEADER_BYTES..].split_at(TEXT_BYTES);
    let text = |bytes| Some(CStr::from_bytes_until_nul(bytes).ok()?.to_string_lossy().into_owned());
    (state == WRITTEN).then_some(Panic::new(position, text(file)?, line, text(message)?))
}
