//! The jobs that cargo's features turn on.

#[allow(unused_imports, reason = "it depends on the features")]
use {
    ptxkit::math::{Bf16, F16},
    ptxkit::operator::{Max, Min, Sum},
    ptxkit_jobs::{ArgMax, ArgMin, Between, Even},
};

macro_rules! jobs {
    (numbers: $($number:literal $ty:ident),*; widths: $($bits:ident = $($key:literal)*),*; ranked: $($float:literal $ranked:ident),*) => {
        ptxkit_jobs::instances! {
            pub JOBS: Basics<>,
            $(
                #[cfg(all(feature = "reduce", feature = $number))] Reduce<$ty, Sum>,
                #[cfg(all(feature = "reduce", feature = $number))] Reduce<$ty, Min>,
                #[cfg(all(feature = "reduce", feature = $number))] Reduce<$ty, Max>,
                #[cfg(all(feature = "reduce", feature = $number))] Reduce<$ty, ArgMin>,
                #[cfg(all(feature = "reduce", feature = $number))] Reduce<$ty, ArgMax>,
                #[cfg(all(feature = "scan", feature = $number))] Scan<$ty, Sum>,
                #[cfg(all(feature = "scan", feature = $number))] Scan<$ty, Min>,
                #[cfg(all(feature = "scan", feature = $number))] Scan<$ty, Max>,
                #[cfg(all(feature = "scan", feature = $number))] Scan<$ty, ArgMin>,
                #[cfg(all(feature = "scan", feature = $number))] Scan<$ty, ArgMax>,
                #[cfg(all(feature = "select", feature = $number))] Select<$ty, Between<$ty>>,
                #[cfg(all(feature = "select", feature = $number))] SelectFlagged<$ty>,
                #[cfg(all(feature = "select", feature = $number))] Unique<$ty>,
                #[cfg(all(feature = "histogram", feature = $number))] Histogram<$ty, Even<$ty>>,
            )*
            $(
                #[cfg(all(feature = "sort", any($(feature = $key),*)))] Sort<$bits>,
                #[cfg(all(feature = "sort-pairs", any($(feature = $key),*)))] SortPairs<$bits, u32>,
            )*
            $(#[cfg(all(feature = "top-k", feature = $float))] TopK<$ranked>,)*
            // A large `k` sorts keys of 32 bits.
            #[cfg(all(
                feature = "top-k",
                not(all(feature = "sort-pairs", any(feature = "u32", feature = "i32", feature = "f32")))
            ))]
            SortPairs<u32, u32>,
        }
    };
}

jobs! {
    numbers: "u8" u8, "i8" i8, "u16" u16, "i16" i16, "u32" u32, "i32" i32, "u64" u64, "i64" i64,
        "f16" F16, "bf16" Bf16, "f32" f32, "f64" f64;
    widths: u8 = "u8" "i8", u16 = "u16" "i16" "f16" "bf16", u32 = "u32" "i32" "f32", u64 = "u64" "i64" "f64";
    ranked: "f16" F16, "bf16" Bf16, "f32" f32
}
