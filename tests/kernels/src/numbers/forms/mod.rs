//! Tables that say which PTX instruction each function means. A kernel calls the functions, and the
//! host reads the same table for the opcodes, and asks the simulator's ALU what they give.

mod raw_float;
mod raw_integer;
mod typed;

use ptxkit::math::{Bf16, Bf16x2, E4M3x2, E5M2x2, F16, F16x2, I8x4, Tf32, U8x4};
use ptxkit::prelude::*;
use ptxkit::raw::{self, Borrow, Carry};

pub use raw_float::{Floats, FloatsSm80, FloatsSm89, FloatsSm90};
pub use raw_integer::Integers;
pub use typed::Typed;

/// Visits each row of a table.
pub trait Visitor {
    /// The pieces of an opcode, and a function from the bits of its sources to those of its results.
    fn form(&mut self, opcode: &[&str], function: impl Fn([u64; 4]) -> [u64; 2]);
}

pub trait Table: Copy + 'static {
    fn visit(visitor: &mut impl Visitor);
}

/// One row: `form!(visitor, ["add", R::NAME, T::NAME], |a: T, b: T| a + b)`.
macro_rules! form {
    ($visitor:ident, $opcode:expr, |$($source:ident: $ty:ty),*| $body:expr) => {
        $visitor.form(&$opcode, #[inline(always)] |[$($source,)* ..]: [u64; 4]| {
            $(let $source = <$ty as $crate::numbers::forms::Value>::from_word($source);)*
            $crate::numbers::forms::Results::into_words($body)
        })
    };
}

use form;

/// How PTX writes a type or a modifier.
trait Named {
    const NAME: &'static str;
}

macro_rules! names {
    ($($ty:ty = $name:literal),* $(,)?) => {$(
        impl Named for $ty {
            const NAME: &'static str = $name;
        }
    )*};
}

names! {
    u16 = ".u16", i16 = ".s16", u32 = ".u32", i32 = ".s32", u64 = ".u64", i64 = ".s64",
    f32 = ".f32", f64 = ".f64", F16 = ".f16", F16x2 = ".f16x2", Bf16 = ".bf16", Bf16x2 = ".bf16x2",
    E4M3x2 = ".e4m3x2", E5M2x2 = ".e5m2x2", U8x4 = ".u32", I8x4 = ".s32",
    raw::Rn = ".rn", raw::Rz = ".rz", raw::Rm = ".rm", raw::Rp = ".rp", raw::Ftz = ".ftz", raw::NoFtz = "",
    raw::Unclamped = "", raw::Relu = ".relu", raw::SatFinite = ".satfinite",
    raw::ReluSatFinite = ".relu.satfinite",
    raw::Equal = ".eq", raw::NotEqual = ".ne", raw::Less = ".lt", raw::LessOrEqual = ".le",
    raw::Greater = ".gt", raw::GreaterOrEqual = ".ge",
    raw::Lo = ".lo", raw::Hi = ".hi", raw::Clamp = ".clamp", raw::Wrap = ".wrap",
    raw::Nibbles = "", raw::F4e = ".f4e", raw::B4e = ".b4e", raw::Rc8 = ".rc8", raw::Ecl = ".ecl",
    raw::Ecr = ".ecr", raw::Rc16 = ".rc16",
}

/// A value that travels in the low bits of a word.
trait Value {
    fn from_word(word: u64) -> Self;
    fn into_word(self) -> u64;
}

macro_rules! values {
    ($($ty:ty: $bits:ty, $from:expr, $into:expr;)*) => {$(
        impl Value for $ty {
            #[inline(always)]
            fn from_word(word: u64) -> Self {
                $from(word as $bits)
            }

            #[inline(always)]
            fn into_word(self) -> u64 {
                let bits: $bits = $into(self);
                bits.into()
            }
        }
    )*};
    ($($ty:ident: $bits:ty),*) => {
        values!($($ty: $bits, $ty::from_bits, $ty::to_bits;)*);
    };
}

values!(f32: u32, f64: u64, F16: u16, Bf16: u16, F16x2: u32, Bf16x2: u32, Tf32: u32);
values!(E4M3x2: u16, E5M2x2: u16, U8x4: u32, I8x4: u32);
values! {
    u16: u16, u16::from, u16::from;
    u32: u32, u32::from, u32::from;
    u64: u64, u64::from, u64::from;
    i16: u16, u16::cast_signed, i16::cast_unsigned;
    i32: u32, u32::cast_signed, i32::cast_unsigned;
    i64: u64, u64::cast_signed, i64::cast_unsigned;
    bool: u8, |bits| bits == 1, u8::from;
    Carry: u8, |flag| Carry::from(flag & 1 == 1), |carry| bool::from(carry).into();
    // After a subtraction, the flag is set if there was no borrow.
    Borrow: u8, |flag| Borrow::from(flag & 1 == 0), |borrow| (!bool::from(borrow)).into();
}

trait Results {
    fn into_words(self) -> [u64; 2];
}

impl<T: Value> Results for T {
    #[inline(always)]
    fn into_words(self) -> [u64; 2] {
        [self.into_word(), 0]
    }
}

impl<T: Value, Flag: Value> Results for (T, Flag) {
    #[inline(always)]
    fn into_words(self) -> [u64; 2] {
        [self.0.into_word(), self.1.into_word()]
    }
}

/// One case of one form. The kernel fills in the results.
#[derive(Clone, Copy, Debug, Default, Plain)]
#[repr(C, align(16))]
pub struct Case {
    pub sources: [u64; 4],
    pub results: [u64; 2],
}

/// The calling thread's case of the next form.
struct Cursor(*mut Case);

impl Visitor for Cursor {
    #[inline(always)]
    fn form(&mut self, _: &[&str], function: impl Fn([u64; 4]) -> [u64; 2]) {
        // SAFETY: the kernel's caller gave each thread a case for each form.
        unsafe {
            (*self.0).results = function((*self.0).sources);
            self.0 = self.0.add(1);
        }
    }
}

/// # Safety
/// `cases` has `forms` items for each thread, and that is the number of rows in the table.
#[kernel(instances(<Typed>, <Integers>, <Floats>, <FloatsSm80>, <FloatsSm89>, <FloatsSm90>))]
pub unsafe fn run_table<T: Table>(block: Block<128>, forms: usize, cases: Global<[Case]>) {
    T::visit(&mut Cursor(cases.as_ptr().get().wrapping_add(block.global_index() * forms)));
}
