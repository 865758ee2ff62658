//! Packs a value into the fewest 32-bit words, field by field.
//!
//! Whole words come first, then 16-bit parts, bytes and single bits, so no part straddles two words
//! and padding is never read. Every position is a constant once this is inlined, and the words
//! become registers.

use core::mem::MaybeUninit;

use crate::math::{Bf16, Bf16x2, E4M3, E4M3x2, E5M2, E5M2x2, F16, F16x2, Tf32};

/// A value that can move between lanes.
///
/// Integers, floats, `bool`, thin raw pointers, and arrays and tuples of these have it, and structs
/// derive it. A value takes the fewest 32-bit shuffles that hold its fields: one for `[bool; 32]`,
/// two for `(u8, u32, u8)`, three for `(f32, i64)`.
///
/// A shuffle from a lane outside the group gives arbitrary bits. So references, enums and `char` do
/// not have this trait, and a struct whose fields must keep an invariant should not derive it.
///
/// ```
/// # use ptxkit_examples::simulate;
/// use ptxkit::prelude::*;
///
/// #[derive(Clone, Copy, Shuffle)]
/// struct Best {
///     score: f32,
///     index: u64,
/// }
///
/// #[kernel]
/// fn better_of_each_pair(block: Block<32>) {
///     let own = Best { score: lane::id() as f32, index: lane::id().into() };
///     let other = block.warp().shuffle_xor(own, 1);
///     let better = if other.score > own.score { other } else { own };
///     assert_eq!(better.index, own.index | 1);
/// }
///
/// simulate(better_of_each_pair, 1, ());
/// ```
///
/// # Safety
/// Derive it. Collectives rely on an implementation to move every field, the same number of words in
/// every lane, and to do nothing else.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be shuffled",
    note = "a struct can `#[derive(Shuffle)]`; a reference, an enum or a `char` must travel as a pointer or an integer"
)]
pub unsafe trait Shuffle: Copy {
    #[doc(hidden)]
    const PARTS: Parts;

    #[doc(hidden)]
    fn pack(self, words: &mut Packer<'_>);

    #[doc(hidden)]
    fn unpack(words: &mut Packer<'_>) -> Self;
}

/// The sizes in bits that a part can have, in the order that they are packed.
const PART_BITS: [usize; 4] = [32, 16, 8, 1];
const WORD: usize = 0;
const HALF: usize = 1;
const BYTE: usize = 2;
const BIT: usize = 3;

/// How many parts of each size a type has.
#[derive(Clone, Copy, Debug)]
pub struct Parts([usize; 4]);

impl Parts {
    /// Those of an empty struct.
    pub const NONE: Self = Self([0; 4]);

    const fn one(kind: usize) -> Self {
        let mut parts = Self::NONE;
        parts.0[kind] = 1;
        parts
    }

    /// Those of two fields together.
    pub const fn and(self, other: Self) -> Self {
        let (Self(a), Self(b)) = (self, other);
        Self([a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]])
    }

    const fn times(self, count: usize) -> Self {
        let Self(a) = self;
        Self([a[0] * count, a[1] * count, a[2] * count, a[3] * count])
    }

    /// The number of bits before the parts of this kind.
    const fn start(self, kind: usize) -> usize {
        match kind {
            0 => 0,
            _ => self.start(kind - 1) + self.0[kind - 1] * PART_BITS[kind - 1],
        }
    }

    const fn starts(self) -> [usize; 4] {
        [self.start(WORD), self.start(HALF), self.start(BYTE), self.start(BIT)]
    }

    pub(crate) const fn words(self) -> usize {
        self.start(PART_BITS.len()).div_ceil(32)
    }
}

/// Words, and the next free bit for each kind of part.
#[derive(Debug)]
pub struct Packer<'a> {
    words: &'a mut [u32],
    next: [usize; 4],
}

impl Packer<'_> {
    #[inline(always)]
    fn advance(&mut self, kind: usize) -> (&mut u32, usize) {
        let position = self.next[kind];
        self.next[kind] += PART_BITS[kind];
        (&mut self.words[position / 32], position % 32)
    }

    #[inline(always)]
    fn put(&mut self, kind: usize, part: u32) {
        let (word, shift) = self.advance(kind);
        *word |= part << shift;
    }

    /// The part is in the low bits; the caller cuts off the rest.
    #[inline(always)]
    fn take(&mut self, kind: usize) -> u32 {
        let (word, shift) = self.advance(kind);
        *word >> shift
    }
}

