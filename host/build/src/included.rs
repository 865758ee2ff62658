//! The expression that `ptxkit_host::include_ptx!` includes.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{env, fs};

use walkdir::WalkDir;

use crate::{Error, Ptx};

/// Any kernel that the host also has tells which features its crate has there.
const KERNELS_ASKED: usize = 32;

/// Whether the build script's package includes the PTX of these kernels with either macro.
pub fn is_used(package: &str) -> bool {
    is_called(&["include_ptx", "include_kernels"], package)
}

/// Whether the build script's package has a use for machine code.
pub fn wants_cubins(package: &str) -> bool {
    is_called(&["include_kernels"], package)
}

fn is_called(macros: &[&str], package: &str) -> bool {
    let root = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    let is_elsewhere = |folder: &walkdir::DirEntry| {
        let has = |name: &str| folder.path().join(name).exists();
        folder.depth() > 0
            && folder.file_type().is_dir()
            && (has("Cargo.toml") || has("CACHEDIR.TAG") || has("HEAD"))
    };
    let files = WalkDir::new(root).into_iter().filter_entry(|entry| !is_elsewhere(entry)).flatten();
    let has_call = |text: String| {
        let code =
            text.lines().flat_map(|line| line.split("//").next()).flat_map(str::split_whitespace);
        let code = code.collect::<String>().replace(['[', '{'], "(");
        macros.iter().any(|name| code.contains(&format!("{name}!({package:?}")))
    };
    files
        .filter(|file| file.path().extension().is_some_and(|extension| extension == "rs"))
        .any(|file| fs::read_to_string(file.path()).is_ok_and(has_call))
}

pub fn failure(error: &Error) -> String {
    format!("::core::compile_error!({:?})", error.to_string().trim_end())
}

/// The texts of the files. It does not compile if the host has one of the `barred` features.
///
/// Cargo does not run a build script again when only a dependency's features change, so the script
/// cannot make this check itself.
pub fn list(package: &str, files: &[(PathBuf, Ptx)], barred: &[(&str, Vec<&str>)]) -> String {
    let texts = files
        .iter()
        .map(|(file, _)| format!("include_str!({:?}),", file.file_name().unwrap_or_default()));
    let texts = format!("&[{}]", texts.collect::<String>());
    if barred.is_empty() || !is_used(package) {
        return texts;
    }
    let kernels: BTreeSet<&str> = files.iter().flat_map(|(_, ptx)| ptx.kernels()).collect();
    let kernels = Vec::from_iter(
        kernels.iter().take(KERNELS_ASKED).map(|kernel| format!("{package}/{kernel}")),
    );
    let refusal = |(feature, excuses): &(&str, Vec<&str>)| {
        let message = format!(
            "the host has the feature `{feature}` of `{package}`, and the GPU does not. Ask for it in this \
             package's manifest: in its line for `{package}`, or by a feature `{feature} = \
             [\"{package}/{feature}\"]`. If no kernel depends on it, name it in `Builder::host_only`"
        );
        format!("{feature:?} unless {excuses:?} => {message:?},")
    };
    format!(
        "{{ __ptxkit_refuse_features!({kernels:?} {}); {texts} }}",
        barred.iter().map(refusal).collect::<String>()
    )
}
