//! The panic handler.
//!
//! `ptxkit-build` compiles each panic to a trap where it happens, and tells the host which one it
//! was. So this runs only with its `debug_panics`, and in builds made by other means.

#[cfg(ptxkit_debug_panics)]
mod report;

#[panic_handler]
fn panic(_info: &core::panic::PanicInfo<'_>) -> ! {
    #[cfg(ptxkit_debug_panics)]
    report::report(_info);
    crate::raw::trap()
}