/// Packs `value`, lets `change` work on the words, and unpacks the result.
#[inline(always)]
fn with_words<T: Shuffle>(value: Option<T>, change: impl FnOnce(&mut [u32])) -> T {
    // An array length cannot depend on `T`, but this is as large, and aligned for words.
    type Room<T> = MaybeUninit<(T, [u32; 0])>;
    let count = const {
        assert!(T::PARTS.words() * 4 <= size_of::<Room<T>>());
        T::PARTS.words()
    };
    // `zeroed` would not do, since a move of the room need not keep the padding of `T`.
    let mut room = Room::<T>::uninit();
    let first = room.as_mut_ptr().cast::<u32>();
    // SAFETY: the room is aligned for `u32`, and holds `count` of them, which are zeroed first.
    let words = unsafe {
        first.write_bytes(0, count);
        core::slice::from_raw_parts_mut(first, count)
    };

    let next = const { T::PARTS.starts() };
    match value {
        Some(value) => value.pack(&mut Packer { words, next }),
        None => words.fill(crate::raw::opaque::arbitrary()),
    }
    change(words);
    T::unpack(&mut Packer { words, next })
}

/// Passes each word of `value` through `exchange`.
#[inline(always)]
pub(crate) fn map_words<T: Shuffle>(value: Option<T>, mut exchange: impl FnMut(u32) -> u32) -> T {
    with_words(
        value,
        #[inline(always)]
        |words| {
            for word in words {
                *word = exchange(*word);
            }
        },
    )
}

/// The same value, which LLVM must have computed by now.
#[inline(always)]
pub fn settled<T: Shuffle>(value: T) -> T {
    map_words(Some(value), crate::raw::opaque::settled)
}

/// Whether a `T` travels in no word at all.
pub(super) const fn is_empty<T: Shuffle>(_: &T) -> bool {
    const { T::PARTS.words() == 0 }
}

/// As much of a value as one `match.sync` compares.
pub(super) enum Chunk {
    Word(u32),
    Pair(u64),
}

#[inline(always)]
pub(super) fn for_each_chunk<T: Shuffle>(value: T, mut visit: impl FnMut(Chunk)) {
    with_words(
        Some(value),
        #[inline(always)]
        |words| {
            let (pairs, rest) = words.as_chunks::<2>();
            pairs.iter().for_each(|&[low, high]| {
                visit(Chunk::Pair(u64::from(low) | u64::from(high) << 32))
            });
            rest.iter().for_each(|&word| visit(Chunk::Word(word)));
        },
    );
}

macro_rules! single_parts {
    ($($ty:ty: $kind:ident, $unpack:expr;)*) => {$(
        // SAFETY: it is one part.
        unsafe impl Shuffle for $ty {
            const PARTS: Parts = Parts::one($kind);

            #[inline(always)]
            fn pack(self, words: &mut Packer<'_>) {
                words.put($kind, self.into());
            }

            #[inline(always)]
            fn unpack(words: &mut Packer<'_>) -> Self {
                $unpack(words.take($kind))
            }
        }
    )*};
}

single_parts! {
    u32: WORD, |part| part;
    u16: HALF, |part| part as u16;
    u8: BYTE, |part| part as u8;
    bool: BIT, |part| part & 1 != 0;
}

/// Types that travel as another type.
macro_rules! by_conversion {
    ($($(<$generic:ident>)? ($ty:ty) as $carrier:ty, $to:expr, $from:expr;)*) => {$(
        // SAFETY: the conversions keep every bit.
        unsafe impl $(<$generic>)? Shuffle for $ty {
            const PARTS: Parts = <$carrier>::PARTS;

            #[inline(always)]
            fn pack(self, words: &mut Packer<'_>) {
                <$carrier>::pack($to(self), words);
            }

            #[inline(always)]
            fn unpack(words: &mut Packer<'_>) -> Self {
                $from(<$carrier>::unpack(words))
            }
        }
    )*};
}

