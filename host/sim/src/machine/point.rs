//! Places in a running program.

use crate::decode::Pc;
use crate::lanes::Mask;

pub type FrameId = u32;

/// An instruction, with the chain of calls that led to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Point {
    pub pc: Pc,
    pub frame: FrameId,
}

impl Point {
    pub fn at(self, pc: Pc) -> Self {
        Self { pc, ..self }
    }

    pub fn next(self) -> Self {
        self.at(self.pc + 1)
    }
}

/// Lanes at one point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Strand {
    pub lanes: Mask,
    pub point: Point,
}
