//! Compiles the library that `ptxkit run` puts in the place of `libcuda`, so that the tool can carry it.

#[allow(dead_code, reason = "it only needs the names")]
#[path = "library/symbols.rs"]
mod symbols;

use std::error::Error;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=library");
    if env::var("CARGO_CFG_TARGET_OS")? != "linux" {
        return Ok(());
    }
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo sets OUT_DIR")?);
    let export = |(number, symbol): (usize, symbols::Symbol)| {
        format!("{number} {}{}\n", symbol.form, symbol.suffix)
    };
    let exports: String = symbols::all().into_iter().enumerate().map(export).collect();
    fs::write(out_dir.join("exports.rs"), format!("export! {{\n{exports}}}\n"))?;

    let mut rustc = Command::new(env::var_os("RUSTC").ok_or("cargo sets RUSTC")?);
    rustc.args([
        "library/lib.rs",
        "--edition=2024",
        "--crate-type=cdylib",
        "--crate-name=cuda",
        "-Cpanic=abort",
    ]);
    rustc.args([
        "-Cstrip=symbols",
        "-Clink-arg=-Wl,-soname,libcuda.so.1",
        "--target",
        &env::var("TARGET")?,
    ]);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    let status = rustc.arg("-o").arg(out_dir.join("libcuda.so.1")).status()?;
    if status.success() { Ok(()) } else { Err(format!("{rustc:?} ended with {status}").into()) }
}
