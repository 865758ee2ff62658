//! What stands in for `libcuda` under `ptxkit run`. It knows no function of the driver: it passes each call on,
//! and lends `ptxkit run` the program's memory. `build.rs` compiles it.

mod protocol;

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::{env, mem, process, slice};

use protocol::{ARGUMENTS, receive, send};

const NOT_INITIALIZED: u32 = 3;
const NO_DEVICE: u32 = 100;
const NOT_PERMITTED: u32 = 800;

/// A function that has fewer arguments ignores the rest. All of them are integers or pointers, and on Linux
/// the caller clears the stack.
type Function =
    unsafe extern "C" fn(u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64) -> u32;

macro_rules! export {
    ($($number:literal $name:ident)*) => {
        $(
            /// # Safety
            /// As in the driver's documentation.
            #[unsafe(no_mangle)]
            #[allow(non_snake_case)]
            pub unsafe extern "C" fn $name(a: u64, b: u64, c: u64, d: u64, e: u64, f: u64, g: u64, h: u64, i: u64, j: u64, k: u64, l: u64) -> u32 {
                // SAFETY: the caller's promise.
                unsafe { forward($number, [a, b, c, d, e, f, g, h, i, j, k, l]) }
            }
        )*
        static FUNCTIONS: &[Function] = &[$($name),*];
    };
}

include!(concat!(env!("OUT_DIR"), "/exports.rs"));

/// The process that made the first call, and what tells it from another of that number.
static PROCESS: LazyLock<[u64; 2]> =
    LazyLock::new(|| [process::id().into(), RandomState::new().hash_one(0)]);
/// None is ever closed, so the simulator forgets the process when it ends.
static IDLE: Mutex<Vec<UnixStream>> = Mutex::new(Vec::new());
static THREADS: AtomicU64 = AtomicU64::new(0);

// These have no destructor, so other destructors can still call the driver.
thread_local! {
    static THREAD: u64 = THREADS.fetch_add(1, Ordering::Relaxed);
    static IS_CALLING: Cell<bool> = const { Cell::new(false) };
}

fn connect() -> io::Result<UnixStream> {
    let stream = UnixStream::connect(env::var_os(protocol::VARIABLE).unwrap_or_default())?;
    send(&stream, &*PROCESS)?;
    Ok(stream)
}

/// # Safety
/// As for the function with this number.
#[inline(never)]
unsafe fn forward(number: u64, arguments: [u64; ARGUMENTS]) -> u32 {
    // Like the driver, it serves neither the child of a fork nor a callback.
    if PROCESS[0] != u64::from(process::id()) {
        return NOT_INITIALIZED;
    } else if IS_CALLING.replace(true) {
        return NOT_PERMITTED;
    }
    let idle = || IDLE.lock().unwrap_or_else(PoisonError::into_inner);
    let stream = idle().pop();
    let status = stream.map_or_else(connect, Ok).and_then(|stream| {
        send(&stream, &[&[number, THREAD.with(|thread| *thread)][..], &arguments].concat())?;
        // SAFETY: the caller's promise.
        let status = unsafe { obey(&stream) }?;
        idle().push(stream);
        Ok(status)
    });
    IS_CALLING.set(false);
    status.unwrap_or_else(|why| {
        let _ = writeln!(
            io::stderr(),
            "error: this libcuda works only while `ptxkit run` is running: {why}"
        );
        NO_DEVICE
    })
}

/// Carries out orders up to the call's status.
///
/// # Safety
/// The addresses in them are those that the driver would use for this call.
unsafe fn obey(mut stream: &UnixStream) -> io::Result<u32> {
    let layout = |len: u64| Layout::from_size_align(len.max(1) as usize, 4096).ok();
    loop {
        let [order, a, b, c, d] = receive(stream)?;
        // SAFETY: the caller's promise.
        unsafe {
            match order {
                protocol::READ => {
                    stream.write_all(slice::from_raw_parts(a as *const u8, b as usize))?
                }
                protocol::MEASURE => {
                    send(stream, &[CStr::from_ptr(a as *const c_char).count_bytes() as u64])?
                }
                protocol::WRITE => {
                    stream.read_exact(slice::from_raw_parts_mut(a as *mut u8, b as usize))?
                }
                protocol::PRINT => {
                    let mut text = vec![0; a as usize];
                    stream.read_exact(&mut text)?;
                    let _ = io::stdout().write_all(&text).and_then(|()| io::stdout().flush());
                }
                protocol::ALLOCATE => {
                    send(stream, &[layout(a).map_or(0, |it| alloc::alloc_zeroed(it) as u64)])?
                }
                protocol::FREE => {
                    layout(b).into_iter().for_each(|it| alloc::dealloc(a as *mut u8, it))
                }
                protocol::CALL => {
                    let function =
                        mem::transmute::<u64, unsafe extern "C" fn(u64, u64, u64) -> u64>(a);
                    send(stream, &[function(b, c, d)])?;
                }
                protocol::LOCATE => send(stream, &[FUNCTIONS[a as usize] as usize as u64])?,
                protocol::RETURN => return Ok(a as u32),
                _ => return Err(io::ErrorKind::InvalidData.into()),
            }
        }
    }
}
