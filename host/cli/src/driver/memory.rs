//! Allocations of every kind, and questions about pointers.

use std::collections::HashMap;

use super::call::{Call, Functions};
use super::card::MEMORY_BYTES;
use super::device::about;
use super::process::{Allocation, DEFAULT_POOL, Home, Work};
use super::protocol;
use super::status::*;

pub const FUNCTIONS: Functions = &[
    ("cuMemAlloc_v2", |call| allocate(call, Home::Device, call.words[1], 0)),
    ("cuMemAllocHost_v2", |call| allocate(call, Home::Pinned, call.words[1], 0)),
    ("cuMemHostAlloc", |call| allocate(call, Home::Pinned, call.words[1], call.words[2] as u32)),
    ("cuMemAllocManaged", |call| {
        allocate(call, Home::Managed, call.words[1], call.words[2] as u32)
    }),
    ("cuMemAllocPitch_v2", |call| {
        let [_, out, width, height] = call.arguments();
        let pitch = width.checked_next_multiple_of(512).ok_or(OUT_OF_MEMORY)?;
        call.client.put(out, pitch)?;
        allocate(call, Home::Device, pitch.saturating_mul(height), 0)
    }),
    ("cuMemAllocAsync", |call| allocate_in_stream(call, call.words[2])),
    ("cuMemAllocFromPoolAsync", |call| {
        call.process.pools.get(call.words[2])?;
        allocate_in_stream(call, call.words[3])
    }),
    ("cuMemHostRegister_v2", register),
    ("cuMemFree_v2", |call| free(call, &[Home::Device, Home::Managed], INVALID_VALUE)),
    ("cuMemFreeHost", |call| free(call, &[Home::Pinned], INVALID_VALUE)),
    ("cuMemHostUnregister", |call| free(call, &[Home::Registered], HOST_MEMORY_NOT_REGISTERED)),
    ("cuMemFreeAsync", free_in_stream),
    ("cuMemGetInfo_v2", |call| {
        call.context()?;
        call.answer(
            MEMORY_BYTES.saturating_sub(call.process.allocations.values().map(|it| it.bytes).sum()),
        )?;
        call.client.put(call.words[1], MEMORY_BYTES)
    }),
    ("cuMemGetAddressRange_v2", |call| {
        let (start, allocation) = call.process.allocation(call.words[2]).ok_or(NOT_FOUND)?;
        call.client
            .offer(call.words[0], start)
            .and(call.client.offer(call.words[1], allocation.bytes))
    }),
    ("cuMemHostGetDevicePointer_v2", |call| of_host(call).and_then(|_| call.answer(call.words[1]))),
    ("cuMemHostGetFlags", |call| call.answer(of_host(call)?.flags)),
    ("cuPointerGetAttribute", |call| {
        let [out, attribute, address] = call.arguments();
        call.process.allocation(address).ok_or(INVALID_VALUE)?;
        describe(call, attribute as u32, address, out)
    }),
    ("cuPointerGetAttributes", |call| {
        let [count, attributes, outs, address] = call.arguments();
        let count = count as u32 as usize;
        let mut asked =
            call.client.list(attributes, count)?.into_iter().zip(call.client.list(outs, count)?);
        asked.try_for_each(|(attribute, out)| describe(call, attribute, address, out))
    }),
    // These only advise a card.
    ("cuMemAdvise cuMemAdvise_v2 cuMemPrefetchAsync cuMemPrefetchAsync_v2", |call| {
        let is_managed =
            call.process.allocation(call.words[0]).is_some_and(|(_, it)| it.home == Home::Managed);
        if is_managed { Ok(()) } else { refuse(INVALID_VALUE, "the memory is not managed") }
    }),
    (
        "cuPointerSetAttribute cuStreamAttachMemAsync cuMemPoolTrimTo cuMemPoolSetAccess cuDeviceSetMemPool cuDeviceGraphMemTrim",
        |_| Ok(()),
    ),
    ("cuDeviceGetDefaultMemPool cuDeviceGetMemPool", |call| about(call, 1)?.answer(DEFAULT_POOL)),
    ("cuMemPoolCreate", |call| {
        const ON_DEVICE: u32 = 1;
        if call.client.get::<[u32; 3]>(call.words[1])?[2] != ON_DEVICE {
            return refuse(NOT_SUPPORTED, "the simulator has pools of device memory only");
        }
        let pool = call.process.new_handle();
        call.process.pools.0.insert(pool, HashMap::new());
        call.answer(pool)
    }),
    ("cuMemPoolDestroy", |call| call.process.pools.remove(call.words[0]).map(drop)),
    ("cuMemPoolSetAttribute", |call| {
        let [pool, attribute, value] = call.arguments();
        let mut bytes = [0; 8];
        call.client.read_into(value, &mut bytes[..pool_attribute_bytes(attribute)])?;
        call.process.pools.get(pool)?.insert(attribute as u32, u64::from_le_bytes(bytes));
        Ok(())
    }),
    ("cuMemPoolGetAttribute", |call| {
        let [pool, attribute, out] = call.arguments();
        let value = call.process.pools.get(pool)?.get(&(attribute as u32)).copied().unwrap_or(0);
        call.client.write_from(out, &value.to_le_bytes()[..pool_attribute_bytes(attribute)])
    }),
];

/// The first three are flags, and the rest are sizes.
fn pool_attribute_bytes(attribute: u64) -> usize {
    if attribute as u32 <= 3 { 4 } else { 8 }
}

