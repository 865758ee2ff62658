//! Compiles `core` for the GPU, once for all of a user's projects and architectures.
//!
//! The `core` that rustup ships for this target will not do, since kernels abort on a panic without
//! formatting it. Calling rustc directly, unlike `-Zbuild-std`, needs no registry.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::At;
use crate::{Arch, Error, llvm, progress, toolchain};

pub const TARGET: &str = "nvptx64-nvidia-cuda";

/// These match the profile of the kernels. The library holds only bitcode, which becomes PTX with
/// the kernels, for their architecture.
const FLAGS: [&str; 11] = [
    "--edition=2024",
    "--crate-type=rlib",
    "--cap-lints=allow",
    "-Copt-level=3",
    "-Ccodegen-units=1",
    "-Clinker-plugin-lto",
    // A panic in `core` then has the place of its `assert!`, which holds its message.
    "-Ccollapse-macro-debuginfo=yes",
    "-Csymbol-mangling-version=v0",
    "-Cmetadata=ptxkit",
    "-Zunstable-options",
    "-Zforce-unstable-if-unmarked",
];

/// rustc wants this crate, and would leave its functions to a linker. [`Sysroot::bitcode`] has them.
const EMPTY_BUILTINS: &str =
    "#![feature(compiler_builtins)] #![compiler_builtins] #![no_builtins] #![no_std]";

pub fn hash_of(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

pub struct Sysroot {
    /// For `--sysroot`.
    pub folder: PathBuf,
    pub rust_src: PathBuf,
    flags: Vec<String>,
}

impl Sysroot {
    /// It is in the user's cache, or in `fallback` if that cannot be written. `panic` is as in
    /// `-Cpanic`.
    pub fn ensure(arch: Arch, panic: &str, fallback: &Path) -> Result<Self, Error> {
        let rust_src = toolchain::find_rust_src()?;
        let version = toolchain::capture(toolchain::rustc().arg("-vV"))?;
        let mut flags = Vec::from(FLAGS.map(String::from));
        flags.push(format!("-Cpanic={panic}"));
        // These link crates that differ in their architecture. Another rustc may refuse to.
        if toolchain::untested_rustc()?.is_some() {
            flags.extend(arch.rustflags());
        }
        let name = hash_of((version, &rust_src, &flags, EMPTY_BUILTINS, llvm::ATOMICS));
        let inside = |parent: &Path| {
            let folder = parent.join(format!("core-{name}"));
            let sysroot = Self { folder, rust_src: rust_src.clone(), flags: flags.clone() };
            sysroot.fill().map(|()| sysroot)
        };
        match toolchain::cache_dir().and_then(|cache| inside(&cache)) {
            Err(Error::Io { .. } | Error::Invalid(_)) => inside(fallback),
            outcome => outcome,
        }
    }

    /// The bitcode of the real `compiler_builtins`, and of the two crates of [`llvm::ATOMICS`].
    pub fn bitcode(&self) -> [PathBuf; 3] {
        ["builtins.bc", "atomics.bc", "narrow.bc"].map(|name| self.folder.join(name))
    }

    fn rustc(&self, name: &str, source: &Path) -> Command {
        let mut rustc = toolchain::rustc();
        rustc.args(["--crate-name", name, "--target", TARGET]).args(&self.flags).arg(source);
        rustc.arg("--sysroot").arg(&self.folder).env("RUSTC_BOOTSTRAP", "1");
        // The folder is part of the crate's hash, which must not change if the cache is refilled.
        rustc.current_dir(&self.folder);
        rustc
    }

    fn write(&self, name: &str, text: &str) -> Result<PathBuf, Error> {
        let path = self.folder.join(name);
        fs::write(&path, text).at(&path).map(|()| path)
    }

    fn fill(&self) -> Result<(), Error> {
        let libraries = self.folder.join("lib/rustlib").join(TARGET).join("lib");
        let rlibs = ["libcore.rlib", "libcompiler_builtins.rlib"].map(|name| libraries.join(name));
        let parts = [&self.bitcode()[..], &[self.folder.join("complete")]].concat();
        let is_complete = || rlibs.iter().chain(&parts).all(|part| part.is_file());
        if is_complete() {
            return Ok(());
        }
        progress::announce("`core` for the GPU (about half a minute, once for all projects)");
        let _lock = toolchain::lock_folder(&self.folder)?;
        if is_complete() {
            return Ok(());
        }
        let empty = self.write("compiler_builtins.rs", EMPTY_BUILTINS)?;
        for (name, source) in
            [("core", self.rust_src.join("core/src/lib.rs")), ("compiler_builtins", empty)]
        {
            let mut rustc = self.rustc(name, &source);
            toolchain::capture(
                rustc.arg("-Cdebuginfo=line-tables-only").arg("--out-dir").arg(&libraries),
            )?;
        }

        // With no lines of their own, these take those of the code that they stand for.
        let source = self.rust_src.join("compiler-builtins/compiler-builtins/src/lib.rs");
        let mut rustc = self.rustc("builtins", &source);
        toolchain::capture(rustc.args(["--cfg=feature=\"mem\"", "--emit=llvm-bc"]))?;
        let [atomics, narrow, protocol] = llvm::ATOMICS.map(|(name, text)| self.write(name, text));
        protocol?;
        toolchain::capture(self.rustc("atomics", &atomics?).arg("--emit=llvm-bc"))?;
        toolchain::capture(self.rustc("narrow", &narrow?).arg("--emit=llvm-bc"))?;
        self.write("complete", "").map(drop)
    }
}
