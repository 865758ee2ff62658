//! The crates that hold the check kernels. Each becomes a PTX module of its own, which is loaded
//! only if a check needs it.

use std::path::Path;
use std::{fs, io};

/// One such crate.
#[derive(Clone, Copy, Debug)]
pub struct KernelCrate {
    /// Its package.
    pub package: &'static str,
    /// The oldest architecture for which it has a kernel.
    pub min_sm: u32,
    /// The group of checks that uses this crate and no other.
    group: Option<&'static str>,
}

/// The checks that run on a busy card, and that a soak repeats.
pub const LOAD_GROUP: &str = "load::";

/// The package that is built with `debug_panics`.
pub const WITH_DEBUG_PANICS: &str = "ptxkit-panic-kernels";

/// All of them.
pub const KERNEL_CRATES: &[KernelCrate] = &[
    KernelCrate { package: "ptxkit-check-kernels", min_sm: 61, group: None },
    KernelCrate { package: "ptxkit-numbers-kernels", min_sm: 75, group: Some("numbers::") },
    KernelCrate {
        package: "ptxkit-asynchronous-kernels",
        min_sm: 80,
        group: Some("asynchronous::"),
    },
    KernelCrate { package: "ptxkit-matrix-kernels", min_sm: 80, group: Some("matrix::") },
    KernelCrate { package: "ptxkit-atomics-kernels", min_sm: 75, group: Some("atomics::") },
    KernelCrate { package: "ptxkit-collectives-kernels", min_sm: 75, group: Some("collectives::") },
    KernelCrate { package: "ptxkit-everyday", min_sm: 80, group: Some("everyday::") },
    KernelCrate { package: "ptxkit-blocks-kernels", min_sm: 80, group: Some("blocks::") },
    KernelCrate { package: "ptxkit-algorithms-device", min_sm: 80, group: Some("algorithms::") },
    KernelCrate { package: "ptxkit-gemm-device", min_sm: 80, group: Some("gemm::") },
    KernelCrate { package: "ptxkit-load-kernels", min_sm: 80, group: Some(LOAD_GROUP) },
    KernelCrate { package: "ptxkit-language-kernels", min_sm: 80, group: Some("language::") },
    KernelCrate { package: "ptxkit-formatting-kernels", min_sm: 80, group: Some("formatting::") },
    KernelCrate { package: WITH_DEBUG_PANICS, min_sm: 61, group: Some("debug_panics::") },
];

/// The packages to build for an architecture, to run the checks whose names contain `filter`.
pub fn packages(sm: u32, filter: &str) -> impl Iterator<Item = &'static str> {
    let alone =
        KERNEL_CRATES.iter().filter_map(|one| one.group).find(|group| filter.starts_with(group));
    let needed = KERNEL_CRATES
        .iter()
        .filter(move |one| one.min_sm <= sm && (alone.is_none() || alone == one.group));
    needed.map(|one| one.package)
}

/// The package whose kernels the check with this name launches.
pub fn package_of(check: &str) -> &'static str {
    let owns = |one: &&KernelCrate| one.group.is_some_and(|group| check.starts_with(group));
    KERNEL_CRATES.iter().find(owns).unwrap_or(&KERNEL_CRATES[0]).package
}

/// The name of the file that holds a package's PTX.
pub fn file_name(package: &str, arch: &str) -> String {
    format!("{package}.{arch}.ptx")
}

/// Most crates compile to the same text for sm_90 and sm_90a, but for this line.
fn as_sm_90a(ptx: &str) -> String {
    ptx.replacen(".target sm_90\n", ".target sm_90a\n", 1)
}

fn read_file(folder: &Path, package: &str, arch: &str) -> io::Result<Option<String>> {
    match fs::read_to_string(folder.join(file_name(package, arch))) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        text => text.map(Some),
    }
}

/// Keeps a bundle small, by removing each sm_90a text that [`read`] can make from the sm_90 one.
pub fn remove_repeats(folder: &Path) -> io::Result<()> {
    for KernelCrate { package, .. } in KERNEL_CRATES {
        let derived = read_file(folder, package, "sm_90")?.map(|ptx| as_sm_90a(&ptx));
        if derived.is_some() && derived == read_file(folder, package, "sm_90a")? {
            fs::remove_file(folder.join(file_name(package, "sm_90a")))?;
        }
    }
    Ok(())
}

/// A package's PTX, if the folder has it.
pub fn read(folder: &Path, package: &str, arch: &str) -> io::Result<Option<String>> {
    match read_file(folder, package, arch)? {
        None if arch == "sm_90a" => {
            Ok(read_file(folder, package, "sm_90")?.map(|ptx| as_sm_90a(&ptx)))
        }
        text => Ok(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removing_repeats_loses_no_text() {
        let folder = tempfile::tempdir().unwrap();
        let [same, different] = [KERNEL_CRATES[0].package, KERNEL_CRATES[1].package];
        let files = [
            (same, "sm_90", ".target sm_90\nadd;"),
            (same, "sm_90a", ".target sm_90a\nadd;"),
            (different, "sm_90", ".target sm_90\nadd;"),
            (different, "sm_90a", ".target sm_90a\nwgmma;"),
        ];
        for (package, arch, text) in files {
            fs::write(folder.path().join(file_name(package, arch)), text).unwrap();
        }
        remove_repeats(folder.path()).unwrap();
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
        for (package, arch, text) in files {
            assert_eq!(read(folder.path(), package, arch).unwrap().unwrap(), text);
        }
        assert_eq!(read(folder.path(), same, "sm_80").unwrap(), None);
    }
}
