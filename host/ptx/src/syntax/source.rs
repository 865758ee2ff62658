//! The PTX text, and positions in it.

use crate::{SyntaxError, limits};

/// A byte offset in the text.
pub type Position = u32;

/// A fault in the text, before its line and column are worked out.
#[derive(Debug)]
pub struct Malformed {
    pub position: Position,
    pub message: String,
}

impl Malformed {
    pub fn new(position: Position, message: impl Into<String>) -> Self {
        Self { position, message: message.into() }
    }

    pub fn into_error(self, text: &str) -> SyntaxError {
        let before = &text[..text.floor_char_boundary(self.position as usize)];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        SyntaxError {
            line: before.matches('\n').count() as u32 + 1,
            column: before[line_start..].chars().count() as u32 + 1,
            message: self.message,
        }
    }
}

pub struct Source {
    text: String,
    line_starts: Vec<Position>,
}

impl Source {
    /// The part of `text` to parse, without an editor's byte order mark, or the NUL that a driver
    /// wants at the end.
    pub fn trim(text: &str) -> Result<&str, SyntaxError> {
        if text.len() > limits::PTX_BYTES {
            let message = format!("the text is over the limit of {} bytes", limits::PTX_BYTES);
            return Err(Malformed::new(0, message).into_error(text));
        }
        Ok(text.trim_start_matches('\u{feff}').trim_end_matches(['\0', '\r', '\n']))
    }

    pub fn new(text: &str) -> Self {
        let after_newlines = text.match_indices('\n').map(|(offset, _)| offset as Position + 1);
        Self { text: text.to_owned(), line_starts: [0].into_iter().chain(after_newlines).collect() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn line(&self, position: Position) -> u32 {
        self.line_starts.partition_point(|&start| start <= position) as u32
    }

    /// The statement that starts at `position`, on one line.
    pub fn statement(&self, position: Position) -> String {
        const LONGEST: usize = 200;
        let rest = &self.text[position as usize..];
        let rest = &rest[..rest.floor_char_boundary(LONGEST)];
        let statement = rest.split_inclusive(';').next().unwrap_or_default();
        statement.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}
