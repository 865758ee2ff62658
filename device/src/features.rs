//! Lets `ptxkit_host::include_ptx!` ask which features a kernel crate has on the host.
//!
//! The macro knows no path to a kernel, only names. So `#[kernel]` implements a trait for a hash of
//! its name, and rustc finds that.

use core::marker::PhantomData;

/// Hashes `package/kernel`, with FNV-1a.
pub const fn key(name: &str) -> u64 {
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    let mut rest = name.as_bytes();
    while let [byte, after @ ..] = rest {
        (hash, rest) = ((hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3), after);
    }
    hash
}

/// `Own` is a type of the kernel crate, which may not implement the trait without one.
pub trait CompiledWith<const KERNEL: u64, Own> {
    /// The [`key`] of each feature that is on.
    const FEATURES: &'static [u64];
}

/// Its `FEATURES` are those of a kernel's crate, or none if the host does not have that kernel.
pub struct Probe<const KERNEL: u64, Own>(PhantomData<Own>);

impl<const KERNEL: u64, Own> Probe<KERNEL, Own>
where
    (): CompiledWith<KERNEL, Own>,
{
    /// It outranks [`Absent::FEATURES`].
    pub const FEATURES: &'static [u64] = <() as CompiledWith<KERNEL, Own>>::FEATURES;
}

/// What a [`Probe`] falls back on.
pub trait Absent {
    /// None.
    const FEATURES: &'static [u64] = &[];
}

impl<const KERNEL: u64> Absent for Probe<KERNEL, ()> {}

/// Whether one of the lists has the feature.
pub const fn any_has(mut lists: &[&[u64]], feature: &str) -> bool {
    while let [list, others @ ..] = lists {
        let mut list = *list;
        while let [first, rest @ ..] = list {
            if *first == key(feature) {
                return true;
            }
            list = rest;
        }
        lists = others;
    }
    false
}
