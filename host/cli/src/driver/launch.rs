//! Launches, and the attributes and the limits that they must keep.

use ptxkit_ptx::{LaunchShape, limits, volume};

use super::call::{Call, Functions};
use super::card::PLAIN_SHARED_BYTES;
use super::process::{Function, Handle, Work};
use super::protocol;
use super::status::*;

// From `CUfunction_attribute`.
const MOST_THREADS: u32 = 0;
const MOST_DYNAMIC_SHARED: u32 = 8;
const CARVEOUT: u32 = 9;
const CLUSTER_SHAPE: [u32; 3] = [11, 12, 13];
const LARGE_CLUSTERS: u32 = 14;

const PORTABLE_CLUSTER: u64 = 8;

pub const FUNCTIONS: Functions = &[
    ("cuLaunchKernel", |call| launch(call, false, call.words[10])),
    ("cuLaunchCooperativeKernel", |call| launch(call, true, 0)),
    ("cuLaunchKernelEx", |call| {
        let [configuration, function, parameters, extra] = call.arguments();
        let (shape, stream) = read_configuration(call, configuration)?;
        let (stream, work) =
            (call.stream(stream)?, prepare(call, function, shape, [parameters, extra])?);
        call.submit(stream, work)
    }),
    ("cuFuncGetAttribute cuKernelGetAttribute", |call| {
        let value = attribute(call, call.words[2], call.words[1] as u32)?;
        call.answer(value)
    }),
    ("cuFuncSetAttribute", |call| set_attribute(call, call.arguments())),
    ("cuKernelSetAttribute", |call| set_attribute(call, [2, 0, 1].map(|index| call.words[index]))),
    ("cuFuncSetCacheConfig cuFuncSetSharedMemConfig cuKernelSetCacheConfig cuFuncLoad", |call| {
        call.process.functions.get(call.words[0]).map(drop)
    }),
    ("cuFuncIsLoaded", |call| call.answer(1_u32)),
    ("cuFuncGetParamInfo cuKernelGetParamInfo", |call| {
        let places = places(call.process.functions.get(call.words[0])?);
        let &(offset, size) = places.get(call.words[1] as usize).ok_or(INVALID_VALUE)?;
        call.client.put(call.words[2], offset).and(call.client.offer(call.words[3], size))
    }),
    (
        "cuOccupancyMaxActiveBlocksPerMultiprocessor cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags",
        |call| {
            let blocks =
                call.resident_blocks(call.words[1], call.words[2] as u32, call.words[3])?;
            call.answer(blocks / call.rules.card.multiprocessors)
        },
    ),
    ("cuOccupancyMaxPotentialBlockSize cuOccupancyMaxPotentialBlockSizeWithFlags", suggest_block),
    ("cuOccupancyAvailableDynamicSMemPerBlock", |call| {
        let card = call.rules.card;
        let share = card
            .shared_per_multiprocessor
            .checked_div(call.words[2] as u32)
            .ok_or(INVALID_VALUE)?;
        let spare =
            share.saturating_sub(card.reserved_shared() + footprint(call, call.words[1])?.0);
        let most = attribute(call, call.words[1], MOST_DYNAMIC_SHARED)? as u32;
        call.answer(u64::from(spare.min(most)))
    }),
    ("cuOccupancyMaxActiveClusters", |call| {
        let (shape, _) = read_configuration(call, call.words[2])?;
        let cluster = cluster(call, call.words[1], shape.cluster)?.ok_or(INVALID_CLUSTER_SIZE)?;
        let blocks = call.resident_blocks(
            call.words[1],
            volume(shape.block) as u32,
            shape.dynamic_shared.into(),
        )?;
        call.answer(blocks / volume(cluster) as u32)
    }),
    ("cuOccupancyMaxPotentialClusterSize", |call| {
        let blocks = largest_cluster(call, call.words[1])?;
        call.answer(blocks as u32)
    }),
];

/// The bytes of static shared memory, and of the stack.
fn footprint(call: &mut Call, function: Handle) -> Done<(u32, u32)> {
    let process = &mut *call.process;
    let Function { module, signature, .. } = process.functions.get(function)?;
    Ok(process.simulator.footprint(&process.modules.get(*module)?.id, &signature.name)?)
}

