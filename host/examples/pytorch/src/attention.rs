//! The attention of `ptxkit-algorithms` behind a C function, which `attention.py` makes PyTorch operators.

use std::collections::btree_map::{BTreeMap, Entry};
use std::ffi::{c_char, c_void};
use std::sync::{Mutex, PoisonError};

use ptxkit::math::{Bf16, F16};
use ptxkit::matrix::Half;
use ptxkit::mem::Plain;
use ptxkit_algorithms::attention::{Attention, Pages, Shape, Strides};
use ptxkit_host::{Device, Error, Stream, View, ViewMut, include_kernels};

static CARDS: Mutex<BTreeMap<u32, Attention>> = Mutex::new(BTreeMap::new());

/// Items on the card.
#[derive(Clone, Copy)]
#[repr(C)]
struct Span {
    address: u64,
    len: usize,
}

impl Span {
    /// # Safety
    /// They are `T`s of this device.
    unsafe fn view<T: Plain>(self, device: &Device) -> View<'_, T> {
        // SAFETY: the caller's promise.
        unsafe { View::from_raw(device, self.address, self.len) }
    }

    /// # Safety
    /// As for `view`, and nothing else uses them.
    unsafe fn view_mut<T: Plain>(self, device: &Device) -> ViewMut<'_, T> {
        // SAFETY: the caller's promise.
        unsafe { ViewMut::from_raw(device, self.address, self.len) }
    }
}

/// One call. `attention.py` has the same fields.
#[repr(C)]
pub struct Request {
    /// Q, K, V and the output.
    tensors: [Span; 4],
    strides: [Strides; 4],
    /// The offsets of packed queries and keys, or the page table and the lengths, or nothing.
    numbers: [Span; 2],
    /// For a paged cache. If its address is 0, the call only sets its length.
    scratch: Span,
    /// The fields of `Shape`.
    shape: [usize; 6],
    most_queries: usize,
    /// The size and the count of the pages, or zeros.
    pages: [usize; 2],
    is_f16: bool,
    is_causal: bool,
    uses_wgmma: bool,
}

/// # Safety
/// As for [`ptxkit_attention`].
unsafe fn queue<T: Half>(
    attention: &Attention,
    stream: &Stream,
    request: &mut Request,
) -> Result<(), Error> {
    let device = stream.device();
    let Request {
        tensors: [q, k, v, output], strides, numbers, scratch, pages: [size, count], ..
    } = *request;
    let [batch, heads, key_heads, queries, keys, dimension] = request.shape;
    let shape = Shape { batch, heads, key_heads, queries, keys, dimension };
    // SAFETY: the caller's promise.
    let (inputs, output, [first, second]) = unsafe {
        (
            [q, k, v].map(|it| it.view::<T>(device)),
            output.view_mut::<T>(device),
            numbers.map(|it| it.view::<u32>(device)),
        )
    };
    if size == 0 {
        let call = attention.forward(inputs, output, shape).strides(strides);
        let call =
            if first.is_empty() { call } else { call.packed(first, second, request.most_queries) };
        return if request.is_causal { call.causal() } else { call }.run();
    }
    let call = attention
        .decode(inputs, output, shape, Pages { table: first, lengths: second, size, count })
        .strides(strides);
    if scratch.address == 0 {
        request.scratch.len = call.scratch_bytes()?;
        return Ok(());
    }
    // SAFETY: the caller's promise.
    let call = call.scratch(unsafe { scratch.view_mut(device) });
    if request.is_causal { call.causal() } else { call }.run()
}

/// Queues an attention. It gives null, or else the text of an error, which is never freed.
///
/// # Safety
/// `stream` is a stream of that card, and is never destroyed. The request's spans are memory on it, of which the output and
/// the scratch memory overlap nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptxkit_attention(
    card: u32,
    stream: *mut c_void,
    request: &mut Request,
) -> *const c_char {
    // SAFETY: the caller's promise.
    crate::text_of(unsafe { crate::open(card, stream) }.and_then(|(_, stream)| {
        let attention = match CARDS.lock().unwrap_or_else(PoisonError::into_inner).entry(card) {
            Entry::Occupied(known) => known.get().on(&stream),
            Entry::Vacant(place) => {
                // SAFETY: the build script made these from that crate.
                let loaded = unsafe {
                    Attention::from_ptx(
                        stream.device(),
                        &include_kernels!("ptxkit-attention-device"),
                    )
                }?;
                place.insert(loaded).on(&stream)
            }
        };
        let attention = if request.uses_wgmma { attention } else { attention.without_wgmma() };
        // SAFETY: the caller's promise.
        unsafe {
            if request.is_f16 {
                queue::<F16>(&attention, &stream, request)
            } else {
                queue::<Bf16>(&attention, &stream, request)
            }
        }
    }))
}
