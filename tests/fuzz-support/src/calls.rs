//! Ways to reach a closure.

/// Calls `body` from two places.
pub fn call_twice(first: u32, second: u32, mut body: impl FnMut(u32)) {
    body(first);
    body(second);
}

/// Calls `body` through a pointer.
#[inline(never)]
pub fn call_dynamic(argument: u32, body: &mut dyn FnMut(u32)) {
    body(argument);
}
