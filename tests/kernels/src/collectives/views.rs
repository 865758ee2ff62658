use ptxkit::prelude::*;

/// Three bytes that are aligned to one, and two bytes that may start at an odd address.
pub type Triple = [u8; 3];
pub type Pair = [u8; 2];

#[kernel(min_sm = 75, instances(<Triple>, <u16>, <f32>, <u64>, <u128>))]
pub fn copy_items<T: Plain>(block: Block<64>, input: ReadOnly<[T]>, out: Global<[T]>) {
    for index in block.grid_stride(input.len()) {
        // SAFETY: each index is one thread's.
        unsafe { out.at(index).write(input.at(index)) };
    }
}

/// Copies through the three parts of `input`, and reports their lengths and that of `packed`.
#[kernel(min_sm = 75, instances(<u8>, <Pair>, <u32>))]
pub fn copy_in_parts<T: Plain>(
    block: Block<32>,
    skew: usize,
    bytes: ReadOnly<[u8]>,
    out: Global<[T]>,
    lengths: Global<[usize; 4]>,
) {
    // SAFETY: the host has aligned `skew` for `T`, and `bytes` holds as many items as `out`.
    let input = unsafe {
        ReadOnly::new(core::slice::from_raw_parts(
            bytes.as_ptr().get().add(skew).cast::<T>(),
            out.len(),
        ))
    };
    let (head, body, tail) = input.align_to_packed();
    let per_packed = Packed::<T>::LEN;
    // SAFETY: each index is one thread's.
    unsafe {
        block.stride(head.len()).for_each(|index| out.at(index).write(head.at(index)));
        for index in block.stride(body.len()) {
            let items = body.at(index);
            let first = head.len() + index * per_packed;
            (0..per_packed).for_each(|item| out.at(first + item).write(items[item]));
        }
        block
            .stride(tail.len())
            .for_each(|index| out.at(out.len() - tail.len() + index).write(tail.at(index)));
        if block.rank() == 0 {
            lengths.write([
                head.len(),
                body.len(),
                tail.len(),
                input.packed().map_or(999, ReadOnly::len),
            ]);
        }
    }
}

/// Adds the block's number, and 1000 in a whole tile, to each item.
#[kernel(min_sm = 75)]
pub fn mark_tiles(block: Block<32>, items: Global<[Atomic<u32, Gpu>]>) {
    for tile in block.tiles::<128>(items.len()) {
        let mark = 1 + block.index().x;
        match items.get_subslice(tile.start..tile.start + 128) {
            Some(whole) => drop(unroll!(for round in 0..4 {
                whole.at(round * 32 + block.rank() as usize).store_add(1000 + mark, Relaxed)
            })),
            None => block
                .stride(tile.len())
                .for_each(|index| items.at(tile.start + index).store_add(mark, Relaxed)),
        }
    }
}
