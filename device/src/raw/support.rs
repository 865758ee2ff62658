//! What the expansion of `#[instruction]` calls.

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

    /// Finds a type among the `offered` keys, whatever their order: by one of its own spellings, or
    /// else by its untyped bits.
    pub const fn by_spelling(
        mut spellings: &[&str],
        bit_type: Option<&str>,
        offered: &[&str],
    ) -> Choice {
        let mut found = None;
        while let [spelling, rest @ ..] = spellings {
            if let Some(choice) = position(offered, spelling) {
                assert!(found.is_none(), "the declaration offers two spellings of one type");
                found = Some(choice);
            }
            spellings = rest;
        }
        if let (None, Some(bits)) = (found, bit_type) {
            found = position(offered, bits);
        }
        (found.expect(NO_SUCH_FORM), offered.len())
    }

    /// Refuses an operand whose Rust type does not fill the registers that the declaration gives it.
    pub const fn check_size(of_type: usize, of_registers: usize) {
        assert!(of_type == of_registers, "an operand's type and its registers differ in size");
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
    pub const fn form_index(mut choices: &[Choice], missing: &[usize]) -> usize {
        let mut index = 0;
        while let [(choice, count), rest @ ..] = choices {
            (index, choices) = (index * *count + *choice, rest);
        }
        assert!(!is_among(index, missing), "{}", NO_SUCH_FORM);
        index
    }

    pub const fn is_among(index: usize, mut forms: &[usize]) -> bool {
        while let [first, rest @ ..] = forms {
            if index == *first {
                return true;
            }
            forms = rest;
        }
        false
    }

    const fn position(list: &[&str], text: &str) -> Option<usize> {
        let mut index = 0;
        while index < list.len() {
            // It is the only comparison of strings that a constant can make.
            if list[index].eq_ignore_ascii_case(text) {
                return Some(index);
            }
            index += 1;
        }
        None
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

    /// As [`anchor`], under Rust-CUDA, where the only such intrinsic also orders memory. So shuffles and votes,
    /// which stay right when they are copied, go without.
    #[cfg(target_feature = "compute_50")]
    #[inline(always)]
    pub fn rust_cuda_anchor(is_aligned: bool, is_barrier: bool) {
        unsafe extern "C" {
            #[link_name = "llvm.nvvm.bar.warp.sync"]
            fn warp_barrier(members: u32);
        }
        if cfg!(ptxkit_finishes) && (is_aligned || is_barrier) {
            // SAFETY: the build step removes a barrier of no lanes.
            unsafe { warp_barrier(0) };
        } else if is_aligned {
            // SAFETY: the whole warp runs an aligned instruction. The empty blocks make the code too long
            // for rustc's own pass to copy, which only the build step can turn off.
            unsafe {
                warp_barrier(u32::MAX);
                core::arch::asm!("", options(nomem, nostack));
                core::arch::asm!("", options(nomem, nostack));
                core::arch::asm!("", options(nomem, nostack));
                core::arch::asm!("", options(nomem, nostack));
                core::arch::asm!("", options(nomem, nostack));
            }
        }
    }
}
