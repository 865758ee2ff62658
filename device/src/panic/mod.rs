//! The panic handler, and panics that have values.
//!
//! `ptxkit-build` compiles each panic to a trap where it happens, and tells the host which one it
//! was. So the handler runs only with its `debug_panics`, and in builds made by other means.

#[cfg(all(ptxkit_debug_panics, feature = "panic-handler"))]
mod report;

#[cfg(all(target_arch = "nvptx64", feature = "panic-handler", not(target_feature = "compute_50")))]
#[panic_handler]
fn panic(_info: &core::panic::PanicInfo<'_>) -> ! {
    #[cfg(ptxkit_debug_panics)]
    report::report(_info);
    crate::raw::trap()
}

/// Only `debug_panics` adds the values. Even unused, they change how LLVM orders the code around.
#[collapse_debuginfo(yes)]
macro_rules! panic_with_values {
    ($cause:literal, $format:literal, $($value:expr),*) => {{
        #[cfg(ptxkit_debug_panics)]
        panic!(concat!($cause, ": ", $format), $($value),*);
        #[cfg(not(ptxkit_debug_panics))]
        panic!($cause);
    }};
}

#[collapse_debuginfo(yes)]
macro_rules! assert_with_values {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            $crate::panic::panic_with_values!($($message)*)
        }
    };
}

pub(crate) use {assert_with_values, panic_with_values};
