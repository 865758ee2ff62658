//! The raw layer's `wgmma`.

use ptxkit::prelude::*;
use ptxkit::raw::V4;

/// The item types, in the order of their regions of the image.
pub const ITEMS: [&str; 8] = ["F16", "Bf16", "Tf32", "E4M3", "E5M2", "i8", "u8", "B1"];

/// A region has the 64 rows of an A, then the 256 of a B. It has blocks of 8 rows by 16 bytes, two
/// across. For a sparse product a row of B goes on with the row 8 below it.
pub const REGION_ROWS: usize = 64 + 256 + 8;

/// Each thread's registers, in pairs.
pub type Registers = [[u64; 64]; 128];

/// Declares the list of each type of sums with the factors that are added to it, and a macro that
/// runs them all.
macro_rules! chains {
    ($($d:ident $width:ident: $($add:ident $a:ident $b:ident $($selector:literal)?),*;)*) => {
        pub const CHAINS: &[(&str, &[[&str; 2]])] =
            &[$((stringify!($d), &[$([stringify!($a), stringify!($b)]),*])),*];

        #[allow(unused_macros, reason = "only sm_90a has the kernel")]
        macro_rules! run_chains {
            ($base:ident, $starts:ident, $out:ident) => {
                let mut numbers = 0..;
                $({
                    let number: usize = numbers.next().unwrap_or_default();
                    let mut sums = filled($starts[number]);
                    $($add::<$d, $a, $b, $width $(, $selector)?>(&mut sums, $base);)*
                    finish(sums, $out.at(number));
                })*
            };
        }
    };
}

chains! {
    f32 N: both F16 F16 1, both Bf16 Bf16 1, both Tf32 Tf32 1,
        both E4M3 E4M3 0, both E4M3 E5M2 0, both E5M2 E4M3 0, both E5M2 E5M2 0;
    F16 N: both F16 F16 1, both E4M3 E4M3 0, both E4M3 E5M2 0, both E5M2 E4M3 0, both E5M2 E5M2 0;
    i32 W: both i8 i8 0, both i8 u8 0, both u8 i8 0, both u8 u8 0, dense B1 B1;
    Sat W: both i8 i8 0, both i8 u8 0, both u8 i8 0, both u8 u8 0;
}

ptxkit::if_sm!(90a {
    use ptxkit::math::{Bf16, E4M3, E5M2, F16, Tf32};
    use ptxkit::pipeline::bulk;
    use ptxkit::raw::{
        self, B1, KMajor, Major, MatrixDescriptor, MatrixSwizzle, MnMajor, NoTrans, SumItem,
        SumRegisters, SparseWgmma, Wgmma, WgmmaB,
    };
    use ptxkit::space::{Ptr, SharedCta};
    use ptxkit::tensor::{Swizzle128, Tile};

    type Sat = core::num::Saturating<i32>;
    type Base = Ptr<SharedCta, V4>;

    trait Item {
        const REGION: usize;
    }

    macro_rules! regions {
        ($($item:ident $region:literal)*) => {$(impl Item for $item { const REGION: usize = $region; })*};
    }

    regions!(F16 0 Bf16 1 Tf32 2 E4M3 3 E5M2 4 i8 5 u8 6 B1 7);

    /// Copies the image to dynamic shared memory, at a multiple of 1024 bytes.
    #[inline(always)]
    fn stage(block: Block<128>, image: &[V4]) -> Base {
        let memory = block.dynamic_shared::<Tile<[[u8; 128]; 8], Swizzle128>>();
        assert!(image.len() <= 64 * memory.len());
        let base: Base = memory.as_ptr().cast();
        let mut index = block.rank() as usize;
        while let Some(&piece) = image.get(index) {
            // SAFETY: it is in bounds, and each thread has pieces of its own.
            unsafe { raw::st(base.wrapping_add(index), piece) };
            // Hidden, since so many kernels with this loop unrolled are slow to load.
            index += core::hint::black_box(128);
        }
        bulk::fence_shared();
        block.sync();
        base
    }

    #[inline(always)]
    fn words<R: Plain>(registers: &mut R) -> &mut [u32] {
        // SAFETY: an accumulator's registers are an array of 32-bit numbers.
        unsafe { core::slice::from_raw_parts_mut((&raw mut *registers).cast(), size_of::<R>() / 4) }
    }

    #[inline(always)]
    fn filled<R: Plain>(word: u32) -> R {
        // SAFETY: any bits are a `Plain` value.
        let mut registers: R = unsafe { core::mem::zeroed() };
        words(&mut registers).fill(word);
        raw::wgmma_pin(registers)
    }

    /// A as a descriptor and as registers, and B.
    ///
    /// # Safety
    /// The image is at `base`.
    #[inline(always)]
    unsafe fn factors<A: Item, B: Item>(base: Base) -> (MatrixDescriptor<KMajor>, [u32; 4], MatrixDescriptor<KMajor>) {
        let a = base.wrapping_add(A::REGION * REGION_ROWS * 2);
        let b = base.wrapping_add((B::REGION * REGION_ROWS + 64) * 2);
        let describe = |start| MatrixDescriptor::new(start, 128, 256, MatrixSwizzle::None);
        let rank = Block::current().thread_index().x;
        let row = rank / 32 * 32 + rank / 8 % 2 * 16 + rank / 16 % 2 * 8 + rank % 8;
        // SAFETY: the caller's promise.
        (describe(a), unsafe { raw::ldmatrix::<NoTrans, 4>(a.wrapping_add(row as usize)) }, describe(b))
    }

    /// Adds one product with A in shared memory, and the same with A in registers.
    ///
    /// # Safety
    /// The image is at `base`, and `finish` is the next other use of `sums`.
    #[inline(always)]
    unsafe fn dense<D: Wgmma<A, B> + SumItem<16, N>, A: Item, B: Item, const N: usize>(
        sums: &mut SumRegisters<D, 16, N>,
        base: Base,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            let (a, registers, b) = factors::<A, B>(base);
            raw::wgmma_fence();
            raw::wgmma_mma_async::<D, A, B, N>(sums, a, b, true);
            raw::wgmma_mma_async::<D, A, B, N>(sums, registers, b, true);
        }
    }

    /// Adds those, and then two with a sparse A. One keeps the first half of each group, and one the second.
    ///
    /// # Safety
    /// As for `dense`.
    #[inline(always)]
    unsafe fn both<D: SparseWgmma<A, B> + SumItem<16, N>, A: Item, B: Item, const N: usize, const SELECTOR: u32>(
        sums: &mut SumRegisters<D, 16, N>,
        base: Base,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            dense::<D, A, B, N>(sums, base);
            let (a, registers, b) = factors::<A, B>(base);
            // Where a form has two selectors, each pair of lanes gives the metadata of one product.
            let halves = [0x4444_4444, 0xeeee_eeee];
            let of_pair = halves[lane::id() as usize / 2 % 2];
            let [first, second] = raw::wgmma_pin(if SELECTOR == 0 { halves } else { [of_pair; 2] });
            raw::wgmma_fence();
            raw::wgmma_mma_async_sp::<D, A, B, N, 0>(sums, a, b, first, true);
            raw::wgmma_mma_async_sp::<D, A, B, N, SELECTOR>(sums, registers, b, second, true);
        }
    }

    /// # Safety
    /// The whole warpgroup makes this call.
    #[inline(always)]
    unsafe fn finish<R: Plain>(sums: R, out: Global<Registers>) {
        let out = out.at(Block::current().thread_index().x);
        // SAFETY: the caller's promise, and each thread has a row of its own.
        unsafe {
            raw::wgmma_commit_group();
            raw::wgmma_wait_group::<0>();
            out.as_ptr().get().cast::<R>().write(raw::wgmma_pin(sums));
        }
    }

    /// # Safety
    /// The descriptors name initialised memory from `base` on.
    #[inline(always)]
    unsafe fn described<A: Major, B: Major>(base: Base, [a, b]: [u64; 2], out: Global<Registers>)
    where
        MatrixDescriptor<A>: WgmmaB<F16>,
        MatrixDescriptor<B>: WgmmaB<F16>,
    {
        let a = MatrixDescriptor::<A>::from_bits(a).advanced(base.addr() & 0x3ffff);
        let b = MatrixDescriptor::<B>::from_bits(b).advanced(base.addr() & 0x3ffff);
        let mut sums = filled(f32::NAN.to_bits());
        // SAFETY: the caller's promise.
        unsafe {
            raw::wgmma_fence();
            raw::wgmma_mma_async::<f32, F16, F16, 96>(&mut sums, a, b, false);
            finish(sums, out);
        }
    }
});

