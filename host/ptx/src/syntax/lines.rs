//! `.file` and `.loc`: from an instruction back to the source.

use std::collections::HashMap;

use super::lexer::{Lexer, Parsed, Token};

/// Parts of a path that mark Rust's own sources, or CUDA's headers.
const LIBRARY_PATHS: [&str; 6] = [
    "/rustlib/src/",
    "/library/core/src/",
    "/library/alloc/src/",
    "/library/stdarch/",
    "-linux/include/",
    "/include/cccl/",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocationId(u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    file: u32,
    line: u32,
    column: u32,
}

struct Location {
    place: Place,
    /// Always an earlier location, so chains end.
    inlined_at: Option<LocationId>,
}

struct File {
    path: String,
    is_library: bool,
}

pub struct SourceLine<'a> {
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
    pub is_library: bool,
}

#[derive(Default)]
pub struct LineTable {
    files: HashMap<u32, File>,
    locations: Vec<Location>,
    /// `inlined_at` names only a place, and means the last `.loc` of that place.
    latest: HashMap<Place, LocationId>,
}

impl LineTable {
    /// The source lines of a location, innermost first. Line 0 stands for no line, and is left out.
    pub fn source_lines(
        &self,
        location: Option<LocationId>,
    ) -> impl Iterator<Item = SourceLine<'_>> {
        let get = |id: LocationId| &self.locations[id.0 as usize];
        std::iter::successors(location.map(get), move |location| location.inlined_at.map(get))
            .filter(|location| location.place.line != 0)
            .filter_map(|&Location { place: Place { file, line, column }, .. }| {
                let File { path, is_library } = self.files.get(&file)?;
                Some(SourceLine { file: path, line, column, is_library: *is_library })
            })
    }

    pub(super) fn start_function(&mut self) {
        self.latest = HashMap::new();
    }

    /// What follows `.file`.
    pub(super) fn parse_file(&mut self, lexer: &mut Lexer<'_>) -> Parsed<()> {
        let index = lexer.unsigned_32()?;
        let Token::Text(first) = lexer.peek() else { return Err(lexer.expected("a quoted path")) };
        lexer.advance()?;
        let mut path = unescape(first);
        // LLVM may give the folder and the name apart.
        if let Token::Text(name) = lexer.peek() {
            lexer.advance()?;
            path = std::path::Path::new(&path).join(unescape(name)).display().to_string();
        }
        while lexer.eat_symbol(',')? {
            lexer.unsigned()?;
        }
        let is_marked = lexer.gap().lines().next().unwrap_or("").trim_end().ends_with("// library");
        self.files.insert(index, File { is_library: is_marked || is_library_path(&path), path });
        Ok(())
    }

    /// What follows `.loc`.
    pub(super) fn parse_location(&mut self, lexer: &mut Lexer<'_>) -> Parsed<LocationId> {
        let place = parse_place(lexer)?;
        let mut inlined_at = None;
        while lexer.eat_symbol(',')? {
            if lexer.eat(Token::Word("function_name"))? {
                lexer.advance()?;
                lexer.offset()?;
            } else if lexer.eat(Token::Word("inlined_at"))? {
                let caller = parse_place(lexer)?;
                let known = self.latest.get(&caller).copied();
                inlined_at = Some(known.unwrap_or_else(|| self.push(caller, None)));
            } else {
                return Err(lexer.expected("`function_name` or `inlined_at`"));
            }
        }
        Ok(self.push(place, inlined_at))
    }

    fn push(&mut self, place: Place, inlined_at: Option<LocationId>) -> LocationId {
        let id = LocationId(self.locations.len() as u32);
        self.locations.push(Location { place, inlined_at });
        self.latest.insert(place, id);
        id
    }
}

fn parse_place(lexer: &mut Lexer<'_>) -> Parsed<Place> {
    Ok(Place {
        file: lexer.unsigned_32()?,
        line: lexer.unsigned_32()?,
        column: lexer.unsigned_32()?,
    })
}

fn is_library_path(path: &str) -> bool {
    let path = path.replace('\\', "/");
    let is_toolkit = |root: &str| {
        let mut folders = root.trim_end_matches("/bin/..").rsplit('/');
        let name = folders.next().unwrap_or("");
        let is_versioned = |version: &str| version.starts_with(|c: char| c.is_ascii_digit());
        name == "cuda"
            || name.strip_prefix("cuda-").is_some_and(is_versioned)
            || (name.starts_with('v') && folders.next() == Some("CUDA"))
    };
    path.starts_with("/rustc/")
        || LIBRARY_PATHS.iter().any(|part| path.contains(part))
        || path.split_once("/include/").is_some_and(|(root, _)| is_toolkit(root))
}

/// Undoes the assembler's escapes: a quote, a backslash, or a byte in octal.
fn unescape(text: &str) -> String {
    let mut bytes = Vec::new();
    let mut rest = text.as_bytes();
    loop {
        let (byte, length) = match *rest {
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', ..] => {
                ((high & 7) << 6 | (middle & 7) << 3 | (low & 7), 4)
            }
            [b'\\', byte @ (b'\\' | b'"'), ..] => (byte, 2),
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}
