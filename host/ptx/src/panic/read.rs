//! The host's side: finds a module's slots, and reads the record that a panic leaves.

use std::ffi::CStr;

use super::{Panic, ROW, SLOT, TEXT_SLOT};

const NUMBER_BYTES: usize = 16;
const TEXT_HEADER_BYTES: usize = 20;
const TEXT_BYTES: usize = 512;

/// The memory that a module's slots point into: the record of a number, and then that of a text.
/// It starts as zeros, and must be aligned to 16 bytes.
pub type Records = [u8; NUMBER_BYTES + TEXT_HEADER_BYTES + 2 * TEXT_BYTES];

/// Checks that the global `name`, of this many bytes, can hold an address.
///
/// # Errors
/// Says how to declare it.
pub fn check_slot(name: &str, bytes: usize) -> Result<(), String> {
    if bytes < size_of::<u64>() {
        return Err(format!(
            "`{name}` has {bytes} bytes, and must hold an address of 8: declare it as `.u64`"
        ));
    }
    Ok(())
}

/// How a module reports its panics.
///
/// ```
/// use ptxkit_ptx::panic::{PanicTable, Records};
///
/// let table = PanicTable::of("// ptxkit-panic: 1 lib.rs 7 too%20long").unwrap();
/// let mut records: Records = [0; size_of::<Records>()];
/// assert_eq!(table.read(&records), None);
///
/// // What thread 5 of block 0 stores at trap number 1.
/// records[0] = 1;
/// records[4] = 5;
/// let panic = table.read(&records).unwrap();
/// assert_eq!((panic.message.as_str(), panic.line, panic.thread), ("too long", 7, [5, 0, 0]));
/// ```
#[derive(Clone, Debug)]
pub struct PanicTable {
    /// The rest of each `ptxkit-panic` comment.
    rows: Vec<String>,
    has_text: bool,
}

fn words<const N: usize>(bytes: &[u8]) -> [u32; N] {
    std::array::from_fn(|index| u32::from_le_bytes(bytes.as_chunks().0[index]))
}

impl PanicTable {
    /// Reads the table from a module's text. It is `None` if the module cannot panic.
    pub fn of(ptx: &str) -> Option<Self> {
        let rows = ptx.lines().filter_map(|line| line.strip_prefix(ROW));
        let rows: Vec<String> = rows.map(str::to_owned).collect();
        let has_text = ptx
            .lines()
            .any(|line| line.starts_with(".visible .global") && line.contains(TEXT_SLOT));
        (has_text || !rows.is_empty()).then_some(Self { rows, has_text })
    }

    /// The names of the module's slots, each with the offset of its record in [`Records`]. Before the
    /// first launch, store the device address of that record in each slot.
    pub fn slots(&self) -> Vec<(&'static str, u64)> {
        let number = (!self.rows.is_empty()).then_some((SLOT, 0));
        number
            .into_iter()
            .chain(self.has_text.then_some((TEXT_SLOT, NUMBER_BYTES as u64)))
            .collect()
    }

    /// The panic that a kernel has left in `records`, if there is one.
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
        Some(unpack(position, text()?.into(), text()?.parse().ok()?, text()?.into()))
    }
}

fn read_text(record: &[u8]) -> Option<Panic> {
    const WRITTEN: u32 = 2;
    let [state, position @ .., line] = words::<5>(record);
    let (file, message) = record[TEXT_HEADER_BYTES..].split_at(TEXT_BYTES);
    let text = |bytes| Some(CStr::from_bytes_until_nul(bytes).ok()?.to_string_lossy().into_owned());
    (state == WRITTEN).then_some(unpack(position, text(file)?, line, text(message)?))
}

/// A panic at the thread and block that three words of a record hold.
fn unpack(
    [thread, block_x, block_yz]: [u32; 3],
    file: String,
    line: u32,
    message: String,
) -> Panic {
    let block = [block_x, block_yz & 0xffff, block_yz >> 16];
    let thread = [thread & 1023, thread >> 10 & 1023, thread >> 20];
    Panic { message, file, line, block, thread }
}
