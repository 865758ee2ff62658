//! Declarations of variables, and the headers of functions.

use super::lexer::{Lexer, Parsed, Token};
use super::{Bounds, Constant, Literal, Malformed, Operand, Position, Space, Variable};
use crate::limits;

/// The types that a variable may have, with their widths.
const TYPES: [(&str, u32); 23] = [
    ("pred", 1),
    ("b8", 8),
    ("u8", 8),
    ("s8", 8),
    ("b16", 16),
    ("u16", 16),
    ("s16", 16),
    ("f16", 16),
    ("bf16", 16),
    ("b32", 32),
    ("u32", 32),
    ("s32", 32),
    ("f32", 32),
    ("f16x2", 32),
    ("bf16x2", 32),
    ("b64", 64),
    ("u64", 64),
    ("s64", 64),
    ("f64", 64),
    ("texref", 64),
    ("samplerref", 64),
    ("surfref", 64),
    ("b128", 128),
];

/// A fundamental type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub name: &'static str,
    pub bits: u32,
}

impl Scalar {
    pub const PRED: Self = Self { name: "pred", bits: 1 };
    pub const B32: Self = Self { name: "b32", bits: 32 };
    pub const B64: Self = Self { name: "b64", bits: 64 };

    pub fn from_name(name: &str) -> Option<Self> {
        TYPES.iter().find(|(known, _)| *known == name).map(|&(name, bits)| Self { name, bits })
    }

    pub fn is_signed(self) -> bool {
        self.name.starts_with('s')
    }
}

/// Everything about a function that comes before its body.
pub struct Header {
    pub name: String,
    pub position: Position,
    pub results: Vec<Variable>,
    pub parameters: Vec<Variable>,
    pub bounds: Bounds,
}

