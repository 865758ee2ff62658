//! A PTX interpreter that reports what a GPU hides: data races, misused member masks, deadlocks,
//! bad addresses and undefined values. It needs no GPU and no CUDA.
//!
//! ```
//! use ptxkit_sim::{FindingKind, LaunchShape, Settings, Simulator};
//!
//! let mut simulator = Simulator::new(Settings::default());
//! let module = simulator.load(
//!     ".version 8.0 .target sm_90 .address_size 64
//!     .visible .entry last_wins(.param .u64 out) {
//!         .reg .b32 %index; .reg .b64 %out;
//!         ld.param.u64 %out, [out];
//!         mov.u32 %index, %tid.x;
//!         st.global.u32 [%out], %index;
//!     }",
//! )?;
//! let out = simulator.alloc(4)?.to_le_bytes();
//!
//! simulator.launch(&module, "last_wins", &LaunchShape::new([1; 3], [1; 3]), &[&out])?;
//! let two_threads = LaunchShape::new([1; 3], [2, 1, 1]);
//! let error = simulator.launch(&module, "last_wins", &two_threads, &[&out]).unwrap_err();
//! assert_eq!(error.findings()[0].kind, FindingKind::DataRace);
//! # Ok::<(), ptxkit_sim::Error>(())
//! ```
//!
//! A launch with no finding has none on this schedule; [`Settings::seed`](field@Settings::seed)
//! picks another.

// Text becomes a tree in `ptxkit-ptx` and a program in `decode`, which `machine` runs. Each family of
// instructions is one module of `isa`. tests/layers states which module may import which.
mod chain;
mod decode;
mod deprecated;
mod error;
mod finding;
mod isa;
mod lanes;
mod limits;
mod machine;
mod memory;
mod module;
mod poison;
mod profile;
mod race;
mod run;
mod seeds;
mod settings;
mod simulator;

pub use chain::Chain;
pub use deprecated::*;
pub use error::Error;
pub use finding::{Allowance, Assertion, Finding, FindingKind, Frame, Site, Thread, printable};
pub use memory::HostMemory;
pub use profile::{Counts, Line};
pub use ptxkit_ptx::{LaunchShape, TensorMapFields, TensorType};
pub use run::Run;
pub use seeds::{Outcome, Written};
pub use settings::Settings;
pub use simulator::{ModuleId, Simulator};
