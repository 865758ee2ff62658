//! Reductions, scans, sorts, selections, histograms, top-k, matrix products and attention on a GPU, each in one line.
//!
//! ```
//! # #[cfg(all(feature = "embed", not(feature = "gpu")))] {
//! use ptxkit_algorithms::Algorithms;
//! use ptxkit_host::Device;
//!
//! let device = Device::new()?;
//! let algorithms = Algorithms::new(&device)?;
//!
//! let keys = device.upload(&[3, 1, 2])?;
//! assert_eq!(algorithms.sum(&keys)?.to_vec()?, [6]);
//! assert_eq!(algorithms.exclusive_scan(&keys)?.to_vec()?, [0, 3, 4]);
//! assert_eq!(algorithms.sort(&keys)?.to_vec()?, [1, 2, 3]);
//!
//! let two_rows = device.upload(&[0.5, 4.0, 2.0, 7.0, -1.0, 7.0])?;
//! let (values, indices) = algorithms.top_k(&two_rows, 3, 2)?;
//! assert_eq!(values.to_vec()?, [4.0, 2.0, 7.0, 7.0]);
//! assert_eq!(indices.to_vec()?, [1, 2, 0, 2]);
//! # }
//! # Ok::<(), ptxkit_host::Error>(())
//! ```
//!
//! # Features
//! Those five jobs are always built in. A generic job is built for each type whose feature is on beside the
//! job's own, so `features = ["scan", "f32"]` gives the scans of `f32`.
//!
//! | kind | features |
//! |---|---|
//! | job | `reduce`, `scan`, `sort`, `sort-pairs` (with `argsort`), `select` (with `partition`, `unique` and `run_lengths`), `histogram`, `top-k` |
//! | type | `u8`, `i8`, `u16`, `i16`, `u32`, `i32`, `u64`, `i64`, `f16`, `bf16`, `f32`, `f64` |
//!
//! [`gemm`] is always built for `Bf16`, and `f16`, `fp8` and `transposed` add to it. [`attention`] is built with the feature
//! `attention`, for `Bf16` and with `f16` for `F16`.
//!
//! For your own types, operators and predicates, or for just the instances that you call, see
//! [`ptxkit_jobs::instances!`].

pub mod attention;
pub mod gemm;
pub mod scratch;

mod algorithms;
mod carver;
mod histogram;
mod keeper;
mod kernels;
mod reduce;
mod scan;
mod select;
mod sort;
mod split;
mod sum;
mod top_k;

pub use algorithms::Algorithms;
pub use ptxkit::operator::{Max, Min, Sum};
pub use ptxkit_jobs::{ArgMax, ArgMin, Best, Between, Even};
pub use scan::Prefix;
pub use select::{Flags, Keep, Selected};
pub use sort::{Direction, MAX_SORT_LEN, Order};
pub use split::Split;
pub use sum::Summand;
pub use top_k::{MAX_K, MAX_ROW_LEN};
