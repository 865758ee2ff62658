//! `print!` and `println!` in a kernel.

use core::fmt::{self, Write};

/// Prints to the host's standard output, when the host next waits for the GPU.
///
/// Text of up to 255 bytes stays in one piece; longer text may mix with other threads'. Formatting
/// takes many registers and a stack, so this is for debugging.
///
/// ```
/// # use ptxkit_examples::simulate;
/// use ptxkit::prelude::*;
///
/// #[kernel]
/// pub fn hello(block: Block<2>, greeted: Global<Atomic<u32, Gpu>>) {
///     ptxkit::println!("thread {} says hello", block.rank());
///     greeted.store_add(1, Relaxed);
/// }
///
/// let mut greeted = 0;
/// simulate(hello, 1, (&mut greeted,));
/// assert_eq!(greeted, 2);
/// ```
#[doc(alias("printf", "vprintf"))]
#[macro_export]
macro_rules! print {
    ($($format:tt)*) => {
        $crate::__private::print(::core::format_args!($($format)*), "")
    };
}

/// [`print!`], and a line end.
#[macro_export]
macro_rules! println {
    () => {
        $crate::print!("\n")
    };
    ($($format:tt)*) => {
        $crate::__private::print(::core::format_args!($($format)*), "\n")
    };
}

/// Collects text, so that a line takes one `vprintf`.
struct Line {
    bytes: [u8; 256],
    len: usize,
}

impl Line {
    fn flush(&mut self) {
        self.bytes[self.len] = 0;
        self.len = 0;
        #[cfg(target_arch = "nvptx64")]
        {
            unsafe extern "C" {
                fn vprintf(format: *const u8, arguments: *const u8) -> i32;
            }
            // The text is an argument, so a `%` in it stays text.
            let arguments = [self.bytes.as_ptr()];
            // SAFETY: the format takes one string, and that ends with a NUL.
            unsafe { vprintf(c"%s".as_ptr().cast(), arguments.as_ptr().cast()) };
        }
        #[cfg(not(target_arch = "nvptx64"))]
        crate::raw::support::not_on_host("ptxkit::print!")
    }
}

impl Write for Line {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // A NUL would cut off the rest.
        for byte in text.bytes().filter(|&byte| byte != 0) {
            if self.len == self.bytes.len() - 1 {
                self.flush();
            }
            self.bytes[self.len] = byte;
            self.len += 1;
        }
        Ok(())
    }
}

/// Prints `text` and then `end`.
pub fn print(text: fmt::Arguments<'_>, end: &str) {
    let mut line = Line { bytes: [0; 256], len: 0 };
    // A `Display` that fails leaves a shorter line.
    let _ = line.write_fmt(text).and_then(|()| line.write_str(end));
    line.flush();
}