fn exhausted(error: ptxkit_host::sim::Error) -> Failure {
    Failure(OUT_OF_MEMORY, error.to_string())
}

fn add(call: &mut Call, allocation: Allocation) -> Done<u64> {
    let bytes = allocation.bytes;
    let address = match allocation.home {
        _ if bytes == 0 => return call.answer(0_u64).map(|()| 0),
        Home::Device => call.process.simulator.alloc(bytes as usize).map_err(exhausted)?,
        _ => {
            let address = call.client.allocate(bytes)?;
            if let Err(error) = call.process.simulator.map(address, bytes as usize) {
                drop(call.client.order(&[protocol::FREE, address, bytes])?);
                return Err(exhausted(error));
            }
            address
        }
    };
    call.process.allocations.insert(address, allocation);
    call.answer(address).map(|()| address)
}

fn allocate(call: &mut Call, home: Home, bytes: u64, flags: u32) -> Done {
    let context = call.context()?;
    if bytes == 0 && home != Home::Pinned {
        return Err(INVALID_VALUE.into());
    }
    add(call, Allocation { home, bytes, flags, context }).map(drop)
}

fn register(call: &mut Call) -> Done {
    let ([address, bytes, flags], context) = (call.arguments(), call.context()?);
    let end =
        address.checked_add(bytes).filter(|_| address != 0 && bytes != 0).ok_or(INVALID_VALUE)?;
    if call
        .process
        .allocations
        .range(..end)
        .next_back()
        .is_some_and(|(start, it)| start + it.bytes > address)
    {
        return Err(HOST_MEMORY_ALREADY_REGISTERED.into());
    }
    call.process.simulator.map(address, bytes as usize).map_err(exhausted)?;
    call.process.allocations.insert(
        address,
        Allocation { home: Home::Registered, bytes, flags: flags as u32, context },
    );
    Ok(())
}

/// Another stream must wait for the allocation as it would for a write. A graph keeps its memory.
fn allocate_in_stream(call: &mut Call, stream: u64) -> Done {
    let (stream, bytes) = (call.stream(stream)?, call.words[1]);
    let address = add(call, Allocation { home: Home::Device, bytes, flags: 0, context: 0 })?;
    call.submit_claim(stream, address, bytes)
}

/// The size of the allocation that starts at the first argument.
fn owned(call: &Call, homes: &[Home], otherwise: Status) -> Done<u64> {
    match call.process.allocations.get(&call.words[0]).filter(|it| homes.contains(&it.home)) {
        Some(allocation) => Ok(allocation.bytes),
        None => refuse(
            otherwise,
            format!("{:#x} is not the start of a live allocation of that kind", call.words[0]),
        ),
    }
}

fn free_in_stream(call: &mut Call) -> Done {
    let (address, stream) = (call.words[0], call.stream(call.words[1])?);
    if address == 0 {
        return Ok(());
    }
    let bytes = owned(call, &[Home::Device], INVALID_VALUE)?;
    if call.process.streams.get(stream)?.capture.is_some() {
        return call.submit(stream, Work::Nothing);
    }
    call.submit_claim(stream, address, bytes).and(release(call, address))
}

fn free(call: &mut Call, homes: &[Home], otherwise: Status) -> Done {
    if call.words[0] != 0 {
        owned(call, homes, otherwise)?;
        call.process.finish(&call.process.order.everything());
        release(call, call.words[0])?;
    }
    call.require_health()
}

pub fn release(call: &mut Call, address: u64) -> Done {
    let Allocation { home, bytes, .. } =
        call.process.allocations.remove(&address).ok_or(INVALID_VALUE)?;
    call.process.order.forget(address..address + bytes);
    call.process.simulator.free(address)?;
    if matches!(home, Home::Pinned | Home::Managed) {
        drop(call.client.order(&[protocol::FREE, address, bytes])?);
    }
    Ok(())
}

fn of_host<'a>(call: &'a Call) -> Done<&'a Allocation> {
    let found = call.process.allocation(call.words[1]).filter(|(_, it)| it.home != Home::Device);
    Ok(found.ok_or(INVALID_VALUE)?.1)
}

/// Writes a `CUpointer_attribute`, which is 0 for an address that the driver does not know.
fn describe(call: &Call, attribute: u32, address: u64, out: u64) -> Done {
    let found = call.process.allocation(address);
    let of = |value: fn(u64, u64, &Allocation) -> u64| {
        found.map_or(0, |(start, it)| value(address, start, it))
    };
    let (value, bytes) = match attribute {
        1 => (of(|_, _, it| it.context), 8),
        // The type of memory: the host's, or the device's.
        2 => {
            (of(|_, _, it| if matches!(it.home, Home::Device | Home::Managed) { 2 } else { 1 }), 4)
        }
        // The pointers for the device and for the host.
        3 => (of(|address, _, _| address), 8),
        4 => (of(|address, _, it| if it.home == Home::Device { 0 } else { address }), 8),
        // The buffer's number, and its start.
        7 | 11 => (of(|_, start, _| start), 8),
        8 => (of(|_, _, it| (it.home == Home::Managed).into()), 4),
        // The device's ordinal.
        9 => (0, 4),
        12 => (of(|_, _, it| it.bytes), 8),
        // Whether it is mapped.
        13 => (of(|_, _, _| 1), 4),
        _ => {
            return refuse(
                NOT_SUPPORTED,
                format!("the simulator does not have the attribute {attribute} of a pointer"),
            );
        }
    };
    call.client.write_from(out, &value.to_le_bytes()[..bytes])
}
