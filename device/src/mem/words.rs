//! Moves a value as the widest words that its alignment allows.

use core::mem::MaybeUninit;

use crate::space::{Generic, Ptr, Space};

/// Evaluates `$body` with `$word` as the widest word for `$ty`.
macro_rules! with_widest_word {
    ($ty:ty, $word:ident => $body:expr) => {
        with_widest_word!($ty, $word, $body; 1 u8, 2 u16, 4 u32, 8 u64, _ $crate::raw::V4)
    };
    ($ty:ty, $word:ident, $body:expr; $($align:tt $choice:ty),*) => {
        match align_of::<$ty>() {
            $($align => {
                type $word = $choice;
                $body
            })*
        }
    };
}

pub(crate) use with_widest_word;

/// Gathers a `T` from what `load` gives for each of its words.
///
/// # Safety
/// The words make a valid `T`, and `T` is aligned for `W`.
#[inline(always)]
pub unsafe fn gather<A: Space, T, W>(
    source: Ptr<A, T>,
    load: impl Fn(Ptr<A, MaybeUninit<W>>) -> MaybeUninit<W>,
) -> T {
    let mut value = MaybeUninit::<T>::uninit();
    let words = value.as_mut_ptr().cast::<MaybeUninit<W>>();
    // SAFETY: a size is a multiple of the alignment, so the words cover `T` exactly.
    unsafe {
        for index in 0..size_of::<T>() / size_of::<W>() {
            words.add(index).write(load(source.cast().wrapping_add(index)));
        }
        value.assume_init()
    }
}

/// Gives `store` each word of `value`, with its address.
///
/// # Safety
/// `T` is aligned for `W`.
#[inline(always)]
pub unsafe fn scatter<A: Space, T: Copy, W>(
    target: Ptr<A, T>,
    value: T,
    store: impl Fn(Ptr<A, MaybeUninit<W>>, MaybeUninit<W>),
) {
    let words = (&raw const value).cast::<MaybeUninit<W>>();
    for index in 0..size_of::<T>() / size_of::<W>() {
        // SAFETY: as in `gather`.
        store(target.cast().wrapping_add(index), unsafe { words.add(index).read() });
    }
}

/// Sixteen bytes that LLVM keeps together. It would copy a struct of this size in halves, through
/// the stack if there is a store in between.
#[cfg_attr(target_arch = "nvptx64", repr(simd))]
#[cfg_attr(not(target_arch = "nvptx64"), repr(align(16)))]
#[derive(Clone, Copy)]
struct Vector(#[allow(dead_code, reason = "it is only moved")] [u32; 4]);

/// Rust's own read, in pieces of 16 bytes if `T` is aligned for them.
///
/// # Safety
/// As for [`core::ptr::read`].
#[inline(always)]
pub unsafe fn read_native<T>(source: *mut T) -> T {
    // SAFETY: the caller's promise.
    unsafe {
        match const { align_of::<T>() >= 16 } {
            true => gather::<Generic, T, Vector>(Ptr::new(source), |at| at.get().read()),
            false => source.read(),
        }
    }
}

/// Rust's own write, in pieces of 16 bytes if `T` is aligned for them.
///
/// # Safety
/// As for [`core::ptr::write`].
#[inline(always)]
pub unsafe fn write_native<T: Copy>(target: *mut T, value: T) {
    // SAFETY: the caller's promise.
    unsafe {
        match const { align_of::<T>() >= 16 } {
            true => scatter::<Generic, T, Vector>(Ptr::new(target), value, |at, word| {
                at.get().write(word)
            }),
            false => target.write(value),
        }
    }
}
