//! Gives the host a panic's whole message. docs/build-step.md has the format.

use core::fmt::{self, Write};
use core::panic::{Location, PanicInfo};
use core::ptr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU32};

use crate::block::Block;

const TEXT_BYTES: usize = 512;

/// The states of a [`Record`].
const FREE: u32 = 0;
const CLAIMED: u32 = 1;
const WRITTEN: u32 = 2;

#[repr(C)]
struct Record {
    state: AtomicU32,
    thread: u32,
    block: [u32; 2],
    line: u32,
    file: [u8; TEXT_BYTES],
    message: [u8; TEXT_BYTES],
}

/// A host that can read a record after a trap puts its address here.
#[unsafe(export_name = "__ptxkit_panic_text_slot")]
static SLOT: AtomicPtr<Record> = AtomicPtr::new(ptr::null_mut());

/// Text that ends with a NUL, and with `...` if it did not fit.
struct Text {
    bytes: [u8; TEXT_BYTES],
    len: usize,
}

impl Text {
    const EMPTY: Self = Self { bytes: [0; TEXT_BYTES], len: 0 };
}

impl Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        const ROOM: usize = TEXT_BYTES - "...\0".len();
        let fits = text.floor_char_boundary(ROOM.saturating_sub(self.len));
        let end = if fits < text.len() { "..." } else { "" };
        let bytes = text.bytes().take(fits).chain(end.bytes()).filter(|&byte| byte != 0);
        for (place, byte) in self.bytes.iter_mut().take(TEXT_BYTES - 1).skip(self.len).zip(bytes) {
            (*place, self.len) = (byte, self.len + 1);
        }
        if end.is_empty() { Ok(()) } else { Err(fmt::Error) }
    }
}

/// # Safety
/// It is a record, of which the caller alone writes all but the state.
unsafe fn fill(record: *mut Record, message: &Text, location: &Location<'_>) {
    let block = Block::current();
    let mut file = Text::EMPTY;
    let (thread, index) = (block.thread_index(), block.index());
    let _ = file.write_str(location.file());
    // SAFETY: the caller's promise.
    unsafe {
        (*record).thread = thread.x | thread.y << 10 | thread.z << 20;
        (*record).block = [index.x, index.y | index.z << 16];
        (*record).line = location.line();
        (*record).file = file.bytes;
        (*record).message = message.bytes;
    }
}

pub(super) fn report(info: &PanicInfo<'_>) {
    unsafe extern "C" {
        fn __assertfail(
            message: *const u8,
            file: *const u8,
            line: u32,
            function: *const u8,
            char_size: usize,
        );
    }
    let mut message = Text::EMPTY;
    let location = info.location().unwrap_or(Location::caller());
    let _ = write!(message, "{}", info.message());
    let record = SLOT.load(Relaxed);
    // SAFETY: the strings end with a NUL. The slot holds a record, and one thread claims that.
    unsafe {
        if record.is_null() {
            let (file, function) =
                (location.file_as_c_str().as_ptr().cast(), c"a kernel".as_ptr().cast());
            return __assertfail(message.bytes.as_ptr(), file, location.line(), function, 1);
        }
        let state = &(*record).state;
        if state.compare_exchange(FREE, CLAIMED, Relaxed, Relaxed).is_ok() {
            fill(record, &message, location);
            state.store(WRITTEN, Release);
        }
        // A trap would end the writer too.
        while state.load(Acquire) != WRITTEN {}
    }
}
