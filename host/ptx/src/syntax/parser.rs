//! The top level of a module.

use super::declaration::Header;
use super::lexer::{Lexer, Parsed, Token};
use super::{Function, Malformed, Space, Symbol, Unit, Variable, body};

/// This special register holds the address where cooperative groups keep the barriers of tiles
/// wider than a warp, so it behaves as a variable's name does.
const PREDEFINED: &str = ".shared .align 8 .b8 %reserved_smem_offset_1[288];";

pub fn parse(text: &str) -> Parsed<Unit> {
    let mut parser = Parser { lexer: Lexer::new(text)?, unit: Unit::default() };
    for variable in Lexer::new(PREDEFINED)?.declaration(false)? {
        parser.add_variable(variable)?;
    }
    parser.lexer.version()?;
    while parser.lexer.peek() != Token::End {
        parser.item()?;
    }
    Ok(parser.unit)
}

/// The headers of the kernels that a module defines. Their bodies are skipped.
pub fn kernel_headers(text: &str) -> Parsed<Vec<Header>> {
    let mut lexer = Lexer::new(text)?;
    lexer.version()?;
    let mut headers = Vec::new();
    loop {
        match lexer.advance()? {
            Token::End => return Ok(headers),
            Token::Directive("entry") => {
                let header = lexer.header()?;
                if !lexer.eat_symbol(';')? {
                    lexer.expect_symbol('{')?;
                    headers.push(header);
                }
            }
            _ => {}
        }
    }
}

impl Lexer<'_> {
    /// The `.version` that starts every module.
    pub fn version(&mut self) -> Parsed<()> {
        if !self.eat(Token::Directive("version"))? {
            return Err(self.expected("`.version`, which starts every PTX module"));
        }
        let Token::Number(_) = self.peek() else { return Err(self.expected("a version")) };
        self.advance()?;
        Ok(())
    }
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    unit: Unit,
}

impl Parser<'_> {
    fn item(&mut self) -> Parsed<()> {
        let mut is_extern = false;
        while let Token::Directive(linkage @ ("visible" | "weak" | "common" | "extern")) =
            self.lexer.peek()
        {
            is_extern |= linkage == "extern";
            self.lexer.advance()?;
        }
        let Token::Directive(name) = self.lexer.peek() else {
            return Err(self.lexer.expected("a directive such as `.entry`"));
        };
        if matches!(Space::from_name(name), Some(Space::Global | Space::Const | Space::Shared)) {
            let variables = self.lexer.declaration(is_extern)?;
            return variables.into_iter().try_for_each(|variable| self.add_variable(variable));
        }
        let position = self.lexer.position();
        let token = self.lexer.advance()?;
        match name {
            "target" => self.target(),
            "address_size" => match self.lexer.unsigned()? {
                64 => Ok(()),
                _ => Err(Malformed::new(position, "only `.address_size 64` is supported")),
            },
            "entry" | "func" => self.function(name == "entry"),
            "alias" => self.alias(),
            "file" => self.unit.lines.parse_file(&mut self.lexer),
            "section" => self.lexer.skip_past('}'),
            "pragma" => self.lexer.skip_past(';'),
            _ => Err(Malformed::new(position, format!("{token} cannot start an item of a module"))),
        }
    }

    fn target(&mut self) -> Parsed<()> {
        let name = self.lexer.word("an architecture such as `sm_90`")?;
        self.unit.is_for_one_card = name.ends_with('a');
        while self.lexer.eat_symbol(',')? {
            self.lexer.word("a target option")?;
        }
        Ok(())
    }

    fn alias(&mut self) -> Parsed<()> {
        let alias = self.lexer.word("the name of the alias")?;
        self.lexer.expect_symbol(',')?;
        let position = self.lexer.position();
        let Some(&symbol) = self.unit.symbols.get(self.lexer.word("a function")?) else {
            return Err(Malformed::new(position, "this function is not declared"));
        };
        self.unit.symbols.insert(alias.to_owned(), symbol);
        self.lexer.expect_symbol(';')
    }

    /// A definition takes the place of an `.extern` declaration.
    fn add_variable(&mut self, variable: Variable) -> Parsed<()> {
        match self.unit.symbols.get(&variable.name) {
            None => {
                let symbol = Symbol::Variable(self.unit.variables.len());
                self.unit.symbols.insert(variable.name.clone(), symbol);
                self.unit.variables.push(variable);
            }
            Some(Symbol::Variable(_)) if variable.is_extern => {}
            Some(&Symbol::Variable(index)) if self.unit.variables[index].is_extern => {
                self.unit.variables[index] = variable;
            }
            Some(_) => return Err(body::defined_twice(variable.position, &variable.name)),
        }
        Ok(())
    }

    fn function(&mut self, is_kernel: bool) -> Parsed<()> {
        let header = self.lexer.header()?;
        let mut function = Function {
            name: header.name,
            position: header.position,
            is_kernel,
            parameters: self.add_parameters(header.parameters),
            results: self.add_parameters(header.results),
            bounds: header.bounds,
            body: None,
        };
        if self.lexer.eat_symbol('{')? {
            function.body = Some(body::parse(&mut self.lexer, &mut self.unit, &function)?);
        } else if !self.lexer.eat_symbol(';')? {
            return Err(self.lexer.expected("`{` or `;`"));
        }
        match self.unit.symbols.get(&function.name) {
            None => {
                let symbol = Symbol::Function(self.unit.functions.len());
                self.unit.symbols.insert(function.name.clone(), symbol);
                self.unit.functions.push(function);
            }
            Some(Symbol::Function(_)) if function.body.is_none() => {}
            Some(&Symbol::Function(index)) if self.unit.functions[index].body.is_none() => {
                self.unit.functions[index] = function;
            }
            Some(_) => return Err(body::defined_twice(function.position, &function.name)),
        }
        Ok(())
    }

    fn add_parameters(&mut self, parameters: Vec<Variable>) -> Vec<usize> {
        let first = self.unit.variables.len();
        self.unit.variables.extend(parameters);
        (first..self.unit.variables.len()).collect()
    }
}
