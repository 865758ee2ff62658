//! Values as the 64-bit words of a kernel's input and output.

/// A scalar that takes one word, or two with the low one first.
pub trait Bits: Copy {
    /// Its bits, with zeros above them. All NaNs give the same.
    fn to_wide(self) -> u128;
    /// The value with these low bits.
    fn from_wide(bits: u128) -> Self;
}

/// Rust leaves the sign and the payload of a computed NaN open.
pub trait Canonical {
    /// The same number, or the one NaN that stands for all.
    fn canonical(self) -> Self;
}

macro_rules! integers {
    ($($unsigned:ty, $signed:ty;)*) => {$(
        integers!($unsigned as $unsigned);
        integers!($signed as $unsigned);
    )*};
    ($ty:ty as $unsigned:ty) => {
        impl Bits for $ty {
            #[inline]
            fn to_wide(self) -> u128 {
                self as $unsigned as u128
            }

            #[inline]
            fn from_wide(bits: u128) -> Self {
                bits as Self
            }
        }
    };
}

integers!(u8, i8; u16, i16; u32, i32; u64, i64; u128, i128; usize, isize;);

macro_rules! floats {
    ($($ty:ty: $nan:literal),*) => {$(
        impl Canonical for $ty {
            #[inline]
            fn canonical(self) -> Self {
                if self.is_nan() { Self::from_bits($nan) } else { self }
            }
        }

        impl Bits for $ty {
            #[inline]
            fn to_wide(self) -> u128 {
                self.canonical().to_bits().into()
            }

            #[inline]
            fn from_wide(bits: u128) -> Self {
                Self::from_bits(bits as _)
            }
        }
    )*};
}

floats!(f32: 0x7fc0_0000, f64: 0x7ff8_0000_0000_0000);

impl Bits for bool {
    #[inline]
    fn to_wide(self) -> u128 {
        self.into()
    }

    #[inline]
    fn from_wide(bits: u128) -> Self {
        bits != 0
    }
}

impl Bits for char {
    #[inline]
    fn to_wide(self) -> u128 {
        self.into()
    }

    #[inline]
    fn from_wide(bits: u128) -> Self {
        Self::from_u32(bits as u32).unwrap_or_default()
    }
}

/// The value that starts at `words[first]`.
#[inline(always)]
pub fn read<T: Bits>(words: &[u64], first: usize) -> T {
    let high = if size_of::<T>() > 8 { words[first + 1] } else { 0 };
    T::from_wide(u128::from(high) << 64 | u128::from(words[first]))
}

/// A change to either argument alone changes the result. From a `sum` of 0 it is `word` itself.
#[inline(always)]
pub(crate) fn absorb(sum: u64, word: u64) -> u64 {
    sum.wrapping_mul(0x1_0000_01b3).wrapping_add(word)
}

/// One word that depends on the items, their order and their number.
pub fn digest<T: Bits>(items: impl IntoIterator<Item = T>) -> u64 {
    let halves = items.into_iter().map(T::to_wide).map(|bits| (bits as u64, (bits >> 64) as u64));
    halves.fold(1, |sum, (low, high)| absorb(absorb(sum, low), high))
}
