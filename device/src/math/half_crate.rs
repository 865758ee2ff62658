//! The types of the `half` crate, which have the bits of ours.

use super::{Bf16, F16};
use crate::mem::Plain;

macro_rules! same_bits {
    ($($theirs:ty = $ours:ident;)*) => {$(
        // SAFETY: it is a transparent `u16`, and any bits are a value.
        unsafe impl Plain for $theirs {
            const HAS_PADDING: bool = false;

            fn is_data(_: usize) -> bool {
                true
            }
        }

        impl From<$theirs> for $ours {
            #[inline(always)]
            fn from(value: $theirs) -> Self {
                Self::from_bits(value.to_bits())
            }
        }

        impl From<$ours> for $theirs {
            #[inline(always)]
            fn from(value: $ours) -> Self {
                Self::from_bits(value.to_bits())
            }
        }
    )*};
}

same_bits! {
    ::half::f16 = F16;
    ::half::bf16 = Bf16;
}
