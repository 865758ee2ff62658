//! What the card says about itself.

use ptxkit_ptx::limits;

use super::call::{Call, Functions};
use super::card::{Card, MEMORY_BYTES, PLAIN_SHARED_BYTES};
use super::status::{Done, INVALID_DEVICE, INVALID_VALUE};

pub const FUNCTIONS: Functions = &[
    ("cuDeviceGetCount", |call| call.answer(1_u32)),
    ("cuDeviceGet", |call| about(call, 1)?.answer(0_u32)),
    ("cuDeviceGetName", |call| {
        let name = format!("ptxkit simulator (sm_{})", about(call, 2)?.rules.card.sm);
        call.client.put_text(call.words[0], call.words[1] as u32, &name)
    }),
    ("cuDeviceGetPCIBusId", |call| {
        about(call, 2)?.client.put_text(call.words[0], call.words[1] as u32, "0000:00:00.0")
    }),
    ("cuDeviceGetUuid cuDeviceGetUuid_v2", |call| about(call, 1)?.answer(*b"ptxkit-simulator")),
    ("cuDeviceTotalMem_v2", |call| about(call, 1)?.answer(MEMORY_BYTES)),
    ("cuDeviceGetAttribute", |call| {
        about(call, 2)?
            .answer(attribute(call.rules.card, call.words[1] as u32).ok_or(INVALID_VALUE)?)
    }),
    ("cuDeviceComputeCapability", |call| {
        about(call, 2)?.answer(call.rules.card.sm / 10)?;
        call.client.put(call.words[1], call.rules.card.sm % 10)
    }),
    ("cuDeviceCanAccessPeer", |call| about(call, 1)?.answer(0_u32)),
    ("cuProfilerStart cuProfilerStop", |_| Ok(())),
];

/// Requires the argument at `index` to be the one device.
pub fn about<'a, 'b>(call: &'a Call<'b>, index: usize) -> Done<&'a Call<'b>> {
    if call.words[index] as u32 == 0 { Ok(call) } else { Err(INVALID_DEVICE.into()) }
}

/// By its `CUdevice_attribute`. What the simulator lacks, such as textures, has 0.
fn attribute(card: &Card, number: u32) -> Option<u32> {
    Some(match number {
        1 => limits::BLOCK_THREADS,
        2..=4 => limits::BLOCK_SHAPE[number as usize - 2],
        5..=7 => limits::GRID_SHAPE[number as usize - 5],
        8 => PLAIN_SHARED_BYTES,
        // Constant memory, and the registers of a block and of a multiprocessor.
        9 | 12 | 82 => 64 << 10,
        10 => 32,
        // The largest pitch, and two alignments of textures.
        11 => i32::MAX as u32,
        14 | 51 => 256,
        // The clocks in kHz: an event counts one step as a nanosecond.
        13 | 36 => 1_000_000,
        16 => card.multiprocessors,
        // The memory bus in bits, and the L2 cache.
        37 => 256,
        38 => 4 << 20,
        39 => card.threads_per_multiprocessor,
        75 => card.sm / 10,
        76 => card.sm % 10,
        81 => card.shared_per_multiprocessor,
        97 => card.shared_per_block(),
        106 => card.blocks_per_multiprocessor,
        111 => card.reserved_shared(),
        // Clusters and tensor maps.
        120 | 127 => card.has_clusters().into(),
        // Streams and their priorities, unified addresses, cooperative launches, and the kinds of memory.
        15 | 19 | 31 | 40 | 41 | 78..=80 | 83 | 89 | 91 | 95 | 99 | 115 => 1,
        0 | 161.. => return None,
        _ => 0,
    })
}
