//! The PTX modules that hold the check kernels. Each is built and loaded only if a check needs it.

use std::path::Path;
use std::{fs, io};

/// The crate in `tests/kernels`.
pub const PACKAGE: &str = "ptxkit-check-kernels";

/// The checks that run on a busy card, and that a soak repeats.
pub const LOAD_GROUP: &str = "load::";

/// One PTX module: a crate of kernels, or the part of [`PACKAGE`] that a feature selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Module {
    /// How the name of its file starts. Other compilers write such files too, so it must not change.
    pub name: &'static str,
    /// The crate of its kernels.
    pub package: &'static str,
    /// The feature of that crate which selects them.
    pub feature: Option<&'static str>,
    /// The oldest architecture for which it has a kernel.
    min_sm: u32,
}

impl Module {
    /// All the kernels of a crate.
    pub const fn whole(package: &'static str) -> Self {
        Self { name: package, package, feature: None, min_sm: 80 }
    }

    const fn part(feature: &'static str, name: &'static str, min_sm: u32) -> Self {
        Self { name, package: PACKAGE, feature: Some(feature), min_sm }
    }
}

/// The families that have no module of their own, such as shuffles, barriers and fences.
pub const CORE: Module = Module::part("core", "ptxkit-check-kernels", 61);
/// Atomic updates.
pub const ATOMICS: Module = Module::part("atomics", "ptxkit-atomics-kernels", 75);
/// Reductions and scans.
pub const COLLECTIVES: Module = Module::part("collectives", "ptxkit-collectives-kernels", 75);
/// The only module that is built with `debug_panics`.
pub const DEBUG_PANICS: Module = Module::part("debug_panics", "ptxkit-panic-kernels", 61);
/// The everyday examples.
pub const EVERYDAY: Module = Module::whole("ptxkit-everyday");
/// Safe kernels, and their unsafe twins.
pub const SAFE: Module = Module::part("safe", "ptxkit-safe-kernels", 80);
/// The sum, the scan, the sort and top-k.
pub const ALGORITHMS: Module = Module::whole("ptxkit-algorithms-device");
/// Instances of the generic algorithms, which are loaded beside [`ALGORITHMS`].
pub const JOBS: Module = Module::part("jobs", "ptxkit-jobs-kernels", 80);
/// The matrix product.
pub const GEMM: Module = Module::whole("ptxkit-gemm-device");
/// That with every feature, which only the benchmarks build.
pub const FULL_GEMM: Module = Module { feature: Some("full"), ..GEMM };
/// Products of other types, layouts and epilogues, which are loaded beside [`GEMM`].
pub const PRODUCTS: Module = Module::part("products", "ptxkit-products-kernels", 80);
/// Attention, for both types.
pub const ATTENTION: Module =
    Module { feature: Some("f16"), ..Module::whole("ptxkit-attention-device") };
/// The Rust side of the parity rows. No check launches these.
pub const PARITY: Module = Module::part("parity", "ptxkit-parity-kernels", 80);
/// Deprecated names beside their successors. No check launches these.
pub const OLD_NAMES: Module = Module::part("old_names", "ptxkit-old-names-kernels", 90);

/// Each group of checks that has a module of its own. The remaining checks use [`CORE`].
const GROUPS: &[(&str, Module)] = &[
    ("numbers::", Module::part("numbers", "ptxkit-numbers-kernels", 75)),
    ("asynchronous::", Module::part("asynchronous", "ptxkit-asynchronous-kernels", 80)),
    ("matrix::", Module::part("matrix", "ptxkit-matrix-kernels", 80)),
    ("atomics::", ATOMICS),
    ("collectives::", COLLECTIVES),
    ("everyday::", EVERYDAY),
    ("safe::", SAFE),
    ("blocks::", Module::part("blocks", "ptxkit-blocks-kernels", 80)),
    ("algorithms::generic::", JOBS),
    ("algorithms::", ALGORITHMS),
    ("attention::", ATTENTION),
    ("gemm::variants::", PRODUCTS),
    ("gemm::", GEMM),
    (LOAD_GROUP, Module::part("load", "ptxkit-load-kernels", 80)),
    ("language::", Module::part("language", "ptxkit-language-kernels", 80)),
    ("formatting::", Module::part("formatting", "ptxkit-formatting-kernels", 80)),
    ("debug_panics::", DEBUG_PANICS),
];

/// Every module that a check launches kernels of.
pub fn all() -> impl Iterator<Item = Module> {
    [CORE].into_iter().chain(GROUPS.iter().map(|&(_, module)| module))
}

fn module_of_group(name: &str) -> Option<Module> {
    GROUPS.iter().find(|(group, _)| name.starts_with(group)).map(|&(_, module)| module)
}

/// The modules to build for an architecture, to run the checks whose names contain `filter`.
pub fn modules(sm: u32, filter: &str) -> impl Iterator<Item = Module> {
    // A module of instances goes together with the one that it adds to.
    let group = |module: Module| match module {
        JOBS => ALGORITHMS,
        PRODUCTS => GEMM,
        other => other,
    };
    let only = module_of_group(filter).map(group);
    all()
        .filter(move |&module| module.min_sm <= sm && only.is_none_or(|only| only == group(module)))
}

/// The module whose kernels the check with this name launches.
pub fn module_of(check: &str) -> Module {
    module_of_group(check).unwrap_or(CORE)
}

/// The name of the file that holds a module's PTX.
pub fn file_name(name: &str, arch: &str) -> String {
    format!("{name}.{arch}.ptx")
}

/// Most modules compile to the same text for sm_90 and sm_90a, but for this line.
fn as_sm_90a(ptx: &str) -> String {
    ptx.replacen(".target sm_90\n", ".target sm_90a\n", 1)
}

fn read_file(folder: &Path, name: &str, arch: &str) -> io::Result<Option<String>> {
    match fs::read_to_string(folder.join(file_name(name, arch))) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        text => text.map(Some),
    }
}

/// Keeps a bundle small, by removing each sm_90a text that [`read`] can make from the sm_90 one.
pub fn remove_repeats(folder: &Path) -> io::Result<()> {
    for Module { name, .. } in all() {
        let derived = read_file(folder, name, "sm_90")?.map(|ptx| as_sm_90a(&ptx));
        if derived.is_some() && derived == read_file(folder, name, "sm_90a")? {
            fs::remove_file(folder.join(file_name(name, "sm_90a")))?;
        }
    }
    Ok(())
}

/// A module's PTX, if the folder has it.
pub fn read(folder: &Path, name: &str, arch: &str) -> io::Result<Option<String>> {
    match read_file(folder, name, arch)? {
        None if arch == "sm_90a" => {
            Ok(read_file(folder, name, "sm_90")?.map(|ptx| as_sm_90a(&ptx)))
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
        let [same, different] = [CORE.name, GEMM.name];
        let files = [
            (same, "sm_90", ".target sm_90\nadd;"),
            (same, "sm_90a", ".target sm_90a\nadd;"),
            (different, "sm_90", ".target sm_90\nadd;"),
            (different, "sm_90a", ".target sm_90a\nwgmma;"),
        ];
        for (name, arch, text) in files {
            fs::write(folder.path().join(file_name(name, arch)), text).unwrap();
        }
        remove_repeats(folder.path()).unwrap();
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
        for (name, arch, text) in files {
            assert_eq!(read(folder.path(), name, arch).unwrap().unwrap(), text);
        }
        assert_eq!(read(folder.path(), same, "sm_80").unwrap(), None);
    }
}
