//! The algorithms of `ptxkit-algorithms`, each written once for any type and operator.
//!
//! This crate builds no kernel by itself. One line of [`instances!`] in your kernel crate builds those
//! that you need, and `Algorithms::with_instances` loads them on the host.
//!
//! ```
//! use ptxkit::operator::Operator;
//! use ptxkit::prelude::*;
//! use ptxkit_jobs::{Identity, Predicate};
//!
//! #[derive(Clone, Copy, Default)]
//! pub struct Product;
//!
//! impl Operator<f32> for Product {
//!     fn combine(self, earlier: f32, later: f32) -> f32 {
//!         earlier * later
//!     }
//! }
//!
//! impl Identity<f32> for Product {
//!     const IDENTITY: f32 = 1.0;
//! }
//!
//! #[derive(Clone, Copy, Plain)]
//! #[repr(C)]
//! pub struct MultipleOf(pub u32);
//!
//! impl Predicate<u32> for MultipleOf {
//!     fn keeps(self, item: u32) -> bool {
//!         item.is_multiple_of(self.0)
//!     }
//! }
//!
//! ptxkit_jobs::instances!(pub JOBS: Scan<f32, Product>, Select<u32, MultipleOf>, Sort<i64>);
//! ```

#![no_std]

// The steps are a contract with `ptxkit-algorithms` of the same version, and with nothing else.
#[doc(hidden)]
pub mod histogram;
#[doc(hidden)]
pub mod reduce;
#[doc(hidden)]
pub mod scan;
#[doc(hidden)]
pub mod segments;
#[doc(hidden)]
pub mod select;
#[doc(hidden)]
pub mod sort;
#[doc(hidden)]
pub mod step;
#[doc(hidden)]
pub mod top_k;

mod anew;
mod chain;
mod fold;
mod runs;

pub use fold::{ArgMax, ArgMin, Best, Fold, Identity};
pub use histogram::{Binning, Even};
pub use select::{Between, Predicate};
pub use sort::{Bits, KeyKind, SortKey};
pub use step::Instances;
pub use top_k::Ranked;
