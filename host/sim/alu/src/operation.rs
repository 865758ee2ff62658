//! A decoded instruction.

use std::fmt;

use crate::table::Form;
use crate::{Lanes, Type};

/// How an undefined source reaches the result.
///
/// ```
/// use ptxkit_alu::{Class, decode};
///
/// assert_eq!(decode("and.b32").unwrap().class(), Class::And);
/// assert_eq!(decode("add.s32").unwrap().class(), Class::Other);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// `selp`: the result is source 0 where source 2 is true, and else source 1.
    Select,
    /// `and`: a zero bit in either source hides the other's bit.
    And,
    /// `or`: a one bit in either source hides the other's bit.
    Or,
    /// Any source may affect any bit.
    Other,
}

/// One instruction with all its modifiers, ready to run. It is one pointer.
///
/// ```
/// use ptxkit_alu::Type;
///
/// let multiply = ptxkit_alu::decode("mul.wide.u32").unwrap();
/// assert_eq!(multiply.sources(), [Type::U32, Type::U32]);
/// assert_eq!(multiply.results(), [Type::U64]);
/// ```
#[derive(Clone, Copy)]
pub struct Operation(pub(crate) &'static Form);

impl Operation {
    /// The opcode, with its modifiers in their usual order.
    pub fn opcode(&self) -> &'static str {
        &self.0.opcode
    }

    /// The source operands in the order of the PTX text, then the carry flag if it is read.
    /// There are at most five.
    pub fn sources(&self) -> &'static [Type] {
        &self.0.sources
    }

    /// The destination, then at most one more result: the carry flag if it is written, or else the
    /// predicate after the bar in `p|q`.
    pub fn results(&self) -> &'static [Type] {
        &self.0.results
    }

    /// Whether the last source is the thread's carry flag, which the PTX text does not name.
    pub fn reads_carry(&self) -> bool {
        self.0.reads_carry
    }

    /// Whether the last result is the thread's carry flag, which the PTX text does not name.
    pub fn writes_carry(&self) -> bool {
        self.0.writes_carry
    }

    /// Whether the result equals a GPU's bit for bit, rather than within an error bound.
    pub fn is_exact(&self) -> bool {
        self.0.exact
    }

    /// How an undefined source reaches the result.
    pub fn class(&self) -> Class {
        self.0.class
    }

    /// The oldest architecture with this form, as in `90` for sm_90; 75 stands for any.
    pub fn minimum_sm(&self) -> u32 {
        self.0.minimum_sm
    }

    /// Computes the lanes in `active`. The other lanes of `results` may be overwritten too.
    ///
    /// The second result is left out if `results` has room for only one.
    ///
    /// ```
    /// let add = ptxkit_alu::decode("add.cc.u32").unwrap();
    /// let mut results = [[0; 32]; 2];
    /// add.run(&[&[0xffff_ffff; 32], &[2; 32]], &mut results, 1);
    /// let [sums, carries] = results;
    /// assert_eq!((sums[0], carries[0]), (1, 1));
    /// ```
    ///
    /// # Panics
    /// If `sources` is shorter than [`Self::sources`], or `results` is empty; never for a value.
    #[inline]
    pub fn run(&self, sources: &[&Lanes], results: &mut [Lanes], active: u32) {
        (self.0.kernel)(sources, results, active);
    }
}

impl fmt::Debug for Operation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.opcode())
    }
}
