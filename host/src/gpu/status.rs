//! The driver's status codes.

use std::ffi::{CStr, c_char};
use std::ptr;

use crate::Error;

/// `cust` binds CUDA 11.4, and its enum of statuses lacks those that newer drivers return. So the
/// calls that can give those are declared here, with a plain integer.
pub type Status = i32;

pub const NOT_READY: Status = 600;
const OUT_OF_MEMORY: Status = 2;

/// A kernel has failed, and every later call in the process fails in the same way.
const STICKY: [Status; 11] = [700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 226];

unsafe extern "C" {
    fn cuGetErrorName(status: Status, text: *mut *const c_char) -> Status;
    fn cuGetErrorString(status: Status, text: *mut *const c_char) -> Status;
}

pub fn describe(status: Status) -> String {
    let mut name = ptr::null();
    let mut meaning = ptr::null();
    // SAFETY: on success each call gives a static string.
    unsafe {
        if cuGetErrorName(status, &mut name) != 0 || cuGetErrorString(status, &mut meaning) != 0 {
            return format!("status {status}");
        }
        let text = |pointer: *const c_char| CStr::from_ptr(pointer).to_string_lossy();
        format!("{} ({})", text(meaning), text(name))
    }
}

pub fn to_result(status: Status) -> Result<(), Error> {
    match status {
        0 => Ok(()),
        OUT_OF_MEMORY => Err(Error::Memory("the GPU is out of memory".to_owned())),
        _ if STICKY.contains(&status) => Err(Error::Fault(describe(status))),
        _ => Err(Error::Driver(describe(status))),
    }
}
