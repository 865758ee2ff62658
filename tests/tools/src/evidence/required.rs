//! The forms that the check kernels must hold, whatever the device crate declares.

use ptxkit_build::Arch;

use super::Found;

pub const CUDA_PTX: &str = include_str!("../../data/cuda_ptx.tsv");
const BEYOND: &str = include_str!("../../data/beyond.tsv");

/// The rows of a list that an architecture has.
pub fn rows(list: &'static str, arch: Arch) -> impl Iterator<Item = &'static str> {
    let rows = list.lines().filter(|line| !line.starts_with('#'));
    rows.filter_map(move |line| {
        let (form, sm) = line.split_once('\t').expect("a row has two columns");
        let has =
            sm.parse().map_or_else(|_| arch.to_string().ends_with(sm), |sm: u32| sm <= arch.sm());
        has.then_some(form)
    })
}

/// The required forms that this architecture has, and that were not found.
pub fn absent(found: &Found, arch: Arch) -> Vec<&'static str> {
    rows(CUDA_PTX, arch).chain(rows(BEYOND, arch)).filter(|form| !found.has(form)).collect()
}
