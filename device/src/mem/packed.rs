//! Views of memory in units of 16 bytes.

use super::{Packed, Plain, Ref, Sequence};
use crate::space::Space;
use crate::space::address::Address;

impl<A: Space, T: Sequence<Item: Plain> + ?Sized> Ref<A, T> {
    /// The items before the first 16-byte boundary, the whole [`Packed`] from there, and the rest.
    ///
    /// ```
    /// # use ptxkit_examples::simulate;
    /// use ptxkit::prelude::*;
    ///
    /// #[kernel]
    /// fn cut_in_three(_: Block<1>, items: Global<[u32]>) {
    ///     let (head, body, tail) = items.subslice(1..14).align_to_packed();
    ///     assert_eq!([head.len(), body.len(), tail.len()], [3, 2, 2]);
    /// }
    ///
    /// simulate(cut_in_three, 1, (&mut [0; 16],));
    /// ```
    #[inline(always)]
    #[allow(clippy::type_complexity)]
    pub fn align_to_packed(
        self,
    ) -> (Ref<A, [T::Item]>, Ref<A, [Packed<T::Item>]>, Ref<A, [T::Item]>) {
        let size = size_of::<T::Item>();
        let per_packed = Packed::<T::Item>::LEN;
        let gap = self.as_ptr().address.low_bits().wrapping_neg() as usize % 16;
        // An item that is aligned below its size may never meet a boundary.
        let before = if gap.is_multiple_of(size) { self.len().min(gap / size) } else { self.len() };
        let first = self.as_ptr().cast::<T::Item>();
        let after = self.len() - before;
        let middle = first.wrapping_add(before);
        let count = after / per_packed;
        // SAFETY: the three parts divide `self`, and the middle one is aligned or empty.
        unsafe {
            let rest =
                Ref::from_raw_parts(middle.wrapping_add(count * per_packed), after % per_packed);
            (Ref::from_raw_parts(first, before), Ref::from_raw_parts(middle.cast(), count), rest)
        }
    }

    /// The same memory in units of 16 bytes, if it starts and ends at multiples of 16.
    ///
    /// ```
    /// # use ptxkit_examples::simulate;
    /// use ptxkit::prelude::*;
    ///
    /// #[kernel]
    /// fn negate_in_fours(block: Block<32>, items: Global<[f32]>) {
    ///     let fours = items.packed().expect("the length is a multiple of 4");
    ///     for index in block.stride(fours.len()) {
    ///         // SAFETY: each index belongs to one thread.
    ///         unsafe { fours.at(index).write(fours.at(index).read().map(|item| -item)) };
    ///     }
    /// }
    ///
    /// let mut items = [1.0; 8];
    /// simulate(negate_in_fours, 1, (&mut items,));
    /// assert_eq!(items, [-1.0; 8]);
    /// ```
    #[inline(always)]
    pub fn packed(self) -> Option<Ref<A, [Packed<T::Item>]>> {
        let start = self.as_ptr();
        let per_packed = Packed::<T::Item>::LEN;
        let fits =
            start.address.low_bits().is_multiple_of(16) && self.len().is_multiple_of(per_packed);
        // SAFETY: it is the same memory, and is aligned.
        fits.then(|| unsafe { Ref::from_raw_parts(start.cast(), self.len() / per_packed) })
    }
}
