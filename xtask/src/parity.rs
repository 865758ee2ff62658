//! `parity`: the SASS of each Rust kernel beside that of its CUDA C++ twin.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use ptxkit_build::Arch;
use ptxkit_build::toolchain::{self, Cuda};
use ptxkit_test_tools::kernels::{self, PARITY};
use ptxkit_test_tools::ptxas::{self, Assembly};
use ptxkit_test_tools::workspace::root;

use crate::project::{self, modified, output_of};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Cost {
    instructions: usize,
    registers: u32,
}

/// Each family's twins are in a `parity.cu` of its folder here.
const FAMILIES: &str = "tests/kernels/src";

/// Guards the twins that only sm_90a has.
const SM_90A_MACRO: &str = "__CUDA_ARCH_FEAT_SM90_ALL";

type Costs = BTreeMap<String, Cost>;

/// Reads `cuobjdump -sass -res-usage`. The `NOP`s that pad a function do not count.
fn parse(listing: &str) -> Costs {
    let mut costs = Costs::new();
    let mut name = "";
    for line in listing.lines().map(str::trim) {
        if let Some(rest) = line.strip_prefix("Function ") {
            name = rest.trim_matches([':', ' ']);
        } else if let Some(rest) = line.strip_prefix("REG:") {
            let registers = rest.split(' ').next().and_then(|count| count.parse().ok());
            costs.entry(name.to_owned()).or_default().registers = registers.unwrap_or(0);
        } else if let Some((_, rest)) =
            line.strip_prefix("/*").and_then(|rest| rest.split_once("*/"))
            && let Some((instruction, _)) = rest.split_once(';')
        {
            costs.entry(name.to_owned()).or_default().instructions +=
                usize::from(instruction.trim() != "NOP");
        }
    }
    costs
}

/// Assembles a file of PTX, and leaves its SASS beside it.
fn measure(cuda: &Cuda, ptx: &Path, arch: Arch) -> Result<Costs> {
    let Assembly { cubin, .. } = ptxas::assemble(cuda, ptx, arch)?
        .map_err(|errors| anyhow!("ptxas refuses {}:\n{errors}", ptx.display()))?;
    let listing = output_of(cuda.command("cuobjdump").args(["-res-usage", "-sass"]).arg(&cubin))?;
    fs::write(ptx.with_extension("sass"), &listing)?;
    Ok(parse(&listing))
}

/// Compiles one file of twins, if it or their header is newer than the last result.
fn measure_twins(cuda: &Cuda, source: &Path, folder: &Path, arch: Arch) -> Result<Costs> {
    let name = source.parent().and_then(Path::file_name).unwrap_or_default().display();
    let header = root().join(FAMILIES).join("parity/twin.cuh");
    let ptx = folder.join(format!("{name}.{arch}.cuda-{}.ptx", cuda.version()?));
    if modified(&ptx) < modified(source).max(modified(&header)) {
        eprintln!("Building the twins of {name} for {arch}");
        let flags = ["-O3", "-std=c++17", "-DNDEBUG", "-ptx", &format!("-arch={arch}"), "-o"];
        output_of(cuda.command("nvcc").args(flags).arg(&ptx).arg(source))?;
        // Our kernels fix their blocks' size, from which ptxas gains. The twins get the same.
        fs::write(&ptx, fs::read_to_string(&ptx)?.replace(".maxntid", ".reqntid"))?;
    }
    measure(cuda, &ptx, arch)
}

fn both_sides(cuda: &Cuda, folder: &Path, arch: Arch, ptx: &str) -> Result<(Costs, Costs)> {
    let rust = folder.join(format!("rust.{arch}.ptx"));
    fs::write(&rust, ptx)?;
    let mut cpp = Costs::new();
    for entry in fs::read_dir(root().join(FAMILIES))? {
        let source = entry?.path().join("parity.cu");
        if source.is_file()
            && (arch != Arch::SM_90A || fs::read_to_string(&source)?.contains(SM_90A_MACRO))
        {
            cpp.extend(measure_twins(cuda, &source, folder, arch)?);
        }
    }
    // Twins have plain names; a mangled one is a kernel of CUB's own.
    cpp.retain(|name, _| !name.starts_with("_Z"));
    Ok((measure(cuda, &rust, arch)?, cpp))
}

pub fn run(filter: &str, given: Option<&Path>) -> Result<bool> {
    let cuda = toolchain::ensure_cuda()?;
    let folder = project::scratch("parity")?;
    let mut rows = 0;
    let mut failed = 0;
    let mut shown = Costs::new();
    for arch in [Arch::SM_80, Arch::SM_90, Arch::SM_90A] {
        let ptx = match given {
            Some(given) => kernels::read(given, PARITY.name, &arch.to_string())?,
            None => Some(project::build_kernels(PARITY, arch)?.text().to_owned()),
        };
        let Some(ptx) = ptx else {
            println!(
                "\n{arch} is skipped: the folder has no {}",
                kernels::file_name(PARITY.name, &arch.to_string())
            );
            continue;
        };
        let (mut rust, mut cpp) = both_sides(&cuda, &folder, arch, &ptx)?;
        if arch == Arch::SM_90A {
            // The other rows are those of sm_90.
            rust.retain(|name, _| {
                !shown.contains_key(name) && (given.is_none() || cpp.contains_key(name))
            });
            cpp.retain(|name, _| !shown.contains_key(name));
        }
        shown = rust.clone();
        let alone = rust.keys().chain(cpp.keys());
        let alone: Vec<&String> =
            alone.filter(|&name| rust.contains_key(name) != cpp.contains_key(name)).collect();
        ensure!(
            alone.is_empty(),
            "on {arch} these kernels have no twin of the same name: {alone:?}"
        );

        println!(
            "\n{:<32} {:>13} {:>13}",
            format!("{arch}, ptxas {}", cuda.version()?),
            "instructions",
            "registers"
        );
        println!("{:<32} {:>6} {:>6} {:>6} {:>6}", "", "Rust", "C++", "Rust", "C++");
        for (name, ours) in rust.iter().filter(|(name, _)| name.contains(filter)) {
            let theirs = cpp[name];
            ensure!(ours.instructions > 0, "cuobjdump's listing has no instructions for {name}");
            let is_worse = ours.instructions > theirs.instructions;
            println!(
                "{name:<32} {:>6} {:>6} {:>6} {:>6}{}",
                ours.instructions,
                theirs.instructions,
                ours.registers,
                theirs.registers,
                if is_worse { "  FAILED" } else { "" }
            );
            (rows, failed) = (rows + 1, failed + usize::from(is_worse));
        }
    }
    ensure!(rows > 0, "no row's name contains {filter:?}");
    println!("\nThe PTX and SASS of both sides are in {}", folder.display());
    println!("{} passed, {failed} failed", rows - failed);
    Ok(failed == 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn padding_and_encodings_do_not_count() {
        let listing = " Function k:\n  REG:12 STACK:0\n\t\tFunction : k\n\
                       /*0000*/ MOV R1, c[0x0][0x28] ; /* 0x00000a0000017a02 */\n /* 0x000fe40000000f00 */\n\
                       /*0010*/ @P0 EXIT ; /* 0x0 */\n/*0020*/ NOP; /* 0x0 */\n";
        assert_eq!(parse(listing)["k"], Cost { instructions: 2, registers: 12 });
    }
}
