//! The checks that cannot hold for kernels that Rust-CUDA has compiled.

const ATOMICS: &str =
    "Rust-CUDA refuses some of `core`'s atomics, and drops the orderings of the rest";

const SKIPPED: &[(&str, &str)] = &[
    ("debug_panics::", "Rust-CUDA has no `debug_panics`"),
    ("safe::refusals", "Rust-CUDA's kernels have no proofs to compare"),
    ("language::atomics_on_the_stack", ATOMICS),
    ("language::updates_keep_their_ordering", ATOMICS),
    ("language::lock_within_a_warp", ATOMICS),
    ("language::narrow_atomics", ATOMICS),
    ("language::aligned_calls_stay_whole", "Rust-CUDA copies these calls, which is a build error"),
];

pub fn why_skipped(check: &str) -> Option<&'static str> {
    SKIPPED.iter().find(|(start, _)| check.starts_with(start)).map(|&(_, why)| why)
}
