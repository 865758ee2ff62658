//! Contexts. They share one address space, and each owns what was made in it.

use super::call::{Call, Functions};
use super::device::about;
use super::memory;
use super::process::{Context, Handle, PRIMARY_CONTEXT};
use super::status::{Done, INVALID_CONTEXT, UNSUPPORTED_LIMIT};

pub const FUNCTIONS: Functions = &[
    ("cuDevicePrimaryCtxRetain", |call| {
        about(call, 1)?.answer(PRIMARY_CONTEXT)?;
        let flags = call.process.primary_flags;
        call.process
            .contexts
            .0
            .entry(PRIMARY_CONTEXT)
            .or_insert(Context { flags, ..Context::default() });
        call.process.primary_users += 1;
        Ok(())
    }),
    ("cuDevicePrimaryCtxRelease cuDevicePrimaryCtxRelease_v2", |call| {
        call.process.primary_users =
            about(call, 0)?.process.primary_users.checked_sub(1).ok_or(INVALID_CONTEXT)?;
        if call.process.primary_users > 0 { Ok(()) } else { destroy(call, PRIMARY_CONTEXT) }
    }),
    ("cuDevicePrimaryCtxReset cuDevicePrimaryCtxReset_v2", |call| {
        about(call, 0)?;
        empty(call, PRIMARY_CONTEXT)
    }),
    ("cuDevicePrimaryCtxSetFlags cuDevicePrimaryCtxSetFlags_v2", |call| {
        call.process.primary_flags = about(call, 0)?.words[1] as u32;
        Ok(())
    }),
    ("cuDevicePrimaryCtxGetState", |call| {
        about(call, 0)?.client.put(call.words[1], call.process.primary_flags)?;
        call.client.put(call.words[2], u32::from(call.process.primary_users > 0))
    }),
    ("cuCtxCreate_v2", |call| create(call, 1)),
    ("cuCtxCreate_v3", |call| create(call, 3)),
    ("cuCtxCreate_v4", |call| create(call, 2)),
    ("cuCtxDestroy cuCtxDestroy_v2", |call| {
        let context = named(call)?;
        call.thread().contexts.pop_if(|current| *current == context);
        destroy(call, context)
    }),
    ("cuCtxPushCurrent cuCtxPushCurrent_v2", |call| {
        named(call).map(|context| call.thread().contexts.push(context))
    }),
    ("cuCtxPopCurrent cuCtxPopCurrent_v2", |call| {
        let context = call.thread().contexts.pop().ok_or(INVALID_CONTEXT)?;
        call.client.offer(call.words[0], context)
    }),
    ("cuCtxSetCurrent", |call| {
        let context = (call.words[0] != 0).then(|| named(call)).transpose()?;
        call.thread().contexts.pop();
        call.thread().contexts.extend(context);
        Ok(())
    }),
    ("cuCtxGetCurrent", |call| {
        let context = call.thread().contexts.last().copied();
        call.answer(context.unwrap_or(0))
    }),
    // Programs ask these to learn whether there is a context, so they fail without a word.
    ("cuCtxGetDevice cuCtxGetDevice_v2 cuCtxGetCacheConfig cuCtxGetSharedMemConfig", |call| {
        let is_named = call.symbol.form.ends_with("_v2") && call.words[1] != 0;
        if is_named || !call.thread().contexts.is_empty() {
            call.answer(0_u32)
        } else {
            Err(INVALID_CONTEXT.into())
        }
    }),
    ("cuCtxGetApiVersion", |call| call.client.put(call.words[1], 3020_u32)),
    ("cuCtxGetId", |call| {
        let context = if call.words[0] == 0 { call.context()? } else { named(call)? };
        call.client.put(call.words[1], context)
    }),
    ("cuCtxGetFlags", |call| {
        let flags = current(call)?.flags;
        call.answer(flags)
    }),
    ("cuCtxSetFlags", |call| {
        current(call)?.flags = call.words[0] as u32;
        Ok(())
    }),
    ("cuCtxGetLimit", |call| {
        // The stack, the buffer of `printf` and the heap, and then four that mean nothing here.
        let limit = call.words[1] as u32;
        let default = [1024, 1 << 20, 8 << 20, 2, 2048, 64, 0]
            .get(limit as usize)
            .ok_or(UNSUPPORTED_LIMIT)?;
        let value = *current(call)?.limits.get(&limit).unwrap_or(default);
        call.answer(value)
    }),
    ("cuCtxSetLimit", |call| {
        let [limit, value] = call.arguments();
        current(call)?.limits.insert(limit as u32, value);
        Ok(())
    }),
    ("cuCtxGetStreamPriorityRange", |call| {
        call.client.offer(call.words[0], 0).and(call.client.offer(call.words[1], -5))
    }),
    ("cuCtxSetCacheConfig cuCtxSetSharedMemConfig cuCtxResetPersistingL2Cache", |call| {
        call.context().map(drop)
    }),
    ("cuCtxSynchronize cuCtxSynchronize_v2", |call| {
        if !call.symbol.form.ends_with("_v2") || call.words[0] == 0 {
            call.context()?;
        }
        call.process.finish(&call.process.order.everything());
        call.require_health()
    }),
];

fn current<'a>(call: &'a mut Call) -> Done<&'a mut Context> {
    let context = call.context()?;
    call.process.contexts.get(context)
}

/// The first argument.
fn named(call: &Call) -> Done<Handle> {
    Ok(Some(call.words[0])
        .filter(|it| call.process.contexts.0.contains_key(it))
        .ok_or(INVALID_CONTEXT)?)
}

/// The device follows the flags.
fn create(call: &mut Call, flags_at: usize) -> Done {
    let flags = about(call, flags_at + 1)?.words[flags_at] as u32;
    let context = call.process.new_handle();
    call.answer(context)?;
    call.process.contexts.0.insert(context, Context { flags, ..Context::default() });
    call.thread().contexts.push(context);
    Ok(())
}

fn empty(call: &mut Call, context: Handle) -> Done {
    let process = &mut *call.process;
    process.finish(&process.order.everything());
    process.fault = None;
    for (_, module) in process.modules.0.extract_if(.., |_, module| module.context == context) {
        process.simulator.unload(&module.id);
    }
    let own = process.allocations.iter().filter(|(_, allocation)| allocation.context == context);
    Vec::from_iter(own.map(|(&address, _)| address))
        .into_iter()
        .try_for_each(|address| memory::release(call, address))
}

fn destroy(call: &mut Call, context: Handle) -> Done {
    call.process.contexts.remove(context)?;
    empty(call, context)
}