impl Lexer<'_> {
    /// A declaration, from its state space through its semicolon.
    pub fn declaration(&mut self, is_extern: bool) -> Parsed<Vec<Variable>> {
        let template = Variable { is_extern, ..self.attributes()? };
        self.list(';', |lexer| lexer.declarator(template.clone()))
    }

    /// What follows `.entry` or `.func`.
    pub fn header(&mut self) -> Parsed<Header> {
        if self.eat(Token::Directive("attribute"))? {
            self.skip_attribute()?;
        }
        let results = self.parameters()?;
        let position = self.position();
        let name = self.word("the name of a function")?.to_owned();
        Ok(Header {
            name,
            position,
            results,
            parameters: self.parameters()?,
            bounds: self.bounds()?,
        })
    }

    fn parameters(&mut self) -> Parsed<Vec<Variable>> {
        if !self.eat_symbol('(')? {
            return Ok(Vec::new());
        }
        self.list(')', |lexer| {
            if !matches!(lexer.peek(), Token::Directive("param" | "reg")) {
                return Err(lexer.expected("`.param`"));
            }
            let template = lexer.attributes()?;
            lexer.declarator(template)
        })
    }

    fn bounds(&mut self) -> Parsed<Bounds> {
        let mut bounds = Bounds::default();
        while let Token::Directive(name) = self.peek() {
            match name {
                "reqntid" => bounds.required_block = Some(self.shape()?),
                "maxntid" => bounds.maximum_block = Some(self.shape()?),
                "reqnctapercluster" => bounds.cluster = Some(self.shape()?),
                "maxclusterrank" => bounds.maximum_cluster_blocks = Some(self.shape()?[0]),
                "maxnreg"
                | "minnctapersm"
                | "maxnctapersm"
                | "abi_preserve"
                | "abi_preserve_control" => {
                    self.advance()?;
                    self.unsigned()?;
                }
                "explicitcluster" | "noreturn" => {
                    bounds.needs_cluster |= name == "explicitcluster";
                    self.advance()?;
                }
                "pragma" => self.skip_past(';')?,
                _ => break,
            }
        }
        Ok(bounds)
    }

    /// A directive and its one to three extents.
    fn shape(&mut self) -> Parsed<[u32; 3]> {
        self.advance()?;
        let mut shape = [self.unsigned_32()?, 1, 1];
        for extent in &mut shape[1..] {
            if self.eat_symbol(',')? {
                *extent = self.unsigned_32()?;
            }
        }
        Ok(shape)
    }

    /// The state space and the directives after it, as a variable that has no name yet.
    fn attributes(&mut self) -> Parsed<Variable> {
        let space = match self.peek() {
            Token::Directive(name) => Space::from_name(name),
            _ => None,
        };
        let space = space.ok_or_else(|| self.expected("a state space such as `.global`"))?;
        self.advance()?;
        let mut scalar = None;
        let mut components = 1;
        let mut align = 1;
        // After `.ptr`, a space and an alignment describe what the parameter points to.
        let mut is_pointer = false;
        while let Token::Directive(name) = self.peek() {
            let position = self.position();
            let token = self.advance()?;
            match name {
                "align" if is_pointer => drop(self.alignment()?),
                "align" => align = self.alignment()?,
                "attribute" => self.skip_attribute()?,
                "v2" => components = 2,
                "v4" => components = 4,
                "ptr" => is_pointer = true,
                _ if is_pointer && Space::from_name(name).is_some() => {}
                _ => {
                    let unknown = || Malformed::new(position, format!("{token} is not a type"));
                    scalar = Some(Scalar::from_name(name).ok_or_else(unknown)?);
                }
            }
        }
        let Scalar { name: type_name, bits } =
            scalar.ok_or_else(|| self.expected("a type such as `.u32`"))?;
        let size = u64::from(bits.div_ceil(8) * components);
        Ok(Variable {
            name: String::new(),
            position: 0,
            space,
            type_name,
            bits,
            components,
            size,
            align: align.max(size),
            is_extern: false,
            range: None,
            initialiser: None,
        })
    }

    fn alignment(&mut self) -> Parsed<u64> {
        let position = self.position();
        let align = self.unsigned()?;
        if !align.is_power_of_two() || align > limits::ALIGNMENT {
            let message =
                format!("an alignment must be a power of two up to {}", limits::ALIGNMENT);
            return Err(Malformed::new(position, message));
        }
        Ok(align)
    }

    fn skip_attribute(&mut self) -> Parsed<()> {
        self.expect_symbol('(')?;
        self.list(')', |lexer| {
            lexer.advance()?;
            if lexer.eat_symbol('(')? { lexer.skip_past(')') } else { Ok(()) }
        })?;
        Ok(())
    }

    /// A name, with its range, extents and initialiser.
    fn declarator(&mut self, mut variable: Variable) -> Parsed<Variable> {
        variable.position = self.position();
        variable.name = self.word("a name")?.to_owned();
        if variable.space == Space::Register {
            variable.range = self.register_range()?;
            return Ok(variable);
        }
        let mut extents = self.extents()?;
        if variable.components > 1 {
            extents.push(Some(variable.components.into()));
        }
        let limit = limits::VARIABLE_BYTES;
        let position = variable.position;
        let too_large = || {
            Malformed::new(position, format!("this variable is over the limit of {limit} bytes"))
        };
        // The bytes in one item of each level, from the whole variable down to one element.
        let mut strides = vec![u64::from(variable.bits.div_ceil(8))];
        for extent in extents.iter().rev() {
            let bytes = strides[0].checked_mul(extent.unwrap_or(0));
            strides.insert(0, bytes.filter(|&bytes| bytes <= limit).ok_or_else(too_large)?);
        }
        variable.size = strides[0];
        if self.eat_symbol('=')? {
            if !matches!(variable.space, Space::Global | Space::Const) {
                return Err(self.error("only `.global` and `.const` variables take an initialiser"));
            }
            let mut values = Vec::new();
            let count = self.initialiser(&extents, &strides[1..], 0, &mut values)?;
            if extents.first() == Some(&None) {
                let size = count.checked_mul(strides[1]).filter(|&size| size <= limit);
                variable.size = size.ok_or_else(too_large)?;
            }
            variable.initialiser = Some(values);
        }
        Ok(variable)
    }

    fn register_range(&mut self) -> Parsed<Option<u32>> {
        if !self.eat_symbol('<')? {
            return Ok(None);
        }
        let position = self.position();
        let count = self.unsigned()?;
        let limit = limits::DECLARED_REGISTERS;
        if count > limit {
            let message = format!("{count} registers are over the limit of {limit}");
            return Err(Malformed::new(position, message));
        }
        self.expect_symbol('>')?;
        Ok(Some(count as u32))
    }

    /// Only the first extent may be left open.
    fn extents(&mut self) -> Parsed<Vec<Option<u64>>> {
        let mut extents = Vec::new();
        while self.eat_symbol('[')? {
            self.deeper(extents.len())?;
            let is_open = extents.is_empty() && self.peek() == Token::Symbol(']');
            extents.push(if is_open { None } else { Some(self.unsigned()?) });
            self.expect_symbol(']')?;
        }
        Ok(extents)
    }

    /// Adds the values of one level, each with its byte offset; returns the count of its items.
    fn initialiser(
        &mut self,
        extents: &[Option<u64>],
        strides: &[u64],
        offset: u64,
        values: &mut Vec<(u64, Constant)>,
    ) -> Parsed<u64> {
        let Some((extent, inner)) = extents.split_first() else {
            values.push((offset, self.constant()?));
            return Ok(1);
        };
        self.expect_symbol('{')?;
        let mut count = 0;
        self.list('}', |lexer| {
            if Some(count) == *extent {
                return Err(lexer.error(format!("the array has room for only {count} values")));
            }
            lexer.initialiser(inner, &strides[1..], offset + count * strides[0], values)?;
            count += 1;
            Ok(())
        })?;
        Ok(count)
    }

    fn constant(&mut self) -> Parsed<Constant> {
        let constant = self.unmasked_constant()?;
        if let Operand::Literal(Literal::Integer(mask)) = constant.value
            && self.eat_symbol('(')?
        {
            let masked = Constant { byte_mask: Some(mask), ..self.unmasked_constant()? };
            self.expect_symbol(')')?;
            return Ok(masked);
        }
        Ok(constant)
    }

    fn unmasked_constant(&mut self) -> Parsed<Constant> {
        let value = self.operand(0)?;
        if !matches!(&value, Operand::Name(name, 0) if name == "generic")
            || !self.eat_symbol('(')?
        {
            return Ok(Constant { value, byte_mask: None });
        }
        // The address of a global or a constant is generic as it is.
        let name = self.word("the name of a variable")?.to_owned();
        self.expect_symbol(')')?;
        let value = Operand::Name(name, self.offset()?);
        Ok(Constant { value, byte_mask: None })
    }
}
