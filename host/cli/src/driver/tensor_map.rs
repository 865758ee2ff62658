//! Tensor maps, in the simulator's own encoding.

use ptxkit_ptx::{EncodedField, TensorMapFields, TensorType};

use super::call::{Call, Functions};
use super::status::{Done, INVALID_VALUE, NOT_SUPPORTED, refuse};

pub const FUNCTIONS: Functions = &[
    ("cuTensorMapEncodeTiled", encode),
    ("cuTensorMapReplaceAddress", |call| {
        let mut bytes = call.client.get(call.words[0])?;
        EncodedField::ADDRESS.set(&mut bytes, 0, call.words[1]);
        store(call, bytes)
    }),
];

fn store(call: &Call, bytes: [u8; 128]) -> Done {
    match TensorMapFields::decode(&bytes) {
        _ if !call.words[0].is_multiple_of(64) => {
            refuse(INVALID_VALUE, "a tensor map must be at a multiple of 64 bytes")
        }
        Err(rule) => refuse(INVALID_VALUE, format!("the tensor map is refused: {rule}")),
        Ok(_) => call.answer(bytes),
    }
}

fn encode(call: &mut Call) -> Done {
    use TensorType::*;
    let [
        _,
        element,
        rank,
        address,
        extents,
        strides,
        box_extents,
        steps,
        interleave,
        swizzle,
        _,
        fill,
    ] = call.arguments();
    let element =
        [U8, U16, U32, S32, U64, S64, F16, F32, F64, Bf16, F32Ftz].get(element as u32 as usize);
    let swizzle = [0, 32, 64, 128].get(swizzle as u32 as usize);
    let (Some(&element), Some(&swizzle), 0, true) =
        (element, swizzle, interleave as u32, call.rules.card.has_clusters())
    else {
        return refuse(
            NOT_SUPPORTED,
            "tensor maps need `--sm 90`, and the simulator has none of `tf32`, of packed items or with interleaving",
        );
    };
    let rank @ 1..=5 = rank as u32 as usize else {
        return refuse(INVALID_VALUE, "a tensor map's rank must be 1 to 5");
    };
    let mut map = TensorMapFields::new(element, address);
    (map.rank, map.swizzle, map.fills_with_nan) = (rank as u32, swizzle, fill as u32 != 0);
    let client = call.client;
    client.read_into(extents, bytemuck::cast_slice_mut(&mut map.extents[..rank]))?;
    client.read_into(strides, bytemuck::cast_slice_mut(&mut map.strides[..rank - 1]))?;
    client.read_into(box_extents, bytemuck::cast_slice_mut(&mut map.box_extents[..rank]))?;
    client.read_into(steps, bytemuck::cast_slice_mut(&mut map.steps[..rank]))?;
    if map.extents.iter().any(|extent| !(1..=1 << 32).contains(extent)) {
        return refuse(INVALID_VALUE, "a tensor must span 1 to 2^32 elements along each dimension");
    }
    // The driver ignores this one.
    map.steps[0] = 1;
    store(call, map.encode())
}
