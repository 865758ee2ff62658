//! A stand-in for the NVIDIA driver, with one Hopper card that runs nothing. It prints each call that
//! matters, and `FAKE_<function>=<status>` makes a function fail.

#![allow(non_snake_case, unsafe_op_in_unsafe_fn)]

use std::cell::Cell;
use std::ffi::c_char;
use std::sync::atomic::{AtomicUsize, Ordering};

fn setting(name: &str) -> Option<i32> {
    std::env::var(format!("FAKE_{name}")).ok()?.parse().ok()
}

fn fresh() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed) << 20
}

thread_local!(static CURRENT: Cell<usize> = const { Cell::new(0) });

macro_rules! functions {
    ($is_shown:literal $($name:ident($($parameter:tt: $ty:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "system" fn $name($($parameter: $ty),*) -> i32 {
            if $is_shown {
                println!("> {}", stringify!($name));
            }
            $body
            setting(stringify!($name)).unwrap_or(0)
        }
    )*};
}

functions! { false
    cuInit() {}
    cuDriverGetVersion(version: *mut i32) { *version = setting("version").unwrap_or(13000) }
    cuGetErrorName(status: i32, text: *mut *const c_char) { *text = format!("NAME_{status}\0").leak().as_ptr().cast() }
    cuGetErrorString(_: i32, text: *mut *const c_char) { *text = c"the meaning".as_ptr() }
    cuDeviceGetCount(count: *mut i32) { *count = 1 }
    cuDeviceGet() {}
    cuDeviceGetName(name: *mut u8) { name.copy_from(b"a fake".as_ptr(), 6) }
    cuDeviceGetAttribute(value: *mut i32, attribute: u32) { *value = match attribute { 75 => 9, 76 => 0, _ => 2048 } }
    cuDevicePrimaryCtxRetain(context: *mut usize) { *context = 1 }
    cuDevicePrimaryCtxRelease_v2() {}
    cuCtxGetCurrent(context: *mut usize) { *context = CURRENT.get() }
    cuCtxGetDevice() {}
    cuCtxPushCurrent_v2(context: usize) { CURRENT.set(context) }
    cuCtxPopCurrent_v2() { CURRENT.set(0) }
    cuCtxGetLimit() {}
    cuCtxSetLimit() {}
    cuMemAlloc_v2(address: *mut usize) { *address = fresh() }
    cuMemHostAlloc(start: *mut *mut u128, bytes: usize) { *start = vec![0; bytes].leak().as_mut_ptr() }
    cuMemPoolCreate() {}
    cuMemPoolSetAttribute() {}
    cuMemPoolTrimTo() {}
    cuMemPoolDestroy() {}
    cuMemAllocFromPoolAsync(address: *mut usize) { *address = fresh() }
    cuStreamCreate(stream: *mut usize) { *stream = fresh() }
    cuStreamDestroy_v2() {}
    cuStreamGetCtx(_: usize, context: *mut usize) { *context = setting("context").unwrap_or(1) as usize }
    cuStreamQuery() {}
    cuEventCreate(event: *mut usize) { *event = fresh() }
    cuEventDestroy_v2() {}
    cuEventRecord() {}
    cuEventQuery() {}
    cuEventElapsedTime() {}
    cuThreadExchangeStreamCaptureMode() {}
    cuStreamIsCapturing(stream: usize, status: *mut u32) { *status = (stream == 0xca9 && std::env::var_os("FAKE_capture").is_some()).into() }
    cuStreamBeginCapture_v2() {}
    cuStreamEndCapture() {}
    cuGraphDestroy() {}
    cuGraphExecDestroy() {}
    cuModuleGetFunction() {}
    cuModuleGetGlobal_v2() {}
    cuFuncGetAttribute() {}
    cuFuncSetAttribute() {}
    cuOccupancyMaxActiveBlocksPerMultiprocessor() {}
}

functions! { true
    cuMemFree_v2() {}
    cuMemFreeHost() {}
    cuMemFreeAsync() {}
    cuMemcpyAsync() {}
    cuMemsetD8Async() {}
    cuStreamSynchronize() {}
    cuStreamWaitEvent() {}
    cuEventSynchronize() {}
    cuGraphInstantiateWithFlags(executable: *mut usize) { *executable = fresh() }
    cuGraphExecUpdate() {}
    cuGraphLaunch() {}
    cuModuleUnload() {}
    cuLaunchKernel() {}
    cuLaunchKernelEx() {}
}

#[unsafe(no_mangle)]
unsafe extern "system" fn cuModuleLoadDataEx(_: *mut usize, image: *const c_char) -> i32 {
    let text = std::ffi::CStr::from_ptr(image).to_string_lossy();
    if text.starts_with("\x7fELF") {
        println!("> cubin");
        return setting("cubin").unwrap_or(0);
    }
    let names: Vec<&str> = text.split(".entry ").skip(1).flat_map(|rest| rest.split('(').next()).collect();
    println!("> compile:{}", names.join(","));
    setting("compile").unwrap_or(0)
}