/// Declares the kernel for each width of float sums, with one that integer sums have, and their list.
macro_rules! widths {
    ($($n:tt $w:tt,)*) => {
        /// Runs each of [`CHAINS`] on registers that all start as its word of `starts`.
        #[kernel(min_sm = 90a, instances($(<$n, $w>),*))]
        pub fn wgmma_chains<const N: usize, const W: usize>(
            block: Block<128>,
            image: &[V4],
            starts: [u32; 4],
            out: Global<[Registers]>,
        ) where
            f32: ptxkit::raw::SumItem<16, N>,
            ptxkit::math::F16: ptxkit::raw::SumItem<16, N>,
            i32: ptxkit::raw::SumItem<16, W>,
            core::num::Saturating<i32>: ptxkit::raw::SumItem<16, W>,
        {
            let base = stage(block, image);
            // SAFETY: the image is there, and every thread takes the same path.
            unsafe {
                run_chains!(base, starts, out);
            }
        }

        #[cfg(not(target_arch = "nvptx64"))]
        pub const WIDTHS: &[([usize; 2], Chains)] = &[$(([$n, $w], wgmma_chains::<$n, $w>)),*];
    };
}

pub type Chains = fn() -> ptxkit::launch::Kernel<(&'static [V4], [u32; 4], Global<[Registers]>)>;

widths! {
    8 8, 16 16, 24 24, 32 32, 40 8, 48 48, 56 8, 64 64,
    72 8, 80 80, 88 8, 96 96, 104 8, 112 112, 120 8, 128 128,
    136 8, 144 144, 152 8, 160 160, 168 8, 176 176, 184 8, 192 192,
    200 8, 208 208, 216 8, 224 224, 232 8, 240 240, 248 8, 256 256,
}

/// For each block, an m64n96k16 product with the host's descriptors, whose addresses count from the
/// image's start. Bit 0 of the block's number transposes A, and bit 1 B.
#[kernel(min_sm = 90a)]
pub fn wgmma_described(
    block: Block<128>,
    image: &[V4],
    descriptors: &[[u64; 2]],
    out: Global<[Registers]>,
) {
    let base = stage(block, image);
    let number = block.index().x;
    let descriptors = descriptors[number as usize];
    let out = out.at(number);
    // SAFETY: the host keeps the descriptors inside the image.
    unsafe {
        match number % 4 {
            0 => described::<KMajor, KMajor>(base, descriptors, out),
            1 => described::<MnMajor, KMajor>(base, descriptors, out),
            2 => described::<KMajor, MnMajor>(base, descriptors, out),
            _ => described::<MnMajor, MnMajor>(base, descriptors, out),
        }
    }
}
