//! Instructions on the bytes and halves of a word. These also run on the host.

use ptxkit_macros::{instruction, isa_link};

use crate::raw::Integer;
use crate::types::{Modifier, holds, tags};

/// `u32` or `i32`. As an operand of a dot product, it says whether its parts have signs.
pub trait Word32: Integer {}

/// The first operand of a dot product whose second is a `B`.
pub trait DotOperand<B>: Word32 {
    /// `u32` if both are, and else `i32`.
    type Sum: Word32;
}

/// One half of an operand or of a product: [`Lo`] or [`Hi`].
pub trait Half: Modifier {
    #[doc(hidden)]
    const INDEX: u32;
}

/// How [`prmt`] reads its selector.
pub trait PermuteMode: Modifier {
    /// The nibbles that the selector's two low bits stand for.
    #[doc(hidden)]
    const SELECTORS: Option<[u16; 4]>;
}

tags! {
    /// The less significant half.
    Lo = [".lo"];
    /// The more significant half.
    Hi = [".hi"];

    /// Each of the selector's four low nibbles picks a byte, and its top bit asks for that byte's
    /// sign in all eight bits.
    Nibbles = [""];
    /// Forward extract: four bytes from the selected one up.
    F4e = [".f4e"];
    /// Backward extract: four bytes from the selected one down, wrapping to byte 7.
    B4e = [".b4e"];
    /// Four copies of the selected byte.
    Rc8 = [".rc8"];
    /// Edge clamp left: the selected byte also takes the place of those below it.
    Ecl = [".ecl"];
    /// Edge clamp right: the selected byte also takes the place of those above it.
    Ecr = [".ecr"];
    /// Two copies of the half that the selector's low bit picks.
    Rc16 = [".rc16"];
}

holds!(Word32: u32, i32);

impl<B: Word32> DotOperand<B> for u32 {
    type Sum = B;
}

impl<B: Word32> DotOperand<B> for i32 {
    type Sum = i32;
}

impl Half for Lo {
    const INDEX: u32 = 0;
}

impl Half for Hi {
    const INDEX: u32 = 1;
}

macro_rules! permute_modes {
    ($($mode:ident = $selectors:expr;)*) => {$(
        impl PermuteMode for $mode {
            const SELECTORS: Option<[u16; 4]> = $selectors;
        }
    )*};
}

permute_modes! {
    Nibbles = None;
    F4e = Some([0x3210, 0x4321, 0x5432, 0x6543]);
    B4e = Some([0x5670, 0x6701, 0x7012, 0x0123]);
    Rc8 = Some([0x0000, 0x1111, 0x2222, 0x3333]);
    Ecl = Some([0x3210, 0x3211, 0x3222, 0x3333]);
    Ecr = Some([0x0000, 0x1110, 0x2210, 0x3210]);
    Rc16 = Some([0x1010, 0x3232, 0x1010, 0x3232]);
}

/// Picks four of eight bytes. Those of `low` are 0 to 3, and those of `high` are 4 to 7.
#[doc(alias = "__byte_perm")]
#[instruction("prmt.b32{M:|.f4e|.b4e|.rc8|.ecl|.ecr|.rc16} {0}, {low}, {high}, {selector};", pure)]
pub fn prmt<M: PermuteMode>(low: u32, high: u32, selector: u32) -> u32 {
    let nibbles = M::SELECTORS.map_or(selector, |table| table[selector as usize % 4].into());
    let bytes = (u64::from(high) << 32 | u64::from(low)).to_le_bytes();
    u32::from_le_bytes([0, 4, 8, 12].map(|shift| {
        let byte = bytes[(nibbles >> shift & 7) as usize];
        if nibbles >> shift & 8 == 0 { byte } else { (byte.cast_signed() >> 7).cast_unsigned() }
    }))
}

/// Joins two halves, the lower one first.
#[instruction("mov.b32 {0}, {halves};", pure)]
pub fn mov_b32(halves: [u16; 2]) -> u32 {
    u32::from(halves[1]) << 16 | u32::from(halves[0])
}

/// The part of `word` with this index, extended by the word's sign.
#[cfg(not(target_arch = "nvptx64"))]
fn part(word: impl Word32, index: u32, bits: u32) -> i128 {
    crate::raw::bfe(word, (index * bits) as u8, bits as u8).into()
}

/// `sum` plus the products of the bytes of `a` and `b`, wrapping.
#[doc(alias = "__dp4a")]
#[instruction("dp4a{A:.u32|.s32}{B:.u32|.s32} {0 as b32}, {a}, {b}, {sum as b32};", pure)]
pub fn dp4a<A: DotOperand<B>, B: Word32>(a: A, b: B, sum: A::Sum) -> A::Sum {
    let products = (0..4).map(|index| part(a, index, 8) * part(b, index, 8));
    Integer::truncate(sum.into() + products.sum::<i128>())
}

/// `sum` plus the products of the two halves of `a` and the two bytes in half `H` of `b`, wrapping.
#[doc(alias("__dp2a_lo", "__dp2a_hi"))]
#[instruction(
    "dp2a{H:.lo|.hi}{A:.u32|.s32}{B:.u32|.s32} {0 as b32}, {a}, {b}, {sum as b32};",
    pure
)]
pub fn dp2a<H: Half, A: DotOperand<B>, B: Word32>(a: A, b: B, sum: A::Sum) -> A::Sum {
    let products = (0..2).map(|index| part(a, index, 16) * part(b, 2 * H::INDEX + index, 8));
    Integer::truncate(sum.into() + products.sum::<i128>())
}

#[instruction("vabsdiff4.u32.u32.u32{ADD:false=|true=.add} {0}, {a}, {b}, {sum};", pure)]
fn vabsdiff4_instruction<const ADD: bool>(a: u32, b: u32, sum: u32) -> u32 {
    let distances =
        [0, 1, 2, 3].map(|index| a.to_le_bytes()[index].abs_diff(b.to_le_bytes()[index]));
    let total = distances.into_iter().map(u32::from).fold(sum, u32::wrapping_add);
    if ADD { total } else { u32::from_le_bytes(distances) }
}

/// The distance between each two unsigned bytes.
///
/// # PTX
/// `vabsdiff4.u32.u32.u32 result, a, b, 0;` on every architecture.
#[isa_link]
#[inline(always)]
pub fn vabsdiff4(a: u32, b: u32) -> u32 {
    vabsdiff4_instruction::<false>(a, b, 0)
}

/// `sum` plus the distances between each two unsigned bytes, wrapping.
///
/// # PTX
/// `vabsdiff4.u32.u32.u32.add result, a, b, sum;` on every architecture.
#[isa_link]
#[inline(always)]
pub fn vabsdiff4_add(a: u32, b: u32, sum: u32) -> u32 {
    vabsdiff4_instruction::<true>(a, b, sum)
}
