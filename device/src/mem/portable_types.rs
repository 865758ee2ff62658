//! Tells whether a type holds, at any depth, something that belongs to one thread.

use crate::matrix::Warpgroup;
use crate::space::{Ptr, Space};
use crate::warp::{Lanes, SubWarp, Warp};

auto trait Portable {}

impl<T: ?Sized> !Portable for &T {}
impl<T: ?Sized> !Portable for &mut T {}
// It keeps its references as pointers.
impl !Portable for core::fmt::Arguments<'_> {}
impl !Portable for Warp {}
impl !Portable for Lanes {}
impl<const W: u32> !Portable for SubWarp<W> {}
impl !Portable for Warpgroup {}

// Following one of these is `unsafe`, whatever it points to.
impl<T: ?Sized> Portable for *const T {}
impl<T: ?Sized> Portable for *mut T {}
impl<A: Space, T> Portable for Ptr<A, T> {}

pub trait Detect {
    const IS_PORTABLE: bool;
}

impl<T> Detect for T {
    default const IS_PORTABLE: bool = false;
}

impl<T: Portable> Detect for T {
    const IS_PORTABLE: bool = true;
}
