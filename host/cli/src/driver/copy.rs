//! Copies and fills. An address says by itself whose memory it is in.

use super::call::{Call, Functions};
use super::client::Client;
use super::process::{Rows, Work};
use super::status::{Done, INVALID_VALUE, NOT_SUPPORTED, refuse};

pub const FUNCTIONS: Functions = &[
    (
        "cuMemcpy cuMemcpyAsync cuMemcpyHtoD_v2 cuMemcpyHtoDAsync_v2 cuMemcpyDtoH_v2 cuMemcpyDtoHAsync_v2 \
         cuMemcpyDtoD_v2 cuMemcpyDtoDAsync_v2",
        |call| copy(call, call.arguments(), 3),
    ),
    ("cuMemcpyPeer cuMemcpyPeerAsync", |call| {
        copy(call, [0, 2, 4].map(|index| call.words[index]), 5)
    }),
    ("cuMemcpy2D_v2 cuMemcpy2DAsync_v2 cuMemcpy2DUnaligned_v2", |call| {
        let words: [u64; 16] = call.client.get(call.words[0])?;
        let side =
            |at: usize| place([words[at], words[at + 1], 0], &words[at + 2..], [words[at + 6], 0]);
        queue(
            call,
            Work::Copy { from: side(0)?, to: side(7)?, extents: [words[14], words[15], 1] },
            1,
        )
    }),
    ("cuMemcpy3D_v2 cuMemcpy3DAsync_v2", |call| {
        queue(call, read_copy(call.client, call.words[0])?, 1)
    }),
    ("cuMemsetD8_v2 cuMemsetD8Async", |call| fill(call, 1)),
    ("cuMemsetD16_v2 cuMemsetD16Async", |call| fill(call, 2)),
    ("cuMemsetD32_v2 cuMemsetD32Async", |call| fill(call, 4)),
    ("cuMemsetD2D8_v2 cuMemsetD2D8Async", |call| queue(call, filling(call.arguments(), 1)?, 5)),
    ("cuMemsetD2D16_v2 cuMemsetD2D16Async", |call| queue(call, filling(call.arguments(), 2)?, 5)),
    ("cuMemsetD2D32_v2 cuMemsetD2D32Async", |call| queue(call, filling(call.arguments(), 4)?, 5)),
    ("cuStreamWriteValue32 cuStreamWriteValue32_v2", |call| write_value(call, 4)),
    ("cuStreamWriteValue64 cuStreamWriteValue64_v2", |call| write_value(call, 8)),
];

/// One side of a copy, from its offsets, from its type of memory and the two addresses after that, and from the
/// bytes of a row and the rows of a plane.
fn place([x, y, z]: [u64; 3], memory: &[u64], [pitch, height]: [u64; 2]) -> Done<Rows> {
    let start = match memory[0] as u32 {
        1 => memory[1],
        2 | 4 => memory[2],
        _ => return refuse(NOT_SUPPORTED, "the simulator has no CUDA arrays"),
    };
    let rows =
        Rows { address: start.wrapping_add(x), pitches: [pitch, pitch.wrapping_mul(height)] };
    Ok(Rows { address: rows.row([y, z]), ..rows })
}

impl Rows {
    pub fn row(&self, [y, z]: [u64; 2]) -> u64 {
        self.address
            .wrapping_add(y.wrapping_mul(self.pitches[0]))
            .wrapping_add(z.wrapping_mul(self.pitches[1]))
    }
}

/// From a `CUDA_MEMCPY3D`.
pub fn read_copy(client: &Client, address: u64) -> Done<Work> {
    let words: [u64; 25] = client.get(address)?;
    let side = |at: usize| {
        place(
            [words[at], words[at + 1], words[at + 2]],
            &words[at + 4..],
            [words[at + 9], words[at + 10]],
        )
    };
    Ok(Work::Copy { from: side(0)?, to: side(11)?, extents: [words[22], words[23], words[24]] })
}

pub fn filling([address, pitch, value, width, height]: [u64; 5], size: u64) -> Done<Work> {
    if !matches!(size, 1 | 2 | 4 | 8) || !address.is_multiple_of(size) {
        return refuse(
            INVALID_VALUE,
            format!("{address:#x} is no place for items of {size} bytes"),
        );
    }
    let pattern = value.to_le_bytes()[..size as usize].to_vec();
    Ok(Work::Fill {
        to: Rows { address, pitches: [pitch, 0] },
        pattern,
        extents: [width.saturating_mul(size), height, 1],
    })
}

fn fill(call: &mut Call, size: u64) -> Done {
    let [address, value, count] = call.arguments();
    queue(call, filling([address, 0, value, count, 1], size)?, 3)
}

fn write_value(call: &mut Call, size: u64) -> Done {
    let [stream, address, value] = call.arguments();
    let stream = call.stream(stream)?;
    call.submit(stream, filling([address, 0, value, 1, 1], size)?)
}

fn copy(call: &mut Call, [to, from, bytes]: [u64; 3], stream_at: usize) -> Done {
    let form = &call.symbol.form;
    for (address, is_device) in [(to, form.contains("toD")), (from, form.contains("Dto"))] {
        if is_device && bytes > 0 && call.process.simulator.extent(address).is_none() {
            return refuse(
                INVALID_VALUE,
                format!("{address:#x} is in no allocation of the device"),
            );
        }
    }
    let [to, from] = [to, from].map(|address| Rows { address, pitches: [0; 2] });
    queue(call, Work::Copy { to, from, extents: [bytes, 1, 1] }, stream_at)
}

/// A form with no stream is over when it returns, and so is a copy to memory that is not pinned.
fn queue(call: &mut Call, work: Work, stream_at: usize) -> Done {
    let has_stream = call.symbol.form.contains("Async");
    let stream = call.stream(if has_stream { call.words[stream_at] } else { 0 })?;
    let is_pageable = |address: u64| {
        !call.process.is_on_device(address) && call.process.allocation(address).is_none()
    };
    let waits = !has_stream || matches!(&work, Work::Copy { to, .. } if is_pageable(to.address));
    call.submit(stream, work)?;
    if waits && call.process.streams.get(stream)?.capture.is_none() {
        call.synchronize(stream)
    } else {
        Ok(())
    }
}
