//! A box of a tensor, as it lies in shared memory.

use core::marker::PhantomData;

use super::{Rank, Shape};
use crate::mem::{Packed, Shared};
use crate::panic::panic_with_values;
use crate::raw::opaque::opaque;
use crate::space::Ptr;
use crate::types::sealed::Sealed;

/// How a [`Tile`] shuffles the 16-byte chunks of each row, so that a column spreads over the banks
/// of shared memory.
///
/// ```
/// use ptxkit::tensor::{Swizzle32, Tile, Unswizzled};
///
/// assert_eq!(Tile::<[[u32; 8]; 8], Unswizzled>::offset_of([4, 0]), Some(128));
/// assert_eq!(Tile::<[[u32; 8]; 8], Swizzle32>::offset_of([4, 0]), Some(128 + 16));
/// ```
#[doc(alias = "CUtensorMapSwizzle")]
pub trait Swizzle: Sealed + Copy + 'static {
    /// The bytes of a row that it spans, or 0 if rows are not swizzled.
    const BYTES: u32;
    #[doc(hidden)]
    type Alignment;
}

macro_rules! swizzles {
    ($($(#[$doc:meta])* $name:ident $bytes:literal $aligner:ident $align:literal;)*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
            pub struct $name;

            impl Sealed for $name {}

            impl Swizzle for $name {
                const BYTES: u32 = $bytes;
                type Alignment = aligners::$aligner;
            }
        )*

        mod aligners {
            $(#[repr(align($align))] pub struct $aligner;)*
        }
    };
}

swizzles! {
    /// Elements lie in the order of a Rust array. The tile is aligned to 128 bytes.
    Unswizzled 0 To128 128;
    /// Spans 32 bytes of a row. The tile is aligned to 256.
    Swizzle32 32 To256 256;
    /// Spans 64 bytes of a row. The tile is aligned to 512.
    Swizzle64 64 To512 512;
    /// Spans 128 bytes of a row. The tile is aligned to 1024.
    Swizzle128 128 To1024 1024;
}

/// The array `A` in shared memory, aligned and swizzled as tensor copies and `wgmma` want it.
///
/// `Tile<[[f32; 32]; 64], Swizzle128>` has 64 rows of 32 floats. Positions are outermost first, as
/// in `array[row][column]`.
///
/// A swizzled row may be any multiple of its swizzle long, as in `Tile<[[Bf16; 128]; 64], Swizzle128>`. The
/// tile is then stored as panels of that width, one after another, and its rows number a multiple of 8.
/// Positions, copies and products take care of that.
///
/// ```
/// # use ptxkit::prelude::*;
/// use ptxkit::tensor::{Swizzle128, Tile};
///
/// # #[kernel] fn tile_example(block: Block<32>) {
/// // In a kernel with `block: Block<32>`:
/// let tile = shared!(Tile<[[u32; 32]; 32], Swizzle128>);
/// // SAFETY: each thread writes a row of its own, and reads after the barrier.
/// unsafe {
///     tile.at([block.rank(), 0]).write(block.rank());
///     block.sync();
///     assert_eq!(tile.at([5, 0]).read(), 5);
/// }
/// # }
/// # ptxkit_examples::simulate(tile_example, 1, ());
/// ```
#[repr(C)]
pub struct Tile<A, S: Swizzle = Unswizzled> {
    alignment: [S::Alignment; 0],
    elements: A,
    swizzle: PhantomData<S>,
}

/// Refuses rows that a swizzle cannot have.
pub(crate) const fn check_panels<S: Swizzle>(row_bytes: usize, rows: usize) {
    if S::BYTES != 0 && row_bytes != S::BYTES as usize {
        assert!(
            row_bytes != 0 && row_bytes.is_multiple_of(S::BYTES as usize),
            "a swizzled tile's rows must be as long as its swizzle, or a multiple of that"
        );
        assert!(
            rows.is_multiple_of(8),
            "a tile that is wider than its swizzle must have a multiple of 8 rows"
        );
    }
}

impl<A: Shape, S: Swizzle> Tile<A, S> {
    /// Along all dimensions but the last.
    pub(super) const ROWS: usize = match A::EXTENTS[0] {
        0 => 0,
        columns => size_of::<A>() / size_of::<A::Element>() / columns,
    };

    /// Of one panel.
    const ROW_BYTES: u32 = {
        let bytes = A::EXTENTS[0] * size_of::<A::Element>();
        check_panels::<S>(bytes, Self::ROWS);
        if S::BYTES == 0 { bytes as u32 } else { S::BYTES }
    };

    /// The columns of one panel. That is how wide the box of its tensor map is.
    pub const PANEL_COLUMNS: usize = Self::ROW_BYTES as usize / size_of::<A::Element>();

    pub(super) const PANEL_BYTES: u32 = Self::ROWS as u32 * Self::ROW_BYTES;
    pub(super) const PANELS: usize =
        if S::BYTES == 0 { 1 } else { A::EXTENTS[0] / Self::PANEL_COLUMNS };

    /// Each function that a user calls names a check itself, so that the error is at that call.
    const CHECK_ROWS: () = _ = Self::ROW_BYTES;

    const CHECK_CHUNKS: () = assert!(
        Self::ROW_BYTES.is_multiple_of(16),
        "only rows that are a multiple of 16 bytes have chunks"
    );

    /// Refuses a box that no tensor map can have.
    pub(super) const CHECK_BOX: () = {
        assert!(
            Self::ROW_BYTES.is_multiple_of(16),
            "a tensor map's rows must be a multiple of 16 bytes"
        );
        let mut dimension = 0;
        while dimension < A::RANK {
            let extent = if dimension == 0 { Self::PANEL_COLUMNS } else { A::EXTENTS[dimension] };
            let fits = matches!(extent, 1..=256);
            assert!(fits, "a tensor map's box must have 1 to 256 elements along each dimension");
            dimension += 1;
        }
    };

    /// How many bytes into the tile the element at `position` lies, if the tile has it.
    ///
    /// ```
    /// use ptxkit::tensor::{Swizzle128, Tile};
    ///
    /// type Floats = Tile<[[f32; 32]; 8], Swizzle128>;
    /// assert_eq!(Floats::offset_of([1, 0]), Some(128 + 16));
    /// assert_eq!(Floats::offset_of([8, 0]), None);
    /// ```
    #[inline(always)]
    pub fn offset_of<const R: usize>(position: [u32; R]) -> Option<u32>
    where
        A: Rank<R>,
    {
        let () = Self::CHECK_ROWS;
        let mut is_inside = true;
        for dimension in 0..R {
            is_inside &= position[R - 1 - dimension] < A::EXTENTS[dimension] as u32;
        }
        is_inside.then(|| Self::offset_inside(position))
    }

    #[inline(always)]
    fn offset_inside<const R: usize>(position: [u32; R]) -> u32 {
        let mut row = 0;
        #[allow(clippy::needless_range_loop, reason = "the number also picks the extent")]
        for outer in 0..R - 1 {
            row = row * A::EXTENTS[R - 1 - outer] as u32 + position[outer];
        }
        // A chunk's number is xored with that of its 128-byte line.
        let line = row * Self::ROW_BYTES / 128 % (S::BYTES / 16).max(1);
        let byte = position[R - 1] * size_of::<A::Element>() as u32;
        let (panel, byte) = if Self::PANELS > 1 {
            (byte / Self::ROW_BYTES, byte % Self::ROW_BYTES)
        } else {
            (0, byte)
        };
        panel * Self::PANEL_BYTES + row * Self::ROW_BYTES + (byte ^ (line * 16))
    }
}

impl<A: Shape, S: Swizzle> Shared<Tile<A, S>> {
    /// # Safety
    /// An aligned `T` lies `offset` bytes into the tile.
    #[inline(always)]
    unsafe fn inside<T>(self, offset: u32) -> Shared<T> {
        // SAFETY: the caller's promise.
        unsafe { Shared::from_ptr(Ptr::from_addr(opaque(self.as_ptr().addr()) + offset)) }
    }

    /// The element at `position`.
    ///
    /// # Panics
    /// If it is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn at<const R: usize>(self, position: [u32; R]) -> Shared<A::Element>
    where
        A: Rank<R>,
    {
        let () = Tile::<A, S>::CHECK_ROWS;
        let Some(offset) = Tile::<A, S>::offset_of(position) else {
            panic_with_values!("position out of the tile's bounds", "it is {:?}", position)
        };
        // SAFETY: it is in bounds.
        unsafe { self.inside(offset) }
    }

    /// The 16 bytes that start with the element at `position`. A swizzle keeps these together.
    ///
    /// The module [`copy`](crate::pipeline::copy) has an example.
    ///
    /// # Panics
    /// If it is out of bounds, or does not start a multiple of 16 bytes into its row.
    #[inline(always)]
    #[track_caller]
    pub fn packed_at<const R: usize>(self, position: [u32; R]) -> Shared<Packed<A::Element>>
    where
        A: Rank<R>,
    {
        let () = Tile::<A, S>::CHECK_CHUNKS;
        let is_inside = Tile::<A, S>::offset_of(position).is_some();
        let is_aligned = position[R - 1].is_multiple_of(16 / size_of::<A::Element>() as u32);
        assert!(is_inside && is_aligned, "no 16-byte chunk of the tile starts at this position");
        // SAFETY: just checked.
        unsafe { self.packed_at_unchecked(position) }
    }

    /// [`packed_at`](Self::packed_at) with no check.
    ///
    /// # Safety
    /// `position` is in bounds, and starts a multiple of 16 bytes into its row.
    #[inline(always)]
    pub unsafe fn packed_at_unchecked<const R: usize>(
        self,
        position: [u32; R],
    ) -> Shared<Packed<A::Element>>
    where
        A: Rank<R>,
    {
        let () = Tile::<A, S>::CHECK_CHUNKS;
        // SAFETY: the caller's promise.
        unsafe { self.inside(Tile::<A, S>::offset_inside(position)) }
    }
}
