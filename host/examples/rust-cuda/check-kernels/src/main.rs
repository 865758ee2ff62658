//! Compiles ptxkit's own check kernels with Rust-CUDA, for `cargo xtask verify --ptx DIR`.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use cuda_builder::CudaBuilder;
use ptxkit_test_tools::kernels::{self, DEBUG_PANICS, PARITY};
use ptxkit_test_tools::workspace;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [arch, folder, parts @ ..] = &arguments[..] else {
        return Err(
            "give an architecture, a folder and, if you like, parts of modules' names".into()
        );
    };
    let is_wanted = |name: &str| parts.is_empty() || parts.iter().any(|part| name.contains(part));
    fs::create_dir_all(folder)?;
    for module in
        kernels::all().chain([PARITY]).filter(|&it| it != DEBUG_PANICS && is_wanted(it.name))
    {
        let ptx = workspace::builder(module)?
            .rust_cuda(|folder, arch| {
                CudaBuilder::new(folder).arch(arch).override_libm(false).build()
            })
            .build(arch.parse()?)?;
        let file = Path::new(folder).join(kernels::file_name(module.name, arch));
        fs::write(&file, ptx.text())?;
        println!("Wrote {}", file.display());
    }
    Ok(())
}
