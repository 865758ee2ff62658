use ptxkit::prelude::*;

#[derive(Clone, Copy)]
enum Side {
    Left,
}

fn send(_: impl Send) {}

#[kernel]
pub fn wrong(block: Block<32>, word: Global<Atomic<u32, Gpu>>, real: Global<Atomic<f32, Gpu>>, input: ReadOnly<[u32]>) {
    let warp = block.warp();
    warp.shuffle(&1, 0); //~ cannot be shuffled
    warp.shuffle('c', 0); //~ cannot be shuffled
    warp.shuffle(Side::Left, 0); //~ cannot be shuffled
    warp.reduce(1.5, ptxkit::operator::Xor); //~ cannot combine
    send(warp); //~ cannot be sent
    word.load(Release); //~ a load is
    word.store(1, Acquire); //~ a store is
    word.store_add(1, AcqRel); //~ a store is
    real.fetch_max(1.0, Relaxed); //~ PTX has no atomic
    shared!(Atomic<Packed<f32>, Cta>).fetch_add(Packed::splat(1.0), Relaxed); //~ E0277
    input.at(0).write(1); //~ E0599
    let _: Shared<u32> = shared!(u32).in_cluster(); //~ mismatched types
}
