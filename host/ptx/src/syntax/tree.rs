//! The syntax tree. Names stay as text until a kernel that can reach them is launched.

use std::collections::HashMap;

use super::{LineTable, LocationId, Position};

#[derive(Default)]
pub struct Unit {
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    /// What is declared outside any function.
    pub symbols: HashMap<String, Symbol>,
    pub lines: LineTable,
    /// Its target ends in `a`.
    pub is_for_one_card: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    Variable(usize),
    Function(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Register,
    Global,
    Const,
    Shared,
    Local,
    Param,
}

impl Space {
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "reg" => Self::Register,
            "global" => Self::Global,
            "const" => Self::Const,
            "shared" => Self::Shared,
            "local" => Self::Local,
            "param" => Self::Param,
            _ => return None,
        })
    }
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub position: Position,
    pub space: Space,
    pub type_name: &'static str,
    /// The width of the type; 1 for a predicate.
    pub bits: u32,
    /// The `N` of `.vN`, or 1.
    pub components: u32,
    pub size: u64,
    pub align: u64,
    pub is_extern: bool,
    /// The `N` of `%r<N>`.
    pub range: Option<u32>,
    /// Each given value, after its offset in bytes.
    pub initialiser: Option<Vec<(u64, Constant)>>,
}

/// One value of an initialiser.
#[derive(Clone)]
pub struct Constant {
    pub value: Operand,
    /// The `0xff00` of `0xff00(value)`, which picks one byte.
    pub byte_mask: Option<u64>,
}

#[derive(Default)]
pub struct Function {
    pub name: String,
    pub position: Position,
    pub is_kernel: bool,
    /// Indices of the unit's variables, in rising order.
    pub parameters: Vec<usize>,
    pub results: Vec<usize>,
    pub bounds: Bounds,
    pub body: Option<Body>,
}

/// What a kernel's header says about its launches.
#[derive(Clone, Default)]
pub struct Bounds {
    pub required_block: Option<[u32; 3]>,
    pub maximum_block: Option<[u32; 3]>,
    pub cluster: Option<[u32; 3]>,
    pub maximum_cluster_blocks: Option<u32>,
    pub needs_cluster: bool,
}

#[derive(Default)]
pub struct Body {
    pub statements: Vec<Statement>,
    /// One for each pair of braces; the first is the function's own.
    pub scopes: Vec<Scope>,
    pub end: Position,
}

#[derive(Default)]
pub struct Scope {
    pub parent: Option<usize>,
    pub names: HashMap<String, Declared>,
    /// The variable behind each `%r<N>`, by its prefix.
    pub ranges: HashMap<String, usize>,
}

pub enum Declared {
    Variable(usize),
    /// The index of the statement after the label.
    Label(usize),
    BranchTargets(Vec<String>),
    /// A call prototype or a list of call targets, which only ptxas needs.
    CallHint,
}

pub struct Statement {
    pub position: Position,
    pub scope: usize,
    pub location: Option<LocationId>,
    pub guard: Option<Operand>,
    pub opcode: String,
    pub operands: Vec<Operand>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    /// A register, variable, label or function, plus an offset.
    Name(String, i64),
    Literal(Literal),
    /// `_`
    Sink,
    /// `!p`
    Not(Box<Operand>),
    /// `-a`, which only `vmad` takes.
    Negative(Box<Operand>),
    /// `d|p`
    Pair(Box<[Operand; 2]>),
    /// `{a, b}`
    Vector(Vec<Operand>),
    /// `(a, b)`, in a call.
    List(Vec<Operand>),
    /// `[a+4]`; textures and tensors have more than one item.
    Address(Vec<Operand>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    Integer(u64),
    /// As bits, which keeps the payload of a NaN.
    Single(u32),
    Double(u64),
}

impl Literal {
    /// The bits of this value as an operand of the named type.
    pub fn bits_as(self, type_name: &str) -> u64 {
        match (self, type_name) {
            (Self::Integer(value), "pred") => u64::from(value != 0),
            (Self::Integer(value), "f32") => u64::from((value as i64 as f32).to_bits()),
            (Self::Integer(value), "f64") => (value as i64 as f64).to_bits(),
            (Self::Integer(value), _) => value,
            (Self::Single(bits), "f64") => f64::from(f32::from_bits(bits)).to_bits(),
            (Self::Single(bits), _) => u64::from(bits),
            (Self::Double(bits), "f32" | "b32") => {
                u64::from((f64::from_bits(bits) as f32).to_bits())
            }
            (Self::Double(bits), _) => bits,
        }
    }
}
