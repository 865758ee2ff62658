//! Tensor copies: the hardware moves a box of a tensor of one to five dimensions between global and
//! shared memory, swizzles it, and clips it at the tensor's edges. They need sm_90.
//!
//! The box is a [`Tile`], and its type is all that the kernel and the host must agree on. The kernel
//! takes a [`TensorMap`] to load, or a [`TensorMapMut`] to store; the host passes a
//! `ptxkit_host::Tensor` or `TensorMut`. Positions are outermost first, as in `array[row][column]`,
//! which is the reverse of PTX's order.
//!
//! ```
//! use ptxkit::pipeline::{Mbarrier, bulk};
//! use ptxkit::prelude::*;
//! use ptxkit::tensor::{Swizzle128, TensorMap, TensorMapMut, Tile};
//!
//! type Square = Tile<[[f32; 32]; 32], Swizzle128>;
//!
//! #[kernel(min_sm = 90)]
//! pub fn transpose(block: Block<32, 32>, input: TensorMap<Square>, output: TensorMapMut<Square>) {
//!     let (loaded, turned) = (shared!(Square), shared!(Square));
//!     let (row, column) = (32 * block.index().y as i32, 32 * block.index().x as i32);
//!     let Dim3 { x, y, .. } = block.thread_index();
//!     // SAFETY: one thread arrives. `loaded` is read after the wait, `turned` is stored after the
//!     // fence and the barrier, and each block has its own part of the output.
//!     unsafe {
//!         let mut barrier = shared!(Mbarrier).init(block, 1);
//!         if block.rank() == 0 {
//!             input.load(loaded, [row, column], barrier.arrive_expecting(loaded));
//!         }
//!         barrier.wait();
//!         turned.at([x, y]).write(loaded.at([y, x]).read());
//!         bulk::fence_shared();
//!         block.sync();
//!         if block.rank() == 0 {
//!             output.store([column, row], turned);
//!             bulk::commit();
//!             bulk::wait_read_for_all_but::<0>();
//!         }
//!     }
//! }
//!
//! # let module = ptxkit_examples::module();
//! use ptxkit_host::{Launch, Tensor, TensorMut};
//!
//! let numbers: Vec<f32> = (0..40 * 60).map(|index| index as f32).collect();
//! let from = module.device().upload(&numbers)?;
//! let mut to = module.device().zeroed(60 * 40)?;
//! let input = Tensor::new(from.as_view(), [40, 60])?;
//! let mut output = TensorMut::new(to.as_view_mut(), [60, 40])?;
//! // SAFETY: the two tensors do not overlap.
//! unsafe { module.launch(transpose, Launch::blocks((2, 2)), (&input, &mut output))? };
//! assert_eq!(to.to_vec()?[50 * 40 + 7], numbers[7 * 60 + 50]);
//! # Ok::<(), ptxkit_host::Error>(())
//! ```

mod edit;
mod map;
mod shape;
mod tile;
mod view;

pub use crate::deprecated::tensor::*;
pub use crate::raw::TensorDescriptor;
pub use map::{Map, Readable, TensorMap, TensorMapMut, Writable};
pub use shape::{ElementType, Rank, Shape, TensorElement};
pub(crate) use tile::check_panels;
pub use tile::{Swizzle, Swizzle32, Swizzle64, Swizzle128, Tile, Unswizzled};