impl Call<'_> {
    /// The blocks of a kernel that the whole card holds at once.
    pub fn resident_blocks(
        &mut self,
        function: Handle,
        threads: u32,
        dynamic_shared: u64,
    ) -> Done<u32> {
        let card = self.rules.card;
        let shared = dynamic_shared.saturating_add(footprint(self, function)?.0.into());
        let fits = dynamic_shared <= attribute(self, function, MOST_DYNAMIC_SHARED)? as u64;
        Ok(if fits { card.occupancy(threads, shared) * card.multiprocessors } else { 0 })
    }
}

fn attribute(call: &mut Call, function: Handle, number: u32) -> Done<i32> {
    let Function { signature, attributes, .. } = call.process.functions.get(function)?;
    let bound = signature.required_block.or(signature.maximum_block);
    let value = match number {
        _ if attributes.contains_key(&number) => return Ok(attributes[&number]),
        MOST_THREADS => bound.map_or(limits::BLOCK_THREADS, |shape| volume(shape) as u32),
        1 => footprint(call, function)?.0,
        3 => footprint(call, function)?.1,
        // Registers, as many as do not limit the blocks on a multiprocessor.
        4 => 32,
        // The targets of the PTX and of the machine code.
        5 | 6 => call.rules.card.sm,
        MOST_DYNAMIC_SHARED => PLAIN_SHARED_BYTES.saturating_sub(footprint(call, function)?.0),
        CARVEOUT => return Ok(-1),
        10 => (signature.needs_cluster || signature.cluster.is_some()).into(),
        11..=13 => signature.cluster.map_or(0, |shape| shape[number as usize - 11]),
        2 | 7 | 14 | 15 => 0,
        _ => return Err(INVALID_VALUE.into()),
    };
    Ok(value as i32)
}

fn set_attribute(call: &mut Call, [function, number, value]: [u64; 3]) -> Done {
    let (card, number, value) = (call.rules.card, number as u32, value as i32);
    let room = card.shared_per_block().saturating_sub(footprint(call, function)?.0);
    match number {
        MOST_DYNAMIC_SHARED if value as u32 > room => refuse(
            INVALID_VALUE,
            format!(
                "sm_{} leaves this kernel {room} bytes of dynamic shared memory, not {value}",
                card.sm
            ),
        ),
        MOST_DYNAMIC_SHARED | CARVEOUT | 11..=15 => {
            call.process.functions.get(function)?.attributes.insert(number, value);
            Ok(())
        }
        _ => Err(INVALID_VALUE.into()),
    }
}

fn suggest_block(call: &mut Call) -> Done {
    let [_, out, function, shared_of_threads, shared, limit] = call.arguments();
    let most = attribute(call, function, MOST_THREADS)? as u32;
    let most = if limit as u32 == 0 { most } else { most.min(limit as u32) };
    let mut best = (0, 0, 0);
    for threads in (32..most).step_by(32).chain([most]) {
        let shared = if shared_of_threads == 0 {
            shared
        } else {
            call.client.ask(&[protocol::CALL, shared_of_threads, threads.into()])?
        };
        let blocks = call.resident_blocks(function, threads, shared)?;
        best = best.max((blocks * threads, threads, blocks));
    }
    call.answer(best.2).and(call.client.put(out, best.1))
}

fn largest_cluster(call: &mut Call, function: Handle) -> Done<u64> {
    Ok(match attribute(call, function, LARGE_CLUSTERS)? {
        _ if !call.rules.card.has_clusters() => 1,
        0 => PORTABLE_CLUSTER,
        _ => limits::CLUSTER_BLOCKS.into(),
    })
}

/// The shape that the launch gives, or else the function.
fn cluster(call: &mut Call, function: Handle, given: Option<[u32; 3]>) -> Done<Option<[u32; 3]>> {
    let [x, y, z] = CLUSTER_SHAPE.map(|number| attribute(call, function, number));
    let Some(shape) =
        given.or(Some([x?, y?, z?].map(|it| it as u32))).filter(|shape| !shape.contains(&0))
    else {
        return Ok(None);
    };
    match largest_cluster(call, function)? {
        most if volume(shape) <= most => Ok(Some(shape)),
        most => refuse(
            INVALID_CLUSTER_SIZE,
            format!(
                "on sm_{} this kernel's clusters can have {most} blocks, not {shape:?}",
                call.rules.card.sm
            ),
        ),
    }
}

/// The offset and the size of each parameter.
fn places(function: &Function) -> Vec<(usize, usize)> {
    let place = |end: &mut usize, parameter: &ptxkit_ptx::EntryParameter| {
        *end = end.next_multiple_of(parameter.align) + parameter.size;
        Some((*end - parameter.size, parameter.size))
    };
    function.signature.parameters.iter().scan(0, place).collect()
}

