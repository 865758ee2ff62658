//! PTX text to a syntax tree. The parser knows the grammar, but not one instruction.

mod body;
mod declaration;
mod lexer;
mod lines;
mod operand;
mod parser;
mod source;
mod tree;

pub use declaration::Scalar;
pub use lines::{LineTable, LocationId, SourceLine};
pub(crate) use parser::kernel_headers;
pub use parser::parse;
pub use source::{Malformed, Position, Source};
pub use tree::*;
