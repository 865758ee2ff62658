//! The driver's status codes.

use std::ffi::{CStr, c_char};
use std::ptr;

use super::Driver;
use crate::Error;

/// `CUresult`
pub type Status = i32;

const OUT_OF_MEMORY: Status = 2;
pub const STUB_LIBRARY: Status = 34;
const DEVICE_UNAVAILABLE: Status = 46;
pub const NO_DEVICE: Status = 100;
pub const UNSUPPORTED_PTX_VERSION: Status = 222;
pub const NOT_READY: Status = 600;
const SYSTEM_NOT_READY: Status = 802;
const SYSTEM_DRIVER_MISMATCH: Status = 803;
/// The default stream was used while a stream that it waits for is being captured.
pub const STREAM_CAPTURE_IMPLICIT: Status = 906;

/// A kernel has failed, and every later call in the process fails in the same way.
const STICKY: [Status; 11] = [700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 226];

impl Driver {
    fn name_of(&self, status: Status) -> String {
        let mut name = ptr::null();
        let mut meaning = ptr::null();
        // SAFETY: on success each call gives a static string.
        unsafe {
            if self.cuGetErrorName(status, &mut name) != 0
                || self.cuGetErrorString(status, &mut meaning) != 0
            {
                return format!("status {status}");
            }
            let text = |pointer: *const c_char| CStr::from_ptr(pointer).to_string_lossy();
            format!("{} ({})", text(meaning), text(name))
        }
    }

    /// The error for a status other than 0.
    #[cold]
    pub fn error(&self, status: Status) -> Error {
        match status {
            OUT_OF_MEMORY => Error::Memory("the GPU is out of memory".to_owned()),
            _ if STICKY.contains(&status) => Error::Fault(self.name_of(status)),
            _ => Error::Driver(self.name_of(status)),
        }
    }

    /// For a call that finds or opens a card, whose failure means that there is none to use.
    pub fn at_start(&self, status: Status) -> Result<(), Error> {
        let cure = match status {
            0 => return Ok(()),
            NO_DEVICE => "check `nvidia-smi` and CUDA_VISIBLE_DEVICES",
            DEVICE_UNAVAILABLE => "another process may hold the card in exclusive mode",
            SYSTEM_NOT_READY => "start the fabric manager, which a machine with NVSwitch needs",
            SYSTEM_DRIVER_MISMATCH => {
                "restart the machine, so that the kernel module matches the library"
            }
            _ => "check `nvidia-smi`",
        };
        let what = if status == NO_DEVICE { "finds no card" } else { "cannot open the card" };
        Err(Error::NoGpu(format!("the NVIDIA driver {what}: {}; {cure}", self.name_of(status))))
    }
}