/// From a list of pointers, or else from the one buffer that `extra` names.
fn read_arguments(
    call: &mut Call,
    function: Handle,
    [parameters, mut extra]: [u64; 2],
) -> Done<Vec<Vec<u8>>> {
    const BUFFER: u64 = 1;
    let (places, client) = (places(call.process.functions.get(function)?), call.client);
    let starts: Vec<u64> = match parameters {
        0 if !places.is_empty() => loop {
            match client.get(extra)? {
                0 => {
                    return refuse(
                        INVALID_VALUE,
                        "the kernel has parameters, and the launch gives none",
                    );
                }
                BUFFER => {
                    let buffer: u64 = client.get(extra + 8)?;
                    break places.iter().map(|(offset, _)| buffer + *offset as u64).collect();
                }
                _ => extra += 16,
            }
        },
        _ => client.list(parameters, places.len())?,
    };
    starts.into_iter().zip(places).map(|(start, (_, size))| client.list(start, size)).collect()
}

/// Refuses what the card would.
fn prepare(
    call: &mut Call,
    function: Handle,
    mut shape: LaunchShape,
    arguments: [u64; 2],
) -> Done<Work> {
    let arguments = read_arguments(call, function, arguments)?;
    shape.cluster = cluster(call, function, shape.cluster)?;
    shape.dependent &= call.rules.card.has_clusters();
    let slices = Vec::from_iter(arguments.iter().map(Vec::as_slice));
    let signature = &call.process.functions.get(function)?.signature;
    signature.check(&shape, &slices).map_err(ptxkit_host::sim::Error::from)?;
    let (shared, most) =
        (shape.dynamic_shared, attribute(call, function, MOST_DYNAMIC_SHARED)? as u32);
    if shared > most {
        let cure = "raise CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES";
        return refuse(
            INVALID_VALUE,
            format!(
                "{shared} bytes of dynamic shared memory are over this kernel's {most}: {cure}"
            ),
        );
    }
    let resident = call.resident_blocks(function, volume(shape.block) as u32, shared.into())?;
    if shape.cooperative && volume(shape.grid) > resident.into() {
        return refuse(
            COOPERATIVE_LAUNCH_TOO_LARGE,
            format!("the card holds {resident} of these blocks at once"),
        );
    }
    Ok(Work::Launch { function, shape, arguments })
}

/// From the grid, the block and the dynamic shared memory.
fn shape_of(words: &[u32]) -> LaunchShape {
    LaunchShape::new([words[0], words[1], words[2]], [words[3], words[4], words[5]])
        .dynamic_shared(words[6])
}

fn launch(call: &mut Call, is_cooperative: bool, extra: u64) -> Done {
    let shape = shape_of(&call.words.map(|word| word as u32)[1..]).cooperative(is_cooperative);
    let (stream, work) =
        (call.stream(call.words[8])?, prepare(call, call.words[0], shape, [call.words[9], extra])?);
    call.submit(stream, work)
}

/// From a `CUlaunchConfig`, which also has the stream. The attributes that only advise a card are ignored.
fn read_configuration(call: &Call, address: u64) -> Done<(LaunchShape, Handle)> {
    let words: [u64; 7] = call.client.get(address)?;
    let mut shape = shape_of(bytemuck::cast_slice(&words));
    for [id, _, x, y, z, ..] in call.client.list::<[u32; 18]>(words[5], words[6] as u32 as usize)? {
        match id {
            2 => shape.cooperative = x != 0,
            4 => shape.cluster = Some([x, y, z]),
            6 => shape.dependent = x != 0,
            7 | 12 => return refuse(NOT_SUPPORTED, "the simulator records no event from a launch"),
            _ => {}
        }
    }
    Ok((shape, words[4]))
}

/// From a `CUDA_KERNEL_NODE_PARAMS`, whose second form may name a library's kernel in place of a function.
pub fn read_node(call: &mut Call, address: u64) -> Done<Work> {
    let words: [u64; 7] = call.client.get(address)?;
    let function = if words[0] == 0 && call.symbol.form.ends_with("_v2") {
        call.client.get(address + 56)?
    } else {
        words[0]
    };
    prepare(call, function, shape_of(bytemuck::cast_slice(&words[1..])), [words[5], words[6]])
}
