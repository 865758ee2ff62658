//! Ends the run with status 2 where Rust would abort it for want of memory.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{self, Write};

pub struct Allocator;

fn checked(pointer: *mut u8) -> *mut u8 {
    if pointer.is_null() {
        let _ = io::stderr().write_all(b"error: this machine is out of memory: use smaller buffers, fewer --seeds, or --no-checks\n");
        signal_hook::low_level::exit(2);
    }
    pointer
}

// SAFETY: each call goes to the system's allocator as it is.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        checked(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        checked(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        checked(unsafe { System.realloc(pointer, layout, size) })
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}
