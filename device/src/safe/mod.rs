//! Kernels with no `unsafe`.
//!
//! A `#[kernel(safe)]` that builds has no data race, reads no unwritten memory, and has no collective that
//! some of its members miss. The host launches it with `Module::run`, which is a safe function.
//!
//! ```
//! # use ptxkit_examples::run;
//! use ptxkit::prelude::*;
//! use ptxkit::safe::*;
//!
//! /// Writes the sum of each run of 256 inputs.
//! #[kernel(safe)]
//! pub fn sums_of_256(block: Block<256>, input: &[u32], mut sums: Out<u32, PerBlock>) {
//!     let value = input.get(block.global_index()).copied().unwrap_or(0);
//!     let sum = block.reduce(value, Sum);
//!     sums.fill(block, |_| sum);
//! }
//!
//! let mut sums = [0; 2];
//! run(sums_of_256, (&[1; 300], &mut sums));
//! assert_eq!(sums, [256, 44]);
//! ```
//!
//! | to | take |
//! |---|---|
//! | Read | `&[T]`, [`ReadOnly`](crate::mem::ReadOnly), an `Option` of those, or an [`Array`] |
//! | Write where the thread's place decides | An [`Out`], whose layout also gives the grid |
//! | Write where the data decides | An [`Appender`], or `Global<[Atomic<T, Gpu>]>` |
//! | Share within a block | A [`Scratch`] |
//! | Pass many of these | A struct that derives [`Fields`](macro@Fields) |
//!
//! The kernel fixes its block's shape with a `Block<N>`. It may use the collectives of blocks, warps and
//! their groups wherever the build can prove that all members get there, and it may hold `unsafe` blocks,
//! which must assume nothing about the launch. The page "Safe kernels" of the manual has the rules, and the
//! argument that they are sound.

mod appender;
mod array;
mod chunks;
mod inputs;
mod kernel;
mod layout;
mod out;
mod parameter;
mod scratch;

pub use appender::Appender;
pub use array::Array;
pub use inputs::Inputs;
pub use kernel::SafeKernel;
pub use layout::{GridStride, Layout, PerBlock, PerThread, PerWarp, Rows, Tiles};
pub use out::Out;
pub use parameter::{FieldArguments, SafeParameter};
/// Makes a struct of buffers, `bool`s and `Plain` values one parameter of a kernel.
///
/// For a struct `Name` it also declares `NameArguments`, which has the same fields and holds what the host
/// passes for them. `Name::argument` makes that the kernel's argument. A field cannot be a reference: use
/// `ReadOnly`.
///
/// ```
/// use ptxkit::prelude::*;
/// use ptxkit::safe::*;
///
/// #[derive(Fields)]
/// pub struct Layer {
///     pub weights: ReadOnly<[f32]>,
///     pub bias: Option<ReadOnly<[f32]>>,
///     pub has_relu: bool,
/// }
///
/// #[kernel(safe)]
/// pub fn apply_layer(block: Block<32>, layer: Layer, mut values: Out<f32>) {
///     values.update(block, |index, value| {
///         let sum = value * layer.weights.at(index) + layer.bias.map_or(0.0, |bias| bias.at(index));
///         if layer.has_relu { sum.max(0.0) } else { sum }
///     });
/// }
///
/// let module = ptxkit_examples::module();
/// let weights = module.device().upload(&[2.0, -2.0])?;
/// let mut values = module.device().upload(&[1.0, 1.0])?;
/// let layer = LayerArguments { weights: &weights, bias: Some(weights.as_view()), has_relu: true };
/// module.run(apply_layer, (Layer::argument(layer), &mut values))?;
/// assert_eq!(values.to_vec()?, [4.0, 0.0]);
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
pub use ptxkit_macros::Fields;
pub use scratch::{Filled, Position, Scratch, Tally};

/// What the macros and the host crate need.
pub(crate) mod support {
    pub use super::kernel::{SafeToken, ask_for_proof, safe_handle};
    pub use super::layout::Extent2;
    pub use super::parameter::{Field, HasFields, field_arguments, fingerprint};
    pub use super::scratch::{ScratchToken, dynamic_bytes};
}
