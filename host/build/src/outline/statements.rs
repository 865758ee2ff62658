//! The statements of a function, each with its place in the source.

use std::collections::HashMap;
use std::mem;
use std::rc::Rc;

use super::{Function, code, words};
use crate::finish::Place;

/// Starts a comment that tells apart calls whose `.loc` lines are alike, as those skip library code.
pub const CHAIN: &str = "// ptxkit-chain: ";

#[derive(Default)]
pub struct Statement<'a> {
    pub labels: Vec<&'a str>,
    /// The predicate that it runs under.
    pub guard: Option<&'a str>,
    /// Empty for a label at the end of a function.
    pub opcode: &'a str,
    /// The words of each operand.
    pub operands: Vec<Vec<&'a str>>,
    /// Whether the first operand is in brackets, and so is no result.
    pub starts_with_address: bool,
    /// The calls that were inlined, outermost first, and then its own place.
    pub chain: Rc<[Place]>,
    pub full_chain: &'a str,
    /// Numbers the outermost braces around it, in which names are their own. It is 0 outside any.
    pub scope: usize,
}

impl<'a> Statement<'a> {
    pub fn words(&self) -> impl Iterator<Item = &'a str> {
        self.operands.iter().flatten().copied()
    }

    /// The opcode without its modifiers.
    pub fn family(&self) -> &'a str {
        self.opcode.split('.').next().unwrap_or_default()
    }

    pub fn has(&self, modifier: &str) -> bool {
        self.opcode.split('.').skip(1).any(|part| part == modifier)
    }
}

#[derive(Default)]
struct Reader<'a> {
    done: Vec<Statement<'a>>,
    next: Statement<'a>,
    chain: Rc<[Place]>,
    /// An `inlined_at` means the last `.loc` of that place.
    chains: HashMap<Place, Rc<[Place]>>,
    scopes: usize,
    open_scopes: usize,
    open_brackets: usize,
}

impl<'a> Reader<'a> {
    fn locate(&mut self, text: &str) {
        let place = |text: &str| {
            Place::try_from(Vec::from_iter(words(text).map_while(|it| it.parse().ok()))).ok()
        };
        let Some(own) = place(text) else { return };
        let caller = text.split_once("inlined_at").and_then(|(_, rest)| place(rest));
        let callers =
            caller.map(|at| self.chains.get(&at).map_or(vec![at], |chain| chain.to_vec()));
        self.chain = callers.into_iter().flatten().chain([own]).collect();
        self.chains.insert(own, self.chain.clone());
    }

    /// Reads up to the opcode, and gives the rest.
    fn start(&mut self, mut text: &'a str) -> &'a str {
        while self.next.opcode.is_empty() && !text.is_empty() {
            let end = text.find(char::is_whitespace).unwrap_or(text.len());
            let label = text[..end].split_once(':').filter(|(name, _)| !name.contains('.'));
            let length = if text.starts_with('{') {
                self.scopes += usize::from(self.open_scopes == 0);
                self.open_scopes += 1;
                1
            } else if text.starts_with('}') {
                self.open_scopes = self.open_scopes.saturating_sub(1);
                1
            } else if let Some((name, _)) = label {
                self.next.labels.push(name);
                name.len() + 1
            } else if text.starts_with('@') {
                self.next.guard = words(text).next();
                end
            } else {
                self.next.opcode = &text[..end];
                self.next.starts_with_address = text[end..].trim_start().starts_with('[');
                self.next.operands.push(Vec::new());
                end
            };
            text = text[length..].trim_start();
        }
        text
    }

    fn read(&mut self, text: &'a str) {
        for part in self.start(text.trim_start()).split_inclusive(',') {
            self.open_brackets += part.matches(['{', '[', '(']).count();
            self.open_brackets =
                self.open_brackets.saturating_sub(part.matches(['}', ']', ')']).count());
            self.next.operands.last_mut().expect("an opcode has been read").extend(words(part));
            if part.ends_with(',') && self.open_brackets == 0 {
                self.next.operands.push(Vec::new());
            }
        }
    }

    fn end(&mut self) {
        self.next.chain = self.chain.clone();
        self.next.scope = if self.open_scopes == 0 { 0 } else { self.scopes };
        self.open_brackets = 0;
        self.done.push(mem::take(&mut self.next));
    }
}

pub fn of<'a>(function: &Function<'a>) -> Vec<Statement<'a>> {
    let mut reader = Reader::default();
    for line in &function.body {
        if let Some(full_chain) = line.strip_prefix(CHAIN) {
            reader.next.full_chain = full_chain;
        } else if let Some(place) =
            code(line).strip_prefix(".loc").filter(|rest| rest.starts_with([' ', '\t']))
        {
            reader.locate(place);
        } else {
            for part in code(line).split_inclusive(';') {
                reader.read(part.trim_end_matches(';'));
                if part.ends_with(';') {
                    reader.end();
                }
            }
        }
    }
    reader.end();
    reader.done
}
