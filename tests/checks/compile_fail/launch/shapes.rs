use ptxkit::prelude::*;

#[kernel]
pub fn ragged(block: Block<48>) {
    block.warp(); //~ may be partial
}

#[kernel]
pub fn widths(block: Block<32>) {
    block.warp().sub_warp::<3>(); //~ must be 1, 2, 4, 8, 16 or 32
    block.warp().sub_warp::<4>().segment::<8>(); //~ cannot be wider than its group
    shared!([u8; 50_000]); //~ limited to 48 KiB
    Packed::<u32>::from_array([1, 2, 3]); //~ fill the `Packed` exactly
}

#[kernel]
pub fn too_large(
    _block: Block<32, 33>, //~ a block has 1 to 1024 threads
    _cluster: Cluster<9>, //~ a cluster has 1 to 8 blocks
) {
}
