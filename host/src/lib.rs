//! Loads PTX, moves buffers and launches kernels, on a card or on the simulator. It builds with no CUDA
//! toolkit, and loads the NVIDIA driver only when a card is asked for.
//!
//! | feature | what it does |
//! |---|---|
//! | `gpu` | Makes [`Device::new`] give the first card, in place of the simulator |
//! | `cust` | Takes the contexts, streams and buffers of `cust`, which needs the toolkit to build |
//! | `cudarc` | Takes the streams and buffers of `cudarc`. Choose its CUDA version in your own manifest |
//!
//! ```
//! use ptxkit::prelude::*;
//! use ptxkit_host::{Device, Launch};
//!
//! // In the kernel crate:
//! #[kernel]
//! pub fn double(block: Block<256>, input: &[f32], output: Global<[f32]>) {
//!     if let Some(value) = input.get(block.global_index()) {
//!         // SAFETY: each thread has an item of its own.
//!         unsafe { output.at(block.global_index()).write(2.0 * value) };
//!     }
//! }
//!
//! # let ptx = ".version 8.0 .target sm_80 .address_size 64
//! # .entry double(.param .u64 from, .param .u64 len, .param .u64 to, .param .u64 room) .reqntid 256 {
//! #     .reg .pred %past; .reg .f32 %value; .reg .b32 %thread; .reg .b64 %index, %len, %at;
//! #     mov.u32 %thread, %tid.x; cvt.u64.u32 %index, %thread;
//! #     ld.param.u64 %len, [len]; setp.ge.u64 %past, %index, %len; @%past ret;
//! #     ld.param.u64 %at, [from]; mad.wide.u32 %at, %thread, 4, %at; ld.f32 %value, [%at];
//! #     add.f32 %value, %value, %value;
//! #     ld.param.u64 %at, [to]; mad.wide.u32 %at, %thread, 4, %at; st.f32 [%at], %value;
//! # }";
//! let device = Device::simulator(Default::default()); // or `Device::new()?`
//! let module = device.load(ptx)?; // from `include_ptx!`
//! let input = device.upload(&[1.0, 2.0, 3.0])?;
//! let mut output = device.zeroed(3)?;
//! // SAFETY: the kernel has no collectives, and the buffers outlive it.
//! unsafe { module.launch(double, Launch::threads(3), (&input, &mut output))? };
//! assert_eq!(output.to_vec()?, [2.0, 4.0, 6.0]);
//! # Ok::<(), ptxkit_host::Error>(())
//! ```

pub mod driver;

mod allocation;
mod argument;
mod backend;
mod buffer;
mod deprecated;
mod device;
mod error;
mod foreign;
mod gpu;
mod kernels;
mod launch;
mod module;
mod parameters;
mod pinned;
mod resources;
mod safe;
mod simulated;
mod status;
mod stream;
mod target;
mod tensor;
mod view;

pub use argument::{Argument, Arguments};
pub use buffer::Buffer;
pub use deprecated::*;
pub use device::Device;
pub use error::Error;
pub use kernels::Kernels;
#[doc(hidden)]
pub use kernels::{Build as __Build, Entry as __Entry};
pub use launch::Launch;
pub use module::Module;
pub use parameters::{Parameters, RawSlice};
pub use pinned::Pinned;
pub use ptxkit::Dim3;
pub use ptxkit_ptx::panic::Panic;
pub use ptxkit_ptx::{EntryParameter, Signature};
/// The simulator's settings and findings.
pub use ptxkit_sim as sim;
pub use resources::Resources;
pub use safe::{Array, ArrayMut};
pub use status::Status;
pub use stream::{Event, Graph, Loan, Stream};
pub use target::PtxSource;
pub use tensor::{L2Promotion, Tensor, TensorLayout, TensorMut};
pub use view::{View, ViewMut};

/// The [`Kernels`] that `ptxkit_build::Builder::embed` built from this kernel crate, for
/// [`Device::load`]. They hold the PTX, and machine code too if the build found ptxas.
#[macro_export]
macro_rules! include_kernels {
    ($package:literal) => {{
        #[allow(unused_imports)]
        use $crate::{__Build, __Entry};
        static BUILDS: &[__Build] = ::core::include!(::core::concat!(
            ::core::env!("OUT_DIR", "add a build.rs that calls `ptxkit_build::Builder::embed`"),
            "/",
            $package,
            ".builds.rs"
        ));
        let texts = $crate::include_ptx!($package);
        // SAFETY: one run of the build step wrote both files.
        unsafe { $crate::Kernels::new(texts, BUILDS) }
    }};
}

/// The PTX that `ptxkit_build::Builder::embed` built from this kernel crate, one text for each
/// architecture, as a `&'static [&'static str]` for [`Device::load`].
#[macro_export]
macro_rules! include_ptx {
    ($package:literal) => {{
        #[allow(unused_imports)]
        use $crate::__refuse_features as __ptxkit_refuse_features;
        const PTX: &[&str] = ::core::include!(::core::concat!(
            ::core::env!("OUT_DIR", "add a build.rs that calls `ptxkit_build::Builder::embed`"),
            "/",
            $package,
            ".ptx.rs"
        ));
        PTX
    }};
}

/// Stops the build if the host's copy of the kernel crate has one of these features.
#[doc(hidden)]
#[macro_export]
macro_rules! __refuse_features {
    ([$($kernel:literal),*] $($feature:literal unless [$($excuse:literal),*] => $message:literal,)*) => {
        #[allow(unused_imports)]
        use $crate::__private::{Absent as _, Probe, any_has, key};
        const ON_HOST: &[&[u64]] = &[$(Probe::<{ key($kernel) }, _>::FEATURES),*];
        $(const _: () = ::core::assert!(!any_has(ON_HOST, $feature) $(|| any_has(ON_HOST, $excuse))*, "{}", $message);)*
    };
}

#[doc(hidden)]
pub use ptxkit::__private;
