use ptxkit::prelude::*;

pub type T = u8;

/// The handle would take `u8`, and the entry point `u64`.
#[kernel(instances(<u64, T>))] //~ E0401
pub fn capture<T: Plain, U: Plain>(_data: &[U], _value: T) {}
