//! Shared memory, views and loops.

use ptxkit::prelude::*;

in_place! { |block, value, operand|
    memory_packed: Packed<f32> = value.map(|item| item + 1.0);
    memory_packed_shared: Packed<u32> = {
        let slots = shared!([Packed<u32>; 256]);
        slots.at(block.rank()).write(value);
        block.sync();
        slots.at(block.rank() ^ 1).read()
    };
    memory_dynamic_shared: u32 = {
        let slots = block.dynamic_shared::<u32>();
        slots.get_unchecked(block.rank()).write(value);
        block.sync();
        slots.get_unchecked(operand).read()
    };
}

#[kernel]
pub fn memory_packed_swap(
    block: Block<256>,
    left: Global<[Packed<f32>; 256]>,
    right: Global<[Packed<f32>; 256]>,
) {
    let [left, right] = [left, right].map(|side| side.at(block.rank()));
    // SAFETY: these kernels are only assembled.
    unsafe {
        let values = [left.read(), right.read()];
        left.write(values[1]);
        right.write(values[0]);
    }
}

#[kernel]
pub fn memory_grid_stride(
    block: Block<256>,
    input: ReadOnly<[Packed<u32>]>,
    sums: Global<[u32; 256]>,
) {
    let sum = block.grid_stride(input.len()).map(|index| input.at(index).iter().sum::<u32>()).sum();
    // SAFETY: these kernels are only assembled.
    unsafe { sums.at(block.rank()).write(sum) };
}

#[kernel]
pub fn memory_unrolled_tile(block: Block<256>, input: ReadOnly<[u32]>, sums: Global<[u32; 256]>) {
    let start = block.index().x as usize * 2048;
    if let Some(tile) = input.get_subslice(start..start + 2048) {
        let items = unroll!(for round in 0..8 {
            tile.at(round * 256 + block.rank() as usize)
        });
        // SAFETY: as above.
        unsafe { sums.at(block.rank()).write(items.iter().sum()) };
    }
}
