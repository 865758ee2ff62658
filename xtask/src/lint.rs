//! `lint`: the host's clippy never sees what is behind `cfg(target_arch = "nvptx64")`.

use std::fs;

use anyhow::Result;
use cargo_metadata::{MetadataCommand, Package};
use ptxkit_build::{Arch, Builder, Error};
use ptxkit_test_tools::kernels::{self, DEBUG_PANICS, Module, PARITY};
use ptxkit_test_tools::workspace::{builder, root};

/// The workspace's libraries that are `no_std` on a GPU, which are the ones that build for it.
fn device_crates() -> Result<Vec<String>> {
    let is_no_std = |package: &Package| {
        let library = package.manifest_path.with_file_name("src/lib.rs");
        let says_so = |line: &str| line.starts_with("#![") && line.contains("no_std");
        fs::read_to_string(library).is_ok_and(|text| text.lines().any(says_so))
    };
    let members = MetadataCommand::new().current_dir(root()).no_deps().exec()?.packages;
    Ok(members.into_iter().filter(is_no_std).map(|package| package.name.to_string()).collect())
}

/// Rust-CUDA sets `compute_*` in place of `sm_*`. On an sm_61 base only those can open a gate.
fn as_rust_cuda(module: Module) -> Result<Builder> {
    let features =
        ["50", "52", "53", "60", "61", "62", "70", "72", "75", "80", "86", "87", "89", "90", "90a"];
    let flags = features.map(|feature| format!("--cfg=target_feature=\"compute_{feature}\""));
    let others = [
        "-Aexplicit_builtin_cfgs_in_flags",
        "-Zcrate-attr=feature(register_tool)",
        "-Zcrate-attr=register_tool(nvvm_internal)",
        "-Aunused_features",
    ];
    Ok(flags.into_iter().chain(others.map(str::to_owned)).fold(builder(module)?, Builder::rustflag))
}

pub fn run() -> Result<bool> {
    let mut jobs = Vec::new();
    for package in device_crates()? {
        let mut builder = builder(Module::whole(package.clone().leak()))?;
        if package == kernels::PACKAGE {
            builder = builder.feature("checks").feature("parity").feature("old_names");
        }
        jobs.push((format!("{package} for sm_90a"), builder, Arch::SM_90A));
    }
    jobs.push(("ptxkit with debug_panics".to_owned(), builder(DEBUG_PANICS)?, Arch::SM_90A));
    jobs.push(("ptxkit for sm_61".to_owned(), builder(Module::whole("ptxkit"))?, Arch::SM_61));
    // The parity rows use every gate, and clippy checks `ptxkit` on the way.
    let name = format!("{} as Rust-CUDA's compute_90a", PARITY.name);
    jobs.push((name, as_rust_cuda(PARITY)?.rustflag("--cfg=ptxkit_finishes"), Arch::SM_61));
    let name = "ptxkit as `cuda_builder` alone builds it".to_owned();
    jobs.push((name, as_rust_cuda(Module::whole("ptxkit"))?, Arch::SM_61));

    let mut is_clean = true;
    for (name, builder, arch) in jobs {
        eprintln!("Linting {name}");
        match builder.clippy(arch) {
            Err(error @ Error::Compile { .. }) => {
                eprintln!("{error}");
                is_clean = false;
            }
            other => other?,
        }
    }
    Ok(is_clean)
}