by_conversion! {
    (u64) as (u32, u32), |x| (x as u32, (x >> 32) as u32),
        |(low, high)| u64::from(low) | u64::from(high) << 32;
    (u128) as (u64, u64), |x| (x as u64, (x >> 64) as u64),
        |(low, high)| u128::from(low) | u128::from(high) << 64;
    (usize) as u64, |x| x as u64, |x| x as usize;
    (i8) as u8, i8::cast_unsigned, u8::cast_signed;
    (i16) as u16, i16::cast_unsigned, u16::cast_signed;
    (i32) as u32, i32::cast_unsigned, u32::cast_signed;
    (i64) as u64, i64::cast_unsigned, u64::cast_signed;
    (i128) as u128, i128::cast_unsigned, u128::cast_signed;
    (isize) as usize, isize::cast_unsigned, usize::cast_signed;
    (f32) as u32, f32::to_bits, f32::from_bits;
    (f64) as u64, f64::to_bits, f64::from_bits;
    (F16) as u16, F16::to_bits, F16::from_bits;
    (Bf16) as u16, Bf16::to_bits, Bf16::from_bits;
    (F16x2) as u32, F16x2::to_bits, F16x2::from_bits;
    (Bf16x2) as u32, Bf16x2::to_bits, Bf16x2::from_bits;
    (Tf32) as u32, Tf32::to_bits, Tf32::from_bits;
    (E4M3) as u8, E4M3::to_bits, E4M3::from_bits;
    (E5M2) as u8, E5M2::to_bits, E5M2::from_bits;
    (E4M3x2) as u16, E4M3x2::to_bits, E4M3x2::from_bits;
    (E5M2x2) as u16, E5M2x2::to_bits, E5M2x2::from_bits;
    <T> (*const T) as usize, <*const T>::expose_provenance, core::ptr::with_exposed_provenance;
    <T> (*mut T) as usize, <*mut T>::expose_provenance, core::ptr::with_exposed_provenance_mut;
}

// SAFETY: it moves each item.
unsafe impl<T: Shuffle, const N: usize> Shuffle for [T; N] {
    const PARTS: Parts = T::PARTS.times(N);

    #[inline(always)]
    fn pack(self, words: &mut Packer<'_>) {
        for item in &self {
            item.pack(words);
        }
    }

    #[inline(always)]
    fn unpack(words: &mut Packer<'_>) -> Self {
        core::array::from_fn(
            #[inline(always)]
            |_| T::unpack(words),
        )
    }
}

// SAFETY: there is nothing to move.
unsafe impl<T: ?Sized> Shuffle for core::marker::PhantomData<T> {
    const PARTS: Parts = Parts::NONE;

    #[inline(always)]
    fn pack(self, _: &mut Packer<'_>) {}

    #[inline(always)]
    fn unpack(_: &mut Packer<'_>) -> Self {
        Self
    }
}

macro_rules! tuples {
    () => {
        tuples!(@implement);
    };
    ($first:ident $($rest:ident)*) => {
        tuples!(@implement $first $($rest)*);
        tuples!($($rest)*);
    };
    (@implement $($field:ident)*) => {
        #[allow(non_snake_case, unused_variables, clippy::unused_unit)]
        // SAFETY: it moves each field.
        unsafe impl<$($field: Shuffle),*> Shuffle for ($($field,)*) {
            const PARTS: Parts = Parts::NONE $(.and($field::PARTS))*;

            #[inline(always)]
            fn pack(self, words: &mut Packer<'_>) {
                let ($($field,)*) = self;
                $($field.pack(words);)*
            }

            #[inline(always)]
            fn unpack(words: &mut Packer<'_>) -> Self {
                ($($field::unpack(words),)*)
            }
        }
    };
}

tuples!(A B C D E F G H I J K L);

#[cfg(test)]
mod tests {
    use super::*;

    fn words_of<T: Shuffle + PartialEq + core::fmt::Debug>(value: T) -> usize {
        let mut count = 0;
        let back = map_words(Some(value), |word| {
            count += 1;
            word
        });
        assert_eq!(back, value);
        count
    }

    #[test]
    fn values_survive_in_the_fewest_words() {
        assert_eq!(words_of(()), 0);
        assert_eq!(words_of(true), 1);
        assert_eq!(words_of((-1_i8, 0x8001_u16, 3_u8)), 1);
        assert_eq!(words_of::<[bool; 32]>(core::array::from_fn(|i| i % 3 == 0)), 1);
        assert_eq!(words_of((0xff_u8, 0xdead_beef_u32, -2_i8)), 2);
        assert_eq!(words_of([1_u8, 2, 3, 4, 5]), 2);
        assert_eq!(words_of((1.5_f32, -7_i64)), 3);
        assert_eq!(words_of([(true, -3_i16), (false, 9), (true, i16::MIN)]), 2);
        assert_eq!(words_of(i128::MIN + 0x0102_0304_0506_0708_090a), 4);
    }
}
