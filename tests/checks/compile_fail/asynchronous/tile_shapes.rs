use ptxkit::prelude::*;
use ptxkit::tensor::{Swizzle128, TensorMap, Tile};

#[kernel]
pub fn wrong(
    block: Block<128>,
    _map: TensorMap<Tile<[[f32; 16]; 8], Swizzle128>>, //~ as long as its swizzle
) {
    let position = [block.rank(), 0];
    shared!(Tile<[[f32; 24]; 8], Swizzle128>).at(position); //~ as long as its swizzle
    shared!(Tile<[[f32; 20]; 8], Swizzle128>).packed_at(position); //~ as long as its swizzle
    shared!(Tile<[[f32; 3]; 8]>).packed_at(position); //~ have chunks
    Tile::<[[f32; 12]; 8], Swizzle128>::offset_of(position); //~ as long as its swizzle
}
