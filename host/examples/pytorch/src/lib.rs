//! The RMSNorm of `ptxkit-everyday` behind a C function, which `rmsnorm.py` makes a PyTorch operator.

#[cfg(feature = "attention")]
mod attention;

use std::collections::btree_map::{BTreeMap, Entry};
use std::ffi::{CString, c_char, c_void};
use std::ptr;
use std::sync::{Mutex, PoisonError};

use ptxkit_everyday::rmsnorm::rmsnorm;
use ptxkit_host::{Array, ArrayMut, Device, Error, Module, Stream, View, ViewMut, include_kernels};

/// What has been opened on one card. PyTorch works in the primary context, and so does `Device::gpu`.
struct Card {
    module: Module,
    /// By their `CUstream`s.
    streams: BTreeMap<usize, Stream>,
}

static CARDS: Mutex<BTreeMap<u32, Card>> = Mutex::new(BTreeMap::new());

/// # Safety
/// `stream` is a stream of that card, and is never destroyed.
unsafe fn open(ordinal: u32, stream: *mut c_void) -> Result<(Module, Stream), Error> {
    let mut cards = CARDS.lock().unwrap_or_else(PoisonError::into_inner);
    let card = match cards.entry(ordinal) {
        Entry::Occupied(card) => card.into_mut(),
        Entry::Vacant(place) => {
            let module = Device::gpu(ordinal)?.load(&include_kernels!("ptxkit-everyday"))?;
            place.insert(Card { module, streams: BTreeMap::new() })
        }
    };
    let stream = match card.streams.entry(stream.addr()) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(place) => {
            // SAFETY: the caller's promise. PyTorch keeps what its graphs use alive, and orders their replays.
            place.insert(unsafe { card.module.device().borrow_stream(stream)? })
        }
    };
    Ok((card.module.clone(), stream.clone()))
}

/// Queues the kernel for `rows` rows of `len` floats. It gives null, or else the text of an error, which
/// is never freed.
///
/// # Safety
/// `stream` is a stream of that card, and is never destroyed; those of PyTorch's pool are not. The
/// addresses are those of dense tensors on it, and the output overlaps neither of the others.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptxkit_rmsnorm(
    card: u32,
    stream: *mut c_void,
    input: u64,
    weights: u64,
    output: u64,
    rows: u32,
    len: usize,
    epsilon: f32,
) -> *const c_char {
    let (shape, all) = ([rows as usize, len], rows as usize * len);
    // SAFETY: the caller's promise.
    let queued = unsafe { open(card, stream) }.and_then(|(module, stream)| {
        let device = module.device();
        // SAFETY: the caller's promise. PyTorch orders its own work on the stream.
        let (input, weights, output) = unsafe {
            (
                View::from_raw(device, input, all),
                View::from_raw(device, weights, len),
                ViewMut::from_raw(device, output, all),
            )
        };
        stream.run(
            &module,
            rmsnorm::<f32>,
            (Array::new(input, shape)?, weights, epsilon, ArrayMut::new(output, shape)?),
        )
    });
    text_of(queued)
}

/// Null, or else the text of the error, which is never freed.
fn text_of(outcome: Result<(), Error>) -> *const c_char {
    outcome.map_or_else(
        |error| CString::new(error.to_string()).unwrap_or_default().into_raw().cast_const(),
        |()| ptr::null(),
    )
}
