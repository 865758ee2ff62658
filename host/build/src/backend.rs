//! The two ways from rustc to PTX.

use std::fs;
use std::path::PathBuf;

use crate::error::At;
use crate::outputs::Library;
use crate::sysroot::{Sysroot, hash_of};
use crate::{Arch, Error, llvm};

/// With this flag a safe kernel whose proof fails is built, but cannot be launched safely. It is for the
/// control of ptxkit's own tests.
const KEEP_UNPROVED: &str = "--cfg=ptxkit_keep_unproved";

pub enum Backend {
    /// rustc writes bitcode that it has not optimised, and [`llvm`] does the rest.
    Llvm,
    /// rustc does it all, for this reason.
    Rustc(String),
}

impl Backend {
    pub fn find() -> Self {
        llvm::load().map_or_else(Self::Rustc, |()| Self::Llvm)
    }

    pub fn warning(&self) -> Option<String> {
        let Self::Rustc(reason) = self else { return None };
        Some(format!(
            "ptxkit cannot load this toolchain's LLVM ({reason}), so rustc compiles the kernels by \
             itself. What it would get wrong, such as `%` on floats, is a build error"
        ))
    }

    /// Without whole-program LTO, rustc's PTX would refer to functions that it does not hold.
    pub fn lto(&self) -> &'static str {
        match self {
            Self::Llvm => "'off'",
            Self::Rustc(_) => "'fat'",
        }
    }

    /// The flags for every crate.
    pub fn rustflags(&self) -> &'static [&'static str] {
        match self {
            Self::Llvm => &[
                "-Cno-prepopulate-passes",
                "-Clinker-plugin-lto",
                "--cfg=ptxkit_marks_convergence",
            ],
            Self::Rustc(_) => &[],
        }
    }

    /// The flags for the kernel crate alone.
    pub fn last_rustflags(&self) -> &'static [&'static str] {
        match self {
            Self::Llvm => &[],
            // Only LLVM's comments say for certain which inlined call an instruction is in.
            Self::Rustc(_) => &["--emit=asm,llvm-ir", "-Zverbose-asm"],
        }
    }
}

/// The values of a `-C` option, however it is written.
fn codegen_option<'a>(flags: &'a [String], name: &str) -> Vec<&'a str> {
    let value = |(index, flag): (usize, &'a String)| {
        let is_apart = index > 0 && matches!(flags[index - 1].as_str(), "-C" | "--codegen");
        let joined = || flag.strip_prefix("-C").or(flag.strip_prefix("--codegen="));
        let (key, value) = if is_apart { flag } else { joined()? }.split_once('=')?;
        (key.replace('_', "-") == name).then_some(value)
    };
    flags.iter().enumerate().filter_map(value).collect()
}

/// Runs LLVM on the library, unless the PTX of that is still there. The inner error is the program's.
pub fn compile(
    library: &Library,
    sysroot: &Sysroot,
    arch: Arch,
    rustflags: &[String],
    libraries: Vec<PathBuf>,
) -> Result<Result<String, String>, Error> {
    let archive = &library.original;
    let kept = library.beside("s");
    let written =
        archive.metadata().and_then(|file| Ok((file.modified()?, file.len()))).at(archive)?;
    // It comes last, so that a file that was cut short lacks it.
    let stamp = format!(
        "// {}\n",
        hash_of((written, llvm::RECIPE, llvm::proof::RECIPE, llvm::named_library()))
    );
    if let Some(ptx) = fs::read_to_string(&kept).unwrap_or_default().strip_suffix(&stamp) {
        return Ok(Ok(ptx.to_owned()));
    }
    let [builtins, atomics, narrow] = sysroot.bitcode().map(|path| fs::read(&path).at(&path));
    let options =
        codegen_option(rustflags, "llvm-args").into_iter().flat_map(str::split_whitespace);
    let outcome = llvm::compile(llvm::Job {
        archive: fs::read(archive).at(archive)?,
        builtins: builtins?,
        atomics: atomics?,
        narrow: narrow?,
        sm: arch.sm(),
        level: codegen_option(rustflags, "opt-level").pop().unwrap_or("3").to_owned(),
        options: options.map(str::to_owned).collect(),
        libraries,
        keeps_unproved: rustflags.iter().any(|flag| flag == KEEP_UNPROVED),
    });
    if let Ok(ptx) = &outcome {
        fs::write(&kept, format!("{ptx}{stamp}")).at(&kept)?;
    }
    Ok(outcome)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_option_is_found_in_each_spelling() {
        let flags =
            ["-Cllvm-args=-a=1", "-C", "llvm_args=-b", "--codegen=llvm-args=-c", "llvm-args=-d"];
        assert_eq!(codegen_option(&flags.map(String::from), "llvm-args"), ["-a=1", "-b", "-c"]);
    }
}
