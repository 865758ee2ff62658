//! Builds the kernels of a product, and lists them for the host.

use core::any::TypeId;

/// The tile of a kernel for sm_90a, and the layouts that it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tiling {
    /// The rows and columns of C that a block computes at a time.
    pub tile: [u32; 2],
    /// Whether A and B are stored with K down their columns.
    pub transposed: [bool; 2],
    /// Whether it keeps the sums of fp8 products in full precision.
    pub promotes: bool,
    /// The dynamic shared memory of a block.
    pub shared_bytes: u32,
}

/// What a kernel does for its product.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// It is [`hopper`](crate::hopper).
    Hopper(Tiling),
    /// It is [`ampere`](crate::ampere).
    Ampere,
    /// It is [`merge`](crate::merge).
    Merge,
}

/// One kernel.
#[derive(Clone, Copy, Debug)]
pub struct Instance {
    /// That of the tuple of its items of A, B and C, and its epilogue.
    pub product: TypeId,
    /// What it does.
    pub role: Role,
    /// Its name in the PTX.
    pub name: &'static str,
}

/// The kernels that one call of [`instances!`](crate::instances) has built.
#[derive(Clone, Copy, Debug)]
pub struct Instances(#[doc(hidden)] pub &'static [&'static [Instance]]);

impl Instances {
    /// Each of them, whichever architecture it is for.
    pub fn iter(self) -> impl Iterator<Item = Instance> {
        self.0.iter().copied().flatten().copied()
    }
}

/// Builds products into the crate's PTX, and makes a constant of the type [`Instances`] that lists them. The host
/// passes that to `Gemm::with_instances`.
///
/// | entry | builds |
/// |---|---|
/// | `Product<T, E>` | every tile for a `T` of `Bf16` or `F16`, with the [`Epilogue`](crate::Epilogue) `E` |
/// | `SmallProduct<T, E>` | the same with one tile for sm_90a, which is quicker to build and to load |
/// | `TransposedProduct<T, E>` | kernels for sm_90a that take transposed factors as they are, beside one of those |
/// | `Fp8Product<A, B, C, E>` | `A` and `B` of `E4M3` or `E5M2`, and a `C` of `Bf16` or `F16` |
///
/// `E` may also be [`Fused<C>`](crate::Fused). An entry can have a `#[cfg]`, and must not stand twice in a crate.
///
/// ```
/// use ptxkit::math::{self, Bf16};
/// use ptxkit::prelude::*;
/// use ptxkit_gemm::Epilogue;
///
/// /// Keeps logits below a limit.
/// #[derive(Clone, Copy, Plain)]
/// #[repr(C)]
/// pub struct SoftCap(pub f32);
///
/// impl Epilogue for SoftCap {
///     #[inline(always)]
///     fn apply(self, _: [u32; 3], sum: f32) -> f32 {
///         self.0 * math::fast::tanh(sum / self.0)
///     }
/// }
///
/// ptxkit_gemm::instances! { pub CAPPED: SmallProduct<Bf16, SoftCap> }
/// ```
#[macro_export]
macro_rules! instances {
    ($vis:vis $name:ident: $($(#[$when:meta])* $kind:ident<$($argument:ty),*>),* $(,)?) => {
        /// The products that this crate has kernels for.
        $vis const $name: $crate::Instances =
            $crate::Instances(&[$($(#[$when])* $crate::__kernels!($kind $($argument),*)),*]);
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __kernels {
    // A tile is its rows and columns, and whether it promotes.
    (Product $t:ty, $e:ty) => {
        $crate::__kernels!(@whole 80, ($t, $t, $t, $e):
            [128, 256, false] [128, 224, false] [128, 192, false] [128, 160, false] [128, 128, false] [128, 16, false] [64, 160, false] [64, 128, false] [64, 96, false] [64, 64, false] [64, 32, false] [64, 16, false])
    };
    (SmallProduct $t:ty, $e:ty) => {
        $crate::__kernels!(@whole 80, ($t, $t, $t, $e): [128, 128, false])
    };
    (Fp8Product $a:ty, $b:ty, $c:ty, $e:ty) => {
        $crate::__kernels!(@whole 89, ($a, $b, $c, $e):
            [128, 256, false] [128, 128, true] [64, 64, true] [128, 16, true])
    };
    (TransposedProduct $t:ty, $e:ty) => {{
        use $crate::__ptxkit::matrix::Transposed;

        $crate::__kernels!(@turned ($t, $e): ($t, Transposed<$t>) (Transposed<$t>, $t) (Transposed<$t>, Transposed<$t>))
    }};
    (@turned ($t:ty, $e:ty): $(($a:ty, $b:ty))*) => {
        &[$(
            $crate::__kernels!(@hopper ($a, $b, $t, $e) [128, 256, false]),
            $crate::__kernels!(@hopper ($a, $b, $t, $e) [64, 128, false]),
        )*]
    };
    (@whole $sm:tt, $types:tt: $($tile:tt)*) => {
        &[$crate::__kernels!(@ampere $sm, $types), $crate::__kernels!(@merge $sm, $types), $($crate::__kernels!(@hopper $types $tile)),*]
    };
    // In these, the generic parameters only give each entry point its name.
    (@hopper ($a:ty, $b:ty, $c:ty, $e:ty) [$m:tt, $n:tt, $promotes:tt]) => {{
        use $crate::__ptxkit::{block::Block, kernel, mem::Global};
        use $crate::hopper::{self, FactorMap, Source, Stored};

        type __A = <$a as Stored>::Item;
        type __B = <$b as Stored>::Item;
        const K: usize = $crate::STEP_BYTES / size_of::<__A>();
        const STAGES: usize = hopper::stages($m, $n);

        #[kernel(min_sm = 90a, min_blocks = 1, instances(<($a, $b, $c, $e), $m, $n, $promotes>))]
        unsafe fn gemm_hopper<__Name, const M: usize, const N: usize, const PROMOTES: bool>(
            block: Block<{ 2 * $m + 128 }>,
            rows: [[u32; 2]; 2],
            has_c_map: bool,
            problem: $crate::Problem,
            c: Global<[$c]>,
            partial: Global<[$crate::PartialBlock]>,
            epilogue: $e,
            a: FactorMap<$a, K, $m>,
            a_edge: FactorMap<$a, K, $m>,
            b: FactorMap<$b, K, $n>,
            b_edge: FactorMap<$b, K, $n>,
            c_map: hopper::OutputMap<$c>,
        ) {
            let output = $crate::Output { problem, target: $crate::Target { c, partial }, epilogue };
            let (a, b) = (Source { maps: [a, a_edge], rows: rows[0] }, Source { maps: [b, b_edge], rows: rows[1] });
            // SAFETY: the launch's promise.
            unsafe { hopper::run::<$a, $b, $c, $e, _, K, $m, $n, STAGES, { $m / 16 }, $promotes>(block, a, b, (c_map, has_c_map), output) }
        }

        $crate::Instance {
            product: ::core::any::TypeId::of::<(__A, __B, $c, $e)>(),
            role: $crate::Role::Hopper($crate::Tiling {
                tile: [$m, $n],
                transposed: [<$a as Stored>::IS_TRANSPOSED, <$b as Stored>::IS_TRANSPOSED],
                promotes: $promotes,
                shared_bytes: size_of::<hopper::Memory<hopper::Stage<$a, $b, K, $m, $n>, $c, STAGES, { $m / 16 }>>() as u32,
            }),
            name: gemm_hopper::<($a, $b, $c, $e), $m, $n, $promotes>().name(),
        }
    }};
    (@ampere $sm:tt, ($a:ty, $b:ty, $c:ty, $e:ty)) => {{
        use $crate::__ptxkit::{block::Block, kernel, mem::Global};

        const K: usize = $crate::STEP_BYTES / size_of::<$a>();

        #[kernel(min_sm = $sm, min_blocks = 2, instances(<($a, $b, $c, $e)>))]
        unsafe fn gemm_ampere<__Name>(
            block: Block<128>,
            a: &[$a],
            b: &[$b],
            c: Global<[$c]>,
            partial: Global<[$crate::PartialBlock]>,
            problem: $crate::Problem,
            epilogue: $e,
        ) {
            let output = $crate::Output { problem, target: $crate::Target { c, partial }, epilogue };
            // SAFETY: the launch's promise.
            unsafe { $crate::ampere::run::<$a, $b, $c, $e, K, { K / 4 }>(block, a, b, output) }
        }

        let name = gemm_ampere::<($a, $b, $c, $e)>().name();
        $crate::Instance { product: ::core::any::TypeId::of::<($a, $b, $c, $e)>(), role: $crate::Role::Ampere, name }
    }};
    (@merge $sm:tt, ($a:ty, $b:ty, $c:ty, $e:ty)) => {{
        use $crate::__ptxkit::{block::Block, kernel, mem::Global};

        #[kernel(min_sm = $sm, min_blocks = 8, instances(<($a, $b, $c, $e)>))]
        unsafe fn gemm_merge<__Name>(
            block: Block<128>,
            c: Global<[$c]>,
            partial: Global<[$crate::PartialBlock]>,
            problem: $crate::Problem,
            epilogue: $e,
        ) {
            // SAFETY: the launch's promise.
            unsafe { $crate::merge::run(block, $crate::Output { problem, target: $crate::Target { c, partial }, epilogue }) }
        }

        let name = gemm_merge::<($a, $b, $c, $e)>().name();
        $crate::Instance { product: ::core::any::TypeId::of::<($a, $b, $c, $e)>(), role: $crate::Role::Merge, name }
    }};
    ($kind:ident $($argument:ty),*) => {
        ::core::compile_error!(::core::concat!(
            "there is no entry `", ::core::stringify!($kind<$($argument),*>), "`: see the table of `instances!`"
        ))
    };
}
