//! A string on the stack.

use core::fmt;
use core::ops::Deref;

const CAPACITY: usize = 64;

/// A string of a few dozen bytes. A write that does not fit is an error, and changes nothing.
#[derive(Debug)]
pub struct Text {
    bytes: [u8; CAPACITY],
    len: usize,
}

impl Text {
    const EMPTY: Self = Self { bytes: [0; CAPACITY], len: 0 };

    /// The parts that fit, one after another.
    pub fn join(parts: &[&str]) -> Self {
        let mut text = Self::EMPTY;
        let _ = parts.iter().try_for_each(|part| fmt::Write::write_str(&mut text, part));
        text
    }

    /// As much of the formatted text as fits.
    pub fn format(arguments: fmt::Arguments<'_>) -> Self {
        let mut text = Self::EMPTY;
        let _ = fmt::write(&mut text, arguments);
        text
    }
}

impl fmt::Write for Text {
    fn write_str(&mut self, part: &str) -> fmt::Result {
        let end = self.len + part.len();
        self.bytes.get_mut(self.len..end).ok_or(fmt::Error)?.copy_from_slice(part.as_bytes());
        self.len = end;
        Ok(())
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        // SAFETY: only whole strings have been appended.
        unsafe { str::from_utf8_unchecked(&self.bytes[..self.len]) }
    }
}
