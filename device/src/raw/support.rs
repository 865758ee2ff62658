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
}
