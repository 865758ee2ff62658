//! The attention kernels of `ptxkit-algorithms`, which is the crate to launch them with. They use only `ptxkit`'s
//! typed layer.
//!
//! Each row of the output is softmax(q × Kᵀ × scale) × V. No kernel ever stores the scores: it goes through the keys a
//! tile at a time, and `softmax.rs` corrects what it has summed so far whenever a row's maximum grows.
//!
//! | kernel | for |
//! |---|---|
//! | `hopper` | many queries, on sm_90a |
//! | `ampere` | many queries, from sm_80 on |
//! | [`decode`] | a few queries and a paged cache |

#![no_std]

pub mod decode;

mod ampere;
mod hopper;
mod kernels;
mod output;
mod softmax;
mod work;

pub use kernels::{Instance, KERNELS, Role};
pub use work::{Order, Problem};

/// The items from one sequence (or page) of a tensor to the next, from one token to the next, and from one head to
/// the next. A head's items follow each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ptxkit::mem::Plain)]
#[repr(C)]
#[allow(missing_docs, reason = "the type's docs name them")]
pub struct Strides {
    pub batch: usize,
    pub token: usize,
    pub head: usize,
}

impl Strides {
    /// The first item of a head.
    #[inline(always)]
    fn index(self, batch: u32, token: u32, head: u32) -> usize {
        batch as usize * self.batch + token as usize * self.token + head as usize * self.head
    }
}

/// The word that a kernel sets when it finds a bad number in device memory.
pub type Status = ptxkit::mem::Global<ptxkit::atomic::Atomic<u32, ptxkit::scope::Sys>>;

/// Some tokens of one head, in shared memory.
type Tokens<T, const D: usize, const COUNT: usize> =
    ptxkit::tensor::Tile<[[T; D]; COUNT], ptxkit::tensor::Swizzle128>;

/// The 16 bytes from the item `first` on.
///
/// # Safety
/// They lie inside `items`, and are aligned.
#[inline(always)]
unsafe fn chunk<T: ptxkit::matrix::Half>(items: &[T], first: usize) -> &ptxkit::mem::Packed<T> {
    // SAFETY: the caller's promise.
    unsafe {
        &ptxkit::mem::Packed::slice_of(items.get_unchecked(first..first + 8)).unwrap_unchecked()[0]
    }
}
