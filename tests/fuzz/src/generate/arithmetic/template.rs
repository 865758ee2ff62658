//! Turns the template of an operation into a Rust expression.
//!
//! | in a template | becomes |
//! |---|---|
//! | `$u32`, `$T` | An operand of that type: a variable, a nested operation, or a literal |
//! | `@T` | The type's name |
//! | `@Atomic`, `@LEN` | The atomic type for `T`; a length, the same throughout the template |
//! | `$divisor` | One of the templates of the phrase with that name |
//! | `#{add sub}` | One of the words |
//!
//! `T` is one of the group's types. `Signed` and `Unsigned` are the integers of its width, and `Number`
//! is any integer or float. The first operand is never a literal, so that nothing folds.

use super::{Group, Topic, atomics, floats, integers, slices, text};
use crate::generate::draft::Draft;
use crate::generate::edges;
use crate::generate::scalar::{NUMBERS, Scalar};

/// A name, and the templates that it stands for.
pub type Phrase = (&'static str, &'static [&'static str]);

const PHRASES: [&[Phrase]; 4] =
    [integers::PHRASES, slices::PHRASES, text::PHRASES, atomics::PHRASES];

/// These have no effects, and so can stand anywhere.
const NESTABLE: [Topic; 3] = [integers::OPERATIONS, floats::OPERATIONS, floats::CASTS];

pub struct Expander<'a> {
    draft: &'a mut Draft,
    subject: Scalar,
    len: usize,
    is_nested: bool,
    has_variable: bool,
}

/// The type that `name` stands for, if that is fixed once `T` is `subject`.
fn resolve(name: &str, subject: Scalar) -> Option<Scalar> {
    match name {
        "T" => Some(subject),
        "Signed" => Some(subject.integer_twin('i')),
        "Unsigned" => Some(subject.integer_twin('u')),
        _ => Scalar::named(name),
    }
}

impl<'a> Expander<'a> {
    fn new(draft: &'a mut Draft, subject: Scalar, is_nested: bool) -> Self {
        let len = draft.pick(&[2, 3, 4, 5, 7, 8, 12, 16, 24, 33]);
        Self { draft, subject, len, is_nested, has_variable: false }
    }

    /// A random operation of the topic, and the type of its result.
    pub fn operation(draft: &'a mut Draft, topic: Topic) -> (Scalar, String) {
        let groups: Vec<_> = topic.iter().map(|group| (group.templates.len(), group)).collect();
        let group = draft.pick_weighted(&groups);
        let subject = draft.pick(group.types);
        let template = draft.pick(group.templates);
        let result = resolve(group.result, subject).expect("a group's result is a type");
        (result, Self::new(draft, subject, false).expand(template))
    }

    fn expand(&mut self, template: &str) -> String {
        let Some(start) = template.find(['$', '@', '#']) else { return template.to_owned() };
        let (before, marked) = template.split_at(start);
        let (mark, rest) = marked.split_at(1);
        let (replacement, after) = if mark == "#" {
            let (words, after) = rest[1..].split_once('}').expect("a choice has an end");
            let words: Vec<&str> = words.split_whitespace().collect();
            (self.draft.pick(&words).to_owned(), after)
        } else {
            let end = rest.find(|letter: char| !letter.is_alphanumeric() && letter != '_');
            let (name, after) = rest.split_at(end.unwrap_or(rest.len()));
            (if mark == "@" { self.spell(name) } else { self.fill(name) }, after)
        };
        format!("{before}{replacement}{}", self.expand(after))
    }

    fn scalar(&mut self, name: &str) -> Option<Scalar> {
        if name == "Number" { Some(self.draft.pick(NUMBERS)) } else { resolve(name, self.subject) }
    }

    fn spell(&mut self, name: &str) -> String {
        match name {
            "LEN" => self.len.to_string(),
            "Atomic" => {
                let subject = self.subject.to_string();
                format!("Atomic{}{}", subject[..1].to_uppercase(), &subject[1..])
            }
            _ => self.scalar(name).unwrap_or_else(|| panic!("`{name}` is no type")).to_string(),
        }
    }

    fn fill(&mut self, name: &str) -> String {
        if let Some(scalar) = self.scalar(name) {
            return self.operand(scalar);
        }
        let phrase = PHRASES.iter().copied().flatten().find(|phrase| phrase.0 == name);
        let (_, templates) = phrase.unwrap_or_else(|| panic!("`{name}` is no type or phrase"));
        let template = self.draft.pick(templates);
        self.expand(template)
    }

    fn operand(&mut self, scalar: Scalar) -> String {
        if self.has_variable && self.draft.one_in(6) {
            return scalar.literal(edges::value(&mut self.draft.rng, scalar));
        }
        self.has_variable = true;
        if !self.is_nested && self.draft.one_in(6) {
            return self.nested(scalar);
        }
        self.variable(scalar)
    }

    /// LLVM combines an operation with its user only if nothing else sees its result.
    fn nested(&mut self, wanted: Scalar) -> String {
        let mut choices = Vec::new();
        for Group { types, result, templates } in NESTABLE.into_iter().flatten() {
            for &subject in types.iter().filter(|&&one| resolve(result, one) == Some(wanted)) {
                choices.extend(templates.iter().map(|template| (subject, template)));
            }
        }
        let (subject, template) = self.draft.pick(&choices);
        let expression = Expander::new(self.draft, subject, true).expand(template);
        format!("({expression})")
    }

    fn variable(&mut self, scalar: Scalar) -> String {
        let fields = self.draft.input_layout.fields.iter().chain(&self.draft.output_layout.fields);
        let of_type = fields.filter(|field| field.scalar == scalar);
        let known: Vec<String> = of_type.filter_map(|field| field.variable.clone()).collect();
        // New inputs get rarer, and an operation seldom gets one variable twice.
        if self.draft.rng.usize(..=known.len()) < 2 {
            return self.draft.input(scalar, "own");
        }
        self.draft.pick(&known)
    }
}
