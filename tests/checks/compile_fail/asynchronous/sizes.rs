//@ arch: sm_90a
use ptxkit::cache::NoPolicy;
use ptxkit::pipeline::{Mbarrier, Ring, Roles, bulk, copy};
use ptxkit::prelude::*;
use ptxkit::raw::{self, Cg16, TensorDescriptor};
use ptxkit::space::{Ptr, SharedCta};
use ptxkit::tensor::{Swizzle128, TensorMap, Tile};

#[kernel]
pub fn wrong(block: Block<128>, words: Global<[u32; 3]>, pair: Global<[u32; 2]>) {
    // SAFETY: it never runs.
    unsafe {
        let signal = shared!(Mbarrier).init(block, 1).arrive_expecting_bytes(12);
        bulk::load(shared!([u32; 3]), words, signal); //~ a multiple of 16 bytes
        copy::start(shared!([u32; 3]), words); //~ moves 4, 8 or 16 bytes
        copy::start(shared!([u32; 2]), pair); //~ aligned to its size
        raw::cp_async::<Cg16, 32, _, _>(Ptr::from_addr(0), pair.as_ptr(), NoPolicy); //~ 0, 64, 128 or 256
        raw::st_async_vector(Ptr::from_addr(0), [0_u64; 4], Ptr::from_addr(8)); //~ no such form

        let map = core::ptr::null();
        TensorMap::<Tile<[[u8; 16]; 257]>>::from_ptr(map); //~ 1 to 256 elements
        TensorMap::<Tile<[[f32; 3]; 8]>>::from_ptr(map); //~ rows must be a multiple of 16 bytes
        TensorMap::<Tile<[[f32; 16]; 8], Swizzle128>>::from_ptr(map); //~ as long as its swizzle
        shared!(Tile<[[f32; 32]; 16], Swizzle128>).part::<4>(1); //~ aligned as a tile
        shared!(Tile<[[f32; 32]; 24], Swizzle128>).part::<16>(0); //~ must divide its rows
        raw::tensormap_replace_box_dim::<SharedCta, 5>(shared!(TensorDescriptor).as_ptr(), 1); //~ numbered 0 to 4

        shared!(Ring<u32, 0>).init(block, Roles { producer_threads: 1, consumer_warps: 1 }); //~ at least one stage
        raw::setmaxnreg_inc::<100>(); //~ multiple of 8 in 24..=256
        raw::setmaxnreg_dec::<16>(); //~ multiple of 8 in 24..=256
    }
}
