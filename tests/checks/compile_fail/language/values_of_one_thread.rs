use core::cell::Cell;

use ptxkit::prelude::*;

#[derive(Clone, Copy)]
enum Wrapped<'a> {
    Deep(Option<[(u8, &'a u32); 2]>),
}

#[kernel]
pub fn wrong(block: Block<128>, odd: u32) {
    let cell = Cell::new(0);
    let warp = block.warp();
    block.broadcast(&cell).set(odd); //~ cannot pass to another thread
    block.once(|| Wrapped::Deep(Some([(0, &odd); 2]))); //~ cannot pass to another thread
    block.broadcast(|| cell.get()); //~ cannot pass to another thread
    block.broadcast(format_args!("{odd}")); //~ cannot pass to another thread
    block.once(|| block.lanes().as_warp()); //~ cannot pass to another thread
    block.broadcast(block.lanes()); //~ cannot pass to another thread
    block.broadcast(warp.sub_warp::<4>()); //~ cannot pass to another thread
    block.broadcast(warp.segment::<4>()); //~ cannot pass to another thread
    block.broadcast(block.warpgroup()); //~ cannot pass to another thread
}
