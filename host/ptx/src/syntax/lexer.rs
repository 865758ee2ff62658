//! Splits the text into tokens, one token ahead of the parser.

use std::fmt;

use super::{Malformed, Position};

pub type Parsed<T> = Result<T, Malformed>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    /// A name with any suffixes: `%r1`, `%tid.x`, `ld.shared::cta.u32`.
    Word(&'a str),
    /// One dotted word, without its dot.
    Directive(&'a str),
    Number(&'a str),
    /// What is between the quotes, with its escapes.
    Text(&'a str),
    Symbol(char),
    End,
}

impl fmt::Display for Token<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Word(text) | Self::Number(text) => write!(formatter, "`{text:.60}`"),
            Self::Directive(name) => write!(formatter, "`.{name:.60}`"),
            Self::Text(_) => formatter.write_str("a string"),
            Self::Symbol(symbol) => write!(formatter, "`{}`", symbol.escape_debug()),
            Self::End => formatter.write_str("the end of the text"),
        }
    }
}

#[derive(Clone)]
pub struct Lexer<'a> {
    text: &'a str,
    token: Token<'a>,
    start: usize,
    end: usize,
    previous_end: usize,
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Parsed<Self> {
        let mut lexer = Self { text, token: Token::End, start: 0, end: 0, previous_end: 0 };
        lexer.advance()?;
        Ok(lexer)
    }

    pub fn peek(&self) -> Token<'a> {
        self.token
    }

    pub fn position(&self) -> Position {
        self.start as Position
    }

    /// The blanks and comments between the last token taken and the next.
    pub fn gap(&self) -> &'a str {
        &self.text[self.previous_end..self.start]
    }

    pub fn advance(&mut self) -> Parsed<Token<'a>> {
        let taken = self.token;
        self.previous_end = self.end;
        self.skip_gap()?;
        self.start = self.end;
        self.token = self.scan()?;
        Ok(taken)
    }

    pub fn eat(&mut self, token: Token<'_>) -> Parsed<bool> {
        let found = self.token == token;
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    pub fn eat_symbol(&mut self, symbol: char) -> Parsed<bool> {
        self.eat(Token::Symbol(symbol))
    }

    pub fn expect_symbol(&mut self, symbol: char) -> Parsed<()> {
        if self.eat_symbol(symbol)? { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    pub fn word(&mut self, what: &str) -> Parsed<&'a str> {
        let Token::Word(word) = self.token else { return Err(self.expected(what)) };
        self.advance()?;
        Ok(word)
    }

    /// Items with commas between them, through the `close` that ends the list.
    pub fn list<T>(
        &mut self,
        close: char,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat_symbol(close)? {
            if !items.is_empty() && !self.eat_symbol(',')? {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Drops everything through the next `symbol`.
    pub fn skip_past(&mut self, symbol: char) -> Parsed<()> {
        while !self.eat_symbol(symbol)? {
            if self.advance()? == Token::End {
                return Err(self.expected(&format!("`{symbol}`")));
            }
        }
        Ok(())
    }

    pub fn expected(&self, what: &str) -> Malformed {
        self.error(format!("expected {what}, found {}", self.token))
    }

    pub fn error(&self, message: impl Into<String>) -> Malformed {
        Malformed::new(self.position(), message)
    }

    /// The byte `ahead` of the scanned part, or 0 past the end.
    fn byte(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.end + ahead).copied().unwrap_or(0)
    }

    fn skip_while(&mut self, accept: impl Fn(u8) -> bool) {
        while accept(self.byte(0)) {
            self.end += 1;
        }
    }

    fn skip_gap(&mut self) -> Parsed<()> {
        loop {
            self.skip_while(|byte| byte.is_ascii_whitespace());
            let rest = &self.text[self.end..];
            if rest.starts_with("//") {
                self.end += rest.find('\n').unwrap_or(rest.len());
            } else if let Some(comment) = rest.strip_prefix("/*") {
                let unclosed = || Malformed::new(self.end as Position, "this comment has no `*/`");
                self.end += comment.find("*/").ok_or_else(unclosed)? + "/**/".len();
            } else {
                return Ok(());
            }
        }
    }

    fn scan(&mut self) -> Parsed<Token<'a>> {
        let Some(first) = self.text[self.end..].chars().next() else { return Ok(Token::End) };
        self.end += first.len_utf8();
        Ok(match first {
            '0'..='9' => self.scan_number(),
            '.' if is_name_byte(self.byte(0)) => {
                self.scan_modifier();
                Token::Directive(&self.text[self.start + 1..self.end])
            }
            '%' if !is_name_byte(self.byte(0)) => Token::Symbol('%'),
            'a'..='z' | 'A'..='Z' | '_' | '$' | '%' => {
                self.skip_while(is_name_byte);
                while self.byte(0) == b'.' && is_name_byte(self.byte(1)) {
                    self.end += 1;
                    self.scan_modifier();
                }
                Token::Word(&self.text[self.start..self.end])
            }
            '"' => self.scan_text()?,
            symbol => Token::Symbol(symbol),
        })
    }

    fn scan_modifier(&mut self) {
        self.skip_while(is_name_byte);
        while self.byte(0) == b':' && self.byte(1) == b':' {
            self.end += 2;
            self.skip_while(is_name_byte);
        }
    }

    fn scan_number(&mut self) -> Token<'a> {
        self.skip_while(|byte| byte.is_ascii_digit());
        if self.byte(0) == b'.' && !self.byte(1).is_ascii_alphabetic() {
            self.end += 1;
            self.skip_while(|byte| byte.is_ascii_digit());
        }
        if matches!((self.byte(0), self.byte(1)), (b'e' | b'E', b'+' | b'-')) {
            self.end += 2;
        }
        self.skip_while(|byte| byte.is_ascii_alphanumeric());
        Token::Number(&self.text[self.start..self.end])
    }

    fn scan_text(&mut self) -> Parsed<Token<'a>> {
        loop {
            match self.byte(0) {
                b'"' => break,
                0 | b'\n' => return Err(self.error("this string has no closing quote")),
                b'\\' if matches!(self.byte(1), b'"' | b'\\') => self.end += 2,
                _ => self.end += 1,
            }
        }
        self.end += 1;
        Ok(Token::Text(&self.text[self.start + 1..self.end - 1]))
    }
}
