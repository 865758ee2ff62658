//! The arithmetic of PTX, bit for bit, for the ptxkit simulator.
//!
//! This crate knows every instruction through sm_90 that only maps registers to registers.
//! [`decode`] looks an opcode up once, and the [`Operation`] then computes a warp at a time.
//!
//! ```
//! let add = ptxkit_alu::decode("add.sat.s32").unwrap();
//! let mut results = [[0; 32]];
//! add.run(&[&[0x7fff_fff0; 32], &[100; 32]], &mut results, u32::MAX);
//! assert_eq!(results[0], [0x7fff_ffff; 32]);
//! ```
//!
//! # Values
//! A value is its bits in a `u64`, and a predicate is 0 or 1. Source bits above the operand's
//! width are ignored. Results are zero-extended from their own [`Type`], signed ones too. `cvt`
//! may name a destination register that is wider than its result: the caller then applies
//! [`Type::extend`] and cuts the value to the register's width.
//!
//! # Where the ISA leaves a choice
//! Results follow what an H100 gives for the instruction on its own: NaN payloads, division by
//! zero, and the few places where the card and the ISA disagree. In a longer kernel ptxas may
//! choose otherwise within the ISA. It fuses a `mul` and an `add` that have no rounding modifier,
//! and it may swap or fold operands, which can change the payload of a NaN.

mod bits;
mod compare;
mod convert;
mod float;
mod integer;
mod operation;
mod shortcuts;
mod table;
mod types;
mod video;

use std::sync::LazyLock;

pub use operation::{Class, Operation};
use table::Table;
pub use types::Type;
pub use video::Video;

/// One register across a warp.
pub type Lanes = [u64; 32];

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    integer::define(&mut table);
    bits::define(&mut table);
    float::define(&mut table);
    compare::define(&mut table);
    convert::define(&mut table);
    video::define(&mut table);
    table
});

/// Looks up an opcode such as `add.rn.ftz.f32`; `None` if it is not one of [`forms`].
///
/// As in ptxas, modifiers may come in any order, and only the order of the types matters.
///
/// ```
/// assert_eq!(ptxkit_alu::decode("add.ftz.rn.f32").unwrap().opcode(), "add.rn.ftz.f32");
/// assert!(ptxkit_alu::decode("ld.global.f32").is_none());
/// ```
pub fn decode(opcode: &str) -> Option<Operation> {
    TABLE.find(opcode).map(Operation)
}

/// Every operation that [`decode`] knows, once each and always in the same order.
pub fn forms() -> impl Iterator<Item = Operation> {
    TABLE.forms().iter().map(Operation)
}
