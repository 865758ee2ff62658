//! What rustc cannot say in PTX. These leave markers, which `ptxkit-build` turns into directives
//! and declarations.

/// Whether `ptxkit-build` will read the markers. Only `cuda_builder` on its own is known to lack it.
pub const IS_READ: bool = cfg!(any(not(target_feature = "compute_50"), ptxkit_finishes));

/// Declares functions that put a directive on the kernel that they are inlined into.
macro_rules! directives {
    ($($function:ident<$($value:ident),*> = $text:literal;)*) => {$(
        #[inline(always)]
        pub fn $function<$(const $value: u32),*>() {
            #[cfg(target_arch = "nvptx64")]
            // SAFETY: the build step removes it. It is no valid PTX, so a module that has not been
            // through that step does not load, and no kernel runs without the bounds that it assumes.
            unsafe {
                core::arch::asm!(
                    concat!("__ptxkit_build_directive ", $text),
                    $(const $value,)*
                    options(nomem, nostack),
                );
            }
        }
    )*};
}

directives! {
    reqntid<X, Y, Z> = ".reqntid {}, {}, {}";
    reqnctapercluster<X, Y, Z> = ".reqnctapercluster {}, {}, {}";
    maxntid<N> = ".maxntid {}, 1, 1";
    minnctapersm<N> = ".minnctapersm {}";
    maxnreg<N> = ".maxnreg {}";
}

/// The address of a static shared buffer for a `T`: one buffer for each `T` and `Site`.
///
/// A `.shared` inside `asm!` would become two buffers if the compiler copied the block. So this
/// only names the buffer, with the mangled name of a function that is unique to the two types.
#[inline(always)]
#[allow(clippy::extra_unused_type_parameters, reason = "the host has no use for them")]
pub fn static_shared<T, Site, const LINE: u32>() -> u32 {
    #[cfg(all(target_arch = "nvptx64", target_feature = "compute_50"))]
    {
        // Rust-CUDA drops `sym` operands. So this function holds the marker, and the build step puts the
        // buffer's address wherever the function's is taken.
        fn ptxkit_shared_key<T, Site, const LINE: u32>() {
            // SAFETY: it is never called, and the build step removes it.
            unsafe {
                core::arch::asm!(
                    "__ptxkit_build_shared_{line}_{size}_{align}_",
                    line = const LINE,
                    size = const size_of::<T>(),
                    align = const align_of::<T>(),
                    options(nomem, nostack),
                );
            }
        }
        let address: u32;
        // SAFETY: it only narrows an address.
        unsafe {
            core::arch::asm!(
                "cvt.u32.u64 {address}, {key};",
                address = out(reg32) address,
                key = in(reg64) ptxkit_shared_key::<T, Site, LINE> as *const () as usize,
                options(pure, nomem, nostack),
            );
        }
        address
    }
    #[cfg(all(target_arch = "nvptx64", not(target_feature = "compute_50")))]
    {
        fn ptxkit_shared_key<T, Site>() {}
        let address: u32;
        // SAFETY: it only takes an address.
        unsafe {
            core::arch::asm!(
                "mov.u32 {address}, __ptxkit_build_shared_{line}_{size}_{align}_{key};",
                address = out(reg32) address,
                line = const LINE,
                size = const size_of::<T>(),
                align = const align_of::<T>(),
                key = sym ptxkit_shared_key::<T, Site>,
                options(pure, nomem, nostack),
            );
        }
        address
    }
    #[cfg(not(target_arch = "nvptx64"))]
    super::support::not_on_host("shared!")
}

// `cuda_builder` alone has no step to declare it. The variable of `cuda_std::shared` will not do: it has
// a size, so ptxas takes it for a static one, and may put other statics right behind it.
#[cfg(all(target_arch = "nvptx64", target_feature = "compute_50", not(ptxkit_finishes)))]
core::arch::global_asm!(".extern .shared .align 1024 .b8 __ptxkit_dynamic_shared[];");

/// The address of the dynamic shared memory, which the build step aligns for a `T`.
#[inline(always)]
#[allow(clippy::extra_unused_type_parameters, reason = "the host has no use for it")]
pub fn dynamic_shared<T>() -> u32 {
    #[cfg(target_arch = "nvptx64")]
    {
        let address: u32;
        // SAFETY: it only takes an address.
        unsafe {
            #[cfg(all(target_feature = "compute_50", not(ptxkit_finishes)))]
            core::arch::asm!(
                "mov.u32 {address}, __ptxkit_dynamic_shared;",
                address = out(reg32) address,
                options(pure, nomem, nostack),
            );
            #[cfg(any(not(target_feature = "compute_50"), ptxkit_finishes))]
            core::arch::asm!(
                "mov.u32 {address}, __ptxkit_build_dynamic_{align};",
                address = out(reg32) address,
                align = const align_of::<T>(),
                options(pure, nomem, nostack),
            );
        }
        address
    }
    #[cfg(not(target_arch = "nvptx64"))]
    super::support::not_on_host("dynamic_shared")
}

/// The generic address of the kernel's PTX parameter `INDEX`, which the build step aligns for a
/// tensor map. Taking the address in Rust would give that of a copy in local memory.
#[inline(always)]
pub fn tensor_map_parameter<const INDEX: usize>() -> *mut u8 {
    #[cfg(target_arch = "nvptx64")]
    {
        let address: *mut u8;
        // SAFETY: it only takes an address.
        unsafe {
            core::arch::asm!(
                "cvta.param.u64 {address}, __ptxkit_build_tensor_map_{index};",
                "// ptxkit-version: 7.7",
                address = out(reg64) address,
                index = const INDEX,
                options(pure, nomem, nostack),
            );
        }
        address
    }
    #[cfg(not(target_arch = "nvptx64"))]
    super::support::not_on_host("cvta.param")
}
