//! Conversions from other crates' contexts, streams and buffers.

#[cfg(feature = "cudarc")]
mod cudarc;
#[cfg(feature = "cust")]
mod cust;
