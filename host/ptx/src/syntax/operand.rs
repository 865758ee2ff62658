//! Operands, and the constant expressions within them.

use super::lexer::{Lexer, Parsed, Token};
use super::{Literal, Malformed, Operand};
use crate::limits;

/// The binary operators on integers, from the loosest to the tightest. Shifts repeat the symbol.
const PRECEDENCE: [&str; 6] = ["|", "^", "&", "<>", "+-", "*/%"];

impl Lexer<'_> {
    /// The depth of what is nested in `depth` levels.
    pub fn deeper(&self, depth: usize) -> Parsed<usize> {
        if depth >= limits::NESTING {
            return Err(self.error(format!("nesting is over the limit of {}", limits::NESTING)));
        }
        Ok(depth + 1)
    }

    pub fn operand(&mut self, depth: usize) -> Parsed<Operand> {
        let first = self.single_operand(self.deeper(depth)?)?;
        if !self.eat_symbol('|')? {
            return Ok(first);
        }
        Ok(Operand::Pair(Box::new([first, self.name()?])))
    }

    /// An operand of `call`, where parentheses make a list.
    pub fn call_operand(&mut self) -> Parsed<Operand> {
        if self.eat_symbol('(')? {
            return Ok(Operand::List(self.list(')', |lexer| lexer.operand(0))?));
        }
        self.operand(0)
    }

    pub fn predicate(&mut self) -> Parsed<Operand> {
        if self.eat_symbol('!')? { Ok(Operand::Not(Box::new(self.name()?))) } else { self.name() }
    }

    pub fn unsigned(&mut self) -> Parsed<u64> {
        let Token::Number(text) = self.peek() else { return Err(self.expected("a number")) };
        let Some(Literal::Integer(value)) = parse_literal(text) else {
            return Err(self.expected("an integer of at most 64 bits"));
        };
        self.advance()?;
        Ok(value)
    }

    pub fn unsigned_32(&mut self) -> Parsed<u32> {
        let position = self.position();
        let value = self.unsigned()?;
        u32::try_from(value).map_err(|_| Malformed::new(position, format!("{value} is too large")))
    }

    /// A `+ 4` or `- 4`, if one is next.
    pub fn offset(&mut self) -> Parsed<i64> {
        if !matches!(self.peek(), Token::Symbol('+' | '-')) {
            return Ok(0);
        }
        let position = self.position();
        match self.expression(0, 0)? {
            Literal::Integer(offset) => Ok(offset as i64),
            _ => Err(Malformed::new(position, "an offset must be an integer")),
        }
    }

    fn single_operand(&mut self, depth: usize) -> Parsed<Operand> {
        if self.eat_symbol('{')? {
            return Ok(Operand::Vector(self.list('}', |lexer| lexer.operand(depth))?));
        }
        if self.eat_symbol('[')? {
            let items = self.list(']', |lexer| lexer.operand(depth))?;
            self.eat(Token::Directive("unified"))?;
            return Ok(Operand::Address(items));
        }
        match self.peek() {
            Token::Symbol('!') => self.predicate(),
            Token::Word(word) if word != "WARP_SZ" => self.name(),
            Token::Symbol('-') if self.negates_name() => {
                self.advance()?;
                Ok(Operand::Negative(Box::new(self.name()?)))
            }
            _ => Ok(Operand::Literal(self.expression(0, depth)?)),
        }
    }

    fn negates_name(&self) -> bool {
        let mut ahead = self.clone();
        ahead.advance().is_ok() && matches!(ahead.peek(), Token::Word(word) if word != "WARP_SZ")
    }

    fn name(&mut self) -> Parsed<Operand> {
        Ok(match self.word("a name")? {
            "_" => Operand::Sink,
            name => Operand::Name(name.to_owned(), self.offset()?),
        })
    }

    fn expression(&mut self, level: usize, depth: usize) -> Parsed<Literal> {
        let Some(operators) = PRECEDENCE.get(level) else { return self.term(depth) };
        let mut left = self.expression(level + 1, depth)?;
        while let Token::Symbol(operator) = self.peek()
            && operators.contains(operator)
        {
            let position = self.position();
            self.advance()?;
            if matches!(operator, '<' | '>') {
                self.expect_symbol(operator)?;
            }
            let right = self.expression(level + 1, depth)?;
            left = apply(operator, left, right).ok_or_else(|| {
                Malformed::new(position, "this needs two integers, and a divisor that is not zero")
            })?;
        }
        Ok(left)
    }

    fn term(&mut self, depth: usize) -> Parsed<Literal> {
        let depth = self.deeper(depth)?;
        let position = self.position();
        match self.advance()? {
            Token::Word("WARP_SZ") => Ok(Literal::Integer(32)),
            token @ Token::Number(text) => parse_literal(text)
                .ok_or_else(|| Malformed::new(position, format!("{token} is not a valid number"))),
            Token::Symbol('(') => {
                let value = self.expression(0, depth)?;
                self.expect_symbol(')')?;
                Ok(value)
            }
            Token::Symbol('+') => self.term(depth),
            Token::Symbol('-') => Ok(match self.term(depth)? {
                Literal::Integer(value) => Literal::Integer(value.wrapping_neg()),
                Literal::Single(bits) => Literal::Single(bits ^ (1 << 31)),
                Literal::Double(bits) => Literal::Double(bits ^ (1 << 63)),
            }),
            Token::Symbol('~') => match self.term(depth)? {
                Literal::Integer(value) => Ok(Literal::Integer(!value)),
                _ => Err(Malformed::new(position, "`~` needs an integer")),
            },
            token => Err(Malformed::new(position, format!("expected an operand, found {token}"))),
        }
    }
}

fn apply(operator: char, left: Literal, right: Literal) -> Option<Literal> {
    let (Literal::Integer(left), Literal::Integer(right)) = (left, right) else { return None };
    let shift = right.min(64) as u32;
    Some(Literal::Integer(match operator {
        '|' => left | right,
        '^' => left ^ right,
        '&' => left & right,
        '<' => left.unbounded_shl(shift),
        '>' => (left as i64).unbounded_shr(shift) as u64,
        '+' => left.wrapping_add(right),
        '-' => left.wrapping_sub(right),
        '*' => left.wrapping_mul(right),
        '/' => (left as i64).checked_div(right as i64)? as u64,
        _ => left.checked_rem(right)?,
    }))
}

fn parse_literal(text: &str) -> Option<Literal> {
    let integer = |digits: &str, radix| {
        let digits = digits.strip_suffix('U').unwrap_or(digits);
        u64::from_str_radix(digits, radix).ok().map(Literal::Integer)
    };
    match text.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => integer(digits, 16),
        Some(("0b" | "0B", digits)) => integer(digits, 2),
        Some(("0f" | "0F", digits)) if digits.len() == 8 => {
            u32::from_str_radix(digits, 16).ok().map(Literal::Single)
        }
        Some(("0d" | "0D", digits)) if digits.len() == 16 => {
            u64::from_str_radix(digits, 16).ok().map(Literal::Double)
        }
        _ if text.contains(['.', 'e', 'E']) => {
            text.parse().ok().map(|value: f64| Literal::Double(value.to_bits()))
        }
        _ => integer(text, if text.starts_with('0') { 8 } else { 10 }),
    }
}
