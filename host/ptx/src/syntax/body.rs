//! The body of a function: scopes, labels and statements.

use super::lexer::{Lexer, Parsed, Token};
use super::{
    Body, Declared, Function, LocationId, Malformed, Operand, Position, Scope, Space, Statement,
    Unit,
};

/// Parses from just inside the opening brace through the closing one.
pub fn parse(lexer: &mut Lexer<'_>, unit: &mut Unit, function: &Function) -> Parsed<Body> {
    unit.lines.start_function();
    let body = Body { scopes: vec![Scope::default()], ..Body::default() };
    let mut parser = BodyParser { lexer, unit, body, open_scopes: vec![0], location: None };
    for &parameter in function.parameters.iter().chain(&function.results) {
        parser.declare_variable(parameter)?;
    }
    while !parser.open_scopes.is_empty() {
        parser.body.end = parser.lexer.position();
        parser.item()?;
    }
    Ok(parser.body)
}

pub fn defined_twice(position: Position, name: &str) -> Malformed {
    Malformed::new(position, format!("`{name}` is defined twice"))
}

struct BodyParser<'a, 'text> {
    lexer: &'a mut Lexer<'text>,
    unit: &'a mut Unit,
    body: Body,
    open_scopes: Vec<usize>,
    location: Option<LocationId>,
}

impl BodyParser<'_, '_> {
    fn scope(&self) -> usize {
        self.open_scopes.last().copied().unwrap_or(0)
    }

    fn item(&mut self) -> Parsed<()> {
        let position = self.lexer.position();
        if let Token::Directive(name) = self.lexer.peek()
            && Space::from_name(name).is_some()
        {
            return self.variables(false);
        }
        match self.lexer.advance()? {
            Token::Symbol('{') => {
                self.lexer.deeper(self.open_scopes.len())?;
                self.body.scopes.push(Scope { parent: Some(self.scope()), ..Scope::default() });
                self.open_scopes.push(self.body.scopes.len() - 1);
            }
            Token::Symbol('}') => drop(self.open_scopes.pop()),
            Token::Symbol(';') => {}
            Token::Symbol('@') => {
                let guard = self.lexer.predicate()?;
                let opcode = self.lexer.word("an instruction")?;
                self.statement(position, Some(guard), opcode)?;
            }
            Token::Word(name) if self.lexer.peek() == Token::Symbol(':') => {
                self.lexer.advance()?;
                let declared = self.labelled()?;
                self.declare(position, name.to_owned(), declared)?;
            }
            Token::Word(opcode) => self.statement(position, None, opcode)?,
            Token::Directive("loc") => {
                self.location = Some(self.unit.lines.parse_location(self.lexer)?);
            }
            Token::Directive("extern") => self.variables(true)?,
            Token::Directive("pragma") => self.lexer.skip_past(';')?,
            token => {
                let message = format!("expected an instruction or `}}`, found {token}");
                return Err(Malformed::new(position, message));
            }
        }
        Ok(())
    }

    /// What a label names.
    fn labelled(&mut self) -> Parsed<Declared> {
        match self.lexer.peek() {
            Token::Directive("branchtargets") => {
                self.lexer.advance()?;
                let labels = self.lexer.list(';', |lexer| Ok(lexer.word("a label")?.to_owned()))?;
                Ok(Declared::BranchTargets(labels))
            }
            Token::Directive("callprototype" | "calltargets") => {
                self.lexer.skip_past(';')?;
                Ok(Declared::CallHint)
            }
            _ => Ok(Declared::Label(self.body.statements.len())),
        }
    }

    fn statement(&mut self, position: Position, guard: Option<Operand>, word: &str) -> Parsed<()> {
        let mut opcode = word.to_owned();
        // Blanks may stand between an instruction's modifiers.
        while let Token::Directive(modifier) = self.lexer.peek() {
            opcode.extend([".", modifier]);
            self.lexer.advance()?;
        }
        let operands = match opcode.split('.').next() {
            Some("call") => self.lexer.list(';', Lexer::call_operand)?,
            _ => self.lexer.list(';', |lexer| lexer.operand(0))?,
        };
        let scope = self.scope();
        let location = self.location;
        self.body.statements.push(Statement { position, scope, location, guard, opcode, operands });
        Ok(())
    }

    fn variables(&mut self, is_extern: bool) -> Parsed<()> {
        for variable in self.lexer.declaration(is_extern)? {
            self.unit.variables.push(variable);
            self.declare_variable(self.unit.variables.len() - 1)?;
        }
        Ok(())
    }

    fn declare_variable(&mut self, index: usize) -> Parsed<()> {
        let variable = &self.unit.variables[index];
        let position = variable.position;
        let name = variable.name.clone();
        if variable.range.is_none() {
            return self.declare(position, name, Declared::Variable(index));
        }
        let scope = self.scope();
        match self.body.scopes[scope].ranges.insert(name, index) {
            Some(_) => Err(defined_twice(position, &variable.name)),
            None => Ok(()),
        }
    }

    fn declare(&mut self, position: Position, name: String, declared: Declared) -> Parsed<()> {
        let scope = self.scope();
        let names = &mut self.body.scopes[scope].names;
        if names.contains_key(&name) {
            return Err(defined_twice(position, &name));
        }
        names.insert(name, declared);
        Ok(())
    }
}
