//! What the expansion of `#[instruction]` calls.

/// A type that stands for part of an opcode. Being unnameable, it also seals its subtraits.
pub trait Modifier: Copy + 'static {
    /// How PTX writes it. Some instructions have a spelling of their own.
    const SPELLINGS: &'static [&'static str];
}

/// Declares unit structs that stand for modifiers.
macro_rules! tags {
    ($($(#[$attribute:meta])* $name:ident = $spellings:expr;)*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name;

        impl $crate::raw::support::Modifier for $name {
            const SPELLINGS: &'static [&'static str] = &$spellings;
        }
    )*};
}

pub(crate) use tags;

macro_rules! data_types {
    ($($ty:ty = $spellings:expr;)*) => {$(
        impl Modifier for $ty {
            const SPELLINGS: &'static [&'static str] = &$spellings;
        }
    )*};
}

data_types! {
    u8 = [".u8", ".b8"];
    i8 = [".s8", ".b8"];
    u16 = [".u16", ".b16"];
    i16 = [".s16", ".b16"];
    u32 = [".u32", ".b32"];
    i32 = [".s32", ".b32"];
    f32 = [".f32", ".b32"];
    u64 = [".u64", ".b64"];
    i64 = [".s64", ".b64"];
    f64 = [".f64", ".b64"];
    u128 = [".b128"];
    i128 = [".b128"];
    usize = [".u64", ".b64"];
    isize = [".s64", ".b64"];
}

/// The same shared address, which LLVM cannot take apart. It is no instruction.
///
/// In a loop over stages, LLVM regroups `stage + lane + 2048` as `stage + (lane | 2048)`, and keeps a
/// register for each such constant. Left as a sum, the constant becomes an instruction's offset.
#[inline(always)]
#[allow(unused_mut, reason = "the host has nothing to hide")]
pub fn opaque(mut address: u32) -> u32 {
    #[cfg(target_arch = "nvptx64")]
    // SAFETY: it is a comment.
    unsafe {
        core::arch::asm!("// {}", inout(reg32) address, options(pure, nomem, nostack));
    }
    address
}

#[cfg(not(target_arch = "nvptx64"))]
#[track_caller]
pub fn not_on_host(instruction: &str) -> ! {
    panic!("`{instruction}` runs only in a kernel: launch one with ptxkit-host")
}

#[cfg(target_arch = "nvptx64")]
pub use device::*;

#[cfg(target_arch = "nvptx64")]
mod device {
    use core::mem::ManuallyDrop;

    const NO_SUCH_FORM: &str = "PTX has no such form of this instruction";

    /// Which of an instruction's alternatives a generic parameter picks, and how many there are.
    pub type Choice = (usize, usize);

    pub const fn by_spelling(spellings: &[&str], offered: &[&str]) -> Choice {
        let mut choice = 0;
        while !contains(spellings, offered[choice]) {
            choice += 1;
            assert!(choice < offered.len(), "{}", NO_SUCH_FORM);
        }
        (choice, offered.len())
    }

    pub const fn by_value(value: u64, offered: &[u64]) -> Choice {
        let mut choice = 0;
        while value != offered[choice] {
            choice += 1;
            assert!(choice < offered.len(), "{}", NO_SUCH_FORM);
        }
        (choice, offered.len())
    }

    /// Numbers a form, and refuses those in `missing`.
    pub const fn form_index(mut choices: &[Choice], mut missing: &[usize]) -> usize {
        let mut index = 0;
        while let [(choice, count), rest @ ..] = choices {
            (index, choices) = (index * *count + *choice, rest);
        }
        while let [first, rest @ ..] = missing {
            assert!(index != *first, "{}", NO_SUCH_FORM);
            missing = rest;
        }
        index
    }

    const fn contains(mut list: &[&str], text: &str) -> bool {
        while let [first, rest @ ..] = list {
            if first.eq_ignore_ascii_case(text) {
                return true;
            }
            list = rest;
        }
        false
    }

    /// A transmute between types whose sizes are known only after monomorphisation.
    ///
    /// # Safety
    /// The bytes of `value`, cut or padded with uninitialised ones, are a valid `To`.
    #[inline(always)]
    pub unsafe fn reinterpret<From, To>(value: From) -> To {
        #[repr(C)]
        union Either<From, To> {
            from: ManuallyDrop<From>,
            to: ManuallyDrop<To>,
        }
        // SAFETY: the caller's promise.
        ManuallyDrop::into_inner(unsafe { Either { from: ManuallyDrop::new(value) }.to })
    }

    /// Keeps LLVM from copying the surrounding code into branches.
    ///
    /// `asm!` is not convergent, but this intrinsic is, and ptxas drops it. It is a heuristic, for builds
    /// that cannot mark the `asm!` itself. Rust-CUDA's older LLVM does not have it.
    #[inline(always)]
    pub fn anchor() {
        #[cfg(not(target_feature = "compute_50"))]
        {
            unsafe extern "C" {
                #[link_name = "llvm.nvvm.activemask"]
                safe fn activemask() -> u32;
            }
            activemask();
        }
    }
}
